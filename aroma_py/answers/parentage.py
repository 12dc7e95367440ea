"""Whether the stated parents are the parents, and uniparental disomy, from genotypes.

A child and its parent share an allele at every SNP, so they are never opposite homozygotes. Unrelated people
are, at about a tenth of the SNPs where both are homozygous. Where that happens along one stretch with two
copies, both of the child's came from the other parent.
"""

from collections.abc import Iterator

import attrs
import numpy as np
import pandas as pd

from aroma_py.chips.chip_type import ChipType
from aroma_py.chips.regions import loci_inside
from aroma_py.numerics.alleles.folding import homozygous_ends
from aroma_py.numerics.jit import Values
from aroma_py.sets.array import Array

_FEWEST_SNPS = 200
_PARENT_BELOW = 0.015  # siblings have a quarter of unrelated people's share
_HOMOZYGOUS_WITHIN = 0.12  # of the distance between the two kinds of homozygote
_UNSHARED, _ERRORS = 0.08, 0.002  # the shares of opposite homozygotes with no allele in common, and with one
_DISOMY_NATS, _DISOMY_BASES = 30, 2_000_000


@attrs.frozen(eq=False)
class Comparison:
    """The `loci` at which a child and a parent are both homozygous, and whether they are `opposite` there."""

    chip: ChipType
    loci: Values
    opposite: Values

    @classmethod
    def of(cls, child: Array, parent: Array, changed: pd.DataFrame) -> "Comparison":
        """`changed` has their gains and losses, inside which one allele may be all that there is."""
        chip, products = child.chip, _homozygotes(child) * _homozygotes(parent)
        regions = tuple(changed[["chromosome", "start", "end"]].itertuples(index=False, name=None))
        loci = np.flatnonzero((products != 0) & chip.autosomal & ~loci_inside(chip, regions))
        return cls(chip, loci, products[loci] < 0)

    @property
    def is_parent(self) -> bool | None:
        """None if too few SNPs tell. The worst of several chromosomes may be a disomy, and does not count."""
        chromosome = self.chip.chromosome[self.loci]
        sizes, errors = np.bincount(chromosome), np.bincount(chromosome, self.opposite)
        if np.count_nonzero(sizes) > 2:
            sizes, errors = (np.delete(counts, errors.argmax()) for counts in (sizes, errors))
        return None if sizes.sum() < _FEWEST_SNPS else bool(errors.sum() < _PARENT_BELOW * sizes.sum())

    def unshared(self) -> Iterator[tuple[int, int, float]]:
        """Each chromosome's stretch with no allele in common, if any: first and last locus, and nats."""
        errors = max(_ERRORS, float(np.median([part.mean() for _, part in self._by_chromosome()])))
        for loci, opposite in self._by_chromosome():
            nats = np.where(opposite, np.log(_UNSHARED / errors), np.log((1 - _UNSHARED) / (1 - errors)))
            sums = np.append(0, np.cumsum(nats))
            stop = int(np.argmax(sums - np.minimum.accumulate(sums)))
            start = int(np.argmin(sums[: stop + 1]))
            first, last, evidence = loci[start], loci[stop - 1], sums[stop] - sums[start]
            if (
                evidence > _DISOMY_NATS
                and self.chip.position[last] - self.chip.position[first] > _DISOMY_BASES
            ):
                yield int(first), int(last), float(evidence)

    def _by_chromosome(self) -> Iterator[tuple[Values, Values]]:
        edges = np.unique(np.searchsorted(self.loci, self.chip.bounds[1:]))
        parts = zip(np.split(self.loci, edges), np.split(self.opposite, edges), strict=True)
        return ((loci, opposite) for loci, opposite in parts if len(loci))


def _homozygotes(array: Array) -> Values:
    """By locus: -1 for a clear AA, 1 for a clear BB, and else 0."""
    baf = array["baf"]
    low, high = homozygous_ends(baf)
    margin = _HOMOZYGOUS_WITHIN * (high - low)
    return np.asarray((baf > high - margin).astype(np.int8) - (baf < low + margin))
