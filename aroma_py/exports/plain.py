"""Plain tables: loci x samples of one field, segments with their calls, or any DataFrame."""

import functools
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from aroma_py.exports.files import writing
from aroma_py.exports.lines import Dialect
from aroma_py.exports.loci import by_locus, write_wide
from aroma_py.exports.names import distinct
from aroma_py.exports.segments import batches
from aroma_py.sets.array_set import ArraySet, TableSet
from aroma_py.steps.copies.calls import call_segments
from aroma_py.steps.segments.columns import is_segments

_FIRST_COLUMNS = ("locus", "chromosome", "position")
_DECIMALS = 9
_CHUNK_CELLS = 1 << 21


def write(
    dialect: Dialect,
    result: ArraySet | pd.DataFrame,
    path: Path,
    *,
    field: str | None = None,
    threshold: float | None = None,
) -> list[Path]:
    """A table of segments gives its rows, unless `field` asks for the loci beneath them."""
    if isinstance(result, pd.DataFrame):
        numbered = result.index.name is None and pd.api.types.is_integer_dtype(result.index)
        _write_frames(dialect, [result if numbered else result.reset_index(allow_duplicates=True)], path)
    elif field or not isinstance(result, TableSet):
        field = field or by_locus(result).fields[0]
        arrays = by_locus(result, field)
        with writing(path) as out:
            out(dialect.header(*_FIRST_COLUMNS, *distinct(arrays.names, taken=_FIRST_COLUMNS)))
            write_wide(out, arrays, field, np.ones(len(arrays.chip), bool), dialect)
    elif is_segments(result):
        _write_frames(dialect, [call_segments(result, threshold=threshold)], path)
    else:
        _write_frames(dialect, (batch.to_frame() for batch in batches(result)), path)
    return [path]


def _write_frames(dialect: Dialect, frames: Iterable[pd.DataFrame], path: Path) -> None:
    with writing(path) as out:
        for count, frame in enumerate(frames):
            if not count:
                out(dialect.header(*distinct(map(str, frame.columns))))
            step = max(1, _CHUNK_CELLS // max(1, frame.shape[1]))
            for start in range(0, len(frame), step):
                dialect.write_columns(
                    out, *(column for _, column in frame.iloc[start : start + step].items())
                )


write_tsv = functools.partial(write, Dialect("\t", "NA", _DECIMALS))
write_csv = functools.partial(write, Dialect(",", "", _DECIMALS))
