"""What one array shows of its sex: the levels of X and Y, and whether they have heterozygotes."""

from typing import Any

import attrs
import numpy as np

from aroma_py.chips.chip_type import ChipType
from aroma_py.numerics.averages import log2_positive
from aroma_py.numerics.jit import Values
from aroma_py.numerics.noise import difference_sd
from aroma_py.numerics.quantiles import median
from aroma_py.numerics.sampling import thinned
from aroma_py.sets.array import Array

# Where the human Y has no likeness to X, in every build: around SRY, and the X-degenerate parts of both arms.
# Elsewhere many probes light up in women too.
_UNLIKE_X = ((0, 2_920_000), (6_800_000, 9_000_000), (14_000_000, 21_500_000))
_MANY_AUTOSOMES, _WAVE = 5, 0.1
_SKETCH = 20_000
_FEWEST_LOCI, _FEWEST_AUTOSOMAL, _FEWEST_Y_SNPS = 5, 30, 20
_PIECES, _FEWEST_PIECES, _PIECE_LOCI = 15, 5, 10
_UNEVEN = 0.2  # log2, beyond the noise; waves part the pieces of a healthy X by less
_FEWEST_HETEROZYGOTES = 6  # expected, for their absence to mean something
_HETEROZYGOUS_ABOVE = 0.4  # real women have over 0.5 of the autosomes' share on X, and men under 0.3
_BALANCED = 0.06  # so near to 1/2 that even uncalibrated homozygotes are seldom there
_LEAST_BALANCED = 0.08  # the autosomes' share is taken as no less, since a tumour may have little left
_BETWEEN_BANDS = 0.2, 0.4  # from 1/2
_MEDIAN_ERROR = 1.25  # the standard error of a median over that of a mean


@attrs.frozen
class Signs:
    """NaN stands for what the array cannot show.

    Attributes:
        origin: The log2 level of the autosomes, from which `x` and `y` are measured.
        x_error: The standard error of `x`.
        unrest: How far stretches of the autosomes lie from the origin. A tumour's X and Y stray as far.
        x_low: With `x_high`, the levels of the lower and the higher parts of X. NaN if X is even.
        x_heterozygosity: The share of balanced SNPs on X, over that on the autosomes.
        y_scatter: The share of SNPs on Y that are not clearly homozygous.
        blur: The share of autosomal SNPs that lie between the genotypes' bands, as in mixed DNA.
    """

    origin: float
    x: float
    y: float
    x_error: float
    y_error: float
    unrest: float
    x_low: float
    x_high: float
    x_heterozygosity: float
    y_scatter: float
    blur: float

    @property
    def has_heterozygotes(self) -> bool:
        """On X. Without allele fractions, this and `lacks_heterozygotes` are both false."""
        return self.x_heterozygosity > _HETEROZYGOUS_ABOVE

    @property
    def lacks_heterozygotes(self) -> bool:
        return self.x_heterozygosity <= _HETEROZYGOUS_ABOVE


def signs(array: Array, field: str) -> Signs:
    """From `total` or `log2_ratio`, and `baf` if there is one."""
    groups = array.chip.derived(_telling_loci)
    autosomal, x, y = (_log2_values(array, field, loci) for loci in groups)
    is_ratio = field == "log2_ratio"
    origin = _origin(array, autosomal, is_ratio)
    (x_level, x_error), (y_level, y_error) = _level(x), _level(y)
    low, high, unrest = np.nan, np.nan, 0.0
    # Parts of a chromosome can be compared only in ratios, which lack each probe's own brightness.
    if is_ratio and len(pieces := _piece_medians(autosomal)):
        unrest = float(np.sqrt(np.mean((pieces - origin) ** 2)))
    if is_ratio and len(pieces := _piece_medians(x)):
        # A change of one arm would pull the median of the loci with it, but not that of the pieces.
        low, x_level, high = np.quantile(pieces, [0.2, 0.5, 0.8])
        if high - low < _UNEVEN + 4 * x_error * len(pieces) ** 0.5:
            low = high = np.nan
    alleles = _allele_signs(array["baf"], *groups) if "baf" in array else [np.nan] * 3
    x_level, y_level, low, high = (float(level - origin) for level in (x_level, y_level, low, high))
    return Signs(origin, x_level, y_level, x_error, y_error, unrest, low, high, *alleles)


def main_field(fields: "Array | tuple[str, ...]") -> str:
    return "log2_ratio" if "log2_ratio" in fields else "total"


def unlike_x(chip: ChipType) -> Values:
    """The loci of Y that stay dark without a Y; or all of them, on a chip with too few such."""
    on_y = np.flatnonzero(chip.on("Y"))
    position = chip.position[on_y]
    inside = np.any([(position >= start) & (position < end) for start, end in _UNLIKE_X], axis=0)
    return on_y[inside] if inside.sum() >= 2 * _FEWEST_LOCI else on_y


def _telling_loci(chip: ChipType) -> list[Values]:
    groups = np.flatnonzero(chip.autosomal), np.flatnonzero(chip.on("X")), chip.derived(unlike_x)
    return [thinned(loci, _SKETCH) for loci in groups]


def _log2_values(array: Array, field: str, loci: Values) -> Values:
    if field not in array:  # allele fractions alone
        return np.empty(0)
    values = log2_positive(array[field][loci]) if field == "total" else array[field][loci]
    return np.asarray(values[np.isfinite(values)], float)


def _origin(array: Array, autosomal: Values, is_ratio: bool) -> float:
    """The autosomes' median; or the 0 of centred ratios, since a tumour's median need not be neutral."""
    if len(autosomal) < _FEWEST_AUTOSOMAL:
        return 0.0 if is_ratio else np.nan
    middle = float(median(autosomal))
    # Among a few chromosomes, centring picks one, which waves may have moved as far as this.
    is_steadier = abs(middle) < _WAVE and array.chip.derived(_autosomes) < _MANY_AUTOSOMES
    return 0.0 if is_ratio and "centred_by" in array.facts and not is_steadier else middle


def _autosomes(chip: ChipType) -> int:
    return len(np.unique(chip.chromosome[chip.autosomal]))


def _level(values: Values) -> tuple[float, float]:
    if len(values) < _FEWEST_LOCI:
        return np.nan, np.nan
    return float(median(values)), _MEDIAN_ERROR * difference_sd(values) / len(values) ** 0.5


def _piece_medians(values: Values) -> Values:
    count = min(len(values) // _PIECE_LOCI, _PIECES)
    return np.array(
        [median(piece) for piece in np.array_split(values, count)] if count >= _FEWEST_PIECES else []
    )


def _allele_signs(baf: Values, *groups: Values) -> list[Any]:
    """The heterozygosity of X, the scatter of Y, and the blur."""
    autosomal, x, y = (np.abs(own.compress(np.isfinite(own)) - 0.5) for own in map(baf.take, groups))
    if not len(autosomal):
        return [np.nan] * 3
    usual = float(np.mean(autosomal < _BALANCED))
    heterozygosity = np.sum(x < _BALANCED) / max(len(x), 1) / max(usual, _LEAST_BALANCED)
    return [
        heterozygosity if usual * len(x) >= _FEWEST_HETEROZYGOTES else np.nan,
        np.mean(y < _BETWEEN_BANDS[1]) if len(y) >= _FEWEST_Y_SNPS else np.nan,
        np.mean((autosomal >= _BETWEEN_BANDS[0]) & (autosomal < _BETWEEN_BANDS[1])),
    ]
