"""Means and counts in runs of values."""

import numpy as np

from aroma_py.numerics.jit import Values, kernel


def block_means(values: Values, width: int) -> Values:
    """The mean of each `width` values in turn. Fewer at the end are left out."""
    blocks = values[: len(values) // width * width].reshape(-1, width)
    return np.asarray(blocks @ np.full(width, 1 / width, values.dtype))  # `mean` is slow on short rows


@kernel
def histograms(bins: Values, first: Values, stop: Values, width: int) -> Values:
    """Spans x `width`: how often each bin occurs in `bins[first[i]:stop[i]]`."""
    counts = np.zeros((len(first), width), np.float32)
    for span in range(len(first)):
        for number in bins[first[span] : stop[span]]:
            counts[span, number] += 1
    return counts


@kernel
def run_means(values: Values, edges: Values) -> Values:
    """The mean of the finite `values[edges[i]:edges[i + 1]]` for each i; NaN if there is none."""
    means = np.empty(len(edges) - 1)
    for run in range(len(means)):
        total, count = 0.0, 0
        for value in values[edges[run] : edges[run + 1]]:
            if np.isfinite(value):
                total, count = total + value, count + 1
        means[run] = total / count
    return means


def grid_means(x: Values, y: Values, values: Values, shape: tuple[int, int]) -> Values:
    """Rows (y) x columns (x) of equal cells over the points' range; NaN where no value is finite."""
    known = np.isfinite(values)
    row, column = (
        ((place - place.min()) * (count / (np.ptp(place) * (1 + 1e-9) or 1))).astype(np.intp)[known]
        for place, count in zip((y.astype(float), x.astype(float)), shape, strict=True)
    )
    cell, size = row * shape[1] + column, shape[0] * shape[1]
    counts = np.bincount(cell, minlength=size)
    return (np.bincount(cell, values[known], size) / np.where(counts > 0, counts, np.nan)).reshape(shape)
