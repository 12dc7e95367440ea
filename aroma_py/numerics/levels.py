"""A rough segmentation, which keeps large steps out of a fit that is meant for noise."""

from itertools import pairwise

import numpy as np

from aroma_py.numerics.jit import Values, kernel
from aroma_py.numerics.noise import difference_sd, residual_sd

_BLOCKS = 4096  # candidate boundaries; each one kept is then placed to the locus
_FEWEST_WINDOWS = 128  # that measure the noise at one scale
_BOUNDARY_Z, _EVENT_Z = 3.0, 3.3
_SMALLEST_STEP = 0.08


def rough_levels(values: Values, bounds: Values) -> Values:
    """A float32 level for each of the log2 `values`, which may hold NaN.

    Chromosome c is `values[bounds[c]:bounds[c + 1]]`. A large event has its own mean: it covers
    5 values and 0.1% of them, and is further from the neutral level than 0.08 plus the noise *at
    its own length*, so waves are not events. All else, loci outside `bounds` too, has exactly the
    neutral level.
    """
    values = np.ascontiguousarray(values, np.float32)
    places = np.flatnonzero(np.isfinite(values[bounds[0] : bounds[-1]])) + bounds[0]
    edges = np.searchsorted(places, bounds)
    sums = _despiked_sums(values.take(places), edges, np.float32(4 * difference_sd(values)))
    count = len(places)
    if count < 4:
        return np.full(len(values), sums[-1] / max(count, 1), np.float32)
    block = -(-count // _BLOCKS)
    scales, local, total = _noise_by_scale(sums, edges)
    penalty = 2 * np.log(count / block + 1) * block * np.interp(block, scales, local)

    starts, stops = [], []
    spans: list[tuple[int, int]] = []
    for (first, last), (low, high) in zip(pairwise(edges), pairwise(bounds), strict=True):
        if last > first:
            cuts = _prune(_partition(sums, first, last, block, penalty), sums, scales, total)
            cuts = _sharpen(sums, cuts, block)
            starts += list(cuts[:-1])
            stops += list(cuts[1:])
            spans += pairwise([low, *places[cuts[1:-1]], high])
    sizes = np.subtract(stops, starts)
    means = (sums[stops] - sums[starts]) / sizes
    sds = np.sqrt(np.interp(sizes, scales, total))

    distance = np.abs(means - _mode(means, sizes, sds))
    event = distance > _SMALLEST_STEP + _EVENT_Z * sds
    flat = distance <= np.maximum(distance.min(), np.maximum(_SMALLEST_STEP / 2, 2.5 * sds))
    levels = np.full(len(values), np.average(means[flat], weights=sizes[flat]), np.float32)
    for i in np.flatnonzero(event & (sizes >= max(5, count // 1000))):
        levels[slice(*spans[i])] = means[i]
    return levels


def neutral_level(levels: Values) -> float:
    """The commonest of `rough_levels`: the level of the loci that lie in no event."""
    if not len(levels):
        return 0.0
    edges = run_edges(levels)
    distinct, which = np.unique(levels[edges[:-1]], return_inverse=True)
    return float(distinct[np.bincount(which, np.diff(edges)).argmax()])


def run_edges(values: Values) -> Values:
    """Where each run of equal values starts, and the last one stops."""
    return np.concatenate([[0], np.flatnonzero(values[1:] != values[:-1]) + 1, [len(values)]])


def _noise_by_scale(sums: Values, edges: Values) -> tuple[Values, Values, Values]:
    """Window sizes; the variance of a window's mean about its neighbour's; and about the true level.

    The last adds up the Haar details of all larger windows, which is where waves show.
    """
    count = len(sums) - 1
    scales = 2 ** np.arange(max(1, (count // _FEWEST_WINDOWS).bit_length()))
    local = np.empty(len(scales))
    starts = np.arange(0, count, max(1, count // 2048))
    room = edges[np.searchsorted(edges, starts, "right")] - starts  # to the chromosome's end
    for i, size in enumerate(scales):
        inside = room >= 2 * size
        start = starts[inside if inside.any() else starts <= count - 2 * size]
        steps = (sums[start + 2 * size] - 2 * sums[start + size] + sums[start]) / size
        local[i] = residual_sd(steps) ** 2 / 2 + 1e-8
    total = np.cumsum(local[::-1])[::-1] / 2 + local[-1] / 2
    # Too few larger windows to measure: let their variance fall, but more slowly than white noise's.
    beyond = 2.0 ** np.arange(1, 11)
    decay = beyond**-0.75
    return (
        np.r_[scales, scales[-1] * beyond],
        np.r_[local, local[-1] * decay],
        np.r_[total, total[-1] * decay],
    )


def _prune(cuts: Values, sums: Values, scales: Values, variances: Values) -> Values:
    """Drop the least convincing boundary until every one left stands out from the waves."""
    while len(cuts) > 2:
        sizes = cuts[1:] - cuts[:-1]
        variance, means = np.interp(sizes, scales, variances), (sums[cuts[1:]] - sums[cuts[:-1]]) / sizes
        z = np.abs(means[1:] - means[:-1]) / np.sqrt(variance[1:] + variance[:-1])
        weakest = z.argmin()
        if z[weakest] > _BOUNDARY_Z:
            break
        cuts = cuts[cuts != cuts[weakest + 1]]
    return cuts


def _mode(means: Values, sizes: Values, sds: Values) -> float:
    # One width for all, or a single long event would make a sharper peak than the neutral majority.
    width = np.hypot(1.5 * np.average(sds, weights=sizes), _SMALLEST_STEP / 2)
    grid = means[np.argsort(sizes, kind="stable")[-256:]]
    weights = np.exp(-0.5 * ((grid[:, None] - means) / width) ** 2) * sizes
    return float(np.average(means, weights=weights[weights.sum(axis=1).argmax()]))


@kernel
def _despiked_sums(values: Values, edges: Values, limit: np.float32) -> Values:
    """Running sums, with each lone outlier drawn in to its neighbours on the chromosome."""
    sums = np.empty(len(values) + 1)
    total = sums[0] = 0.0
    for c in range(len(edges) - 1):
        own, out = values[edges[c] : edges[c + 1]], sums[edges[c] + 1 :]
        last = len(own) - 1
        for k in range(len(own)):
            before = own[np.uintp(k - 1 if k else min(2, last))]
            after = own[np.uintp(k + 1 if k < last else max(k - 2, 0))]
            total += min(max(own[k], min(before, after) - limit), max(before, after) + limit)
            out[k] = total
    return sums


@kernel
def _partition(sums: Values, first: int, last: int, block: int, penalty: float) -> Values:
    """The cuts, ends included, with the least squared error plus `penalty` each, on a grid of `block`."""
    blocks = max(1, (last - first) // block)
    grid, places, at = np.empty(blocks + 1, np.int64), np.empty(blocks + 1), np.empty(blocks + 1)
    for j in range(blocks + 1):
        places[j] = grid[j] = first + j * (last - first) // blocks
        at[j] = sums[grid[j]]
    gain, previous, options = np.zeros(blocks + 1), np.zeros(blocks + 1, np.int64), np.empty(blocks)
    best = 0
    for j in range(1, blocks + 1):
        for i in range(j):  # loops of their own take vector instructions
            options[i] = gain[i] + (at[j] - at[i]) ** 2 / (places[j] - places[i]) - penalty
        most, rivals = options[best], 0
        for i in range(j):
            rivals += options[i] > most
        for i in range(j if rivals else 0):  # mostly, the last cut stays the best
            if options[i] > most:
                best, most = i, options[i]
        previous[j], gain[j] = best, most
    j = k = blocks
    while j > 0:
        j, k = previous[j], k - 1
        grid[k] = grid[j]
    return grid[k:]


@kernel
def _sharpen(sums: Values, cuts: Values, block: int) -> Values:
    """Move each inner cut to the best locus within two blocks."""
    for k in range(1, len(cuts) - 1):
        low, high, best = cuts[k - 1], cuts[k + 1], -1.0
        for cut in range(max(low + 1, cuts[k] - 2 * block), min(high, cuts[k] + 2 * block + 1)):
            gain = (sums[cut] - sums[low]) ** 2 / (cut - low) + (sums[high] - sums[cut]) ** 2 / (high - cut)
            if gain > best:
                best, cuts[k] = gain, cut
    return cuts
