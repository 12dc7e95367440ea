"""The part of an array's ratios that GC content and genotypes explain."""

import numpy as np

from aroma_py.numerics.averages import column_means
from aroma_py.numerics.jit import Values, kernel, simd_kernel
from aroma_py.numerics.noise import ENOUGH, residual_sd
from aroma_py.numerics.quantiles import median
from aroma_py.numerics.sampling import spread, thinned

_NARROW, _WIDE = 4, 32  # loci to either side; waves follow the GC content of the neighbourhood
_LAG = 50
_FEWEST_PAIRS = 500


def ratio_bias(ratios: Values, gc: Values | None, baf: Values | None) -> Values:
    """By regression on GC content, and on how nearly a SNP is AA and how nearly BB.

    The alleles' probes are unequally bright, which on a real X puts AA 0.4 above AB. What is fitted are
    the differences between loci a little apart. These have the same copies, so the gain of a GC-rich
    chromosome is not taken for a wave, nor a loss for the level of homozygotes.
    """
    if (gc is None and baf is None) or len(ratios) < _FEWEST_PAIRS + _LAG:
        return np.zeros(len(ratios))
    gc, baf = (np.zeros(len(ratios), np.float32) if each is None else each for each in (gc, baf))
    gc_sums, fills = _running_gc(gc), _known_means(thinned(baf, ENOUGH))
    here = spread(len(ratios) - _LAG, ENOUGH)
    change = ratios[here + _LAG] - ratios[here]
    causes = _causes_at(gc_sums, baf, fills, here + _LAG) - _causes_at(gc_sums, baf, fills, here)
    weighted = causes * (np.abs(change) <= 3 * residual_sd(change))
    slopes = np.linalg.lstsq(weighted @ causes.T, weighted @ change, rcond=1e-10)[0]
    bias = _explained(gc_sums, baf, fills, slopes)
    some, their_bias = thinned(ratios, ENOUGH), thinned(bias, ENOUGH)
    bias += median(some - their_bias) - median(some)  # the ratios' centre stays where it was put
    return bias


def _running_gc(gc: Values) -> Values:
    """Running sums of GC content less its mean, mirrored for `_WIDE` loci beyond each end."""
    gc = np.pad(gc, (_WIDE + 1, _WIDE), "symmetric")
    return _running_sums(gc, _known_mean(thinned(gc, ENOUGH)))


def _known_means(baf: Values) -> tuple[float, float]:
    """What stands for the two halves of a fraction that is missing."""
    return _known_mean(baf.clip(0, 0.5)), _known_mean(baf.clip(0.5, 1))


def _known_mean(values: Values) -> float:
    return float(np.nan_to_num(column_means(values[:, None])[0]))


@kernel
def _running_sums(values: Values, mean: float) -> Values:
    sums, total = np.empty(len(values)), 0.0
    for i in range(len(values)):
        total += 0.0 if np.isnan(values[i]) else values[i] - mean
        sums[i] = total
    return sums


@simd_kernel
def _causes(gc_sums: Values, baf: Values, fills: tuple[float, float], i: int) -> tuple[float, ...]:
    """A locus's GC content, that of its narrow and wide neighbourhoods, and its two halves of `baf`."""
    at, is_known = np.uintp(i + _WIDE), not np.isnan(baf[i])
    return (
        gc_sums[at + np.uintp(1)] - gc_sums[at],
        (gc_sums[at + np.uintp(1 + _NARROW)] - gc_sums[at - np.uintp(_NARROW)]) * (1 / (2 * _NARROW + 1)),
        (gc_sums[at + np.uintp(1 + _WIDE)] - gc_sums[at - np.uintp(_WIDE)]) * (1 / (2 * _WIDE + 1)),
        min(max(baf[i], 0.0), 0.5) - fills[0] if is_known else 0.0,
        min(max(baf[i], 0.5), 1.0) - fills[1] if is_known else 0.0,
    )


@kernel
def _causes_at(gc_sums: Values, baf: Values, fills: tuple[float, float], loci: Values) -> Values:
    causes = np.empty((5, len(loci)))
    for place in range(len(loci)):
        for row, value in enumerate(_causes(gc_sums, baf, fills, loci[place])):
            causes[row, place] = value
    return causes


@simd_kernel
def _explained(gc_sums: Values, baf: Values, fills: tuple[float, float], slopes: Values) -> Values:
    bias, (a, b, c, d, e) = np.empty(len(baf)), slopes
    for i in range(len(baf)):
        own, narrow, wide, towards_aa, towards_bb = _causes(gc_sums, baf, fills, i)
        bias[i] = a * own + b * narrow + c * wide + d * towards_aa + e * towards_bb
    return bias
