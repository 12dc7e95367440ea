"""The figures by which one array's quality is judged."""

from typing import NamedTuple

import numpy as np

from aroma_py.chips.chip_type import ChipType
from aroma_py.evaluation.components import correlation
from aroma_py.numerics.jit import Values
from aroma_py.numerics.levels import neutral_level, rough_levels
from aroma_py.numerics.noise import residual_sd
from aroma_py.numerics.quantiles import median
from aroma_py.numerics.sampling import thinned
from aroma_py.sets.array import Array

FEWEST = 30  # loci or windows, for a figure that a flag may rest on
_WINDOW_BASES, _WINDOW_LOCI = 1_000_000, 10
_VARIANCE_ERROR = 2.33  # times 1 / sqrt(n): the relative standard error of a variance from the MAD
_WINDOW_SNPS, _MOST_WINDOWS = 200, 200
_BALANCED_SHARE = 0.1  # of a window's SNPs within 0.1 of 1/2, where heterozygotes have not moved apart


class Measures(NamedTuple):
    """Beside what `quality_table` shows:

    Attributes:
        least_waviness: One standard error under `waviness`.
        altered: The share of loci in large gains and losses.
        smear: See `_smear`.
    """

    n_loci: int
    missing: float
    mapd: float = np.nan
    autocorrelation: float = np.nan
    waviness: float = np.nan
    least_waviness: float = np.nan
    altered: float = np.nan
    smear: float = np.nan


def measures(array: Array) -> Measures:
    loci, bounds = array.chip.derived(_layout)
    values = array["log2_ratio"][loci]
    known = np.flatnonzero(np.isfinite(values))
    missing, values = 1 - len(known) / len(loci), values[known]
    if len(values) < 3:
        return Measures(len(values), missing)
    mapd = float(median(np.abs(np.diff(values))))
    # Without a tumour's gains and losses, and wild values, both of which would pass for poor quality.
    levels = rough_levels(values, np.unique(np.searchsorted(known, bounds)))
    noise, altered = values - levels, float(np.mean(levels != neutral_level(levels)))
    centre = median(thinned(noise, 10_000))
    noise = noise.clip(centre - 5 * mapd, centre + 5 * mapd)
    waviness, least = _waviness(noise, array.chip.derived(_window))
    smear = _smear(array["baf"][loci]) if "baf" in array else np.nan
    return Measures(
        len(values), missing, mapd, correlation(noise[1:], noise[:-1]), waviness, least, altered, smear
    )


def robust_sd(values: Values) -> float:
    return residual_sd(values - median(values))


def _layout(chip: ChipType) -> tuple[Values, Values]:
    """The loci to judge (the autosomes, if there are any), and their chromosomes' bounds."""
    loci = np.flatnonzero(chip.autosomal) if chip.autosomal.any() else np.arange(len(chip))
    return loci, np.unique(np.searchsorted(loci, [0, *chip.bounds, len(chip)]))


def _window(chip: ChipType) -> int:
    """An even number of loci that spans about a megabase."""
    loci, bounds = chip.derived(_layout)
    span = np.sum(chip.position[loci[bounds[1:] - 1]] - chip.position[loci[bounds[:-1]]], dtype=float)
    size = min(len(loci) * _WINDOW_BASES / max(span, 1), len(loci) / (4 * FEWEST))
    return 2 * int(max(size, _WINDOW_LOCI) / 2)


def _waviness(noise: Values, window: int) -> tuple[float, float]:
    """Waves move a window's mean, but not the contrast of its odd and even loci. White noise moves both."""
    windows = noise[: len(noise) // window * window].reshape(-1, window)
    halves = np.column_stack([windows[:, first::2].mean(axis=1, dtype=float) for first in (0, 1)])
    if len(halves) < FEWEST:
        return np.nan, np.nan
    both, white = robust_sd(halves @ [0.5, 0.5]) ** 2, robust_sd(halves @ [0.5, -0.5]) ** 2
    error = _VARIANCE_ERROR * np.hypot(both, white) / len(halves) ** 0.5
    return max(both - white, 0) ** 0.5, max(both - white - error, 0) ** 0.5


def _smear(baf: Values) -> float:
    """How far a quarter of the homozygotes lie from 0 and 1: about half the share of a stranger's DNA.

    Only balanced stretches count, since a tumour's heterozygotes come near the ends too.
    """
    baf = baf.compress(np.isfinite(baf))
    windows = baf[: len(baf) // _WINDOW_SNPS * _WINDOW_SNPS].reshape(-1, _WINDOW_SNPS)
    from_end = 0.5 - np.abs(thinned(windows, _MOST_WINDOWS) - 0.5)
    from_end = from_end[np.mean(from_end > 0.4, axis=1) > _BALANCED_SHARE]
    homozygous = from_end[from_end < 0.25]
    return float(np.quantile(homozygous, 0.75)) if len(homozygous) >= _WINDOW_SNPS else np.nan
