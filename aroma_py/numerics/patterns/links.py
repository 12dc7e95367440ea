"""Loci whose signal follows the genotype of a nearby SNP."""

import numpy as np

from aroma_py.numerics.jit import Values

_NEIGHBOURS = 5  # SNPs tried on each side
_LINK_Z2 = 9.0
_LONGEST_LINKED_RUN = 2  # loci; three can be called


def find_links(
    errors: Values, own: Values, is_snp: Values, linkable: Values, weights: Values
) -> tuple[Values, Values]:
    """For each locus, the step to the nearby SNP that best predicts its errors, and 1 / (its sum of squares).

    A variant under the probe or in a restriction site changes the signal, and nearby SNPs tag it.
    `errors` and `own`, the centred allele fractions, are arrays x loci, and `weights` is by array.
    The second result is shrunk for the choice, and zero where no SNP convinces.
    """
    loci, snps = np.arange(own.shape[1]), np.flatnonzero(is_snp)
    best, partner = np.zeros(len(loci), np.float32), loci
    if not len(snps) or not linkable.any():
        return np.zeros(len(loci), np.int32), best
    squares = weights @ (own * own) + np.float32(0.3)  # a lone carrier proves nothing
    weighted = errors * weights[:, None]
    variance = (weighted * errors).mean(axis=0).clip(min=1e-12)
    nearest = np.searchsorted(snps, loci)
    for step in range(-_NEIGHBOURS, _NEIGHBOURS + 1):
        other = snps[(nearest + step).clip(0, len(snps) - 1)]
        z2 = np.einsum("ij,ij->j", weighted, own.take(other, axis=1)) ** 2 / squares[other] / variance
        better = (z2 > best) & (other != loci)
        best, partner = np.where(better, z2, best), np.where(better, other, partner)
    linked = linkable & (best > _LINK_Z2)
    # Several adjacent loci that follow one SNP are a real copy-number variant, and must stay.
    run = np.cumsum(~linked)
    linked &= np.bincount(run, linked)[run] <= _LONGEST_LINKED_RUN
    t2 = best / (1 - best / len(errors)).clip(min=0.01)  # against the errors that the link leaves
    shrink = np.where(linked, 1 - _LINK_Z2 / 2 / t2.clip(min=1), 0)
    return np.where(linked, partner - loci, 0).astype(np.int32), shrink / squares[partner]
