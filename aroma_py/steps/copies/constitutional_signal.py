"""A constitutional sample's signal: less its biases, its large events and its waves."""

import functools
from itertools import groupby, pairwise

import attrs
import numpy as np

from aroma_py.numerics.copies.bias import ratio_bias
from aroma_py.numerics.copies.event import Event
from aroma_py.numerics.copies.heterozygosity import MOST_COPIES, Alleles
from aroma_py.numerics.copies.large_events import Chromosomes
from aroma_py.numerics.copies.signal import LOWEST_RATIO, Signal
from aroma_py.numerics.copies.waves import Noise, local_baseline, skew, winsorized
from aroma_py.numerics.jit import Values
from aroma_py.numerics.noise import difference_sd
from aroma_py.numerics.quantiles import median
from aroma_py.steps.copies.profile import Profile
from aroma_py.steps.copies.sex_events import sex_chromosome_events
from aroma_py.steps.sex.karyotype import places

# What twice the copies give on typical real arrays. Each event may differ from it by half.
_SNP_COMPRESSION, _OTHER_COMPRESSION = 0.5, 0.7
_X_ZERO_SD, _Y_ZERO_SD = 0.03, 0.05  # how far off 0 a healthy one may lie without any wave
_SLOW_WAVE_SD = 0.025  # the slowest waves cannot be measured, and only heterozygotes tell them from mosaics
_BATCH_LOCI = 100_000
_FEWEST_FOR_NOISE = 200  # loci; an X or Y with fewer takes the autosomes' noise
_FEWEST_IN_LARGE, _FEWEST_IN_MOSAIC = 24, 100  # loci
_LONG, _FEWEST_IN_LONG_MOSAIC = 1_000_000, 12  # bases and loci, for sparse arrays


