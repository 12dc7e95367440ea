"""The one source of calls for tables, plots and exports."""

import math
from numbers import Real

import pandas as pd

from aroma_py.chips.regions import segment_spans
from aroma_py.errors import InputError
from aroma_py.sets.array_set import ArraySet, TableSet
from aroma_py.steps.copies.assigner import CopyAssigner
from aroma_py.steps.copies.threshold import threshold_calls
from aroma_py.steps.segments.columns import is_segments

THRESHOLD = math.log2(1.1)  # as in Lee et al. (2012)


def call_segments(segments: ArraySet, *, threshold: float | None = None) -> pd.DataFrame:
    """The rows of `CopyNumberCaller` for a segmenter's result, with a `call` of "gain", "loss" or "neutral".

    With a `threshold`, the rows are the segments themselves, and have no copies. A call then needs `mean`
    to differ by more than that from `baseline`, the level of the sample's `normal_copies`.
    """
    if not is_segments(segments):
        raise InputError("Calls are made on segments. Give the result of CBS().process(ratios).")
    if threshold is None:
        return with_copies(segments).to_frame()
    if not (isinstance(threshold, Real) and 0 <= float(threshold) < math.inf):
        raise InputError(f"The threshold is {threshold!r}. Give a log2 ratio of at least 0, such as 0.14.")
    frame = segments.to_frame()
    return threshold_calls(segments, frame, segment_spans(segments.chip, frame), threshold)


def with_copies(segments: ArraySet) -> ArraySet:
    """`segments`, if they have their copies. Otherwise these are stored, but not listed as a result."""
    return segments if "copies" in segments.fields else TableSet(**vars(CopyAssigner().defer(segments)))
