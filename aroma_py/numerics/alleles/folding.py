"""B-allele fractions, folded so that 0 is a balanced heterozygote and 1 a homozygote on any array.

Raw fractions are not like that. Homozygotes fall short of 0 and 1, the more so where the signal is dim.
Heterozygotes lie off 1/2, by a bias of the dyes and by a bias of each SNP that a matched normal shares.
"""

from itertools import pairwise

import numpy as np
from scipy.ndimage import uniform_filter1d

from aroma_py.numerics.jit import Values
from aroma_py.numerics.noise import ENOUGH
from aroma_py.numerics.quantiles import median, quantile
from aroma_py.numerics.sampling import thinned

_CENTRAL = 0.6  # folded fractions under this are heterozygotes'
_AMONG_HOMOZYGOTES = 0.8  # a quantile of folded fractions that heterozygotes barely move
_PRIOR_SNPS = 50  # how far a segment's homozygotes lean on the whole array's
_BIAS_SD = 0.03  # of a segment's heterozygotes about the array's, on the folded scale
STRANGERS_ABOVE = 0.02  # unrelated people are opposite homozygotes at about a tenth of their homozygous SNPs


def fold(fractions: Values, edges: Values, normal: Values | None = None) -> Values:
    """The folded values of finite `fractions`, whose segments are edges[i]:edges[i + 1].

    `normal` has a matched normal's fractions at its heterozygous SNPs, and NaN elsewhere.
    """
    signed, edges = 2 * fractions - 1, np.union1d(edges, [0, len(fractions)])
    signed /= _homozygous_levels(np.abs(signed), edges)
    central = np.abs(signed) < _CENTRAL
    if normal is not None:
        central &= np.isfinite(normal)
    if np.count_nonzero(central) < _PRIOR_SNPS:
        return np.asarray(np.abs(signed))
    bias = np.full_like(signed, signed.compress(central).mean())
    if normal is not None:
        own = np.nan_to_num(normal - normal[central].mean())
        bias += own * (own[central] @ signed[central]) / (own[central] @ own[central] + 0.1)
    bias += _local_means((signed - bias) * central, central, edges)
    # A bias moves balanced SNPs most, and homozygotes not at all.
    return np.asarray(np.abs((signed - bias) / (1 - np.clip(bias * signed, -0.5, 0.5))))


def rough_genotypes(fractions: Values) -> Values:
    """A normal's copies of allele B: 0, 1, 2, or NaN."""
    signed = 2 * fractions - 1
    heterozygous = np.abs(signed) < 0.45 * _homozygous_level(np.abs(signed[np.isfinite(signed)]))
    genotypes = np.where(heterozygous, 1, 1 + np.sign(signed))
    # A lone heterozygote in a run of homozygosity is a homozygote gone astray.
    snps = np.flatnonzero(np.isfinite(signed))
    is_lone = uniform_filter1d(heterozygous[snps].astype(np.float32), 51) < 0.07
    genotypes[snps[is_lone & heterozygous[snps]]] = np.nan
    return genotypes


def opposite_homozygotes(fractions: Values, genotypes: Values) -> float:
    """The share of a normal's homozygous SNPs at which its tumour has only the other allele."""
    homozygous = (np.abs(genotypes - 1) == 1) & np.isfinite(fractions)
    opposite = homozygous & (np.abs(fractions - genotypes / 2) > 0.7)
    return int(np.count_nonzero(opposite)) / max(int(np.count_nonzero(homozygous)), 1)


def homozygous_ends(fractions: Values) -> tuple[float, float]:
    """A fraction amid the AA SNPs and one amid the BB, whatever the calibration."""
    known = thinned(fractions.compress(np.isfinite(fractions)), 20_000)
    return (float(quantile(known, 0.1)), float(quantile(known, 0.9))) if len(known) else (0, 0)


def _homozygous_level(distances: Values) -> float:
    """Where the homozygotes lie among values of |2 baf - 1|, or 1 if they have been left out."""
    distances = thinned(distances, ENOUGH)
    high = distances[distances > 0.5]
    return min(float(median(high)), 1.0) if len(high) > 0.2 * len(distances) else 1.0


def _homozygous_levels(distances: Values, edges: Values) -> Values:
    """By SNP: that level, moved as far as the top of its segment is from the top of the array."""
    if not len(distances):
        return distances
    level, top = _homozygous_level(distances), _top(distances)
    sizes = np.diff(edges)
    tops = np.array([_top(distances[start:stop]) for start, stop in pairwise(edges)])
    # A larger shift is no dim stretch: it has no homozygotes, or no DNA.
    shifts = np.clip(tops - top, -0.15, 0.15) * sizes / (sizes + _PRIOR_SNPS)
    return np.repeat((level + shifts * (top > _CENTRAL)).astype(distances.dtype), sizes)


def _top(distances: Values) -> float:
    distances = thinned(distances, ENOUGH)
    rank = int(_AMONG_HOMOZYGOTES * len(distances))
    return float(np.partition(distances, rank)[rank])


def _local_means(residuals: Values, counted: Values, edges: Values) -> Values:
    """By SNP: the mean of the counted residuals in its segment, shrunk to 0 as far as it may be chance."""
    count, total, squares = (
        np.add.reduceat(v, edges[:-1]) for v in (counted.astype(residuals.dtype), residuals, residuals**2)
    )
    variance = (squares + _CENTRAL**2) / (count + 1)
    return np.repeat(total / (count + variance / _BIAS_SD**2), np.diff(edges))
