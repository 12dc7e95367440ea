"""Allelic imbalance: (major - minor) / (major + minor) over all of a sample's cells.

Folded B-allele fractions are a mixture: homozygotes lie near 1, and heterozygotes at the imbalance.
"""

import functools

import numpy as np

from aroma_py.numerics.alleles.folded_bands import FoldedBands
from aroma_py.numerics.alleles.folding import STRANGERS_ABOVE, fold, opposite_homozygotes, rough_genotypes
from aroma_py.numerics.bins import histograms
from aroma_py.numerics.jit import Values
from aroma_py.numerics.noise import ENOUGH, residual_sd
from aroma_py.numerics.sampling import thinned
from aroma_py.numerics.segments.cbs import circular_binary_segmentation
from aroma_py.numerics.segments.pruning import prune

IMBALANCES = np.linspace(0, 1, 101) ** 1.3  # finer near 0, where impure tumours lie
_BINS = 50  # from 0 to 1
_SDS = np.geomspace(0.015, 0.3, 11)
_SD_STEP = 0.002
_FEWEST = 20  # fractions that an estimate needs
_EVIDENCE = 7.0  # nats against balance; 20 homozygotes in a row give as much
_SMALLEST_CHANGE = 0.1  # of imbalance, for a cut


class AlleleMixture:
    """The mixture of one series. `fractions` may hold NaN; `edges` are those of its segments so far.

    `genotypes` (0, 1, 2 or NaN) and `normal` (fractions) are a matched normal's. With either, only its
    heterozygotes are used, unless it is plainly another person's.

    Attributes:
        sd, homozygous_sd: The noise of a balanced heterozygote's folded fraction, and of a homozygote's.
        bands: The mixture at each of `IMBALANCES`.
        is_paired: Whether the normal is used.
    """

    def __init__(
        self, fractions: Values, edges: Values, genotypes: Values | None = None, normal: Values | None = None
    ) -> None:
        if normal is not None and (genotypes is None or np.isnan(genotypes).all()):
            genotypes = rough_genotypes(normal)
        known, heterozygous = np.flatnonzero(np.isfinite(fractions)), None
        if genotypes is not None and (genotypes == 1).any():
            is_stranger = opposite_homozygotes(fractions, genotypes) > STRANGERS_ABOVE
            heterozygous = None if is_stranger else genotypes[known] == 1
        if heterozygous is not None and normal is not None:
            normal = np.where(heterozygous, normal[known], np.nan)
        else:
            normal = None
        folded = fold(fractions[known], np.searchsorted(known, edges), normal)
        some = thinned(folded, 4 * ENOUGH)
        inner_homozygotes = some[(some > 0.6) & (some <= 1)]
        # In steps, so that arrays share their bands.
        self.homozygous_sd = max(round(residual_sd(1 - inner_homozygotes) / _SD_STEP) * _SD_STEP, 0.02)
        self.is_paired = heterozygous is not None
        if heterozygous is not None:
            known, folded = known[heterozygous], folded[heterozygous]
        self.known, self.folded = known, np.minimum(folded, 1.2)
        # One last bin takes all that lies among the homozygotes, whose shape differs from array to array.
        last = _BINS if self.is_paired else int(_BINS * np.clip(1.15 - 3 * self.homozygous_sd, 0.5, 0.9))
        self.bins, self._last = np.minimum(folded * _BINS, last).astype(np.uint16), last
        self._fit_noise(edges)

    def _fit_noise(self, edges: Values) -> None:
        """The SD that best explains the largest segments, each at its own imbalance."""
        counts = self.counts(edges[:-1], edges[1:])
        counts = counts[np.argsort(-counts.sum(axis=1), kind="stable")[:60]]

        def bands(sd: float, every: int) -> FoldedBands:
            return _bands(self._last, every, sd, self.homozygous_sd, self.is_paired)

        def fit(sd: float) -> float:
            return float(bands(sd, 2).log_likelihoods(counts).max(axis=1).sum())

        rough = max(_SDS, key=fit)
        self.sd = float(max(rough * np.geomspace(0.85, 1.15, 8), key=fit))
        self.bands = bands(self.sd, 1)
        # A dim stretch is noisier; it must not pass for imbalanced.
        self._balanced = [bands(self.sd * wider, len(IMBALANCES)) for wider in (1, 1.15, 1.3)]

    def counts(self, starts: Values, stops: Values) -> Values:
        """Spans x bins: histograms of the folded fractions."""
        first, stop = np.searchsorted(self.known, starts), np.searchsorted(self.known, stops)
        return histograms(self.bins, first, stop, self._last + 1).astype(float)

    def estimate(self, starts: Values, stops: Values) -> Values:
        """Each span's imbalance, up to 1. It is 0 unless clearly more, and NaN with few fractions."""
        counts = self.counts(starts, stops)
        likelihood = self.bands.log_likelihoods(counts)
        balanced = np.hstack([bands.log_likelihoods(counts) for bands in self._balanced])
        evident = likelihood.max(axis=1) - balanced.max(axis=1) > _EVIDENCE
        # Of imbalances that the homozygotes hide alike, the whole loss is the likeliest.
        likeliest = np.where(likelihood[:, -1] > likelihood.max(axis=1) - 2, -1, likelihood.argmax(axis=1))
        return np.where(counts.sum(axis=1) >= _FEWEST, np.where(evident, IMBALANCES[likeliest], 0.0), np.nan)

    def split(self, edges: Values, *, alpha: float) -> Values:
        """`edges`, and more where the imbalance changes inside a segment."""
        if self.is_paired:
            finer = _cut_within(edges, self.known, self.folded, alpha)
        else:  # heterozygotes vanish where the loss is pure, and only drift apart where normal cells remain
            near_half = self.folded < 0.6
            finer = _cut_within(edges, self.known, near_half, alpha)
            finer = _cut_within(finer, self.known.compress(near_half), self.folded.compress(near_half), alpha)
        self._fit_noise(finer)

        def weigh(edges: Values, at: Values) -> tuple[Values, Values, Values]:
            before, after = self.estimate(edges[at - 1], edges[at]), self.estimate(edges[at], edges[at + 1])
            change = np.nan_to_num(np.abs(after - before))
            return change - _SMALLEST_CHANGE, np.zeros(len(at), bool), np.full(len(at), -1)

        finer = prune(finer, edges, weigh)
        for i in np.flatnonzero(~np.isin(finer, edges)):
            finer[i] = self._likeliest_cut(finer[i - 1 : i + 2])
        return finer

    def _likeliest_cut(self, edges: Values) -> int:
        """Where the mixture of one segment best gives way to that of the next."""
        before, after = self.bands.log_likelihoods(self.counts(edges[:-1], edges[1:])).argmax(axis=1)
        start, stop = np.searchsorted(self.known, edges[::2]) + np.array([1, -1]) * (_FEWEST // 2)
        odds = np.cumsum((self.bands.table[:, before] - self.bands.table[:, after])[self.bins[start:stop]])
        return int(self.known[start + odds.argmax()] + 1)


@functools.lru_cache(maxsize=512)
def _bands(last_bin: int, every: int, sd: float, homozygous_sd: float, is_paired: bool) -> FoldedBands:
    """At `every` so many of `IMBALANCES`."""
    limits = np.append(np.arange(last_bin + 1) / _BINS, np.inf)[:, None]
    return FoldedBands.of(limits, IMBALANCES[::every], sd, homozygous_sd, is_paired=is_paired)


def _cut_within(edges: Values, where: Values, values: Values, alpha: float) -> Values:
    """Add the cuts of a sparser series, whose values stand at the indices `where`."""
    if len(where) < _FEWEST:
        return edges
    bounds = np.unique(np.searchsorted(where, edges))
    found, _ = circular_binary_segmentation(
        values.astype(float), np.ones(len(values)), bounds, alpha=alpha, shortest=8
    )
    cuts = np.setdiff1d(found, bounds)
    return np.union1d(edges, (where[cuts - 1] + where[cuts] + 1) // 2)
