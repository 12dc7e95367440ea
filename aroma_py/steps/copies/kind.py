"""Whether a sample is a tumour, or has a normal genome with a few events."""

import numpy as np

from aroma_py.numerics.copies.tumour.levels import Levels
from aroma_py.numerics.copies.tumour.solutions import shows_ploidy
from aroma_py.numerics.jit import Values

_CLEAR_SDS = 4.0
_BEYOND_HEALTHY = 10.0  # times the waves' SD; regions of healthy arrays reach 9
_WIDER_THAN_HEALTHY = 8.0  # the same, for the range of the genome's middle 70%
_HIGHEST_WAVE = 0.3  # log2; a smaller shift that leaves the heterozygotes in place is a wave
_STRONG_WAVES = 0.04  # their SD; four in five of the healthy brge arrays have less
_CLEAR_SPREAD = 1.17  # times a balanced level's; dim stretches of a real normal reach 1.14
_LEAST_EVERYWHERE = 0.25  # a smaller imbalance, if all the genome has it, is contamination or noise
_NO_HETEROZYGOTES = 0.75  # of imbalance
_LARGE = 0.15  # of a chromosome
_MANY_CHROMOSOMES, _WHOLE_GENOME = 4, 12
_MUCH, _LITTLE = 0.4, 0.01  # of the genome


def looks_like_a_tumour(levels: Levels, level: Values, chromosome: Values) -> bool:
    """Whether many chromosomes have large changes, or much of the genome has changes of several sorts.

    `level` and `chromosome` are by window.
    """
    is_changed, size = _changed(levels, _BEYOND_HEALTHY), levels.windows.size
    whole = np.bincount(chromosome, size)
    sorts = np.sum(is_changed & (levels.size > _LARGE * whole.max()))
    if sorts >= 3 and levels.size @ is_changed > _MUCH * whole.sum():
        return True
    if np.count_nonzero(whole) >= _WHOLE_GENOME and not shows_ploidy(levels):
        # Waves and an impure tumour's changes overlap in size, but not in how much of the genome they part.
        low, high = np.quantile(levels.ratio, [0.15, 0.85], weights=levels.size, method="inverted_cdf")
        if high - low > _WIDER_THAN_HEALTHY * levels.windows.wave_sd:
            return True
    return are_many(chromosome, size, is_changed[level])


def are_many(chromosome: Values, size: Values, is_changed: Values) -> bool:
    """Whether the changed stretches are large parts of more chromosomes than anyone is born with."""
    changed, whole = np.bincount(chromosome, size * is_changed), np.bincount(chromosome, size)
    return bool(np.sum(changed > _LARGE * whole) >= _MANY_CHROMOSOMES)


def may_hide_a_tumour(levels: Levels, chromosome: Values, wave_sd: float) -> bool:
    """Without allele fractions, a faint tumour's many changes and strong waves look alike."""
    is_whole_genome = len(np.unique(chromosome)) >= _WHOLE_GENOME
    return is_whole_genome and not shows_ploidy(levels) and wave_sd > _STRONG_WAVES


def shows_purity(levels: Levels) -> bool:
    """Whether a sample that is known to be a tumour has changes enough to be fitted as one."""
    return bool(levels.share @ _changed(levels, _CLEAR_SDS) > _LITTLE)


def _changed(levels: Levels, waves: float) -> Values:
    """The levels that lie so many `waves` off the middle, or are imbalanced."""
    mixture, offsets = levels.windows.mixture, np.abs(levels.ratio - levels.middle)
    least_shift = np.where(
        levels.has_alleles, _HIGHEST_WAVE, min(waves * levels.windows.wave_sd, _HIGHEST_WAVE)
    )
    is_shifted = offsets > np.maximum(least_shift, _CLEAR_SDS * levels.ratio_sd)

    is_main = levels.size > levels.size.max() / 20
    has_balance = levels.imbalance[is_main].min() < _LEAST_EVERYWHERE
    balanced = levels.spread[is_main].min() if has_balance else mixture.sd
    is_imbalanced = levels.spread - _CLEAR_SDS * levels.spread_sd > _CLEAR_SPREAD * balanced
    if not mixture.is_paired:  # homozygosity may be inherited
        is_imbalanced &= levels.imbalance < _NO_HETEROZYGOTES
    return np.asarray(is_shifted | is_imbalanced)
