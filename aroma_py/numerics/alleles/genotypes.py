"""Three ordered clusters for each of many columns, under a prior that the columns share.

A column's centres m are normal with a shared mean and covariance, so an empty cluster is placed by the
others. A value in cluster g is normal around m[g], with SD `noise[g]` times the column's own spread.
Clusters are filled in Hardy-Weinberg proportions.
"""

import math
from typing import TypeVar

import numpy as np

from aroma_py.numerics.jit import Values, kernel, simd_kernel

T = TypeVar("T")
Triple = tuple[float, float, float]
Matrix = tuple[Triple, Triple, Triple]

_BINS, _LOWEST, _BIN_WIDTH = 192, -0.25, 1.5 / 192
_PRIOR_ALLELES = 0.6  # of each kind; below 1, as rare alleles are common
_PRIOR_ARRAYS = 8.0  # the weight of the shared noise in a column's own
_REACH = 4.5  # SDs from every centre, beyond which a value is an outlier
_OUTLIER = -5.0  # its log density, on the scale of the score
_EXCESS = 0.03  # of homozygotes, as in a panel of mixed ancestry
_CONFIDENCE = 0.9
_FARTHEST = 1.25  # from 1/2; anything beyond is no fraction, such as the 2 that marks a locus without alleles


@simd_kernel
def _covariance(precision: Matrix, weights: Triple) -> tuple[Matrix, float]:
    """The inverse of `precision + diag(weights)`, and that matrix's determinant."""
    (a, b, c), (_, d, e), (_, _, f) = precision
    a, d, f = a + weights[0], d + weights[1], f + weights[2]
    determinant = a * (d * f - e * e) + b * (c * e - b * f) + c * (b * e - c * d)
    scale = 1 / determinant
    first = (d * f - e * e) * scale, (c * e - b * f) * scale, (b * e - c * d) * scale
    second = first[1], (a * f - c * c) * scale, (b * c - a * e) * scale
    return (first, second, (first[2], second[2], (a * d - b * b) * scale)), determinant


@simd_kernel
def _as_tuples(matrix: Values) -> Matrix:
    """Tuples stay in registers."""
    a, b, c = matrix[0], matrix[1], matrix[2]
    return (a[0], a[1], a[2]), (b[0], b[1], b[2]), (c[0], c[1], c[2])


@simd_kernel
def _shares(frequency: float) -> Triple:
    mixed = frequency * (1 - frequency) * (1 - _EXCESS)
    return 1 - frequency - mixed, 2 * mixed, frequency - mixed


@kernel
def _bin(value: float) -> int:
    return int(min(max((value - _LOWEST) / _BIN_WIDTH, 0.0), _BINS - 1.0))


@kernel
def _border(low: float, high: float, low_sd: float, high_sd: float, odds: float) -> float:
    """Where two neighbouring clusters are equally likely, to first order in their log odds."""
    gap = max(high - low, 1e-3)
    shift = low_sd * high_sd / gap * math.log(odds * high_sd / low_sd)
    return low + min(max(gap * low_sd / (low_sd + high_sd) + shift, 0.15 * gap), 0.85 * gap)


