"""Noise at every scale, and the baseline that waves make.

Neighbouring loci of a real array err together, mostly with GC content. A mean of 1,000 loci is then
up to 20 times less exact than white noise would make it, so each array's waves are measured.
"""

import attrs
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from aroma_py.numerics.bins import block_means
from aroma_py.numerics.jit import Values, simd_kernel
from aroma_py.numerics.noise import ENOUGH, difference_sd, residual_sd
from aroma_py.numerics.quantiles import median, quantile
from aroma_py.numerics.sampling import spread, thinned
from aroma_py.numerics.smoothing import Curve

_QUANTILE_95 = 2.015  # of Student's t with 5 degrees of freedom
_FEWEST_BLOCKS, _ENOUGH_BLOCKS = 48, 5000  # that measure a scale
_OCTAVES = 10  # real waves' variance is at most this many times what one doubling of the scale adds
_BLOCK, _BLOCKS_IN_BASELINE, _KEPT_BLOCKS = 8, 17, 7
_LEAST_SD = 0.02  # below any real array's, for ratios that were smoothed or made up
_ZERO_SD = 0.01  # no array is centred more exactly
_HIGHEST_WAVE = 3.0  # in SDs of waves; a baseline that went further would follow a real event


@attrs.frozen(eq=False)
class Noise:
    """An array's noise.

    Attributes:
        sd: Of the white noise, at unit weight.
        tails: Its scales as Student's t, below 0 and above it. Real arrays lean one way or the other.
        wave_variances: What waves add to the variance of a mean of 1, 2, 4, ... loci.
    """

    sd: float
    tails: Values
    wave_variances: Values

    @classmethod
    def of(cls, ratios: Values, weights: Values) -> "Noise":
        """From ratios that are 0 where normal. Events count little, however long."""
        sd = max(difference_sd(ratios, weights), _LEAST_SD)
        residuals = thinned(ratios, ENOUGH) * np.sqrt(thinned(weights, ENOUGH))
        tails = np.clip(
            np.abs([quantile(residuals, share) for share in (0.05, 0.95)]) / _QUANTILE_95, 0.6 * sd, 1.2 * sd
        )
        white = sd**2 / np.mean(thinned(weights, ENOUGH))
        means, totals, around_zero, between_neighbours = ratios, weights, [0.0], [0.0]
        while len(means) >= 2 * _FEWEST_BLOCKS:
            (means, totals), white = _joined_pairs(means, totals), white / 2
            at = spread(len(means) - 1, _ENOUGH_BLOCKS)
            sizes, steps = thinned(means, _ENOUGH_BLOCKS), means[at + 1] - means[at]
            expected = white * (1 + 2 / np.sqrt(len(sizes)))  # an excess within the estimate's error is none
            around_zero.append(residual_sd(sizes) ** 2 - expected)
            between_neighbours.append(residual_sd(steps) ** 2 / 2 - expected)
        # Long events move many means from zero, but part few neighbours.
        most = _OCTAVES * np.maximum(between_neighbours, np.mean(between_neighbours[-3:]))
        variances = np.maximum(np.minimum(around_zero, most), _ZERO_SD**2)
        return cls(sd, tails, np.maximum.accumulate(variances[::-1])[::-1])

    def with_doubtful_zero(self, sd: float) -> "Noise":
        """For loci whose normal level is known only to within `sd`."""
        return attrs.evolve(self, wave_variances=np.maximum(self.wave_variances, sd**2))

    def wave_variance(self, n_loci: Values | float) -> Values:
        """Beyond the longest scale that was measured, waves are taken not to average out."""
        octaves = np.arange(len(self.wave_variances))
        return np.asarray(np.interp(np.log2(np.maximum(n_loci, 1)), octaves, self.wave_variances))

    def variance(self, n_loci: Values | float, weight: Values | float) -> Values:
        """Of the mean of `n_loci` neighbours whose weights sum to `weight`."""
        return np.asarray(self.sd**2 / weight + self.wave_variance(n_loci))


@simd_kernel
def _joined_pairs(means: Values, weights: Values) -> tuple[Values, Values]:
    joined, totals = np.empty(len(means) // 2), np.empty(len(means) // 2)
    for i in range(len(joined)):
        totals[i] = weights[2 * i] + weights[2 * i + 1]
        joined[i] = (means[2 * i] * weights[2 * i] + means[2 * i + 1] * weights[2 * i + 1]) / totals[i]
    return joined, totals


def winsorized(ratios: Values, sd: float) -> Values:
    """With lone wild values drawn in to their neighbours, so that plain means can be taken."""
    return _near_median_of_seven(np.pad(ratios, 3, "reflect"), 2.5 * sd)


@simd_kernel
def _near_median_of_seven(padded: Values, reach: float) -> Values:
    out = np.empty(len(padded) - 6)
    for i in range(len(out)):
        # Neither the least nor the greatest of any five can be the median, so they drop out in turn.
        a, b, c = _inner_three(padded[i], padded[i + 1], padded[i + 2], padded[i + 3], padded[i + 4])
        a, b, c = _inner_three(a, b, c, padded[i + 5], padded[i + 6])
        middle = max(min(a, b), min(max(a, b), c))
        out[i] = min(max(padded[i + 3], middle - reach), middle + reach)
    return out


@simd_kernel
def _inner_three(a: float, b: float, c: float, d: float, e: float) -> tuple[float, float, float]:
    """All but the least and the greatest, in no order."""
    a, b, c, d = min(a, b), max(a, b), min(c, d), max(c, d)
    least, greatest = min(a, c), max(b, d)
    return max(a, c), min(b, d), min(max(e, least), greatest)


def skew(ratios: Values, sd: float) -> float:
    """How far the means of normal stretches lie from 0, as where lopsided noise was centred by mode."""
    means = block_means(ratios, _BLOCK)
    normal = means[np.abs(means) < sd]
    return float(median(normal)) if len(normal) >= _FEWEST_BLOCKS else 0.0


def local_baseline(ratios: Values, noise: Noise) -> Values:
    """The wave under each locus of one arm: a running trimmed mean, shrunk as far as it is noise."""
    window = _BLOCK * _BLOCKS_IN_BASELINE
    if len(ratios) < window:
        return np.zeros(len(ratios))
    means = np.pad(block_means(ratios, _BLOCK).astype(np.float32), _BLOCKS_IN_BASELINE // 2, mode="reflect")
    windows = np.sort(sliding_window_view(means, _BLOCKS_IN_BASELINE), axis=1)
    kept = np.abs(np.arange(_BLOCKS_IN_BASELINE) - _BLOCKS_IN_BASELINE // 2) <= _KEPT_BLOCKS // 2
    running = windows @ (kept / np.float32(_KEPT_BLOCKS))
    wave_variance = noise.wave_variance(window)
    limit = _HIGHEST_WAVE * np.sqrt(wave_variance)
    waves = np.clip(running * wave_variance / noise.variance(window, window), -limit, limit)
    return Curve(0.5 * _BLOCK, (len(waves) - 0.5) * _BLOCK, waves)(np.arange(len(ratios), dtype=np.float32))
