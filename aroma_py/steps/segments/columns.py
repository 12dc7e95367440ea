"""The columns by which a table of segments is known."""

from typing import TypeGuard

from aroma_py.sets.array_set import TableSet

_COLUMNS = {"chromosome", "start", "end", "n_loci", "mean"}


def is_segments(result: object) -> TypeGuard[TableSet]:
    """Whether it has a segmenter's columns, as `CopyNumberCaller`'s result has too."""
    return isinstance(result, TableSet) and set(result.fields) >= _COLUMNS
