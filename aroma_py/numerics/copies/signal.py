"""What the ratios and fractions of a run of loci say of its copies."""

import attrs
import numpy as np

from aroma_py.numerics.copies.heterozygosity import MOST_COPIES, Alleles
from aroma_py.numerics.copies.waves import Noise
from aroma_py.numerics.jit import Values, simd_kernel
from aroma_py.numerics.sampling import thinned

_DF, _PEAK = 5, 0.3796  # Student's t, for one ratio
NO_COPY, NO_COPY_SD, LOWEST_RATIO = -3.0, 1.2, -5.0  # background is all that is left
_RESPONSE_SD = 0.15  # loci respond unequally to one change of copies: the SD, as a share of the level
_UNRESPONSIVE = 0.02  # the share of loci that do not respond at all
_WILD = 1e-4  # the density of ratios that may lie anywhere
COMPRESSION_SD = 0.25  # of the logarithm, between arrays and between events
_COMPRESSION_STEPS = np.linspace(-2.4, 2.4, 9)
_MISLEADING_ALLELES = 1e-3  # the chance that a run's fractions look normal though its copies are not
_ENOUGH_LOCI = 500


@attrs.frozen(eq=False)
class Signal:
    """One array's loci, in the genome's order.

    Attributes:
        ratios: log2 ratios, 0 where copies are normal.
        weights: 1 / variance, on a scale where 1 is typical.
        compression: The log2 ratio that twice the copies give.
    """

    ratios: Values
    weights: Values
    noise: Noise
    compression: float
    alleles: Alleles | None

    def level(self, copies: Values, normal: int) -> Values:
        """The ratio of these copies, where `normal` copies give 0."""
        with np.errstate(divide="ignore"):
            return np.asarray(np.maximum(self.compression * np.log2(copies / normal), NO_COPY))

    def by_locus(self, loci: slice | Values, levels: Values) -> Values:
        """Levels x loci: each ratio's log-likelihood of that level, against 0."""
        responses = np.where(levels <= NO_COPY, NO_COPY_SD, _RESPONSE_SD * levels)
        odds = _odds(
            self.ratios[loci], self.weights[loci], self.noise.tails, levels.ravel(), responses.ravel()
        )
        return np.log(odds, out=odds).reshape(*levels.shape, -1)

    def log_likelihoods(self, first: Values, stop: Values, copies: Values, normal: int) -> Values:
        """Spans x `copies`, at the loci first:stop, against the `normal` copies that a ratio of 0 means."""
        spans = list(zip(first, stop, strict=True))
        n_loci, weight = stop - first, np.array([self.weights[start:end].sum() for start, end in spans])
        loci = [thinned(np.arange(start, end), _ENOUGH_LOCI) for start, end in spans]
        sizes = np.minimum(n_loci, _ENOUGH_LOCI)
        factors = np.exp(COMPRESSION_SD * _COMPRESSION_STEPS)[:, None]
        levels = np.where(copies == 0, NO_COPY, factors * self.level(copies, normal))
        sums = np.add.reduceat(self.by_locus(np.concatenate(loci), levels), np.cumsum(sizes) - sizes, axis=-1)
        # Waves make neighbours err together, so that they count as fewer independent loci.
        independent = n_loci * self.noise.sd**2 / weight / self.noise.variance(n_loci, weight)
        prior = np.exp(-0.5 * _COMPRESSION_STEPS**2)
        by_factor = independent / sizes * sums + np.log(prior / prior.sum())[:, None, None]
        ratios = np.logaddexp.reduce(by_factor, axis=0).T
        if self.alleles is None:
            return np.asarray(ratios)
        alleles = self.alleles.of_spans(first, stop)
        odds = alleles[:, np.minimum(copies, MOST_COPIES)] - alleles[:, [min(normal, MOST_COPIES)]]
        return np.asarray(
            ratios + np.logaddexp(odds + np.log1p(-_MISLEADING_ALLELES), np.log(_MISLEADING_ALLELES))
        )


@simd_kernel
def _odds(ratios: Values, weights: Values, tails: Values, levels: Values, responses: Values) -> Values:
    """Levels x loci: how much likelier each ratio is at that level than at 0."""
    odds, work = np.empty((len(levels), len(ratios)), np.float32), np.empty((3, len(ratios)), np.float32)
    values, variances, scales = work[0], work[1], work[2]
    below, above = np.float32(tails[0] ** 2), np.float32(tails[1] ** 2)
    for i in range(len(ratios)):
        values[i], variances[i] = max(ratios[i], LOWEST_RATIO), 1 / weights[i]
    for i in range(len(ratios)):
        normal = _density(values[i], below * variances[i], above * variances[i])
        scales[i] = np.float32(1 - _UNRESPONSIVE) / normal
    for row in range(len(levels)):
        level, extra = np.float32(levels[row]), np.float32(responses[row] ** 2)
        for i in range(len(ratios)):
            changed = _density(values[i] - level, below * variances[i] + extra, above * variances[i] + extra)
            odds[row, i] = changed * scales[i] + np.float32(_UNRESPONSIVE)
    return odds


@simd_kernel
def _density(distance: np.float32, below: np.float32, above: np.float32) -> np.float32:
    """Student's t, with one squared scale below its peak and another above; and a floor for wild values."""
    width = np.float32(_DF) * (below if distance < 0 else above)
    shape = width / (width + distance * distance)
    peak = np.float32(2 * _PEAK) / (np.sqrt(below) + np.sqrt(above))
    return np.float32(peak * shape * shape * shape + np.float32(_WILD))
