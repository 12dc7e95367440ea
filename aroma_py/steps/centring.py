"""The zero of a profile: two balanced copies where allele fractions can tell, else its commonest level."""

from typing import Any

import numpy as np

from aroma_py.chips.chip_type import ChipType
from aroma_py.core.parameters import Choice
from aroma_py.numerics.alleles.imbalance import AlleleMixture
from aroma_py.numerics.jit import Values
from aroma_py.numerics.levels import neutral_level, rough_levels, run_edges
from aroma_py.numerics.noise import difference_sd
from aroma_py.numerics.sampling import thinned
from aroma_py.sets.array import Array

FEWEST_LOCI = 50  # autosomal; with fewer, centring adds more noise than it takes
NEGLIGIBLE = 0.04  # log2; under a third of the smallest call
USUAL_DRIFT = 0.1  # log2; how far off zero a normalized array may be
_FEWEST_CHROMOSOMES = 5
_SAME_LEVEL = 0.08  # log2
_BALANCED = 0.12  # the largest imbalance that may be noise
_ENOUGH_SNPS = 40_000
_LEAST_SHARE = 0.03  # of the loci, for a level to be the zero; homozygous deletions look balanced too


def scaled_on(loci: Choice) -> str:
    """The fact by which a normalizing step says what set the array's scale."""
    return "autosomes" if loci is None else "chosen loci"


def has_chosen_scale(array: Array) -> bool:
    """Whether the user has said where zero is, by choosing the loci to normalize on."""
    return array.facts.get("scaled_on") == "chosen loci"


def is_centred(array: Array) -> bool:
    return "centred_by" in array.facts or has_chosen_scale(array)


def centred(array: Array) -> dict[str, Any]:
    """The array's `log2_ratio` with its neutral level at 0, and the fact `centred_by`: the level it had."""
    ratios = array["log2_ratio"]
    if is_centred(array):
        return {"log2_ratio": ratios, "centred_by": array.facts.get("centred_by", 0.0)}
    shift = displacement(array.chip, ratios, array.fields.get("baf"))
    shift = shift if abs(shift) > NEGLIGIBLE else 0.0  # a table that is nearly centred keeps its own values
    return {"log2_ratio": ratios - np.float32(shift), "centred_by": shift}


def displacement(chip: ChipType, ratios: Values, baf: Values | None, *, drift: float = USUAL_DRIFT) -> float:
    """The neutral level of the log2 `ratios`; 0 if that is within noise of 0, or cannot be told.

    `drift` is how far the array's scale may be off, which matters on a chip of a few chromosomes.
    """
    usable = chip.autosomal & np.isfinite(ratios)
    if usable.sum() < FEWEST_LOCI:
        return 0.0
    ratios, bounds = ratios[usable], run_edges(chip.chromosome[usable])
    levels = rough_levels(ratios, bounds)
    level = None if baf is None else balanced_level(levels, bounds, baf[usable])
    if level is None:
        level = _level_without_alleles(levels, len(bounds) - 1, drift)
    standard_error = difference_sd(ratios) / np.sqrt(len(ratios))
    return level if abs(level) > 3 * standard_error else 0.0


def commonest(chip: ChipType, ratios: Values) -> float:
    """The commonest level of the autosomes' `ratios`; 0 if that is negligible."""
    level = neutral_level(rough_levels(ratios, chip.bounds)[chip.autosomal])
    return level if abs(level) > NEGLIGIBLE else 0.0


def balanced_level(levels: Values, bounds: Values, baf: Values) -> float | None:
    """Of the `rough_levels`, that of two balanced copies. None if none is balanced, or there is no choice.

    It is the commonest balanced level, unless that is four copies: a lower one is balanced too, and
    imbalanced loci, with three copies, lie between them.
    """
    if (len(bounds) > 2 and _is_flat(levels)) or np.isnan(baf).all():
        return None
    edges = np.union1d(run_edges(levels), bounds)
    snps = thinned(np.flatnonzero(np.isfinite(baf)), _ENOUGH_SNPS)
    spans = np.searchsorted(snps, edges)
    imbalance = AlleleMixture(baf[snps], np.unique(spans)).estimate(spans[:-1], spans[1:])
    even = _main_levels(levels, edges, imbalance <= _BALANCED)
    if len(bounds) - 1 < _FEWEST_CHROMOSOMES:  # a few waves would pass for such a ladder of levels
        return next(iter(even), None)
    odd = _main_levels(levels, edges, imbalance > _BALANCED)
    halves = [low for low in even if any(low + _SAME_LEVEL < mid < even[0] - _SAME_LEVEL for mid in odd)]
    return next(iter(halves or even), None)


def _level_without_alleles(levels: Values, chromosomes: int, drift: float) -> float:
    """The commonest. On a few chromosomes that may be an event, so there the nearest to 0 within `drift`."""
    if chromosomes >= _FEWEST_CHROMOSOMES or (chromosomes > 1 and _is_flat(levels)):
        return neutral_level(levels)
    nearest = min(_main_levels(levels, run_edges(levels)), key=abs, default=0.0)
    return nearest if abs(nearest) <= drift else 0.0


def _is_flat(levels: Values) -> bool:
    return bool(np.count_nonzero(levels != np.float32(neutral_level(levels))) < _LEAST_SHARE * len(levels))


def _main_levels(levels: Values, edges: Values, chosen: Values | bool = True) -> list[float]:
    """The levels that the `chosen` segments hold over enough of the loci, commonest first."""
    heights, shares = levels[edges[:-1]], chosen * np.diff(edges) / len(levels)
    alike = np.abs(heights[:, None] - heights) <= _SAME_LEVEL
    found = []
    while (support := (alike @ shares) * (shares > 0)).max() >= _LEAST_SHARE:
        together = alike[support.argmax()]
        found.append(float(np.average(heights, weights=shares * together)))
        shares = shares * ~together
    return found
