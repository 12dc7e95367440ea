"""Huber M-estimation of y[i, k] = row[i] + column[k] + error, for many small tables side by side.

Table j is the columns `starts[j]:starts[j + 1]`. NaN has weight 0.
"""

import numpy as np

from aroma_py.numerics.averages import small_median
from aroma_py.numerics.jit import Values, kernel, simd_kernel
from aroma_py.numerics.noise import SD_PER_MAD

_HUBER = 1.345
_TOLERANCE = 1e-4
_MOST_ROUNDS = 30
_LANES = 16
_TINY = np.float32(1e-6)
_ABSENT = np.int32(0x7F800000)  # the bits of infinity, above those of every residual


@simd_kernel
def fit_columns(y: Values, starts: Values) -> tuple[Values, Values]:
    """The column effects, which sum to 0 in each table, and each table's residual scale."""
    tables, widest = len(starts) - 1, 1
    rows = -(-len(y) // _LANES) * _LANES  # the rest are absent; whole vectors are quicker than part of one
    for table in range(tables):
        widest = max(widest, starts[table + 1] - starts[table])
    effects, scales = np.zeros(y.shape[1], np.float32), np.zeros(tables, np.float32)
    residual, present = np.empty((widest, rows), np.float32), np.zeros((widest, rows), np.float32)
    weight, sums = np.empty((widest, rows), np.float32), np.empty((2, rows), np.float32)
    sizes = np.empty(widest * rows, np.int32)
    for table in range(tables):
        start, width, count = starts[table], starts[table + 1] - starts[table], 0
        for k in range(width):
            for i in range(len(y), rows):
                residual[k, i] = 0
        for i in range(len(y)):
            for k in range(width):
                missing = np.isnan(y[i, start + k])
                residual[k, i], present[k, i] = (0.0, 0.0) if missing else (y[i, start + k], 1.0)
                count += not missing
        if width < 2 or not count:
            continue
        column = effects[start : start + width]
        _sweep(residual, present, column, sums)  # least squares, to start from
        median = np.float32(0.1)
        for _ in range(_MOST_ROUNDS):
            previous, median = median, _median_size(residual, present, width, count, median, sizes)
            cutoff = np.float32(_HUBER * SD_PER_MAD) * max(median, _TINY)
            for k in range(width):
                for i in range(rows):
                    weight[k, i] = present[k, i] * cutoff / max(abs(residual[k, i]), cutoff)
            if _sweep(residual, weight, column, sums) < _TOLERANCE and abs(median - previous) < _TOLERANCE:
                break
        centre = np.float32(0)
        for k in range(width):
            centre += column[k]
        for k in range(width):
            column[k] -= centre / width
        scales[table] = SD_PER_MAD * median
    return effects, scales


@simd_kernel
def _sweep(residual: Values, weight: Values, column: Values, sums: Values) -> float:
    """Take weighted row means, then column means, off the residuals. Returns the largest column move."""
    rows, largest = residual.shape[1], np.float32(0)
    for i in range(rows):
        sums[0, i], sums[1, i] = 0, 1e-30
    for k in range(len(column)):
        for i in range(rows):
            sums[0, i] += weight[k, i] * residual[k, i]
            sums[1, i] += weight[k, i]
    for i in range(rows):
        sums[0, i] /= sums[1, i]
    for k in range(len(column)):
        total, weights = np.float32(0), np.float32(1e-30)
        for i in range(rows):
            total += weight[k, i] * (residual[k, i] - sums[0, i])
            weights += weight[k, i]
        move = total / weights
        for i in range(rows):
            residual[k, i] -= sums[0, i] + move
        column[k] += move
        largest = max(largest, abs(move))
    return float(largest)


@simd_kernel
def _median_size(
    residual: Values, present: Values, width: int, count: int, guess: np.float32, sizes: Values
) -> np.float32:
    """The exact median of |residual|, found by counting how many lie under a moving guess.

    Counting vectorizes where selecting does not, and a positive float's bits sort as it does.
    """
    rows, as_floats = residual.shape[1], sizes.view(np.float32)
    for k in range(width):
        line = as_floats[k * rows : (k + 1) * rows]
        for i in range(rows):
            line[i] = abs(residual[k, i]) if present[k, i] else np.inf
    rank, low, high = (count + 1) // 2, 0, int(_ABSENT)
    bits = int(np.float32(guess).view(np.int32))
    while True:
        pivot = np.int32(bits if low <= bits < high else (low + high) // 2)
        under, below, above = np.int32(0), np.int32(0), _ABSENT
        for i in range(width * rows):
            size = sizes[i]
            under = np.int32(under + np.int32(size <= pivot))
            below = max(below, size if size <= pivot else np.int32(0))
            above = min(above, size if size > pivot else _ABSENT)
        low, high = (int(above), high) if under < rank else (low, int(below))
        if under == rank or low >= high:
            lower = np.int32(high).view(np.float32)
            upper = np.int32(above).view(np.float32) if under == rank and count % 2 == 0 else lower
            return np.float32((lower + upper) / 2)
        bits = int(pivot) + (rank - int(under)) * 25_000_000 // count  # by the density of normal errors there


@kernel
def fit_row(y: Values, starts: Values, scales: Values) -> tuple[Values, Values, Values]:
    """For a row less its column effects: each table's effect, its standard error, and the weights."""
    effects, errors = np.empty(len(scales), np.float32), np.empty(len(scales), np.float32)
    weights, widest = np.zeros(len(y), np.float32), 1
    for table in range(len(scales)):
        widest = max(widest, starts[table + 1] - starts[table])
    scratch = np.empty(widest, np.float32)
    for table in range(len(scales)):
        start, stop, cutoff = starts[table], starts[table + 1], _HUBER * max(float(scales[table]), 1e-6)
        # Newton's steps are exact on a piecewise linear score. Where it is flat at zero, the median stands.
        effect = small_median(y, start, stop, 1, scratch)
        for _ in range(8):
            score, inside = 0.0, 0
            for k in range(start, stop):
                if not np.isnan(y[k]):
                    score += min(max(y[k] - effect, -cutoff), cutoff)
                    inside += abs(y[k] - effect) <= cutoff
            if abs(score) < 1e-6 or not inside:
                break
            effect += score / inside
        total = 0.0
        for k in range(start, stop):
            if not np.isnan(y[k]):
                weights[k] = cutoff / max(abs(y[k] - effect), cutoff)
                total += weights[k]
        effects[table] = effect
        errors[table] = scales[table] / np.sqrt(total) if stop - start > 1 and total else np.nan
    return effects, errors, weights
