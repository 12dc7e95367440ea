"""Long gains, losses and losses of heterozygosity, in all cells or in a fraction of them.

A change in a fraction of the cells moves the ratio and parts the heterozygotes by amounts that are tied to
each other (Loh et al. 2018). A wave moves only the ratio, and so the two are judged together.
"""

from collections.abc import Iterator
from itertools import pairwise

import attrs
import numpy as np
from scipy.special import softmax

from aroma_py.numerics.copies.cell_states import CellStates
from aroma_py.numerics.copies.event import Event, phred
from aroma_py.numerics.copies.heterozygosity import Alleles
from aroma_py.numerics.copies.signal import COMPRESSION_SD, Signal
from aroma_py.numerics.copies.viterbi import likeliest_runs
from aroma_py.numerics.jit import Values
from aroma_py.numerics.levels import run_edges

_BLOCK, _TYPICAL_LOCI = 16, 128  # proposals count waves as in an event of that many loci
_CHANGE_COST = 5.0  # nats
_WAVE_DF = 8  # Student's t
_PER_CHROMOSOME = 5e-3  # the prior odds of one kind of event over a whole chromosome
_FREE_END = 0.2  # and the odds of an end inside it
_VARIANTS = 5e-3  # over its number of loci, the further odds of an inherited gain or loss
_HOMOZYGOUS = -1  # the last of the imbalances


@attrs.frozen(eq=False)
class Chromosomes:
    """Each is bounds[i]:bounds[i + 1] of `signal`, with `normal` copies in a healthy person: 1 or 2."""

    signal: Signal
    bounds: Values
    normal: int

    def events(self, hints: Values) -> list[Event]:
        """The long runs that are not normal. Their edges fall on `hints`, or else on every 16th locus."""
        inside = hints[(hints > self.bounds[0]) & (hints < self.bounds[-1])]
        blocks = (np.arange(first, stop, _BLOCK) for first, stop in pairwise(self.bounds))
        edges = np.sort(np.concatenate([*blocks, inside, self.bounds[-1:]]))
        edges = edges[run_edges(edges)[:-1]]
        # Blocks are taken as independent. As wholes, many runs are only waves in their neighbours' state.
        for judge in (self._by_block, self._by_run):
            edges = edges[
                likeliest_runs(judge(edges).T, _CHANGE_COST, np.searchsorted(edges, self.bounds))[0]
            ]
        runs = self._likeliest(edges)
        return [run for run in runs if run.copies != self.normal or run.fraction < 1]

    def quality_as_normal(self, edges: Values) -> Values:
        """Between each two edges, that the copies are normal."""
        return phred(self._log_odds(edges), self._states.copies == self.normal)

    @property
    def _states(self) -> CellStates:
        return CellStates.around(self.normal)

    @property
    def _alleles(self) -> Alleles | None:
        return self.signal.alleles if self.normal == 2 else None

    def _likeliest(self, edges: Values) -> Iterator[Event]:
        """Each run's likeliest copies over all fractions of cells, and then their fraction."""
        states, log_odds = self._states, self._log_odds(edges)
        chances, is_alike = softmax(log_odds, axis=1), states.copies == states.copies[:, None]
        if self._alleles:
            is_alike &= states.minor == states.minor[:, None]
        best = np.argmax(chances @ is_alike, axis=1)
        alike = chances * is_alike[best]
        mosaic = alike @ states.is_mosaic
        is_mosaic = mosaic > alike.sum(axis=1) / 2
        fraction = np.where(is_mosaic, alike @ (states.is_mosaic * states.fraction) / (mosaic + 1e-300), 1)
        minor = states.minor[best] if self._alleles else np.full(len(best), np.nan)
        quality = phred(log_odds, is_alike[best])
        return map(Event, edges[:-1], edges[1:], states.copies[best], minor, fraction, quality)

    def _log_odds(self, edges: Values) -> Values:
        """Runs x states: the posterior, unscaled."""
        states, n_loci = self._states, np.diff(edges)
        after = np.searchsorted(self.bounds, edges[:-1], "right")
        first, stop = self.bounds[after - 1], self.bounds[after]
        free_ends = (edges[:-1] > first).astype(int) + (edges[1:] < stop)
        acquired = _PER_CHROMOSOME * _FREE_END**free_ends * n_loci / (stop - first)
        odds = states.odds * (acquired[:, None] + (states.fraction == 1) * _VARIANTS / n_loci[:, None])
        odds[:, 0] = 1
        return np.asarray(self._by_run(edges) + np.log(odds))

    def _by_block(self, edges: Values) -> Values:
        """Blocks x the proposed states: log-likelihoods that can be summed."""
        states, alleles = self._states, self._alleles
        level = self.signal.level(states.mean_copies[states.is_proposed], self.normal)
        mean, weight = self._means(edges)
        variance = self.signal.noise.variance(_TYPICAL_LOCI, _TYPICAL_LOCI) * _TYPICAL_LOCI / weight
        distances = np.subtract(mean, level, dtype=np.float32) / np.sqrt(variance, dtype=np.float32)
        by_ratio = _log_student(distances**2, _WAVE_DF)
        if alleles is None:
            return by_ratio
        counts = alleles.counts(edges[:-1], edges[1:])
        imbalances = np.append(states.imbalance[states.is_proposed], _HOMOZYGOUS)
        by_imbalance = alleles.bands.quick_log_likelihoods(counts, imbalances)
        return np.asarray(by_ratio + _or_inherited(by_imbalance, alleles.chance_of_run(counts.sum(axis=1))))

    def _by_run(self, edges: Values) -> Values:
        """Runs x states: log-likelihoods against the normal state."""
        level = self.signal.level(self._states.mean_copies, self.normal)
        mean, weight = self._means(edges)
        of_waves = self.signal.noise.wave_variance(np.diff(edges)[:, None])
        # The compression is in doubt too. It scales a level, and never turns one round.
        of_compression = COMPRESSION_SD**2 * np.maximum(level * mean, level**2 / 4)
        variance = self.signal.noise.sd**2 / weight + of_waves + of_compression
        df = _WAVE_DF * (variance / of_waves) ** 2  # only the waves have heavy tails (Satterthwaite)
        log_likelihoods = _log_student((mean - level) ** 2 / variance, df) - np.log(variance) / 2
        if self._alleles:
            log_likelihoods += _by_alleles(self._alleles, edges, self._states)
        return np.asarray(log_likelihoods - log_likelihoods[:, :1])

    def _means(self, edges: Values) -> tuple[Values, Values]:
        """Columns of each run's mean ratio and summed weight."""
        span, firsts = slice(edges[0], edges[-1]), edges[:-1] - edges[0]
        weights = self.signal.weights[span]
        weight = np.add.reduceat(weights, firsts)[:, None]
        return np.add.reduceat(self.signal.ratios[span] * weights, firsts)[:, None] / weight, weight


