"""A pool that knows who is altered: in each region, the neutral members set the reference.

1. A first median takes each member as the sheet and its sex describe it.
2. The members are segmented against that, all at once, which cuts the genome into regions.
3. In each region, `verdict.judge` finds the neutral members.
4. The median is taken again without the others, or with them scaled to the neutral level if few are left.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from aroma_py.core.cohort import Cohort
from aroma_py.execution.sending import Shared
from aroma_py.numerics.averages import log2_positive
from aroma_py.numerics.bins import run_means
from aroma_py.numerics.jit import Values
from aroma_py.numerics.noise import residual_sd
from aroma_py.numerics.pool.medians import median_without, middles
from aroma_py.numerics.pool.regions import shared_edges, spread_at, window_spreads
from aroma_py.numerics.pool.verdict import Region, judge
from aroma_py.numerics.sampling import thinned
from aroma_py.sets.array import Array, Block
from aroma_py.steps import centring
from aroma_py.steps.reference import survey
from aroma_py.steps.reference.expected import Expected
from aroma_py.steps.sex.karyotype import ON_X
from aroma_py.steps.two_color.archive import member_row

ANY_DRIFT = 10.0  # log2; for arrays whose scales may differ by anything
_MOST_SEGMENTED = 64  # members; an event that can move the median shows in so many
_BIN_VALUES, _NARROWEST_BIN = 1 << 22, 2  # members x bins that are segmented; loci in a bin
_SHORTEST = 5  # loci; a shorter region is more often a noisy probe or two than an event
_LONGEST_VARIANT = 50  # loci
_ENOUGH_NEUTRAL = 6  # members; a median of fewer is so noisy that the altered ones must help
_TOO_FAR = 1.5  # log2; a member this far off says little about each probe's signal at two copies
_MOVED = 0.2  # log2; where the reference is moved by so much more than next door, the edge must be exact

State = Mapping[str, Any]


def learn_pool(cohort: Cohort, expected: Expected) -> dict[str, Any]:
    """The state that `log2_reference` reads, and what a result must say of it.

    `shifts` (members x regions, between `edges`) brings each member's log2 `total` to the reference's
    level, and is NaN where it is left out. `sex_shifts` is the part that its scale and sex give.
    """
    chip = cohort.chip
    scales, x_levels = np.array(list(cohort.map(survey.mean_levels))).T
    scales, edges = _about_zero(scales), expected.edges()
    sex_shifts = expected.shifts(scales, x_levels)
    shifts = expected.by_region(sex_shifts, edges)
    shifts[~expected.voters(edges)] = np.nan
    middle, unsure = _middles(cohort, edges, shifts), np.zeros(len(chip), bool)

    if len(cohort) > 1 and chip.autosomal.sum() >= centring.FEWEST_LOCI:
        edges, profiles = _segment(cohort, middle[1], edges, shifts)
        # Unlike the first guesses, these levels are pulled by neither events nor outliers.
        scales = scales + [each.neutral for each in profiles]
        x_levels = sex_shifts[:, ON_X] + [each.on_x for each in profiles]
        typical = np.float32(np.median(scales))  # the reference keeps the scale of a typical member
        scales, median = scales - typical, middle[1] + typical
        sex_shifts = expected.shifts(scales, x_levels)
        normal, noise = expected.by_region(sex_shifts, edges), np.median([each.noise for each in profiles], 0)
        shifts, unsure = _judge_regions(cohort, expected, median, edges, normal, noise)
        middle = _middles(cohort, edges, shifts)

    x_copies, y_copies = expected.copies_at_zero()
    return {
        "ids": cohort.ids,
        "level": np.exp2(middle[1]),
        "middle": middle,
        "edges": edges,
        "shifts": shifts,
        "sex_shifts": sex_shifts,
        "unsure": unsure,
        "drift": max(centring.USUAL_DRIFT, 4 * residual_sd(scales)) if len(cohort) > 2 else ANY_DRIFT,
        "x_copies": x_copies,
        "y_copies": y_copies,
    }


def log2_reference(state: State, array: Array) -> Values:
    """The pool's level by locus. For a member, that of the other members."""
    if (row := member_row(state, array)) is None:
        return np.asarray(state["middle"][1])
    own = log2_positive(array["total"]) - np.repeat(state["shifts"][row], np.diff(state["edges"]))
    return median_without(state["middle"], own)


