"""A run of loci and its copies."""

import attrs
import numpy as np
from scipy.special import softmax

from aroma_py.numerics.jit import Values


@attrs.frozen
class Event:
    """The loci first:stop have `copies`, `minor` of them of one allele, in a `fraction` of the cells.

    `quality` is -10 log10 of the chance that they do not. `roh` marks an inherited run of homozygosity.
    """

    first: int
    stop: int
    copies: int
    minor: float = np.nan
    fraction: float = 1.0
    quality: float = 0.0
    roh: bool = False

    @property
    def loci(self) -> slice:
        return slice(self.first, self.stop)

    def doubted(self, times: float) -> "Event":
        """With the odds that it is right so many times lower."""
        odds = 10 ** (self.quality / 10) - 1
        return attrs.evolve(self, quality=10 * float(np.log10(1 + odds / times)))

    def is_like(self, other: "Event") -> bool:
        """Whether the two would be one event, were they neighbours. An unknown `minor` is like any."""
        same_alleles = (self.minor == 0) == (other.minor == 0) or self.copies != 2
        same_cells = abs(self.fraction - other.fraction) < 0.1
        return self.copies == other.copies and same_alleles and same_cells and self.roh == other.roh


def phred(log_posterior: Values, right: Values) -> Values:
    """Each row's quality, from the unscaled posterior of all states and those that agree with its answer."""
    chances = softmax(log_posterior, axis=-1)
    return np.asarray(-10 * np.log10(np.sum(chances * ~right, axis=-1) + 1e-300))
