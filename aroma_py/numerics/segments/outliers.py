"""The noise of an ordered series, and the winsorizing of its wild values."""

from itertools import pairwise
from math import lgamma
from typing import NamedTuple

import numpy as np

from aroma_py.numerics.bins import block_means
from aroma_py.numerics.jit import Values, simd_kernel
from aroma_py.numerics.noise import ENOUGH, SMALLEST_SD, difference_sd
from aroma_py.numerics.quantiles import median
from aroma_py.numerics.sampling import spread

WILD = 4.0  # SDs past which a value is cut down before it enters a mean
BLOCK = 8
_LONGEST_RUN = 3  # the lowest of a longer run lies well under its level, and would cut down true gains


class Noise(NamedTuple):
    """Student's t noise: a residual r of weight w costs `power` log(1 + `precision` w r²) nats.

    Neighbours that share noise raise the variance of a mean of `BLOCK` loci by the factor `inflation`.
    """

    precision: float
    power: float
    mean_cost: float
    inflation: float


def fit_noise(values: Values, winsorized: Values, weights: Values, edges: Values, levels: Values) -> Noise:
    """Describe the noise of a series about the `levels` of its segments."""
    at = spread(len(values), ENOUGH)
    fitted = np.repeat(levels, np.diff(np.searchsorted(at, edges)))
    precision, power = _fit_student((values[at] - fitted) ** 2 * weights[at] + SMALLEST_SD**2)
    residuals = _residuals(winsorized, weights, edges, levels)
    mean_cost = power * float(np.log1p(precision * (residuals[at] ** 2 + SMALLEST_SD**2)).mean())
    sums = BLOCK * block_means(residuals, BLOCK)
    blocked = residuals[: BLOCK * len(sums)]
    ratio = sums @ sums / (blocked @ blocked + SMALLEST_SD**2)
    standard_error = np.sqrt(2 / max(len(sums), 1))
    return Noise(precision, power, mean_cost, max(float(ratio - standard_error), 1.0))


def _fit_student(squares: Values) -> tuple[float, float]:
    """The precision and power of the likeliest of a ladder of t distributions, for squared residuals."""
    variance = 2 * float(median(squares))
    fits = []
    for freedom in (60.0, 20.0, 12.0, 8.0, 6.0, 4.5, 3.5, 2.5):
        variance = _student_variance(squares, freedom, variance)
        precision, power = 1 / (freedom * variance), (freedom + 1) / 2
        cost = power * float(np.log1p(precision * squares).mean())
        normalizer = lgamma(power - 0.5) - lgamma(power) - 0.5 * np.log(precision)
        fits.append((cost + normalizer, precision, power))
    return min(fits)[1:]


@simd_kernel
def _student_variance(squares: Values, freedom: float, variance: float) -> float:
    """By reweighting, from a first guess."""
    for _ in range(6):
        total = pulls = 0.0
        for i in range(len(squares)):
            pull = 1 / (freedom * variance + squares[i])
            total, pulls = total + pull * squares[i], pulls + pull
        variance = total / pulls
    return variance


@simd_kernel
def _residuals(values: Values, weights: Values, edges: Values, levels: Values) -> Values:
    """At unit weight."""
    residuals = np.empty(len(values))
    for segment in range(len(levels)):
        for i in range(np.uintp(edges[segment]), np.uintp(edges[segment + 1])):
            residuals[i] = (values[i] - levels[segment]) * np.sqrt(weights[i])
    return residuals


def winsorize(values: Values, weights: Values, bounds: Values, *, run: int, reach: float) -> Values:
    """Pull each value to within `reach` SDs of a level that `run` (at most 3) consecutive values attain.

    Fewer than `run` wild values in a row are cut down, while steps and longer runs keep their height.
    `bounds` are the edges of independent pieces.
    """
    winsorized, run = values.copy(), min(run, _LONGEST_RUN)
    unit_slack = reach * difference_sd(values, weights)
    for start, stop in pairwise(bounds):
        if stop - start >= run:
            piece = winsorized[start:stop]
            sample = np.sort(piece[:: len(piece) // 500 + 1])
            centre = (sample[len(sample) // 2] + sample[(len(sample) - 1) // 2]) / 2
            _winsorize_piece(piece, weights[start:stop], unit_slack, run, centre)
    return winsorized


@simd_kernel
def _winsorize_piece(values: Values, weights: Values, unit_slack: float, run: int, centre: float) -> None:
    """Clip between the morphological closing of values - slack, and the opening of values + slack."""
    size, middle, last = len(values), run // 2, run - 1  # the places in a run, which may be the same
    slack, lowest, highest = np.empty(size), np.empty(size + last), np.empty(size + last)
    for i in range(size):
        slack[i] = unit_slack / np.sqrt(weights[i])
    # By the place where a run ends. Those that overhang the piece reach no level.
    for i in range(last):
        lowest[i] = lowest[size + i] = -np.inf
        highest[i] = highest[size + i] = np.inf
    # Excursions from the centre go first, or a sound value between two wild ones would look wild.
    for least_top, most_bottom in ((centre, centre), (-np.inf, np.inf)):
        b, c, b_slack, c_slack = values[middle:], values[last:], slack[middle:], slack[last:]
        lows, highs = lowest[last:], highest[last:]
        for i in range(size - last):
            lows[i] = min(values[i] + slack[i], b[i] + b_slack[i], c[i] + c_slack[i])
            highs[i] = max(values[i] - slack[i], b[i] - b_slack[i], c[i] - c_slack[i])
        b_lows, b_highs = lowest[middle:], highest[middle:]
        for i in range(size):
            top = max(least_top + slack[i], lowest[i], b_lows[i], lows[i])
            bottom = min(most_bottom - slack[i], highest[i], b_highs[i], highs[i])
            values[i] = min(values[i], top) + max(bottom - values[i], 0.0)
