"""A robust smooth surface through values scattered over a plane."""

import functools

import attrs
import numpy as np

from aroma_py.numerics.jit import Values, kernel
from aroma_py.numerics.sampling import thinned

_POINTS_PER_CELL = 9  # so that replicates printed side by side are left out together
_MOST_CELLS = 80  # along a side
_FEWEST_POINTS = 50
_SKETCH = 20_000
_HUBER_PER_MEDIAN = 2.0  # 1.345 SD


@attrs.frozen
class _Grid:
    left: float
    top: float
    per_x: float
    per_y: float
    shape: tuple[int, int]

    @classmethod
    def covering(cls, x: Values, y: Values, points: int) -> "_Grid":
        left, top = float(np.nanmin(x)), float(np.nanmin(y))
        width, height = float(np.nanmax(x)) - left or 1.0, float(np.nanmax(y)) - top or 1.0
        aspect = np.clip(height / width, 1 / 4, 4)
        sides = np.sqrt(points / _POINTS_PER_CELL * np.array([aspect, 1 / aspect]))
        rows, columns = (sides * min(1, _MOST_CELLS / sides.max())).astype(int).clip(min=2).tolist()
        return cls(left, top, (columns - 1) / width, (rows - 1) / height, (rows, columns))

    def at(self, nodes: Values, x: Values, y: Values) -> Values:
        x, y = np.ascontiguousarray(x), np.ascontiguousarray(y)
        return _bilinear(x, y, self.left, self.top, self.per_x, self.per_y, nodes)


def surface_trend(x: Values, y: Values, values: Values, *, iterations: int = 3) -> Values:
    """The smooth trend of `values` over the plane, about their centre, at each point, in float32.

    Local linear regression with Gaussian windows and Huber weights, on a grid of cells. The window's
    width is the one that best predicts a cell from the others, so sharp artefacts are followed and a
    flat array is left alone. A point without coordinates, or any of fewer than 50, has no trend.
    """
    x, y, values = (np.ascontiguousarray(column, np.float32) for column in (x, y, values))
    usable = np.isfinite(x) & np.isfinite(y) & np.isfinite(values)
    points = int(np.count_nonzero(usable))
    if points < _FEWEST_POINTS:
        return np.zeros(len(values), np.float32)
    grid = _Grid.covering(x, y, points)
    sketch = thinned(np.flatnonzero(usable), _SKETCH)
    centre = float(np.median(values[sketch]))

    nodes, width = np.full(grid.shape, centre), 0.0
    for iteration in range(iterations):
        residuals = values[sketch] - grid.at(nodes, x[sketch], y[sketch])
        limit = _HUBER_PER_MEDIAN * float(np.median(np.abs(residuals))) + 1e-6
        # A wide first pass lets the surface reach an artefact before it is taken for outliers.
        limit *= 3 if iteration == 0 else 1
        weights, sums = _cell_sums(x, y, values, grid.left, grid.top, grid.per_x, grid.per_y, nodes, limit)
        sums -= centre * weights
        width = _best_width(weights, sums) if iteration < 2 else width
        nodes = centre + _local_planes(weights, sums, width)[0]
    return grid.at(nodes - centre, x, y)


def _best_width(weights: Values, sums: Values) -> float:
    """The width, in cells, with the least leave-one-cell-out error."""
    filled = weights > 0
    means = sums[filled] / weights[filled]

    def error(width: float) -> float:
        fitted, leverage = _local_planes(weights, sums, width)
        return float(
            weights[filled] @ ((means - fitted[filled]) / (1 - leverage[filled]).clip(min=0.05)) ** 2
        )

    widths = 0.8 * 1.6 ** np.arange(int(np.log(max(weights.shape)) / np.log(1.6)) + 2)
    return float(min(widths, key=error))


def _local_planes(weights: Values, sums: Values, width: float) -> tuple[Values, Values]:
    """Each cell's fitted value, and its own share in it."""

    down, across = _windows(len(weights), width), _windows(weights.shape[1], width).transpose(0, 2, 1)
    w, s = down @ weights, down[:2] @ sums
    total = w[0] @ across[0]
    u, v, z = w[0] @ across[1] / total, w[1] @ across[0] / total, s[0] @ across[0] / total
    ridge = 0.02  # steadies slopes where the cells lie along a line
    uu, vv = w[0] @ across[2] / total - u * u + ridge, w[2] @ across[0] / total - v * v + ridge
    uv = w[1] @ across[1] / total - u * v
    uz, vz = s[0] @ across[1] / total - u * z, s[1] @ across[0] / total - v * z
    determinant = uu * vv - uv * uv
    pull_u, pull_v = (vv * u - uv * v) / determinant, (uu * v - uv * u) / determinant
    return z - pull_u * uz - pull_v * vz, weights / total * (1 + pull_u * u + pull_v * v)


@functools.lru_cache(maxsize=64)
def _windows(size: int, width: float) -> Values:
    """3 x cells x cells: each cell's Gaussian window, times the distance to the powers 0, 1 and 2."""
    distance = (np.arange(size) - np.arange(size)[:, None]) / width
    window = np.exp(-0.5 * np.minimum(distance**2, 100))
    return np.array([window, window * distance, window * distance**2])


@kernel
def _cell_sums(
    x: Values,
    y: Values,
    values: Values,
    left: float,
    top: float,
    per_x: float,
    per_y: float,
    nodes: Values,
    limit: float,
) -> tuple[Values, Values]:
    """The Huber weights and weighted values of the points nearest each node."""
    weights, sums = np.zeros(nodes.shape), np.zeros(nodes.shape)
    for i in range(len(values)):
        if np.isfinite(x[i] + y[i] + values[i]):
            row = np.uint32(min((y[i] - top) * per_y + 0.5, nodes.shape[0] - 1.0))
            column = np.uint32(min((x[i] - left) * per_x + 0.5, nodes.shape[1] - 1.0))
            weight = limit / max(abs(values[i] - nodes[row, column]), limit)
            weights[row, column] += weight
            sums[row, column] += weight * values[i]
    return weights, sums


@kernel
def _bilinear(
    x: Values, y: Values, left: float, top: float, per_x: float, per_y: float, nodes: Values
) -> Values:
    out = np.zeros(len(x), np.float32)
    one = np.uint32(1)
    for i in range(len(x)):
        if np.isfinite(x[i] + y[i]):
            u, v = (x[i] - left) * per_x, (y[i] - top) * per_y
            row, column = np.uint32(min(v, nodes.shape[0] - 2.0)), np.uint32(min(u, nodes.shape[1] - 2.0))
            u, v = u - column, v - row
            upper = nodes[row, column] * (1 - u) + nodes[row, column + one] * u
            lower = nodes[row + one, column] * (1 - u) + nodes[row + one, column + one] * u
            out[i] = upper * (1 - v) + lower * v
    return out
