"""What the formats with a row for each locus share."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from aroma_py.chips.chip_type import ChipType
from aroma_py.errors import InputError
from aroma_py.exports.files import Write
from aroma_py.exports.lines import TABS, Dialect
from aroma_py.formats.text import as_arrow
from aroma_py.numerics.jit import Values
from aroma_py.sets import lineage
from aroma_py.sets.array import missing_field
from aroma_py.sets.array_set import ArraySet
from aroma_py.sets.blocks import BlockReader


def by_locus(result: ArraySet, *fields: str) -> ArraySet:
    """The result, or the ratios that its segments were cut from, once it is known to have these fields."""
    result = result.ratios
    if result.is_raw:
        raise InputError(
            f"{result.full_name} has no values by locus. Export the ratios that a method returns."
        )
    stored = lineage.indexes(result.nodes[:1])[0].arrays
    for field in fields:
        if field not in stored:
            raise missing_field(field, stored)
        if stored[field][1] != [len(result.chip)]:
            raise InputError(
                f"{field!r} has a value for each probe. Summarize to loci first, or use `to_frame`."
            )
    return result


def chromosome_names(chip: ChipType, chr_prefix: bool) -> Values:
    """With `chr_prefix`, names such as 1, 2a, 2L, IV and X get it, and an assembly's own do not."""
    is_short = re.compile(r"\d+[A-Za-z]?|[IVX]+|[YMWZ]").fullmatch
    return np.array(
        [f"chr{name}" if chr_prefix and is_short(name) else name for name in chip.chromosomes], str
    )


def nuclear(chip: ChipType) -> Values:
    """Which loci have a place outside the mitochondrion, the only ones that most programs know."""
    chip.require_positions()
    return np.asarray((chip.chromosome >= 0) & ~chip.on("M"))


def named_starts(chip: ChipType, dialect: Dialect) -> pa.Array:
    """Each locus's name, chromosome and position."""
    position = pa.array(chip.position, mask=chip.chromosome < 0)
    return dialect.join(as_arrow(chip.record.arrays["name"]), _chromosomes(chip, False), position)


def interval_starts(chip: ChipType, chr_prefix: bool, *constants: str) -> pa.Array:
    """Each locus as a 0-based, half-open interval of one base."""
    return TABS.join(_chromosomes(chip, chr_prefix), chip.position - 1, chip.position, *constants)


def write_wide(
    out: Write,
    arrays: ArraySet,
    field: str,
    kept: Values,
    dialect: Dialect = TABS,
    change: Callable[[Values, Values], Values] = lambda values, loci: values,
) -> None:
    """A line for each `kept` locus with a column for each array. `change(values, loci)` edits a block."""
    chip, reader = arrays.chip, BlockReader.of(arrays.nodes, [field])
    for loci in reader.blocks(chip):
        rows, values = np.flatnonzero(kept[loci]), reader.read(chip, loci)[field]
        values, rows = values if kept[loci].all() else values[:, rows], rows + loci.start
        dialect.write_block(out, chip.derived(named_starts, dialect), rows, change(values, rows))


def _chromosomes(chip: ChipType, chr_prefix: bool) -> pa.Array:
    names = pa.array(chromosome_names(chip, chr_prefix), pa.large_string())
    return names.take(pa.array(chip.chromosome, mask=chip.chromosome < 0))
