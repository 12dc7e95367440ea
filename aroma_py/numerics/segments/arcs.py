"""The search of circular binary segmentation (Olshen et al. 2004), and the evidence that a cut needs.

A cut at i parts values[:i] from values[i:]. Evidence is a log likelihood ratio, in nats.
"""

import numpy as np

from aroma_py.numerics.jit import Values, kernel, simd_kernel
from aroma_py.numerics.segments.outliers import winsorize

_CHUNK = 64
_DEEPEST = 12  # past this depth pieces are also halved, which bounds the time by n log n
_PRIOR_LOCI = 30.0  # how far a short piece's variance leans on that of the whole series


def propose_cuts(
    values: Values, weights: Values, bounds: Values, *, alpha: float, shortest: int
) -> tuple[Values, Values]:
    """Candidate edges, bounds included, and the running sums that were searched.

    The search is generous, since one change can mask another; a strict test must follow.
    """
    sums = _running_sums(winsorize(values, weights, bounds, run=shortest, reach=2.5), weights)
    return np.flatnonzero(_split_recursively(sums, bounds, shortest, min(50 * alpha, 2.0))), sums


@kernel
def step_threshold(size: int, alpha: float) -> float:
    """The evidence that the best single cut of `size` values needs.

    Both thresholds are fitted to simulated noise; tests/benchmarks/segmentation_null.py checks them.
    """
    return float(0.3 * np.log(size) - np.log(alpha) + 2.3)


@kernel
def arc_threshold(size: int, width: int, alpha: float) -> float:
    """The evidence that the best arc needs. Wide arcs have fewer distinct places to fall, and need less."""
    places = 1.2 * np.log(max(size - width, 1)) - 0.7 * np.log(width) - 2 * width / size
    return max(float(places - np.log(alpha) + 1.6), step_threshold(size, alpha))


@kernel
def _running_sums(values: Values, weights: Values) -> Values:
    """Rows of cumulative weight, weighted value and squared standardized difference, from 0."""
    sums = np.empty((3, len(values) + 1))
    weight = total = squares = sums[0, 0] = sums[1, 0] = sums[2, 0] = 0.0
    for i in range(len(values)):
        j = max(i - 1, 0)
        weight += weights[i]
        total += weights[i] * values[i]
        squares += (values[i] - values[j]) ** 2 * weights[i] * weights[j] / (weights[i] + weights[j])
        sums[0, i + 1], sums[1, i + 1], sums[2, i + 1] = weight, total, squares
    return sums


@kernel
def _best_end(sums: Values, start: int, stop: int, fixed: int, low: int, high: int) -> tuple[float, int]:
    """The end in low..high for an arc from `fixed` that most lowers the squares: (fall, end)."""
    weight, total = sums[0], sums[1]
    whole = weight[stop] - weight[start]
    mean = (total[stop] - total[start]) / whole
    best, best_end = 0.0, low
    for end in range(low, high + 1):
        inside = weight[end] - weight[fixed]
        excess, spread = total[end] - total[fixed] - mean * inside, abs(inside) * (1 - abs(inside) / whole)
        if excess * excess > best * spread and spread > 0:
            best, best_end = excess * excess / spread, end
    return best, best_end


@kernel
def best_step(sums: Values, start: int, stop: int, shortest: int) -> tuple[float, int]:
    """The single cut of start:stop that most lowers the sum of squares: (fall, cut)."""
    first, last = start + shortest, stop - shortest
    best, low, high, cut = -1.0, first, last, first
    while cut <= last:  # coarsely first, and more finely towards the ends
        stride = 1 + min(cut - start, stop - cut) // 16
        fall = _best_end(sums, start, stop, start, cut, cut)[0]
        if fall > best:
            best, low, high = fall, max(cut - 2 * stride, first), min(cut + 2 * stride, last)
        cut += stride
    return _best_end(sums, start, stop, start, low, high)


