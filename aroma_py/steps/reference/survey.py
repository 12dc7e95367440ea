"""What the pool asks of one member: its scale, its steps, and its level and alleles in each region.

`first` holds the first `median`, and the members' `shifts` between `edges`.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from aroma_py.execution.sending import Shared
from aroma_py.numerics.averages import column_medians, log2_positive
from aroma_py.numerics.bins import run_means
from aroma_py.numerics.jit import Values
from aroma_py.numerics.levels import neutral_level, rough_levels, run_edges
from aroma_py.numerics.noise import difference_sd
from aroma_py.numerics.pool.regions import window_spreads
from aroma_py.numerics.pool.verdict import allele_spreads
from aroma_py.sets.array import Array
from aroma_py.steps import centring

_OUTLIER_SDS = 3
_WILD = 3.0  # log2; single values count for no more in a region's mean
_NEUTRAL = 0.08  # log2

First = Shared[Mapping[str, Values]]


class Profile(NamedTuple):
    """A member against the first median.

    Attributes:
        neutral, on_x: Its neutral level, and its median on X.
        noise: Its `window_spreads`.
        means: Its means in the `bins`, if they were asked for.
    """

    neutral: float
    on_x: float
    noise: Values
    means: Values | None


def mean_levels(array: Array) -> tuple[float, float]:
    """The mean log2 `total` on the autosomes, which is a first guess at the array's scale; and on X."""
    values = log2_positive(array["total"])
    known = np.isfinite(values)
    autosomal, on_x = values[known & array.chip.autosomal], values[known & array.chip.on("X")]
    is_free = len(autosomal) >= centring.FEWEST_LOCI and not centring.has_chosen_scale(array)
    return float(autosomal.mean()) if is_free else np.nan, float(on_x.mean()) if len(on_x) else np.nan


def profile(array: Array, first: First, ids: Sequence[str], binned: Sequence[str]) -> Profile:
    chip, ratios = array.chip, _ratios(array, first, ids)
    levels, limit = rough_levels(ratios, chip.bounds), _OUTLIER_SDS * difference_sd(ratios)
    residuals = (ratios - levels).clip(-limit, limit)
    _, noise = window_spreads(residuals[chip.autosomal])
    means = None
    if array.id in binned:
        means = run_means(levels + residuals, first.value["bins"]).astype(np.float32)
    neutral = 0.0 if centring.has_chosen_scale(array) else _neutral(array, levels)
    return Profile(neutral, float(column_medians(ratios[chip.on("X"), None])[0]), noise, means)


def by_region(array: Array, first: First, ids: Sequence[str], women: Sequence[str]) -> Values:
    """3 x regions: the member's mean, its imbalance, and the SNPs that tell that. See `verdict.Region`."""
    chip, edges = array.chip, first.value["edges"]
    means = run_means(_ratios(array, first, ids).clip(-_WILD, _WILD), edges)
    has_two_alleles = chip.autosomal | chip.on("X") if array.id in women else chip.autosomal
    baf = np.where(has_two_alleles, array.fields.get("baf", np.nan), np.float32(np.nan))
    snps = np.add.reduceat(np.isfinite(baf), edges[:-1], dtype=int)
    weights = snps * (np.abs(means) < _NEUTRAL)
    if not weights.any():
        return np.array([means, means * np.nan, 0 * snps])
    spreads = allele_spreads(baf, edges)
    usual = np.quantile(spreads[weights > 0], 0.5, weights=weights[weights > 0], method="inverted_cdf")
    return np.array([means, spreads - usual, snps])


def _ratios(array: Array, first: First, ids: Sequence[str]) -> Values:
    shifts = np.repeat(first.value["shifts"][ids.index(array.id)], np.diff(first.value["edges"]))
    return np.asarray(log2_positive(array["total"]) - first.value["median"] - shifts)


def _neutral(array: Array, levels: Values) -> float:
    autosomal = array.chip.autosomal
    levels, bounds = levels[autosomal], run_edges(array.chip.chromosome[autosomal])
    balanced = centring.balanced_level(levels, bounds, array["baf"][autosomal]) if "baf" in array else None
    return neutral_level(levels) if balanced is None else balanced
