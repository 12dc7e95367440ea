"""How `PanelReference` learns each locus's noise from its members, and takes it out of one array.

docs/panel.md has the equations. `numerics.patterns.locus_model` does the fitting.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from aroma_py.chips.chip_type import ChipType
from aroma_py.core.cohort import Cohort
from aroma_py.execution.sending import Shared
from aroma_py.numerics.averages import log2_positive
from aroma_py.numerics.jit import Values
from aroma_py.numerics.levels import run_edges
from aroma_py.numerics.patterns import locus_model
from aroma_py.numerics.patterns.components import Patterns
from aroma_py.numerics.patterns.locus_model import Members
from aroma_py.numerics.patterns.own_signal import Steps, own_signal
from aroma_py.numerics.patterns.projection import SCORE_LOCI, robust_scores
from aroma_py.numerics.patterns.waves import window_means
from aroma_py.numerics.sampling import thinned
from aroma_py.sets.array import Array, Block
from aroma_py.steps.sex.karyotype import by_place, places
from aroma_py.steps.two_color.archive import member_row

FEWEST_LOCI = 200  # autosomal; with fewer, components add more noise than they take
_LOCI_PER_SCORE, _AMPLE_PER_SCORE = 15, 1500  # at least; and where its error adds under 0.1% of variance
_EVENT_LOCI = 256  # the allele terms may not move the mean of so many loci
_COMMON = 0.03  # the share of the panel that makes a variant common
_MOST_INHERITED = 0.2  # of the loci; more common variation than this is not inherited
_SAMPLE_VALUES = 1 << 23  # members x loci, from which the components are found
_SAMPLE_LOCI = 1 << 13, 1 << 16  # the fewest and the most
_FRACTIONS = np.float32(-0.2), np.float32(1.2)  # calibrated signals can be negative, and their ratio anything

State = Mapping[str, Any]


def is_dense(chip: ChipType) -> bool:
    return bool(np.count_nonzero(chip.autosomal) >= FEWEST_LOCI)


def learn(cohort: Cohort, pool: State, *, components: int, alleles: bool, links: bool) -> dict[str, Any]:
    """The members' noise about the `pool`'s level, from a pass over them and one over the loci."""
    chip, level, shifts = cohort.chip, pool["level"], pool["sex_shifts"]
    candidates = np.flatnonzero(chip.autosomal) if is_dense(chip) else np.arange(len(chip))
    sample = thinned(candidates, int(np.clip(_SAMPLE_VALUES // len(cohort), *_SAMPLE_LOCI)))

    # Each member's own events, and its noise at a sample of loci.
    noise, fractions = np.empty((2, len(cohort), len(sample)), np.float32)
    signals, shifts_by_id = [], dict(zip(cohort.ids, shifts, strict=True))
    for row, survey in enumerate(
        cohort.map(_survey, cohort.share(level=level), shifts_by_id, sample, alleles)
    ):
        signal, noise[row], fractions[row] = survey
        signals.append(signal)

    # The components, from the loci that are free of common variants.
    carriers = _count_carriers(signals, len(chip))
    common = carriers >= max(2, _COMMON * len(cohort))
    common &= common[sample].mean() < _MOST_INHERITED
    noise[:, common[sample]] = np.nan
    members = locus_model.learn_members(noise, fractions, components)
    del noise, fractions

    shared = cohort.share(level=level, linkable=~common & (links and is_dense(chip)))
    fields = ["total", "baf"] if alleles else ["total"]
    state: dict[str, Any] = cohort.by_locus(_fit_block, fields, shared, shifts, signals, members)
    state |= {f"members_{name}": value for name, value in attrs.asdict(members).items()}
    state["score_loci"] = int(np.clip(_AMPLE_PER_SCORE * components, SCORE_LOCI // 4, SCORE_LOCI))
    return state | {"carriers": carriers, "common": common, "alleles": alleles}


def correct(state: State, array: Array) -> tuple[Values, Values, float]:
    """The log2 ratios, their weights, and the commonest level, which has been taken off them."""
    ratios, variances, patterns = _against_loci(state, array)
    noise, commonest = _shared_noise(state, array.chip, ratios, variances, patterns)
    return ratios - noise, 1 / variances, commonest


def kept_of(planted: Values, state: State, array: Array) -> Values:
    """By locus, what `correct` leaves of a change that is added to the array's log2 signal."""
    ratios, variances, patterns = _against_loci(state, array)
    before, after = (
        each - _shared_noise(state, array.chip, each, variances, patterns)[0]
        for each in (ratios, ratios + planted)
    )
    return np.asarray(after - before)