def _by_alleles(alleles: Alleles, edges: Values, states: CellStates) -> Values:
    counts = alleles.counts(edges[:-1], edges[1:])
    by_imbalance = alleles.bands.log_likelihoods(counts, np.append(states.imbalance, _HOMOZYGOUS))
    by_state = _or_inherited(by_imbalance, alleles.chance_of_run(counts.sum(axis=1)))
    normal, homozygous = by_state[:, [0]], by_imbalance[:, [_HOMOZYGOUS]]
    # Where the level cannot tell it from an inherited run, a mosaic must fit better than one.
    by_state[:, (states.copies == states.normal) & states.is_mosaic] -= np.maximum(homozygous - normal, 0)
    by_state[:, states.mean_copies == 0] = normal  # without a copy, fractions are noise and say nothing
    return by_state


def _or_inherited(by_imbalance: Values, chance: Values) -> Values:
    """In any state, SNPs may lie in an inherited run of homozygosity. The last column is that of one."""
    own = by_imbalance[:, :_HOMOZYGOUS]
    inherited = by_imbalance[:, [_HOMOZYGOUS]] + np.log(chance, dtype=own.dtype)[:, None]
    # This is `logaddexp`, which numpy does ten times more slowly.
    return np.asarray(np.maximum(own, inherited) + np.log1p(np.exp(-np.abs(own - inherited).clip(max=20))))


def _log_student(squares: Values, df: Values | int) -> Values:
    return np.asarray(-(df + 1) / 2 * np.log1p(squares / df))
