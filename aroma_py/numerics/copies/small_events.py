"""Gains and losses of whole copies, down to a few loci.

A hidden Markov model at the known levels proposes runs (Wang et al. 2007). Each is then judged as a
whole, where waves, linkage and doubt about the array's compression can be counted.
"""

from itertools import repeat

import attrs
import numpy as np
from scipy.special import softmax

from aroma_py.numerics.copies.event import Event, phred
from aroma_py.numerics.copies.heterozygosity import MOST_COPIES
from aroma_py.numerics.copies.signal import Signal
from aroma_py.numerics.copies.viterbi import likeliest_runs
from aroma_py.numerics.jit import Values

_CHANGE_COST = 3.5  # nats; low, since runs are only proposed
_WEAKER = 0.85  # proposals look for levels this much nearer 0, so that compressed arrays lose none
_WIDEST_GAP = 0.2  # the share of an event that may look normal between two of its parts
_HETEROZYGOUS = 3.0  # nats that show a gain to have both alleles
_COPIES = np.array([0, 1, 2, 3, 4, 5, 6, 8, 11, 16, 22, 32])

_USUAL_RATES = np.array([3e-5, 1e-5])  # losses and gains per locus, in healthy people
_PRIOR_EVENTS = np.array([0.5, 2])  # how many of the array's own weigh as much as the usual rate
_RATE_BOUNDS = (0.5, 7)  # times the usual
_ODDS_PER_RATE = 3.5  # a run of n loci has this times the rate, over n, as its prior odds
_FURTHER = 0.1  # the odds of changing two copies against one, and of more against two


@attrs.frozen(eq=False)
class Candidate:
    """The loci first:stop, among loci of `normal` copies, with the log-likelihood of each of `_COPIES`."""

    first: int
    stop: int
    normal: int
    log_likelihoods: Values
    has_both_alleles: bool

    def likeliest(self, log_odds: Values) -> Event:
        copies = _COPIES[log_odds.argmax()]
        minor = 1 if copies == 3 and self.has_both_alleles else np.nan
        return Event(self.first, self.stop, copies, minor, quality=float(phred(log_odds, copies == _COPIES)))


def candidates(signal: Signal, arms: Values, normal: int, fewest: int) -> list[Candidate]:
    """Runs of at least `fewest` loci between the edges `arms`, where most have `normal` copies and read 0."""
    proposed = _proposed_runs(signal, arms, normal)
    if not (runs := [(start, end) for start, end in proposed if end - start >= fewest]):
        return []
    first, stop = np.array(runs).T.copy()
    by_copies = signal.alleles.of_spans(first, stop) if signal.alleles else np.zeros((len(runs), 4))
    has_both_alleles = by_copies[:, 3] > by_copies[:, 1] + _HETEROZYGOUS
    log_likelihoods = signal.log_likelihoods(first, stop, _COPIES, normal)
    return list(map(Candidate, first, stop, repeat(normal), log_likelihoods, has_both_alleles))


def small_events(candidates: list[Candidate], n_loci: int) -> list[Event]:
    """Those that are likelier than not, among all the candidates of an array.

    Chips differ in how many of their loci lie in common variants, so the rates are learnt from the array.
    """
    if not candidates:
        return []
    # Each is candidates x `_COPIES`.
    log_likelihoods = np.array([each.log_likelihoods for each in candidates])
    change = _COPIES - np.array([[each.normal] for each in candidates])
    sizes = np.array([[each.stop - each.first] for each in candidates])
    odds_per_rate = _ODDS_PER_RATE / sizes * _FURTHER ** np.clip(np.abs(change) - 1, 0, 2)

    def log_odds(rates: Values) -> Values:
        """The posterior, unscaled, for these rates of losses and gains."""
        odds = np.where(change == 0, 1, odds_per_rate * np.where(change < 0, *rates))
        return np.asarray(log_likelihoods + np.log(odds))

    rates = _USUAL_RATES
    for _ in range(3):
        chances = softmax(log_odds(rates), axis=1)
        events = np.array([chances[change < 0].sum(), chances[change > 0].sum()])
        excess = (events + _PRIOR_EVENTS) / (_USUAL_RATES * n_loci + _PRIOR_EVENTS)
        rates = _USUAL_RATES * np.clip(excess, *_RATE_BOUNDS)
    return [
        each.likeliest(posterior)
        for each, posterior in zip(candidates, log_odds(rates), strict=True)
        if _COPIES[posterior.argmax()] != each.normal
    ]


def _proposed_runs(signal: Signal, arms: Values, normal: int) -> list[tuple[int, int]]:
    first, stop = arms[0], arms[-1]
    states = np.array([normal, *sorted({0, normal - 1, normal + 1, 2 * normal, 4 * normal})])
    levels = signal.level(states, normal)
    log_likelihoods = signal.by_locus(slice(first, stop), np.where(states == 0, levels, _WEAKER * levels))
    if signal.alleles is not None:
        log_likelihoods += signal.alleles.by_locus(slice(first, stop), np.minimum(states, MOST_COPIES))
    edges, path = likeliest_runs(log_likelihoods, _CHANGE_COST, arms - first)
    runs: list[tuple[int, int]] = []
    kinds = np.where(states == 0, -2, np.sign(states - normal))[path]  # gains of any height are one kind
    arm_of_run, last = np.searchsorted(arms - first, edges[:-1], "right"), None
    for run in np.flatnonzero(path):
        start, end, sort = first + edges[run], first + edges[run + 1], (kinds[run], arm_of_run[run])
        if sort == last and start - runs[-1][1] <= _WIDEST_GAP * (end - runs[-1][0]):
            start = runs.pop()[0]
        runs.append((start, end))
        last = sort
    return runs
