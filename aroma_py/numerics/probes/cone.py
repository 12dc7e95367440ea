"""The cone that holds a cloud of points in the plane: its apex and its two edges."""

import numpy as np

from aroma_py.numerics.jit import Values, kernel
from aroma_py.numerics.quantiles import quantile

_SLICES = 16
_STEEPEST = 0.6
_ENVELOPE = 0.05  # the share of points under the envelope
_NEAR_EDGE = 0.45  # of the other coordinate; points further in belong to neither ray


def fit_cone(points: Values, outside: float) -> tuple[Values, Values]:
    """The apex a and the matrix S, with unit diagonal, such that (2, n) `points` are about a + S x, x >= 0.

    The edges take their directions from the cloud's envelope, where added signal is least. Each is then
    moved in until the share `outside` of its ray's points lies beyond it. Neither depends on how many
    points lie between the rays.
    """
    u, v = points.compress(np.isfinite(points).all(axis=0), axis=1)
    (base_0, slope_0), (base_1, slope_1) = _edge(u, v), _edge(v, u)
    x, y = u - slope_1 * v - base_1, v - slope_0 * u - base_0
    rays = x.compress(x < _NEAR_EDGE * y), y.compress(y < _NEAR_EDGE * x)
    inwards = [quantile(ray, outside) if len(ray) else 0 for ray in rays]
    apex = np.linalg.solve([[1, -slope_1], [-slope_0, 1]], np.add([base_1, base_0], inwards))
    return apex, np.array([[1, slope_1], [slope_0, 1]])


def _edge(u: Values, v: Values) -> tuple[float, float]:
    """The line v = base + slope * u through a low quantile of v in each slice of the points where u > v.

    The dimmest tenth is left out, where the two edges blur, and the brightest 2%, which may be saturated.
    """
    side = np.flatnonzero(u > v)
    order = side[(u + v)[side].argsort()]  # slices of equal total hold every genotype alike
    order = order[len(order) // 10 : len(order) - len(order) // 50]
    size = len(order) // _SLICES
    slices = order[: size * _SLICES].reshape(_SLICES, size)
    u, v = u[slices].astype(float), v[slices].astype(float)
    if size < 2 or u[-1].sum() <= u[0].sum():
        return 0.0, 0.0
    base, slope, first, last = 0.0, 0.0, round(_ENVELOPE * size / 2), round(_ENVELOPE * size * 1.5)
    for _ in range(3):  # later rounds level the slices, which are wide where points are sparse
        base, slope = _line(u, v, (v - slope * u).argsort(axis=1), first, last)
    return base, slope


@kernel
def _line(u: Values, v: Values, order: Values, first: int, last: int) -> tuple[float, float]:
    """The base and slope through each slice's mean of its points from `first` to `last` in `order`."""
    centres, lows = np.zeros(_SLICES), np.zeros(_SLICES)
    for row in range(_SLICES):
        for place in order[row, first : last + 1]:
            centres[row] += u[row, place]
            lows[row] += v[row, place]
        centres[row] /= last + 1 - first
        lows[row] /= last + 1 - first
    values, count = np.empty(_SLICES**2), 0
    for later in range(_SLICES):
        for earlier in range(later):  # the median of their slopes ignores slices that lack the ray
            values[count] = (lows[later] - lows[earlier]) / max(centres[later] - centres[earlier], 1e-9)
            count += 1
    slope = min(max(_median(values[:count]), 0.0), _STEEPEST)
    for row in range(_SLICES):
        values[row] = lows[row] - slope * centres[row]
    return _median(values[:_SLICES]), slope


@kernel
def _median(values: Values) -> float:
    """Of an even number of values, by counting, which takes vector instructions."""
    half, low, high = len(values) // 2, -np.inf, -np.inf
    for i in range(len(values)):
        under = 0
        for other in range(len(values)):
            under += values[other] < values[i]
        low, high = (
            max(low, values[i] if under < half else low),
            max(high, values[i] if under <= half else high),
        )
    return (low + high) / 2


@kernel
def mix_neighbours(values: Values, neighbour: Values, group: Values, terms: Values, out: Values) -> None:
    """t0 * value + t1 * the value `neighbour` places on + t2, with each value's `group` choosing t."""
    for i in range(len(values)):
        row, other = group[i], values[np.uintp(i + neighbour[i])]  # unsigned, it needs no test of its sign
        out[i] = terms[row, 0] * values[i] + terms[row, 1] * other + terms[row, 2]
