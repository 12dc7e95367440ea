"""Circular binary segmentation: a generous search, then a strict, robust test of each cut."""

from functools import partial

import numpy as np

from aroma_py.numerics.jit import Values, kernel, simd_kernel
from aroma_py.numerics.segments.arcs import arc_threshold, best_step, propose_cuts, step_threshold
from aroma_py.numerics.segments.outliers import BLOCK, WILD, Noise, fit_noise, winsorize
from aroma_py.numerics.segments.pruning import prune

_FACTORS = 256
_PRIOR_LOCI = 50.0  # how far the noise of a short stretch leans on that of the whole series


def circular_binary_segmentation(
    values: Values, weights: Values, bounds: Values, *, alpha: float, shortest: int
) -> tuple[Values, Values]:
    """Segment each piece bounds[i]:bounds[i + 1] of finite float64 values with positive weights.

    Returns the edges of the segments, bounds included, and the values with wild ones winsorized. A piece of
    pure noise is cut with a chance of about alpha / 2, so alpha holds for a chromosome's two arms.
    """
    winsorized = winsorize(values, weights, bounds, run=shortest, reach=WILD)
    edges, sums = propose_cuts(values, weights, bounds, alpha=alpha, shortest=shortest)
    is_bound = np.zeros(len(values) + 1, bool)
    is_bound[bounds] = True
    for _ in range(2):  # the candidates overfit, so only the second round sees the noise whole
        if len(edges) == len(bounds):
            break
        means = np.diff(sums[1, edges]) / np.diff(sums[0, edges])
        noise = fit_noise(values, winsorized, weights, edges, means)
        edges = prune(
            edges, bounds, partial(_weigh, winsorized, weights, sums, noise, is_bound, shortest, alpha)
        )
        _place(winsorized, weights, sums, noise, edges, is_bound, shortest)
    return edges, winsorized


@simd_kernel
def _level(values: Values, weights: Values, sums: Values, noise: Noise, start: int, stop: int) -> float:
    """The most likely level of start:stop, by reweighting from its mean."""
    level: float = (sums[1, stop] - sums[1, start]) / (sums[0, stop] - sums[0, start])
    values, weights = values[start:stop], weights[start:stop]
    for _ in range(3):
        shift = total = 0.0
        for i in range(len(values)):
            residual = values[i] - level
            pull = weights[i] / (1 + noise.precision * weights[i] * residual * residual)
            shift += pull * residual
            total += pull
        level += shift / total
    return level


@simd_kernel
def _cost(values: Values, weights: Values, noise: Noise, start: int, stop: int, level: float) -> float:
    """Minus the log likelihood of start:stop as one segment."""
    cost = 0.0
    for first in range(start, stop, _FACTORS):  # one logarithm serves hundreds of factors
        some, their_weights, product = values[first : min(first + _FACTORS, stop)], weights[first:], 1.0
        for i in range(len(some)):
            product *= 1 + noise.precision * their_weights[i] * (some[i] - level) ** 2
        if np.isfinite(product):
            cost += np.log(product)
        else:
            for i in range(len(some)):
                cost += np.log1p(noise.precision * their_weights[i] * (some[i] - level) ** 2)
    return float(noise.power * cost)


@kernel
def _weigh(
    values: Values,
    weights: Values,
    sums: Values,
    noise: Noise,
    is_bound: Values,
    shortest: int,
    alpha: float,
    edges: Values,
    indices: Values,
) -> tuple[Values, Values, Values]:
    """Test each cut as a step, and with the next cut as an arc. See `pruning.Weigh`."""
    margin, paired = np.empty(len(indices)), np.zeros(len(indices), np.bool_)
    instead = np.empty(len(indices), np.intp)
    own, levels = np.zeros(len(edges)), np.zeros(len(edges))

    def cost(start: int, stop: int) -> float:
        return _cost(values, weights, noise, start, stop, _level(values, weights, sums, noise, start, stop))

    def dispersion(total: float, size: int, width: int) -> float:
        local = (total / noise.mean_cost + _PRIOR_LOCI) / (size + _PRIOR_LOCI)  # noise varies along a genome
        shared: float = (noise.inflation - 1) * np.log(width) / np.log(BLOCK)  # grows as in 1/f noise
        return local * (1 + shared)

    for k in range(len(indices)):
        i = indices[k]
        start, left, right = edges[i - 1], edges[i], edges[i + 1]
        for j in range(i - 1, i + 1 if is_bound[right] else i + 2):
            if own[j] == 0:
                levels[j] = _level(values, weights, sums, noise, edges[j], edges[j + 1])
                own[j] = _cost(values, weights, noise, edges[j], edges[j + 1], levels[j])
        apart = own[i - 1] + own[i]
        evidence = (cost(start, right) - apart) / dispersion(
            apart, right - start, min(left - start, right - left)
        )
        margin[k], instead[k] = evidence - step_threshold(right - start, alpha), -1
        if is_bound[right]:
            continue

        stop = edges[i + 2]
        apart += own[i + 1]
        scale = dispersion(apart, stop - start, right - left)
        rival, room, cut = cost(start, stop), stop - start, best_step(sums, start, stop, shortest)[1]
        stepped = cost(start, cut) + cost(cut, stop)
        if (rival - stepped) / scale > step_threshold(room, alpha):  # the arc must then beat this step
            rival, room = stepped, 1 + 2 * min(abs(cut - left), abs(cut - right))
        else:  # the circle: both flanks share one level
            share = (left - start) / (left - start + stop - right)
            level, cut = share * levels[i - 1] + (1 - share) * levels[i + 1], -1
            apart = own[i] + _cost(values, weights, noise, start, left, level)
            apart += _cost(values, weights, noise, right, stop, level)
        arc_margin = (rival - apart) / scale - arc_threshold(room, right - left, alpha)
        if arc_margin < margin[k]:
            margin[k], paired[k], instead[k] = arc_margin, True, cut
    return margin, paired, instead


@kernel
def _place(
    values: Values,
    weights: Values,
    sums: Values,
    noise: Noise,
    edges: Values,
    is_bound: Values,
    shortest: int,
) -> None:
    """Move each cut to where most of its likelihood lies, which beats taking the highest spike."""
    for i in range(1, len(edges) - 1):
        start, cut, stop = edges[i - 1], edges[i], edges[i + 1]
        if is_bound[cut]:
            continue
        before = _level(values, weights, sums, noise, start, cut)
        after = _level(values, weights, sums, noise, cut, stop)
        blur = 1 / (2 * noise.power * noise.precision * (after - before) ** 2 + 1e-9)  # in loci
        reach = int(10 + 60 * blur)
        low, high = max(cut - reach, start + shortest), min(cut + reach, stop - shortest)
        chance = np.zeros(high - low + 1)
        peak = 0.0
        for j in range(low, high):
            precision = noise.precision * weights[j]
            odds = (1 + precision * (values[j] - after) ** 2) / (1 + precision * (values[j] - before) ** 2)
            chance[j - low + 1] = chance[j - low] + noise.power * np.log(odds)
            peak = max(peak, chance[j - low + 1])
        decay, carried, best = np.exp(-0.5 / blur), 0.0, 0.0
        for j in range(len(chance)):  # an exponential smoother, forwards and then backwards
            carried = chance[j] = decay * carried + np.exp(chance[j] - peak)
        carried /= 1 - decay * decay
        for j in range(len(chance) - 1, -1, -1):
            if carried > best:
                best, edges[i] = carried, low + j
            carried = decay * carried + chance[j - 1]
