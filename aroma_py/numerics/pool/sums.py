"""The loops behind `regions`. `sums` are edges x members: each member's running sum up to each edge."""

import numpy as np

from aroma_py.numerics.jit import Values, kernel


@kernel
def accumulate(means: Values, sizes: Values, sums: Values) -> None:
    """Fill `sums` after its first row, from bins x members."""
    for row in range(len(sizes)):
        for member in range(sums.shape[1]):
            sums[row + 1, member] = sums[row, member] + means[row, member] * sizes[row]


@kernel
def best_cut(edges: Values, sums: Values, first: int, last: int) -> int:
    """The cut between two others that leaves the least squared error; `first` if there is no room."""
    best, most = first, -1.0
    for cut in range(first + 1, last):
        left, right = edges[cut] - edges[first], edges[last] - edges[cut]
        share, squares = left / (left + right), 0.0
        for member in range(sums.shape[1]):
            before = sums[first, member]
            squares += (sums[cut, member] - before - share * (sums[last, member] - before)) ** 2
        gain = squares / left / right
        if gain > most:
            best, most = cut, gain
    return best


@kernel
def chi_squares(
    sums: Values, cuts: Values, sizes: Values, sds: Values, variances: Values, most: float
) -> Values:
    """At each inner cut, the sum of the members' squared steps over their variances, each at `most`."""
    totals = np.zeros(len(cuts) - 2)
    for k in range(len(totals)):
        low, cut, high = cuts[k], cuts[k + 1], cuts[k + 2]
        per_left, per_right = 1 / sizes[k], 1 / sizes[k + 1]
        precision, total = 1 / (variances[k] + variances[k + 1]), 0.0
        for member in range(len(sds)):
            at = sums[cut, member]
            step = (sums[high, member] - at) * per_right - (at - sums[low, member]) * per_left
            total += min((step / sds[member]) ** 2 * precision, most)
        totals[k] = total
    return totals