@kernel
def fit_clusters(
    values: Values, copies: Values, mean: Values, precision: Values, noise: Values, starts: Values
) -> tuple[Values, Values, Values, Values, Values]:
    """Classification EM from each of `starts`, keeping the partition of highest posterior probability.

    `values` and `copies` (1 or 2) are columns x arrays. Each column is binned once into running sums,
    after which a pass costs the same however many arrays there are.

    Returns:
        Centres, counts and sums of squared residuals (3 x columns); spreads; the second allele's frequencies.
    """
    size, arrays = values.shape
    centres, counts = np.empty((3, size), np.float32), np.zeros((3, size), np.float32)
    residuals = np.zeros((3, size), np.float32)
    spreads, frequencies = np.ones(size, np.float32), np.empty(size, np.float32)
    below = np.zeros((2, _BINS + 1, 3))  # by copies and bin: the count, sum and sum of squares before it
    sums, prior = np.empty((3, 3)), _as_tuples(precision)
    centre, weights, pull = np.empty(3), np.empty(3), np.empty(3)
    seen = np.empty(6 * len(starts), np.int64)
    log_gamma = np.empty(2 * arrays + 1)
    for k in range(len(log_gamma)):
        log_gamma[k] = math.lgamma(k + _PRIOR_ALLELES)
    log_noise = (math.log(noise[0]), math.log(noise[1] / 2), math.log(noise[2]))  # AB comes in two ways
    kinds = present = 0
    for column in range(size):
        if present:
            below[:kinds] = 0.0
        kinds, present = 1, 0
        for i in range(arrays):
            value, kind = float(values[column, i]), 2 - copies[column, i]
            if abs(value - 0.5) < _FARTHEST:
                value = min(max(value, _LOWEST), 1 - _LOWEST)
                place, kinds, present = _bin(value) + 1, max(kinds, kind + 1), present + 1
                below[kind, place, 0] += 1
                below[kind, place, 1] += value
                below[kind, place, 2] += value * value
        for g in range(3):
            centres[g, column] = mean[g]
        frequencies[column] = np.nan
        if not present:
            continue
        for kind in range(kinds):
            count = total = squares = 0.0
            for place in range(_BINS + 1):
                count += below[kind, place, 0]
                total += below[kind, place, 1]
                squares += below[kind, place, 2]
                below[kind, place, 0], below[kind, place, 1], below[kind, place, 2] = count, total, squares

        best, tried = -np.inf, 0
        for start in range(len(starts)):
            for g in range(3):
                centre[g] = starts[start, g]
            spread, frequency = 1.0, 0.5
            for turn in range(6):
                share = _shares(frequency)
                sd = (spread * noise[0], spread * noise[1], spread * noise[2])
                first = _border(centre[0], centre[1], sd[0], sd[1], share[0] / share[1])
                second = _border(centre[1], centre[2], sd[1], sd[2], share[1] / share[2])
                middle = (centre[0] + centre[2]) / 2
                edges = ((-1.0, first, max(first, second), 2.0), (-1.0, middle, middle, 2.0))
                first_alleles = second_alleles = partition = 0
                for g in range(3):
                    reach = _REACH * sd[g] + _BIN_WIDTH if turn else 2.0
                    sums[g, 0] = sums[g, 1] = sums[g, 2] = 0.0
                    for kind in range(kinds):
                        low, high = edges[kind][g], edges[kind][g + 1]
                        lower = _bin(max(low, centre[g] - reach) + _BIN_WIDTH / 2)
                        upper = max(lower, _bin(min(high, centre[g] + reach) + _BIN_WIDTH / 2))
                        for moment in range(3):
                            sums[g, moment] += below[kind, upper, moment] - below[kind, lower, moment]
                        members = int(below[kind, upper, 0] - below[kind, lower, 0])
                        first_alleles += members * ((2 - g) >> kind)
                        second_alleles += members * (g >> kind)
                    partition = partition * (arrays + 1) + int(sums[g, 0])
                known = False
                for earlier in range(tried):
                    known |= seen[earlier] == partition
                if known:
                    break
                seen[tried] = partition
                tried += 1

                members = int(sums[0, 0] + sums[1, 0] + sums[2, 0])
                for g in range(3):
                    weights[g] = sums[g, 0] / sd[g] ** 2
                    pull[g] = (sums[g, 1] - sums[g, 0] * mean[g]) / sd[g] ** 2
                covariance, determinant = _covariance(prior, (weights[0], weights[1], weights[2]))
                misfit, distance, score = _PRIOR_ARRAYS, 0.0, _OUTLIER * (present - members)
                for g in range(3):
                    row = covariance[g]
                    shift = row[0] * pull[0] + row[1] * pull[1] + row[2] * pull[2]
                    centre[g] = mean[g] + shift
                    distance += shift * (pull[g] - weights[g] * shift)
                    sums[g, 2] += centre[g] * (sums[g, 0] * centre[g] - 2 * sums[g, 1])
                    sums[g, 2] += sums[g, 0] * row[g]
                    misfit += sums[g, 2] / noise[g] ** 2
                    score -= sums[g, 0] * (log_noise[g] + 0.5)
                spread = math.sqrt(misfit / (_PRIOR_ARRAYS + members))
                alleles = first_alleles + second_alleles
                frequency = (second_alleles + _PRIOR_ALLELES) / (alleles + 2 * _PRIOR_ALLELES)
                score += log_gamma[first_alleles] + log_gamma[second_alleles] - log_gamma[alleles]
                score -= (_PRIOR_ARRAYS + members) * math.log(spread) + 0.5 * math.log(determinant)
                score -= 0.5 * distance
                if score > best and centre[0] < centre[1] < centre[2]:
                    best, spreads[column], frequencies[column] = score, spread, frequency
                    for g in range(3):
                        centres[g, column], counts[g, column] = centre[g], sums[g, 0]
                        residuals[g, column] = sums[g, 2]
    return centres, counts, residuals, spreads, frequencies


