"""What a panel says about each locus: y = level + f(allele fraction) + link + patterns + noise.

Tables are arrays x loci, in float32. The terms are fitted in turn, on values whose outliers are
drawn in, and each is shrunk towards zero by its prior, so that a small panel does no harm.
"""

from collections.abc import Mapping
from itertools import pairwise

import attrs
import numpy as np

from aroma_py.numerics.jit import Values, kernel
from aroma_py.numerics.noise import SD_PER_MAD, residual_sd
from aroma_py.numerics.patterns.components import cross_products, leading_directions
from aroma_py.numerics.patterns.links import find_links

# Prior variances of the slope and the bend. A wider prior would fit the slope within a genotype's
# cluster, which real changes of copy number also move along.
_WIDEST_PRIOR = np.array([1.0, 1.5]) ** 2
_PRIOR_ARRAYS = 8  # the chip's typical variance counts for this many arrays at each locus
_PRIOR_LOCI, _TYPICAL_ARRAYS, _LEAST_VARIANCE = 100, 64, 1e-6
_NOISE_EDGE = 1.5  # times the median eigenvalue
_CLIP = 2.2  # standard deviations
_ROUNDS = 3
_TILE_VALUES, _LEAST_TILE = 1 << 17, 128
_UPPER, _SYMMETRIC = np.triu_indices(3), np.array([[0, 1, 2], [1, 3, 4], [2, 4, 5]])


@attrs.frozen(eq=False)
class Members:
    """What the fit at each locus needs to know of the arrays."""

    variances: Values  # each array's noise, relative to the others'
    directions: Values  # arrays x components: V, for arrays scaled to equal noise
    reliability: Values  # the share of each component that is not noise
    typical_variance: float
    prior: Values  # the variance of the curves' slopes, and of their bends

    @property
    def leverages(self) -> Values:
        """The weight of each array's own value in its fitted patterns."""
        return np.asarray(self.directions**2 @ self.reliability)


def learn_members(values: Values, fractions: Values, components: int) -> Members:
    """Each array's noise and its share of the patterns, from a sample of loci. A factor analysis.

    Loci are scaled by their own noise and arrays by theirs, so that none makes a pattern alone.
    """
    sizes = np.abs(values[:_TYPICAL_ARRAYS])
    sizes = sizes[sizes > 0]
    typical = max(residual_sd(sizes) ** 2, _LEAST_VARIANCE)
    none = np.zeros((len(values), 0), np.float32)
    members = Members(np.ones(len(values), np.float32), none, none[0], typical, _WIDEST_PRIOR)
    unlinked = np.zeros(values.shape[1], bool)
    for _ in range(_ROUNDS):
        products, misfit, variances = np.zeros(()), np.zeros(len(values)), []
        evidence = np.zeros((2, 2))
        for loci in _tiles(values):
            model, summary = _fit_tile(values[:, loci], fractions[:, loci], unlinked[loci], members)
            variances.append(model["robust_variance"])
            products = products + cross_products(summary["rest"] / np.sqrt(variances[-1]))
            misfit += summary["misfit"]
            evidence += summary["evidence"]
        typical = max(float(np.median(np.concatenate(variances))), _LEAST_VARIANCE)
        directions, strengths = leading_directions(products, components)
        reliability = 1 - _NOISE_EDGE * np.median(strengths) / strengths[:components].clip(min=1e-30)
        prior = (evidence[0] / evidence[1].clip(min=1e-9)).clip(members.prior / 10, _WIDEST_PRIOR)
        # Arrays are weighed anew, and the directions follow them to their new scale.
        noise = (misfit + _PRIOR_LOCI) / (np.isfinite(values).sum(axis=1) + _PRIOR_LOCI)
        noise = (noise / noise.mean()).clip(min=0.25).astype(np.float32)
        rescaled = np.linalg.qr(directions * np.sqrt(members.variances / noise)[:, None])[0]
        members = Members(noise, rescaled, reliability.clip(0, 1).astype(np.float32), typical, prior)
    return members


