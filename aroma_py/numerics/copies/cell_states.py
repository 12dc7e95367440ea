"""What a long run may be: the copies of each allele, in all cells or in a fraction of them."""

import functools

import attrs
import numpy as np

from aroma_py.numerics.copies.bands import IMBALANCES
from aroma_py.numerics.jit import Values

_FRACTIONS = np.arange(4, 88, 2) / 100
_FEW_FRACTIONS = (0.06, 0.1, 0.16, 0.24, 0.36, 0.5, 0.7)
_ALL_CELLS = 0.75  # a gain shows so weakly that this fraction cannot be told from 1
_RARE = 0.003  # the odds of changing two copies at once

# By normal copies: the (minor, major) that may be mosaic with their odds, and those that are only whole.
_MOSAICS: dict[int, dict[tuple[int, int], float]] = {
    1: {(0, 0): 1, (0, 2): 1},
    2: {(0, 1): 1, (1, 2): 1, (0, 2): 1, (0, 0): _RARE, (0, 3): _RARE, (1, 3): _RARE, (2, 2): _RARE},
}
_AMPLIFIED = {
    1: [(0, copies) for copies in (3, 4, 6, 8, 11, 16)],
    2: [(minor, copies - minor) for copies in (5, 6, 8, 11, 16, 22, 32) for minor in (1, copies // 2)],
}


@attrs.frozen(eq=False)
class CellStates:
    """One value for each state, and the first state is the normal one.

    Attributes:
        odds: Against one copy being gained or lost in all cells.
        is_proposed: Marks a few states that stand for all, in a first search.
    """

    normal: int
    copies: Values
    minor: Values
    fraction: Values
    odds: Values
    is_proposed: Values

    @classmethod
    @functools.cache
    def around(cls, normal: int) -> "CellStates":
        rows = [(normal, normal - 1, 1.0, 1.0, True)]
        for (minor, major), odds in _MOSAICS[normal].items():
            for fraction in _FRACTIONS:
                is_proposed = odds > _RARE and fraction in _FEW_FRACTIONS
                rows.append((minor + major, minor, fraction, odds / len(_FRACTIONS), is_proposed))
            if minor + major != normal:  # in all cells, that would be a run of homozygosity
                rows.append((minor + major, minor, 1.0, odds, True))
        rows += [(minor + major, minor, 1.0, _RARE**2, True) for minor, major in _AMPLIFIED[normal]]
        return cls(normal, *map(np.array, zip(*rows, strict=True)))

    @functools.cached_property
    def mean_copies(self) -> Values:
        """Over all cells."""
        return np.asarray(self.fraction * self.copies + (1 - self.fraction) * self.normal)

    @functools.cached_property
    def imbalance(self) -> Values:
        """As an index of `IMBALANCES`."""
        imbalance = self.fraction * (self.copies - 2 * self.minor) / np.maximum(self.mean_copies, 1e-9)
        return np.asarray(np.round(imbalance * (len(IMBALANCES) - 1)), int)

    @functools.cached_property
    def is_mosaic(self) -> Values:
        return np.asarray(self.fraction < np.where(self.copies > self.normal, _ALL_CELLS, 1))
