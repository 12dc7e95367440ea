"""CNVkit: a .cnr of loci for each sample, and a .cns if there are segments. 0-based and half-open."""

from pathlib import Path

import numpy as np
import pandas as pd

from aroma_py.chips.regions import locus_spans
from aroma_py.exports.files import Write, sample_files, warn_of_leftovers, write_each, writing
from aroma_py.exports.lines import TABS
from aroma_py.exports.loci import by_locus, chromosome_names, interval_starts
from aroma_py.exports.segments import batches, by_sample, ordered
from aroma_py.numerics.jit import Values
from aroma_py.numerics.noise import ENOUGH, difference_sd
from aroma_py.numerics.sampling import thinned
from aroma_py.sets.array import Array
from aroma_py.sets.array_set import ArraySet
from aroma_py.steps.segments.columns import is_segments

_COLUMNS = ("chromosome", "start", "end", "gene", "log2", "depth", "weight")
_COPIES = {"cn": "copies", "cn1": "major", "cn2": "minor"}
_NO_GENE = "-"


def write(result: ArraySet, path: Path, *, chr_prefix: bool = True) -> list[Path]:
    ratios = by_locus(result, "log2_ratio")
    ratios.chip.require_positions()
    paths = sample_files(ratios, path, ".cnr")
    cns = {
        name: file.parent / f"{file.name[: file.name.lower().rindex('.cnr')]}.cns"
        for name, file in zip(result, paths, strict=True)
    }
    if not is_segments(result):
        warn_of_leftovers(cns.values())
        return write_each(ratios, paths, _write_sample, chr_prefix)
    cnr = dict(zip(result, paths, strict=True))
    for batch in batches(result):
        tables = by_sample(batch, ordered(batch, batch.to_frame()))
        own = [(cns[name].absolute(), table) for name, table in zip(batch, tables, strict=True)]
        write_each(
            ratios.select(batch.names), [cnr[name] for name in batch], _write_sample, chr_prefix, own=own
        )
    return [*paths, *cns.values()]


def _write_sample(
    out: Write, array: Array, chr_prefix: bool, segments: tuple[Path, dict[str, Values]] | None = None
) -> None:
    chip = array.chip
    usable = (chip.chromosome >= 0) & np.isfinite(array["log2_ratio"])
    loci = np.flatnonzero(usable & (array["weight"] > 0) if "weight" in array else usable)
    ratios = array["log2_ratio"][loci]
    weights = _weights(ratios, array["weight"][loci] if "weight" in array else np.ones_like(ratios))
    out(TABS.header(*_COLUMNS))
    starts = chip.derived(interval_starts, chr_prefix, _NO_GENE)
    TABS.write_values(out, starts, loci, [ratios, _depth(ratios), weights])
    if segments:
        path, table = segments
        start, end, mean = table["start"], table["end"], table["mean"]
        first, stop = np.searchsorted(loci, locus_spans(chip, table["index"], start, end))
        before = np.append(0, np.cumsum(weights, dtype=float))
        chromosome, weight = chromosome_names(chip, chr_prefix)[table["index"]], before[stop] - before[first]
        copies = {name: pd.Series(table[own], dtype="Int64") for name, own in _COPIES.items() if own in table}
        with writing(path) as out:
            out(TABS.header(*_COLUMNS, "probes", *copies))
            TABS.write_columns(
                out,
                chromosome,
                start - 1,
                end,
                _NO_GENE,
                mean,
                _depth(mean),
                weight,
                table["n_loci"],
                *copies.values(),
            )


def _depth(ratios: Values) -> Values:
    return np.asarray(np.exp2(ratios.clip(-13, 30)))  # never printed as 0, which means no coverage


def _weights(ratios: Values, precision: Values) -> Values:
    """CNVkit's scale: 1 less the locus's variance, inside (0, 1)."""
    if len(ratios) < 2:
        return np.full_like(ratios, 0.5)
    variance = difference_sd(ratios) ** 2
    return np.asarray(
        np.clip(1 - variance * np.median(thinned(precision, ENOUGH)) / precision, 1e-4, 1 - 1e-4)
    )
