"""Robust smooth curves through millions of points."""

import attrs
import numpy as np

from aroma_py.numerics.jit import Values, kernel
from aroma_py.numerics.quantiles import median

_BINS = 256
_NODES = 64
_CHUNK = 1024
_SKETCH = 20_000  # points that place the bins and measure the residuals' spread


@attrs.frozen(eq=False)
class Curve:
    """A function tabulated on an even grid from `low` to `high`, and constant beyond it."""

    low: float
    high: float
    values: Values

    def __call__(self, x: Values) -> Values:
        """The curve at `x`, in float32. NaN gives NaN."""
        return _interpolate(np.ascontiguousarray(x, np.float32), self.low, self.high, self.values)


def lowess(x: Values, y: Values, *, span: float = 0.3, iterations: int = 3) -> Curve:
    """Cleveland's robust local linear regression of `y` on `x`, skipping pairs that are not finite.

    `span` is the share of points in each window. Points are pooled in narrow bins, so each of the
    `iterations` reweightings costs one pass. With no usable point the curve is zero.
    """
    x, y = np.ascontiguousarray(x, np.float32), np.ascontiguousarray(y, np.float32)
    usable = np.isfinite(x) & np.isfinite(y)
    if not usable.all():
        x, y = x[usable], y[usable]
    if not len(x):
        return Curve(0.0, 1.0, np.zeros(2))
    sketch = slice(None, None, max(1, len(x) // _SKETCH))
    ordered = np.sort(x[sketch])
    margin = len(ordered) // 2000  # a stray x must not stretch the bins
    low, high = float(ordered[margin]), float(ordered[-1 - margin])
    if high <= low:
        return Curve(low, low + 1, np.full(2, float(median(y))))

    nodes = np.linspace(low, high, _NODES)
    closeness = _tricube_windows(ordered, nodes, span)
    curve = Curve(low, high, np.full(_NODES, float(median(y[sketch]))))
    for turn in range(iterations + 1):
        fitted = curve(x)
        cutoff = turn and 6 * float(median(np.abs(y[sketch] - fitted[sketch])))
        sums = closeness @ _bin_sums(x, y, low, high, fitted, cutoff or np.inf)
        curve = Curve(low, high, _local_lines(sums, nodes - low, curve.values))
    return curve


def _tricube_windows(ordered: Values, nodes: Values, span: float) -> Values:
    """Nodes x bins weights, each window reaching its node's nearest `span` of the points."""
    size = min(len(ordered), max(2, round(span * len(ordered))))
    left, right = ordered[: len(ordered) - size + 1], ordered[size - 1 :]
    best = np.searchsorted(left + right, 2 * nodes).clip(max=len(left) - 1)
    width = (nodes[-1] - nodes[0]) / _BINS
    reach = np.maximum(nodes - left[best], right[best] - nodes).clip(min=2 * width)
    centres = nodes[0] + (np.arange(_BINS) + 0.5) * width
    return _tricube(centres, nodes, reach)


@kernel
def _tricube(centres: Values, nodes: Values, reach: Values) -> Values:
    weights = np.empty((len(nodes), len(centres)))
    for node in range(len(nodes)):
        for i in range(len(centres)):
            weights[node, i] = max(1 - (abs(centres[i] - nodes[node]) / reach[node]) ** 3, 0.0) ** 3
    return weights


def _local_lines(sums: Values, nodes: Values, previous: Values) -> Values:
    weight = sums[:, 0]
    x, y, xx, xy = sums[:, 1:].T / np.maximum(weight, 1e-30)
    slope = (xy - x * y) / (xx - x * x + (1e-3 * nodes[-1]) ** 2)
    return np.where(weight > 0, y + slope * (nodes - x), previous)


@kernel
def _interpolate(x: Values, low: float, high: float, values: Values) -> Values:
    out, last = np.empty(len(x), np.float32), len(values) - 1.0
    per_node, places, nodes = last / (high - low), np.empty(_CHUNK), np.empty(_CHUNK, np.uint32)
    for start in range(0, len(x), _CHUNK):
        some, results = x[start : start + _CHUNK], out[start:]
        for i in range(len(some)):  # apart from the look-ups, this takes vector instructions
            place = min(max((some[i] - low) * per_node, 0.0), last)
            nodes[i] = 0.0 if np.isnan(some[i]) else min(place, last - 1)
            places[i] = np.nan if np.isnan(some[i]) else place - nodes[i]
        for i in range(len(some)):
            left, right = values[nodes[i]], values[nodes[i] + np.uint32(1)]
            results[i] = left + places[i] * (right - left)
    return out


@kernel
def _bin_sums(x: Values, y: Values, low: float, high: float, fitted: Values, cutoff: float) -> Values:
    """Each bin's sums of w, wx, wy, wxx and wxy, with bisquare weights on the residuals from `fitted`."""
    sums = np.zeros((_BINS, 5))
    per_bin, per_cutoff = _BINS / (high - low), 1 / cutoff
    for i in range(len(x)):
        if low <= x[i] <= high:
            residual = (y[i] - fitted[i]) * per_cutoff
            weight = max(1 - residual * residual, 0.0) ** 2
            offset = x[i] - low
            row = np.uint32(min(offset * per_bin, _BINS - 1.0))
            sums[row, 0] += weight
            sums[row, 1] += weight * offset
            sums[row, 2] += weight * y[i]
            sums[row, 3] += weight * offset * offset
            sums[row, 4] += weight * offset * y[i]
    return sums