@attrs.frozen(eq=False)
class ConstitutionalSignal:
    """What is known of a profile before its small events are sought.

    Attributes:
        chromosomes: Those that the sample normally has. A man's X is cut where its normal copies change.
        large_events: Their mosaics and their long gains and losses.
        parts: By locus, 0 on autosomes, 1 on X and 2 on Y.
        wavy: For each part, the ratios less their biases and wild values, with that part's noise.
        flat: For each part, the ratios less their biases, waves and large events.
        levels: By locus, the ratio that was taken off for a large event.
    """

    profile: Profile
    chromosomes: list[Chromosomes]
    large_events: list[Event]
    parts: Values
    wavy: list[Signal]
    flat: list[Signal]
    levels: Values

    @classmethod
    def of(cls, profile: Profile, edges: Values) -> "ConstitutionalSignal":
        """`edges` are those of a segmenter's segments, as indices of the profile's loci."""
        parts, baf = profile.chip.derived(places)[profile.loci], profile.diploid_baf
        alleles = None if baf is None else Alleles.of(baf, profile.pfb, parts == 0)
        ratios = _unbiased(profile, baf if alleles else None, parts)
        calm = winsorized(ratios, profile.noise_sd)
        calm[parts == 0] -= skew(calm[parts == 0], profile.noise_sd)
        signals = functools.partial(_signals, parts, _compression(profile, alleles, parts), alleles)

        wavy = signals(calm, profile.weights)
        if alleles is None:
            wavy[0] = attrs.evolve(wavy[0], noise=wavy[0].noise.with_doubtful_zero(_SLOW_WAVE_SD))
        chromosomes = _chromosomes(profile, wavy, parts)
        found = [event for each in chromosomes for event in each.events(edges)]
        large_events = _large(found, profile)
        large_events += sex_chromosome_events(profile, large_events, has_alleles=alleles is not None)

        levels, weights = np.zeros(len(profile)), profile.weights.copy()
        for event in large_events:
            levels[event.loci] = median(ratios[event.loci])
            own_sd = difference_sd(ratios[event.loci], weights[event.loci])  # a loss is noisier
            weights[event.loci] *= min(wavy[parts[event.first]].noise.sd / own_sd, 1) ** 2
        waves = _waves(profile, wavy, parts, [*found, *large_events])
        flat = signals(ratios - levels - waves, weights)
        return cls(profile, chromosomes, large_events, parts, wavy, flat, levels)

    def signal_at(self, first: int, stop: int) -> Signal:
        return self.flat[int(self.parts[(first + stop) // 2])]


def copy_likelihoods(profile: Profile, first: Values, stop: Values) -> Values:
    """Spans x 0 to 4 copies: the log-likelihoods of the profile's loci first:stop, against normal copies.

    They are 0 where the array cannot tell: without loci, and on a Y that the sample does not have.
    """
    copies = np.arange(MOST_COPIES + 1)
    log_likelihoods = np.zeros((len(first), len(copies)))
    spans = np.flatnonzero(stop > first)
    spans = spans[profile.normal_copies[first[spans]] > 0]
    if len(spans):
        signal = ConstitutionalSignal.of(profile, np.union1d(first, stop))
        with_events = signal.flat[0].ratios + signal.levels
        for span in spans:
            part = attrs.evolve(signal.signal_at(first[span], stop[span]), ratios=with_events)
            normal = int(profile.normal_copies[first[span]])
            log_likelihoods[span] = part.log_likelihoods(first[[span]], stop[[span]], copies, normal)[0]
    return log_likelihoods


def _unbiased(profile: Profile, baf: Values | None, parts: Values) -> Values:
    ratios = np.clip(profile.ratios, LOWEST_RATIO, -2 * LOWEST_RATIO)
    for loci in (parts == 0, parts == 1):
        causes = (None if cause is None else cause[loci] for cause in (profile.gc, baf))
        ratios[loci] -= ratio_bias(ratios[loci], *causes)
    return ratios


def _compression(profile: Profile, alleles: Alleles | None, parts: Values) -> float:
    """Between what is usual, and the step from one X to two, which is all that an array shows of it."""
    usual = _OTHER_COMPRESSION if alleles is None else _SNP_COMPRESSION
    on_x = profile.sex.level("X", 2) - profile.sex.level("X", 1)
    return float(np.sqrt(usual * on_x)) if (parts == 1).any() else usual


def _signals(
    parts: Values, compression: float, alleles: Alleles | None, ratios: Values, weights: Values
) -> list[Signal]:
    """X and Y are often noisier than the autosomes, since they are normalized over both sexes."""
    has_own = [np.count_nonzero(parts == part) >= _FEWEST_FOR_NOISE for part in range(3)]
    typical = parts == 0 if has_own[0] else slice(None)
    noises = [Noise.of(ratios[typical], weights[typical])]
    for part, zero_sd in ((1, _X_ZERO_SD), (2, _Y_ZERO_SD)):
        own = ratios[parts == part]
        noise = Noise.of(own - median(own), weights[parts == part]) if has_own[part] else noises[0]
        noises.append(noise.with_doubtful_zero(zero_sd))
    return [Signal(ratios, weights, noise, compression, alleles) for noise in noises]


def _chromosomes(profile: Profile, signals: list[Signal], parts: Values) -> list[Chromosomes]:
    """Mitochondria are left out: cells have any number of them."""
    edges, on_m = profile.chromosomes, profile.chip.on("M")

    def kind(row: int) -> tuple[int, int, int]:
        """Like neighbours are searched together, in batches that fit the cache."""
        first, stop = edges[row : row + 2]
        normal = 0 if on_m[profile.loci[first]] else int(profile.normal_copies[first])
        return parts[(first + stop) // 2], normal, first // _BATCH_LOCI

    batches = ((list(rows), *key) for key, rows in groupby(range(len(edges) - 1), kind))
    return [
        Chromosomes(signals[part], edges[rows[0] : rows[-1] + 2], normal)
        for rows, part, normal, _ in batches
        if normal
    ]


def _waves(profile: Profile, signals: list[Signal], parts: Values, events: list[Event]) -> Values:
    """The baseline is drawn with events taken off, so that it follows none."""
    ratios = signals[0].ratios.copy()
    for event in events:
        ratios[event.loci] -= median(ratios[event.loci])
    arms = pairwise(np.union1d(profile.arms, profile.chromosomes))
    return np.concatenate(
        [local_baseline(ratios[first:stop], signals[parts[first]].noise) for first, stop in arms]
    )


def _large(judged: list[Event], profile: Profile) -> list[Event]:
    """Short changes of whole copies are left to the scan of small events, which places them better."""
    position, large = profile.position, []
    for event in judged:
        n_loci, length = event.stop - event.first, position[event.stop - 1] - position[event.first]
        if event.fraction < 1:
            is_large = n_loci >= _FEWEST_IN_MOSAIC or (length >= _LONG and n_loci >= _FEWEST_IN_LONG_MOSAIC)
        else:
            is_large = n_loci >= _FEWEST_IN_LARGE
        if is_large:
            large.append(event)
    return large