def fit_loci(values: Values, fractions: Values, linkable: Values, members: Members) -> dict[str, Values]:
    """The model of a run of loci, each entry with loci last. NaN marks a missing value, or no SNP."""
    parts = [
        _fit_tile(values[:, loci], fractions[:, loci], linkable[loci], members)[0] for loci in _tiles(values)
    ]
    return {name: np.concatenate([part[name] for part in parts], axis=-1) for name in parts[0]}


def predictors(model: Mapping[str, Values], fractions: Values) -> tuple[Values, Values]:
    """By locus, one array's own centred fraction, and that of the SNP that the locus is linked to."""
    return _own_and_linked(fractions - model["centre"], model["link_offset"])


def expected(model: Mapping[str, Values], own: Values, linked: Values) -> Values:
    """From one array's `predictors`, its expected values at two copies, before the noise patterns."""
    level, slope, bend = model["curve"]
    return np.asarray(level + own * (slope + own * bend) + linked * model["link_slope"])


def leave_out(
    model: Mapping[str, Values], errors: Values, own: Values, linked: Values, members: Members, row: int
) -> tuple[Values, Values, Values]:
    """The member in `row`'s pull on `expected`, the variances without it, and its part in the patterns.

    `errors` are its values less `expected`. These are regression's deletion formulas, with the member's
    scores and the links' choice held fixed.
    """
    variance, sd = members.variances[row], np.sqrt(members.variances[row])
    known = np.isfinite(errors)
    shared = (sd * members.directions[row] * members.reliability) @ model["patterns"]
    leverage = (_leverage(model["inverse"], own) + linked**2 * model["link_inverse"]) / variance
    free = _free(leverage, members.leverages[row])
    residual = np.where(known, errors - shared, 0)
    drawn_in = _drawn_in(residual / free, model["robust_variance"] * variance)
    error = residual + (1 - free) * drawn_in
    count = model["count"] + np.float32(_PRIOR_ARRAYS)
    variances = (model["variance"] * count - error**2) / (count - known)
    floor = members.typical_variance * _PRIOR_ARRAYS / count
    part = known * (shared + (free + 1 / variance / (1 / members.variances).sum()) * drawn_in) / sd
    return leverage * drawn_in, np.maximum(variances, floor), part


