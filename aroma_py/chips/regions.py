"""A user's regions, matched to a chip's chromosomes and loci."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aroma_py.chips.chip_type import ChipType
from aroma_py.chips.chromosomes import grouped
from aroma_py.chips.genome import Genome
from aroma_py.errors import InputError, naming
from aroma_py.formats.regions import declared_build, joined, read_bed, read_cytobands, read_genes
from aroma_py.formats.source import PathLike
from aroma_py.numerics.jit import Values

Regions = tuple[tuple[str, int, int], ...]


class _BedRegions(Regions):
    """Regions that remember which file they are from, and the build that it declares."""

    path: Path
    build: str | None

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (tuple(self),)  # keys and saved models hold the regions, and not where they came from


def as_regions(given: PathLike | pd.DataFrame | Iterable[Any] | None) -> Regions:
    """Sorted (chromosome, start, end), 1-based and closed, from a BED file, a frame or such triples."""
    if given is None:
        return ()
    if isinstance(given, _BedRegions):
        return given
    if isinstance(given, str | os.PathLike):
        regions = _BedRegions(as_regions(read_bed(given)))
        regions.path, regions.build = Path(given), _build_of(given)
        return regions
    try:
        columns = ["chromosome", "start", "end"]
        rows: Any = given[columns].to_numpy() if isinstance(given, pd.DataFrame) else given
        return tuple(sorted({(str(chromosome), int(start), int(end)) for chromosome, start, end in rows}))
    except (KeyError, TypeError, ValueError):
        raise InputError("Give regions as a BED file, or as rows of chromosome, start and end.") from None


def chromosome_indices(chip: ChipType, labels: Iterable[object], what: str) -> Values:
    """Each label's place in `chip.chromosomes`, or -1. `what` names the labels' source in the error."""
    codes, distinct = pd.factorize(pd.Series(list(labels), dtype=str))
    places = np.array([chip.chromosome_index(label) for label in distinct], np.intp)
    known = any(name in chip.genome.lengths for name in chip.genome.chromosome_names(distinct))
    if len(places) and places.max() < 0 and not known:
        raise InputError(
            f"{what} names chromosomes such as {distinct[0]!r}, but the chip has "
            f"{', '.join(chip.chromosomes[:3])}, ... Use the same names."
        )
    return places[codes]


def _placed_on(chip: ChipType, labels: Iterable[object], start: Any, what: str) -> Values:
    """`chromosome_indices` for a user's regions, none of which may start past its chromosome's end."""
    index = chromosome_indices(chip, labels, what)
    with naming(what):
        chip.genome.require_within(
            grouped(chip.chromosomes, index[index >= 0], np.asarray(start)[index >= 0])
        )
    return index


def genes_on(chip: ChipType, path: PathLike | None = None) -> pd.DataFrame:
    """The chromosome, start, end and `name` of each gene of a file, or else of the chip's annotation.

    The chip's own are only those that hold a locus, and each spans only its loci.
    """
    if path is None:
        return joined(_runs(chip, "gene"))
    return _on_chip(chip, read_genes(path), path)


def bands_on(chip: ChipType, path: PathLike | None = None) -> pd.DataFrame:
    """The chromosome, start, end and `band`, such as "q24.21", from a UCSC cytoBand file or as `genes_on`."""
    if path is None:
        bands = joined(_runs(chip, "cytoband"), widest_gap=np.inf)
    else:
        bands = _on_chip(chip, read_cytobands(path), path)
    # Some annotation has the chromosome first, as in 8q24.21.
    bands["band"] = bands["name"].str.extract(r"([pq][\dA-H][\w.]*)")[0]
    return bands[["chromosome", "start", "end", "band"]].dropna(ignore_index=True)


def _runs(chip: ChipType, kind: str) -> pd.DataFrame:
    types = {"chromosome": str, "start": np.int64, "end": np.int64, "name": str}
    runs = pd.DataFrame(chip.record.meta.get("runs", {}).get(kind, []), columns=list(types)).astype(types)
    return runs.assign(id=runs["name"])


def _on_chip(chip: ChipType, regions: pd.DataFrame, path: PathLike) -> pd.DataFrame:
    """A file's regions with the chip's `chromosome` (missing off the chip), and the file's as `written`."""
    _require_same_build(chip, path, _build_of(path))
    index = _placed_on(chip, regions["chromosome"], regions["start"], str(path))
    ours = pd.array(chip.chromosomes, dtype="str").take(index, allow_fill=True)
    return regions.assign(chromosome=ours, written=regions["chromosome"])


