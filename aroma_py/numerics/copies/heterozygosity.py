"""What a run's allele fractions say of its whole copies: heterozygotes are lost, or lie at thirds."""

import functools
from math import comb

import attrs
import numpy as np

from aroma_py.numerics.bins import histograms
from aroma_py.numerics.copies.bands import BINS, ONE_COPY_WIDTH, Bands, nearest_band
from aroma_py.numerics.jit import Values, simd_kernel

MOST_COPIES = 4  # beyond this the bands run together
HOMOZYGOUS_RUN = MOST_COPIES + 1  # the state after those
_GAIN_WIDTH = 1.2  # thirds and quarters are not exact
_FREQUENCIES = np.linspace(0.02, 0.98, 17)  # of the B allele
_UNKNOWN_FREQUENCY, _NO_FRACTION = len(_FREQUENCIES), BINS  # one more class, and one more bin
_WRONG_FREQUENCY = 0.1  # the share of SNPs whose `pfb` does not hold for this person's ancestry
_LONGEST_RUNS = (5, 500)  # over n^2: the least and greatest chance that n SNPs in a row are homozygous


@attrs.frozen(eq=False, slots=False)
class Alleles:
    """One array's fractions.

    Attributes:
        bins: By locus, the bin of its fraction.
        cells: By locus, that bin within the class of its allele frequency.
        homozygous_runs: The share of windows of 0, 1, 2, ... diploid SNPs that have no heterozygote.
    """

    bands: Bands
    bins: Values
    cells: Values
    homozygous_runs: Values

    @classmethod
    def of(cls, baf: Values, pfb: Values | None, diploid: Values) -> "Alleles | None":
        """`baf` is NaN where it says nothing. A `pfb` over 1 marks a probe that has no alleles."""
        bins, cells = _binned(baf, np.full(len(baf), np.nan, np.float32) if pfb is None else pfb)
        snps = baf.compress(diploid & (bins != _NO_FRACTION))
        bands = Bands.of(snps)
        if bands is None:
            return None
        runs_by_length = np.bincount(np.diff(np.flatnonzero(nearest_band(snps, bands.centres) == 1)) - 1)
        windows = np.cumsum(np.cumsum(runs_by_length[::-1]))[::-1]  # a run of k holds k - n + 1 windows of n
        return cls(bands, bins, cells, np.append(windows / len(snps), 0))

    def by_locus(self, span: slice, states: Values) -> Values:
        """States x loci: log-likelihoods to sum. A state is 0 to 4 copies, or `HOMOZYGOUS_RUN`."""
        return np.asarray(self._tables_with_linkage[states].take(self.cells[span], axis=1, mode="wrap"))

    def of_spans(self, first: Values, stop: Values) -> Values:
        """Spans x the log-likelihoods of 0 to 4 copies.

        Linkage leaves healthy people runs of homozygosity far more often than independent SNPs would,
        and no copy number shows heterozygotes there.
        """
        independent = (histograms(self.cells, first, stop, self._tables.shape[1]) @ self._tables.T).astype(
            float
        )
        in_run = self.chance_of_run(self.counts(first, stop).sum(axis=1, keepdims=True))
        linked = np.logaddexp(independent[:, 2:-1] + np.log1p(-in_run), independent[:, -1:] + np.log(in_run))
        return np.hstack([linked[:, :1], independent[:, 1:2], linked])

    def chance_of_run(self, snps: Values) -> Values:
        """That so many diploid SNPs in a row are homozygous. Long runs are too few in one array to tell."""
        seen = self.homozygous_runs[np.minimum(snps, len(self.homozygous_runs) - 1).astype(np.intp)]
        least, greatest = (bound / np.maximum(snps, 1) ** 2 for bound in _LONGEST_RUNS)
        return np.asarray(np.minimum(np.clip(seen, least, greatest), 0.5))

    def counts(self, first: Values, stop: Values) -> Values:
        """Spans x bins: the histograms of the fractions."""
        return histograms(self.bins, first, stop, BINS + 1)[:, :BINS]

    @functools.cached_property
    def _tables_with_linkage(self) -> Values:
        """Linkage halves what a homozygote says."""
        tables = self._tables.copy()
        tables[2:] = np.logaddexp(tables[2:], tables[HOMOZYGOUS_RUN]) - np.log(2)
        tables[0] = tables[2]
        return tables

    @functools.cached_property
    def _tables(self) -> Values:
        """States x cells."""
        # Without a copy, fractions are noise. They are scored as normal, so that the ratio alone decides.
        states = [(2, 1.0), (1, ONE_COPY_WIDTH), (2, 1.0), (3, _GAIN_WIDTH), (4, _GAIN_WIDTH), (1, 1.0)]
        tables = np.log([self._density(copies, width) for copies, width in states])
        return np.pad(tables, ((0, 0), (0, 0), (0, 1))).astype(np.float32).reshape(len(states), -1)

    def _density(self, copies: int, wider: float) -> Values:
        """Classes x bins, with Hardy-Weinberg genotypes (Wang et al. 2007)."""
        b, p = np.arange(copies + 1), _FREQUENCIES[:, None]
        genotypes = np.array([comb(copies, k) for k in b]) * p**b * (1 - p) ** (copies - b)
        # Unknown frequencies follow the symmetric beta distribution that gives the array's heterozygosity.
        share = min(self.bands.heterozygosity, 0.49)
        spectrum = (_FREQUENCIES * (1 - _FREQUENCIES)) ** (share / (1 - 2 * share) - 1)
        unknown = np.average(genotypes, axis=0, weights=spectrum)
        genotypes = np.vstack([(1 - _WRONG_FREQUENCY) * genotypes + _WRONG_FREQUENCY * unknown, unknown])
        return np.asarray(genotypes @ self.bands.density(b / copies, wider))


@simd_kernel
def _binned(baf: Values, pfb: Values) -> tuple[Values, Values]:
    bins, cells = np.empty(len(baf), np.uint16), np.empty(len(baf), np.uint16)
    for i in range(len(baf)):
        has_fraction, has_frequency = np.isfinite(baf[i]) & ~(pfb[i] > 1), (pfb[i] >= 0) & (pfb[i] <= 1)
        bins[i] = min(max(baf[i] * BINS, 0), BINS - 1) if has_fraction else _NO_FRACTION
        frequency = np.rint(pfb[i] * (_UNKNOWN_FREQUENCY - 1)) if has_frequency else _UNKNOWN_FREQUENCY
        cells[i] = frequency * (BINS + 1) + bins[i]
    return bins, cells