def _tiles(values: Values) -> list[slice]:
    count = max(1, values.shape[1] // max(_LEAST_TILE, _TILE_VALUES // len(values)))
    return [slice(*ends) for ends in pairwise(np.arange(count + 1) * values.shape[1] // count)]


def _fit_tile(
    values: Values, fractions: Values, linkable: Values, members: Members
) -> tuple[dict[str, Values], dict[str, Values]]:
    """The model, and what `learn_members` needs to improve `members`."""
    known, typed = np.isfinite(values), np.isfinite(fractions)
    values = np.where(known, values, 0)
    count = known.sum(axis=0, dtype=np.float32)
    centre = np.where(typed, fractions, 0).sum(axis=0) / typed.sum(axis=0, dtype=np.float32).clip(min=1)
    own = np.where(typed & known, fractions - centre, 0)
    square = own * own
    is_snp = square.max(axis=0) > 1e-10
    noise, weights = members.variances[:, None], 1 / members.variances
    sds = np.sqrt(noise)
    to_patterns, from_patterns = (members.directions / sds).T, members.directions * members.reliability * sds

    def pooled(squares: Values) -> Values:
        return np.asarray((squares + members.typical_variance * _PRIOR_ARRAYS) / (count + _PRIOR_ARRAYS))

    middle = np.sort(np.abs(values), axis=0)[len(values) - 1 - count.astype(int) // 2, np.arange(len(count))]
    variance = pooled(count * (SD_PER_MAD * middle) ** 2)
    moments = [weights @ x for x in (known.astype(np.float32), own, square, own * square, square * square)]
    penalties = variance / members.prior[:, None]
    inverse = _inverse(moments, penalties)
    leverage = _leverage(inverse[_UPPER], own) / noise

    cleaned = _drawn_in(values, 2 * variance * noise)
    shared = link = linked = np.zeros_like(values)
    offsets, link_inverse, link_slope = np.zeros(len(count), np.int32), 0 * count, 0 * count
    for turn in range(_ROUNDS):
        target = (cleaned - shared - link) * known
        right = np.array([weights @ target, weights @ (own * target), weights @ (square * target)])
        curve = (inverse * right).sum(axis=1)
        fitted = (curve[0] + curve[1] * own + curve[2] * square) * known
        if turn == 0:
            rest = cleaned - fitted
            rest = (rest - from_patterns @ (to_patterns @ rest)) / _free(leverage, members.leverages[:, None])
            offsets, link_inverse = find_links(rest * known, own, is_snp, linkable, weights)
            linked = own.take(np.arange(len(count)) + offsets, axis=1) * known
            free = _free(leverage + linked**2 * link_inverse / noise, members.leverages[:, None])
        link_slope = link_inverse * (weights @ (linked * (cleaned - fitted - shared)))
        link = linked * link_slope
        rest = cleaned - fitted - link
        patterns = to_patterns @ rest
        shared = from_patterns @ patterns * known
        prediction = fitted + link + shared
        # What the other arrays would have missed by, given that `cleaned` stood in for the value.
        error = values - cleaned + (cleaned - prediction) / free
        drawn_in = _drawn_in(error, variance * noise)
        if turn < _ROUNDS - 1:
            variance = pooled(weights @ (error * drawn_in))
            cleaned = values - error + _drawn_in(error, variance * noise)
    model = {
        "centre": centre,
        "is_snp": is_snp,
        "curve": curve,
        "mean": curve[0] + (curve[1] * moments[1] + curve[2] * moments[2]) / moments[0].clip(min=1e-3),
        "inverse": inverse[_UPPER],
        "link_offset": offsets,
        "link_slope": link_slope,
        "link_inverse": link_inverse,
        "patterns": patterns,
        "robust_variance": variance,
        "variance": pooled((error * error).sum(axis=0)),
        "count": count,
    }
    # A coefficient learnt to a share g has the mean square g^2 x the true prior variance, plus noise.
    spreads = inverse[[1, 2], [1, 2]]
    learnt = 1 - penalties * spreads
    evidence = np.sum([curve[1:] ** 2 - learnt * spreads * variance, learnt**2], axis=2)
    return model, {"rest": rest / sds, "misfit": (error * drawn_in) @ (1 / variance), "evidence": evidence}


@kernel
def _own_and_linked(own: Values, offsets: Values) -> tuple[Values, Values]:
    linked = np.empty_like(own)
    for i in range(len(own)):
        own[i] = own[i] if np.isfinite(own[i]) else np.float32(0)
    for i in range(len(own)):
        linked[i] = own[min(np.uintp(i + offsets[i]), np.uintp(len(own) - 1))]
    return own, linked


def _inverse(moments: list[Values], penalties: Values) -> Values:
    """3 x 3 x loci inverses of the curve's normal equations, priors included."""
    a, b, c, e, f = np.array(moments, np.float64)
    a, d, f = a + 1e-3, c + penalties[0], f + penalties[1]
    upper = d * f - e * e, c * e - b * f, b * e - c * d, a * f - c * c, b * c - a * e, a * d - b * b
    determinant = a * upper[0] + b * upper[1] + c * upper[2]
    return np.asarray((np.array(upper) / determinant)[_SYMMETRIC], np.float32)


def _leverage(inverse: Values, own: Values) -> Values:
    a, b, c, d, e, f = inverse
    return np.asarray(a + own * (2 * b + own * (2 * c + d + own * (2 * e + own * f))))


def _free(leverage: Values, pattern_leverage: Values) -> Values:
    """The share of an array's own noise that the fit leaves in its residual."""
    return np.asarray((1 - leverage - pattern_leverage).clip(min=0.1))


def _drawn_in(errors: Values, variances: Values) -> Values:
    limit = _CLIP * np.sqrt(variances)
    return np.asarray(np.minimum(np.maximum(errors, -limit), limit))
