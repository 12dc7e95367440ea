"""GISTIC2: segments that tile the same markers in every sample, and those markers."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from aroma_py.chips.chip_type import ChipType
from aroma_py.chips.regions import arm_starts, coverage, genome_offsets, new_place, segment_spans
from aroma_py.errors import AromaWarning, InputError
from aroma_py.exports import seg
from aroma_py.exports.files import in_folder, writing
from aroma_py.exports.lines import TABS
from aroma_py.exports.loci import chromosome_names, named_starts, nuclear
from aroma_py.exports.segments import follows, ordered, require_segments
from aroma_py.numerics.jit import Values
from aroma_py.sets.array_set import ArraySet
from aroma_py.steps.copies.calls import THRESHOLD, call_segments


def write(segments: ArraySet, path: Path) -> list[Path]:
    require_segments(segments)
    chip, paths = segments.chip, in_folder(path, "segments.seg", "markers.tsv")
    frame = ordered(segments, call_segments(segments, threshold=THRESHOLD))
    markers = _markers(segments, frame)
    # GISTIC takes 0 for normal in everyone, and would find a loss of X in every man.
    frame["mean"] -= frame["baseline"]
    seg.write_frames(paths[0], [_tiled(chip, frame, markers)], chromosome_names(chip, False))
    with writing(paths[1]) as out:
        out(TABS.header("Marker", "Chromosome", "Position"))
        TABS.write_lines(out, named_starts(chip, TABS).take(markers))
    return paths


def _markers(segments: ArraySet, frame: pd.DataFrame) -> Values:
    """One locus for each position that lies in some segment, on the arms that every sample has."""
    chip = segments.chip
    arm = np.searchsorted(chip.derived(arm_starts), np.arange(len(chip)), "right")
    first, stop = segment_spans(chip, frame)
    spanned, real = (coverage(chip, first, stop) > 0) & nuclear(chip), stop > first
    has = np.zeros((len(segments), arm[-1] + 1), bool)  # samples x arms
    for end in (first[real], stop[real] - 1):
        has[frame["row"].to_numpy()[real], arm[end]] = True
    lacking = np.array(segments.names, object)[has.argmin(axis=0)]  # by arm: a sample without it, if any
    kept = spanned & np.take(has.all(axis=0), arm)
    # A female has no Y, which is no news.
    lost = np.flatnonzero(spanned & ~kept & ~chip.on("Y") & ~chip.par)
    lost = lost[np.unique(arm[lost], return_index=True)[1]]
    lacks = dict.fromkeys(f"{lacking[arm[j]]!r} on {chip.chromosomes[chip.chromosome[j]]}" for j in lost)
    which = "; ".join([*lacks][:8]) or "none has any"
    if not kept.any():
        raise InputError(f"No chromosome arm has values in every sample ({which}). Leave out such samples.")
    if len(lost):
        warnings.warn(
            f"GISTIC needs every marker in every sample, so arms that a sample lacks are left out: {which}. "
            "To keep them, leave out those samples.",
            AromaWarning,
            stacklevel=4,
        )
    loci = np.flatnonzero(kept)
    return loci[new_place(chip, loci)]


def _tiled(chip: ChipType, frame: pd.DataFrame, markers: Values) -> pd.DataFrame:
    """Segments stretched over the markers that their sample lacks: each goes to the nearest on its arm."""
    first, stop = (np.searchsorted(markers, loci) for loci in segment_spans(chip, frame))
    frame, first, stop = frame[stop > first], first[stop > first], stop[stop > first]
    places = genome_offsets(chip.chromosome[markers], chip.position[markers])
    arms = np.searchsorted(markers, [*chip.derived(arm_starts), len(chip)])
    next_arm = arms[np.searchsorted(arms, stop)]
    halfway = np.searchsorted(places, (places[stop[:-1] - 1] + places[first[1:]]) // 2, "right")
    same_arm = follows(frame) & (first[1:] < next_arm[:-1])
    first, stop = arms[np.searchsorted(arms, first, "right") - 1], next_arm
    first[1:][same_arm] = stop[:-1][same_arm] = halfway[same_arm]
    position = chip.position[markers]
    return frame.assign(start=position[first], end=position[stop - 1], n_loci=stop - first)