def _against_loci(state: State, array: Array) -> tuple[Values, Values, Patterns]:
    """The ratios against each locus's own model, their variances, and the patterns that the array may see."""
    chip, ratios = array.chip, _ratios(array["total"], state["level"])
    own, linked = locus_model.predictors(state, _fractions(array, state["alleles"]))
    expected, variances = locus_model.expected(state, own, linked), state["variance"]
    patterns = Patterns(state["patterns"])
    # A loss makes every SNP homozygous. The allele terms must even out the loci, not move the event.
    allele_drift = window_means(expected - state["mean"], _EVENT_LOCI) if is_dense(chip) else 0
    if (row := member_row(state, array)) is not None:
        members = Members(**{name: state[f"members_{name}"] for name in attrs.fields_dict(Members)})
        _, noise = _signal_and_noise(chip, ratios, state["sex_shifts"][row])
        pull, variances, own_part = locus_model.leave_out(state, noise - expected, own, linked, members, row)
        expected -= pull
        expected[np.isfinite(noise) & (state["count"] == 1)] = np.nan  # such as Y, in the only man
        patterns = patterns.without(members.directions[row], own_part)
    return ratios + (allele_drift - expected), variances, patterns


def _shared_noise(
    state: State, chip: ChipType, ratios: Values, variances: Values, patterns: Patterns
) -> tuple[Values | float, float]:
    """By locus, the array's share of the patterns plus its commonest level; and that level."""
    if not is_dense(chip):
        return 0.0, 0.0
    loci = chip.derived(_score_loci, state["score_loci"])
    loci = loci[~state["common"][loci]]
    # SNPs and non-polymorphic probes hold the same patterns in different amounts, if each kind has enough.
    kinds = np.array([state["is_snp"], ~state["is_snp"]])
    if kinds[:, loci].sum(axis=1).min() < max(FEWEST_LOCI, _LOCI_PER_SCORE * len(patterns)):
        kinds = np.ones((1, len(chip)), bool)
    scores, levels = robust_scores(
        ratios[loci],
        patterns.at(loci),
        np.searchsorted(loci, chip.bounds),
        precision=1 / variances[loci],
        ridge=len(state["ids"]),  # a member's scores are a row of V, with variance 1 / arrays
        groups=kinds[:, loci],
    )
    noise = sum(kind * patterns.mix(row) for kind, row in zip(kinds, scores, strict=True))

    # A variant may be commoner in one batch or population, so the patterns must not move its level.
    edges = run_edges(state["common"])
    run_means = np.add.reduceat(noise, edges[:-1]) / np.diff(edges)
    noise -= state["common"] * np.repeat(run_means, np.diff(edges))
    for kind, level in zip(kinds, levels, strict=True):
        noise += kind * np.float32(level)
    return noise, float(levels @ [np.count_nonzero(kind) for kind in kinds]) / len(chip)


def _count_carriers(signals: Sequence[Steps], loci: int) -> Values:
    """By locus, the members that have a short variant there."""
    changes = np.zeros(loci + 1, np.int32)
    for signal in signals:
        starts, stops = signal.variants()
        changes[starts] += 1
        changes[stops] -= 1
    return np.cumsum(changes[:-1]).clip(max=np.iinfo(np.uint16).max).astype(np.uint16)


def _ratios(total: Values, level: Values) -> Values:
    return np.asarray(log2_positive(total) - log2_positive(level), np.float32)


def _fractions(arrays: Array | Block, alleles: bool) -> Values:
    return arrays["baf"].clip(*_FRACTIONS) if alleles else np.full_like(arrays["total"], np.nan)


def _score_loci(chip: ChipType, most: int) -> Values:
    return thinned(np.flatnonzero(chip.autosomal), most)


def _signal_and_noise(chip: ChipType, ratios: Values, sex_shifts: Values) -> tuple[Steps, Values]:
    """A member's own copy-number changes, and its ratios without those or its sex."""
    ratios = ratios - by_place(chip, sex_shifts)
    flat = Steps(np.array([0, len(chip)]), np.zeros(1, np.float32), 0)
    signal = own_signal(ratios, chip.bounds) if is_dense(chip) else flat
    return signal, ratios - signal.between(0, len(chip))


def _survey(
    array: Array, shared: Shared[State], sex_shifts: Mapping[str, Values], sample: Values, alleles: bool
) -> tuple[Steps, Values, Values]:
    ratios = _ratios(array["total"], shared.value["level"])
    signal, noise = _signal_and_noise(array.chip, ratios, sex_shifts[array.id])
    return signal, noise[sample], _fractions(array, alleles)[sample]


def _fit_block(
    block: Block, shared: Shared[State], sex_shifts: Values, signals: Sequence[Steps], members: Members
) -> dict[str, Values]:
    noise = _ratios(block["total"], shared.value["level"][block.loci])
    noise -= sex_shifts[:, block.chip.derived(places)[block.loci]]
    for values, signal in zip(noise, signals, strict=True):
        values -= signal.between(block.loci.start, block.loci.stop)
    fractions = _fractions(block, "baf" in block)
    return locus_model.fit_loci(noise, fractions, shared.value["linkable"][block.loci], members)
