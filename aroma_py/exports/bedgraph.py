"""bedGraph: each sample's segment means, or its values by locus."""

from pathlib import Path

import numpy as np

from aroma_py.chips.chip_type import ChipType
from aroma_py.chips.regions import new_place
from aroma_py.exports.files import Write, sample_files, write_each
from aroma_py.exports.lines import TABS
from aroma_py.exports.loci import by_locus, chromosome_names, interval_starts
from aroma_py.exports.segments import batches, by_sample, ordered
from aroma_py.numerics.jit import Values
from aroma_py.sets.array import Array
from aroma_py.sets.array_set import ArraySet
from aroma_py.steps.segments.columns import is_segments


def write(result: ArraySet, path: Path, *, field: str | None = None, chr_prefix: bool = True) -> list[Path]:
    """Segments give their means, unless `field` asks for the loci beneath them."""
    result.chip.require_positions()
    paths = sample_files(result, path, ".bedgraph")
    if field or not is_segments(result):
        field = field or by_locus(result).fields[0]
        return write_each(by_locus(result, field), paths, _write_loci, field, chr_prefix)
    remaining = iter(paths)
    for batch in batches(result):
        tables = by_sample(batch, ordered(batch, batch.to_frame(), as_text=True))
        write_each(batch, [next(remaining) for _ in batch], _write_means, chr_prefix, own=tables)
    return paths


def _write_means(out: Write, array: Array, chr_prefix: bool, table: dict[str, Values]) -> None:
    chromosome = chromosome_names(array.chip, chr_prefix)[table["index"]]
    TABS.write_columns(out, chromosome, table["start"] - 1, table["end"], table["mean"])


def _write_loci(out: Write, array: Array, field: str, chr_prefix: bool) -> None:
    chip, loci = array.chip, array.chip.derived(_in_text_order)
    loci = loci[np.isfinite(array[field][loci])]
    values, firsts = array[field][loci], np.flatnonzero(new_place(chip, loci))
    if len(firsts) < len(loci):  # loci at one position would overlap
        values = np.add.reduceat(values, firsts) / np.diff(firsts, append=len(loci))
    TABS.write_values(out, chip.derived(interval_starts, chr_prefix), loci[firsts], [values])


def _in_text_order(chip: ChipType) -> Values:
    return np.concatenate([np.arange(*chip.bounds[i : i + 2]) for i in np.argsort(chip.chromosomes)])
