"""What the sheet and the members' sexes say of a pool, before any member is compared with another."""

from collections.abc import Sequence

import attrs
import numpy as np

from aroma_py.chips.chip_type import ChipType
from aroma_py.chips.regions import arm_starts
from aroma_py.numerics.jit import Values
from aroma_py.steps.reference.aneuploid import listed_regions, loci_and_sign
from aroma_py.steps.sex.karyotype import ON_X, ON_Y, Sex, place_edges, places


@attrs.frozen(eq=False)
class Expected:
    """Who should have the normal copies where.

    Attributes:
        female, male: By member. One whose sex is not known is neither.
        typical: Members x `places`: whether it has its sex's copies there, so not XXY on X.
        aneuploid: The rows and loci that the sheet lists as not diploid.
    """

    chip: ChipType
    female: Values
    male: Values
    typical: Values
    aneuploid: list[tuple[int, slice]]

    @classmethod
    def of(cls, chip: ChipType, members: Sequence[Sex], aneuploid: Sequence[object]) -> "Expected":
        female, male = (np.array([each.sex == sex for each in members]) for sex in ("female", "male"))
        typical = np.ones((len(members), 3), bool)
        if (female | male).any():
            for place, name, eligible in ((ON_X, "X", female | male), (ON_Y, "Y", male)):
                as_its_sex = eligible & np.array([each.is_typical(name) for each in members])
                typical[:, place] = as_its_sex if as_its_sex.any() else eligible
        listed = [
            (row, loci_and_sign(chip, region)[0])
            for row, cell in enumerate(aneuploid)
            for region in listed_regions(cell)
        ]
        return cls(chip, female, male, typical, listed)

    def copies_at_zero(self) -> tuple[int | None, int | None]:
        """The copies of X and of Y that the reference stands for."""
        return copies_at_zero(bool(self.typical[self.female, ON_X].any()), bool(self.male.any()))

    def edges(self) -> Values:
        """The loci at which the expectation may change, and the ends of the arms."""
        listed = [edge for _, loci in self.aneuploid for edge in (loci.start, loci.stop)]
        fixed = self.chip.derived(place_edges), self.chip.bounds, self.chip.derived(arm_starts)
        return np.unique(np.concatenate([*fixed, listed])).astype(np.int64)

    def by_region(self, per_place: Values, edges: Values) -> Values:
        """Members x `places` as members x regions."""
        return np.asarray(per_place[:, self.chip.derived(places)[edges[:-1]]])

    def voters(self, edges: Values) -> Values:
        """Members x regions: who may have the normal copies. If the sheet lists everyone, it is ignored."""
        starts = edges[:-1]
        typical = self.by_region(self.typical, edges)
        unlisted = typical.copy()
        for row, loci in self.aneuploid:
            unlisted[row, (starts >= loci.start) & (starts < loci.stop)] = False
        return np.where(unlisted.any(axis=0), unlisted, typical)

    def shifts(self, scales: Values, x_levels: Values) -> Values:
        """Members x `places`: the log2 level of normal copies against the reference. NaN for a woman's Y.

        Men's X is lower than women's by what the typical members' `x_levels` show, as in eq. 16.
        """
        shifts = np.repeat(scales[:, None], 3, axis=1).astype(np.float32)
        usable = self.typical[:, ON_X] & np.isfinite(x_levels)
        women, men = ((x_levels - scales)[sex & usable] for sex in (self.female, self.male))
        if len(women) and len(men):
            shifts[self.male, ON_X] += np.median(men) - np.median(women)
        shifts[~self.typical[:, ON_Y], ON_Y] = np.nan
        return shifts


def copies_at_zero(has_women: bool, has_men: bool) -> tuple[int | None, int | None]:
    """What 0 means on X and on Y, against members of these sexes. None if no sex is known."""
    return (2 if has_women else 1, int(has_men)) if has_women or has_men else (None, None)