@simd_kernel
def calibrate_values(
    values: Values,
    copies: Values,
    centres: Values,
    counts: Values,
    spreads: Values,
    frequencies: Values,
    precision: Values,
    noise: Values,
    is_member: bool,
) -> tuple[Values, Values]:
    """Each value on a scale where the centres are 0, 1/2 and 1, and its cluster or NaN.

    The map is the ratio of linear functions through those three points. That is exact where each allele's
    signal is linear in the copies of both. A member's own pull on the centres is taken out first.
    """
    calibrated, calls = np.empty(len(values), np.float32), np.empty(len(values), np.float32)
    prior, (noise_0, noise_1, noise_2) = _as_tuples(precision), noise
    for j in range(len(values)):  # it chooses and never branches, so that it runs on vectors
        value, spread = np.float64(values[j]), np.float64(spreads[j])
        centre = np.float64(centres[0, j]), np.float64(centres[1, j]), np.float64(centres[2, j])
        count = np.float64(counts[0, j]), np.float64(counts[1, j]), np.float64(counts[2, j])
        own = (spread * noise_0) ** 2, (spread * noise_1) ** 2, (spread * noise_2) ** 2
        doubt = _covariance(prior, (count[0] / own[0], count[1] / own[1], count[2] / own[2]))[0]
        variance = own[0] + doubt[0][0], own[1] + doubt[1][1], own[2] + doubt[2][2]
        share = _shares(0.5 if math.isnan(frequencies[j]) else frequencies[j])
        share = share[0], share[1] * (copies[j] == 2), share[2]
        call, is_sure = _call(min(max(value, centre[0]), centre[2]), centre, variance, share)

        residual, row = value - _of(call, centre), _of(call, doubt)
        pull = residual / (_of(call, own) - _of(call, row))
        without = centre[0] - row[0] * pull, centre[1] - row[1] * pull, centre[2] - row[2] * pull
        has_pulled = is_member & (_of(call, count) > 0) & (residual**2 < _REACH**2 * _of(call, own))
        low, middle, high = (
            without if has_pulled & (without[0] < without[1]) & (without[1] < without[2]) else centre
        )

        inside, is_fraction = min(max(value, low), high), abs(value - 0.5) < _FARTHEST
        second = (inside - low) * (high - middle)
        calibrated[j] = second / (second + (high - inside) * (middle - low)) if is_fraction else np.nan
        calls[j] = call if is_fraction & is_sure else np.nan
    return calibrated, calls


@simd_kernel
def _call(value: float, centre: Triple, variance: Triple, share: Triple) -> tuple[int, bool]:
    """The likeliest cluster, and whether it is sure."""
    aa = share[0] * _student(value - centre[0], variance[0])
    ab = share[1] * _student(value - centre[1], variance[1])
    bb = share[2] * _student(value - centre[2], variance[2])
    call = 2 if bb > max(aa, ab) else 1 if ab > aa else 0
    is_near = (value - _of(call, centre)) ** 2 < _REACH**2 * _of(call, variance)
    return call, is_near & (max(aa, ab, bb) >= _CONFIDENCE * (aa + ab + bb))


@simd_kernel
def _student(distance: float, variance: float) -> float:
    """Student's t density, of 15 degrees of freedom."""
    return float((variance / (variance + distance**2 / 15)) ** 8 / math.sqrt(variance))


@simd_kernel
def _of(cluster: int, three: tuple[T, T, T]) -> T:
    return three[0] if cluster == 0 else three[1] if cluster == 1 else three[2]
