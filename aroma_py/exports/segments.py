"""What the formats with a row for each segment share."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from aroma_py.chips.chip_type import ChipType
from aroma_py.chips.regions import chromosome_indices
from aroma_py.errors import InputError
from aroma_py.numerics.jit import Values
from aroma_py.sets.array_set import ArraySet
from aroma_py.steps.segments.columns import is_segments

_BATCH = 200  # samples in memory at a time


def require_segments(result: ArraySet) -> None:
    if not is_segments(result):
        raise InputError(
            f"This format holds segments, and {result.full_name} has none. Export CBS().process(ratios), "
            "or run `aroma-py segment` first."
        )


def batches(result: ArraySet) -> Iterator[ArraySet]:
    for start in range(0, len(result), _BATCH):
        yield result.take(range(start, min(start + _BATCH, len(result))))


def ordered(segments: ArraySet, frame: pd.DataFrame, *, as_text: bool = False) -> pd.DataFrame:
    """The rows that have a mean, by sample and position. `row` and `index` number samples and chromosomes.

    `as_text` orders chromosomes as `sort` does: 1, 10, 11 and so on. Overlaps, which a user's own
    segmenter might make, are refused.
    """
    chip = segments.chip
    frame = frame.take(np.flatnonzero(np.isfinite(frame["mean"])))
    frame = frame.astype(dict.fromkeys(("start", "end", "n_loci"), np.int64))
    row = segments.sheet.index.get_indexer(pd.Index(frame["sample"]))
    index = chromosome_indices(chip, frame["chromosome"], "The table")
    order = np.lexsort((frame["start"], text_ranks(chip)[index] if as_text else index, row))
    frame = frame.assign(row=row, index=index).take(order)
    start, end = frame["start"].to_numpy(), frame["end"].to_numpy()
    wrong = (index[order] < 0) | (start < 1) | (end < start)
    wrong[1:] |= follows(frame) & (start[1:] <= end[:-1])
    if wrong.any():
        sample, *place = frame[["sample", "chromosome", "start", "end"]].iloc[int(wrong.argmax())]
        raise InputError(
            f"The segment {'{}:{}-{}'.format(*place)} of {sample!r} overlaps another or is no place "
            "on the chip. Segments are 1-based and closed."
        )
    return frame


def follows(frame: pd.DataFrame) -> Values:
    """Which rows after the first have the sample and chromosome of the row before."""
    return np.asarray((np.diff(frame["row"]) == 0) & (np.diff(frame["index"]) == 0))


def by_sample(segments: ArraySet, frame: pd.DataFrame) -> list[dict[str, Values]]:
    """Each sample's part of an `ordered` frame's columns, other than its text."""
    columns = {name: frame[name].to_numpy() for name in frame.columns if name not in ("sample", "chromosome")}
    edges = np.searchsorted(frame["row"], np.arange(len(segments) + 1))
    return [{name: values[a:b] for name, values in columns.items()} for a, b in pairwise(edges)]


def text_ranks(chip: ChipType) -> Values:
    return np.argsort(np.argsort(chip.chromosomes))