def _segment(
    cohort: Cohort, median: Values, edges: Values, shifts: Values
) -> tuple[Values, list[survey.Profile]]:
    """The regions' edges, and the members' profiles."""
    is_edge = np.zeros(len(median) + 1, bool)
    is_edge[:: _bin_width(cohort)] = is_edge[edges] = True
    bins = np.flatnonzero(is_edge)
    first = cohort.share(median=median, edges=edges, shifts=shifts, bins=bins)
    chosen = thinned(np.array(cohort.ids), _MOST_SEGMENTED).tolist()
    profiles = list(cohort.map(survey.profile, first, cohort.ids, chosen))
    binned = [each for each in profiles if each.means is not None]
    means, noise = np.array([each.means for each in binned]), np.array([each.noise for each in binned])
    return shared_edges(means, bins, edges, noise), profiles


def _judge_regions(
    cohort: Cohort, expected: Expected, median: Values, edges: Values, normal: Values, noise: Values
) -> tuple[Values, Values]:
    """The shifts, and by locus whether the pool is unsure. `normal` has the shifts of neutral members."""
    chip, starts, sizes = cohort.chip, edges[:-1], np.diff(edges)
    first = cohort.share(median=median, edges=edges, shifts=normal)
    women = np.array(cohort.ids)[expected.female].tolist()
    means, imbalance, snps = np.stack(list(cohort.map(survey.by_region, first, cohort.ids, women)), axis=1)
    votes = np.where(expected.voters(edges), means, np.nan)
    is_judged = (chip.chromosome[starts] >= 0) & ~chip.on("M")[starts] & (sizes >= _SHORTEST)

    # X and Y have probes and copies of their own, so their brightness says nothing.
    usual, spreads = window_spreads(median[chip.autosomal])
    brightness = np.where(chip.autosomal[starts], run_means(median, edges) - usual, np.nan)
    noise_sds, brightness_sds, snps = spread_at(sizes, noise), spread_at(sizes, spreads), snps.max(axis=0)

    shifts = np.where(is_judged | expected.voters(edges), normal, np.float32(np.nan))
    moves, unsure = np.zeros(len(starts)), np.zeros(len(starts), bool)
    for r in np.flatnonzero(is_judged & np.isfinite(votes).any(axis=0)):
        region = Region(votes[:, r], noise_sds[r], imbalance[:, r], snps[r], brightness[r], brightness_sds[r])
        verdict = judge(region)
        unsure[r] = not verdict.is_sure
        if unsure[r] and sizes[r] < _LONGEST_VARIANT:
            continue  # for a common variant of many states, the median is a better guess than any one group
        altered, change = ~verdict.neutral, means[:, r] - verdict.level
        helps = (verdict.neutral.sum() < _ENOUGH_NEUTRAL) & (np.abs(change) < _TOO_FAR)
        shifts[altered, r] += np.where(helps, change, np.nan)[altered]
        moves[r] = verdict.level

    unsure, margin = np.repeat(unsure, sizes), _bin_width(cohort)
    for edge in np.setdiff1d(edges[1:-1][np.abs(np.diff(moves)) > _MOVED], chip.bounds):
        unsure[max(edge - margin, 0) : edge + margin] = True
    return shifts, unsure


def _bin_width(cohort: Cohort) -> int:
    values = len(cohort.chip) * min(len(cohort), _MOST_SEGMENTED)
    return max(_NARROWEST_BIN, int(np.ceil(values / _BIN_VALUES)))


def _about_zero(scales: Values) -> Values:
    known = np.isfinite(scales)
    return np.where(known, scales - np.median(scales[known]), 0) if known.any() else np.zeros(len(scales))


def _middles(cohort: Cohort, edges: Values, shifts: Values) -> Values:
    return cohort.by_locus(_block_middles, "total", cohort.share(edges=edges, shifts=shifts))["middle"]


def _block_middles(block: Block, shared: Shared[State]) -> dict[str, Values]:
    sizes = np.diff(shared.value["edges"].clip(block.loci.start, block.loci.stop))
    values = block["total"]
    for row, shifts in zip(values, shared.value["shifts"], strict=True):  # in place, as a block is large
        row[:] = log2_positive(row) - np.repeat(shifts, sizes)
    return {"middle": middles(values)}
