"""Runs of values, some of which alternate between the two members of pairs."""

import numpy as np

from aroma_py.numerics.jit import Values, kernel


def summed_starts(starts: Values, paired: Values) -> Values:
    """Where the runs start once each pair is one value."""
    return np.concatenate([[0], np.cumsum(np.diff(starts) >> paired)])


@kernel
def sum_pairs(values: Values, starts: Values, paired: Values, size: int, shift: float) -> Values:
    """Rows of `values` as `size` sums, plus `shift`. A sum that is not positive is NaN."""
    sums, offset, run, place = np.empty((len(values), size), np.float32), np.float32(shift), 0, 0
    while run < len(paired):
        first, step = run, 2 if paired[run] else 1
        while run < len(paired) and paired[run] == paired[first]:  # one long loop takes vector instructions
            run += 1
        count = (starts[run] - starts[first]) // step
        for row in range(len(values)):
            own, out = values[row, starts[first] :], sums[row, place:]
            for i in range(count):
                total = (own[2 * i] + own[2 * i + 1] if step == 2 else own[i]) + offset
                out[i] = total if total > 0 else np.float32(np.nan)
        place += count
    return sums


@kernel
def second_shares(values: Values, starts: Values, paired: Values, weights: Values) -> Values:
    """For each paired run, the second members' share of the total, with one of `weights` for each sum."""
    shares, place = np.full(len(paired), np.nan, np.float32), 0
    for run in range(len(paired)):
        first, second = 0.0, 0.0
        for i in range(starts[run], starts[run + 1], 2 if paired[run] else 1):
            if paired[run] and weights[place] > 0:
                first += weights[place] * values[i]
                second += weights[place] * values[i + 1]
            place += 1
        shares[run] = max(second, 0.0) / (max(first, 0.0) + max(second, 0.0))
    return shares