def _build_of(path: PathLike) -> str | None:
    with naming(str(path)):
        return Genome.named(declared_build(path) or Genome.mentioned_in(Path(path).name)).build


def _require_same_build(chip: ChipType, path: PathLike, build: str | None) -> None:
    theirs = Genome.named(build)
    if chip.build is None:
        placed = slice(0, chip.bounds[-1])
        with naming(f"{path} is for {theirs.build}, but the chip {chip.name} is not"):
            theirs.require_within(grouped(chip.chromosomes, chip.chromosome[placed], chip.position[placed]))
    # Other species' builds have several names each, so only a human one is known to differ.
    elif theirs.build not in (None, chip.build) and (theirs.is_human or chip.genome.is_human):
        raise InputError(
            f"{path}: is for the genome build {theirs.build}, but the chip {chip.name} is on {chip.build}. "
            f"Give the file for {chip.build}."
        )


def genome_offsets(chromosome: Values, position: Any) -> Values:
    """Numbers that order places along the whole genome."""
    return np.asarray((chromosome.astype(np.int64) << 40) + np.asarray(position, np.int64))


def segment_spans(chip: ChipType, frame: pd.DataFrame) -> tuple[Values, Values]:
    """For each segment, the chip's loci first:stop that it spans."""
    chromosome = chromosome_indices(chip, frame["chromosome"], "The table")
    return locus_spans(chip, chromosome, frame["start"], frame["end"])


def locus_spans(chip: ChipType, chromosome: Values, start: Any, end: Any) -> tuple[Values, Values]:
    """For each region, the loci first:stop that lie in it."""
    loci = chip.derived(_locus_offsets)
    first = np.searchsorted(loci, genome_offsets(chromosome, start))
    return first, np.maximum(np.searchsorted(loci, genome_offsets(chromosome, end), "right"), first)


def coverage(chip: ChipType, first: Values, stop: Values) -> Values:
    """How many of the spans first:stop hold each locus."""
    size = len(chip) + 1
    return np.cumsum(np.bincount(first, minlength=size) - np.bincount(stop, minlength=size))[:-1]


def loci_inside(chip: ChipType, regions: Regions) -> Values:
    """Which loci lie in any of the regions."""
    if not regions:
        return np.zeros(len(chip), bool)
    if isinstance(regions, _BedRegions):
        _require_same_build(chip, regions.path, regions.build)
    labels, start, end = zip(*regions, strict=True)
    return coverage(chip, *locus_spans(chip, _placed_on(chip, labels, start, "The mask"), start, end)) > 0


def new_place(chip: ChipType, loci: Values) -> Values:
    """Which of these loci, in genome order, are the first at their position."""
    places = chip.derived(_locus_offsets)[loci]
    return np.append(np.ones(len(places[:1]), bool), places[1:] != places[:-1])


def arm_starts(chip: ChipType) -> Values:
    """The first locus of each chromosome, and the first past the middle of each centromere."""
    starts = list(chip.bounds[:-1])
    for name in chip.genome.centromeres.keys() & chip.chromosomes:
        rows, middle = chip.rows(name), sum(chip.genome.centromeres[name]) // 2
        starts.append(rows.start + np.searchsorted(chip.position[rows], middle, "right"))
    return np.sort(starts)


def _locus_offsets(chip: ChipType) -> Values:
    placed = slice(0, chip.bounds[-1])
    return genome_offsets(chip.chromosome[placed], chip.position[placed])