@simd_kernel
def _best_window(weight: Values, total: Values, width: int, mean: float, share: float) -> tuple[float, int]:
    """The window of these running sums that most lowers the squares about `mean`: (fall, first)."""
    best, best_first = 0.0, 0
    for chunk in range(0, len(weight) - width, _CHUNK):
        count, better = min(_CHUNK, len(weight) - width - chunk), 0
        weight_0, weight_1 = weight[chunk:], weight[chunk + width :]
        total_0, total_1 = total[chunk:], total[chunk + width :]
        for i in range(count):  # no branch, so this runs on vectors; few chunks need the loop below
            inside = weight_1[i] - weight_0[i]
            better += (total_1[i] - total_0[i] - mean * inside) ** 2 > best * inside * (1 - inside * share)
        for i in range(count if better else 0):
            inside = weight_1[i] - weight_0[i]
            square, spread = (total_1[i] - total_0[i] - mean * inside) ** 2, inside * (1 - inside * share)
            if square > best * spread and spread > 0:
                best, best_first = square / spread, chunk + i
    return best, best_first


@kernel
def _best_arc(
    sums: Values, start: int, stop: int, shortest: int, per_square: float, alpha: float, work: Values
) -> tuple[float, int, int]:
    """The inner arc with most evidence to spare: (margin, left, right).

    Arcs of 4 to 7 strides slide along the sums, which are thinned by half as the stride doubles, so the
    scan is linear. The best arc then has its ends moved locus by locus.
    """
    first, last = start + shortest, stop - shortest
    whole = sums[0, stop] - sums[0, start]
    mean = (sums[1, stop] - sums[1, start]) / whole
    weight, total = sums[0][first : last + 1], sums[1][first : last + 1]
    best, left, right, reach = -np.inf, start, stop, 0
    stride, strides = 1, 1
    while strides < len(weight):
        if strides * stride >= shortest:
            fall, place = _best_window(weight, total, strides, mean, 1 / whole)
            promise = fall * per_square * (1.0 if stride == 1 else 1.1)  # a coarse arc fits imperfectly
            margin = promise - arc_threshold(stop - start, strides * stride, alpha)
            if margin > best:
                best, reach = margin, 2 * stride
                left, right = first + place * stride, first + (place + strides) * stride
        strides += 1
        if strides == 8:
            stride, strides, size = 2 * stride, 4, (len(weight) + 1) // 2
            for i in range(size):
                work[0, i], work[1, i] = weight[2 * i], total[2 * i]
            weight, total = work[0][:size], work[1][:size]
    if not reach:
        return best, start, stop
    left = _best_end(sums, start, stop, right, max(left - reach, first), min(left + reach, right - shortest))[
        1
    ]
    low, high = max(right - reach, left + shortest), min(right + reach, last)
    fall, right = _best_end(sums, start, stop, left, low, high)
    return fall * per_square - arc_threshold(stop - start, right - left, alpha), left, right


@kernel
def _split_recursively(sums: Values, bounds: Values, shortest: int, alpha: float) -> Values:
    """Cut each piece at its best arc or step, and its parts in turn. Marks the edges, bounds included."""
    size = sums.shape[1] - 1
    is_edge = np.zeros(size + 1, np.bool_)
    is_edge[size] = True
    work = np.empty((2, size // 2 + 1))
    overall = sums[2, size] / size + 1e-8
    pending = [(bounds[i], bounds[i + 1], 0) for i in range(len(bounds) - 1)]
    while pending:
        start, stop, depth = pending.pop()
        is_edge[start] = True
        if stop - start < 2 * shortest:
            continue
        squares = sums[2, stop] - sums[2, start + 1] + _PRIOR_LOCI * overall
        per_square = 0.5 * (stop - start - 1 + _PRIOR_LOCI) / squares
        margin, left, right = _best_arc(sums, start, stop, shortest, per_square, alpha, work)
        fall, cut = best_step(sums, start, stop, shortest)
        step_margin = fall * per_square - step_threshold(stop - start, alpha)
        if step_margin >= margin:
            margin, left, right = step_margin, cut, cut
        if margin <= 0:
            continue
        for low, high in ((start, left), (left, right), (right, stop)):
            if depth >= _DEEPEST and high - low > max(0.75 * (stop - start), 200 * shortest):
                pending.append((low, (low + high) // 2, depth + 1))
                pending.append(((low + high) // 2, high, depth + 1))
            elif low < high:
                pending.append((low, high, depth + 1))
    return is_edge
