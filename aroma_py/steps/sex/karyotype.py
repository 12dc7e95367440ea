"""One sample's copies of X and Y, its sex, and what is normal for it."""

from functools import cached_property
from typing import Any

import attrs
import numpy as np

from aroma_py.chips.chip_type import ChipType
from aroma_py.numerics.jit import Values
from aroma_py.numerics.levels import run_edges
from aroma_py.steps.sex.counting import copies_of_x, copies_of_y
from aroma_py.steps.sex.levels import Level, Levels
from aroma_py.steps.sex.signs import Signs

COPIES = {"female": (2, 0), "male": (1, 1)}  # of X and Y
ON_X, ON_Y = 1, 2
_MOST_LETTERS = 5


@attrs.frozen(kw_only=True, slots=False)
class Sex:
    """What `sex.of(array)` finds. Levels are log2, on the array's own scale.

    Attributes:
        stated: The sheet's sex, if it is "female" or "male".
        normal_sex: That of the sample's matched normal, since a tumour may have lost the sign of its own.
        y_piece: The first and last position of Y material in a sample that has no whole Y.
    """

    seen: Signs
    levels: Levels
    stated: str | None
    normal_sex: str | None = None
    y_piece: tuple[int, int] | None = None

    @property
    def sex(self) -> str | None:
        return self.stated or self.normal_sex or self.inferred

    @property
    def inferred(self) -> str | None:
        """None where either sex could have these chromosomes, such as one X and no Y."""
        return self._by_chromosomes() if self.levels.sure else None

    @cached_property
    def x_copies(self) -> float:
        """A whole number, unless the sample is a mosaic. NaN if the array cannot show it."""
        return copies_of_x(self._x_level(), self.seen, self.levels)

    @cached_property
    def y_copies(self) -> float:
        return 0.0 if self.y_piece else copies_of_y(self.seen, self.levels)

    @property
    def karyotype(self) -> str | None:
        """Such as "XX", "XXY" or "XY, mosaic loss of Y". "X?" is one X on a chip that cannot show Y."""
        x, y = self.x_copies, self.y_copies
        if np.isnan(x) or not self.levels.sure:
            return None
        # A mosaic is named after the whole number on the side of what is normal.
        normal_x, normal_y = COPIES[self._by_chromosomes() or self.sex or "female"]
        x = normal_x if self._is_uneven("X") else x
        whole_x, whole_y = normal_x + int(x - normal_x), normal_y + int(np.nan_to_num(y - normal_y))
        if np.isnan(y):
            parts = ["X?" if whole_x == 1 else "X" * min(whole_x, _MOST_LETTERS)]
        else:
            parts = ["X" * min(whole_x, _MOST_LETTERS) + "Y" * min(whole_y, _MOST_LETTERS)]
        for name, rest in (("X", x - whole_x), ("Y", y - whole_y)):
            if abs(rest) > 0:
                parts.append(f"mosaic {'gain' if rest > 0 else 'loss'} of {name}")
        if self._is_uneven("X"):
            parts.append("partial change of X")
        if self.y_piece:
            parts.append("part of Y")
        return ", ".join(part or "no X" for part in parts)

    @property
    def has_one_x_allele(self) -> bool:
        """True of a man, unless he shows two X with heterozygotes."""
        has_two = self.x_copies >= 1.5 and self.seen.has_heterozygotes
        return self.sex == "male" and not has_two

    def is_typical(self, chromosome: str) -> bool:
        """Whether nothing shows other copies of it than the sample's sex has."""
        copies = self.x_copies if chromosome == "X" else self.y_copies
        is_normal = np.isnan(copies) or copies == self._normal(chromosome)
        return bool(is_normal and not self._is_uneven(chromosome))

    def level(self, chromosome: str, copies: Any) -> Any:
        """The level of any copies of "X" or "Y", fractions included."""
        return self._own_levels.level(chromosome, copies)

    def copies(self, chromosome: str, level: Any) -> Any:
        """The inverse of `level`."""
        return self._own_levels.copies(chromosome, level)

    def normal_copies(self, chip: ChipType) -> Values:
        """By locus. The pseudoautosomal regions have two in either sex."""
        return by_place(chip, np.array([2, self._normal("X"), self._normal("Y")], np.int8))

    def baseline(self, chip: ChipType) -> Values:
        """By locus, the log2 ratio of the normal copies."""
        x, y = (self.level(name, self._normal(name)) for name in "XY")
        return by_place(chip, np.array([0, x, y], np.float32))

    def two_copy_level(self, chip: ChipType, loci: Values) -> Values:
        """At these loci, the log2 ratio that two copies have, which is what other programs take 0 for."""
        return np.array([0, self.level("X", 2), self.level("Y", 2)], np.float32)[chip.derived(places)[loci]]

    def without_heterozygotes(self, chip: ChipType) -> Values:
        """By locus, where there never were two alleles to lose."""
        return chip.on("X", "Y", "M") if self._normal("X") == 1 else chip.on("Y", "M")

    def y_material(self, chip: ChipType) -> Values:
        """By locus, the Y that is there. In a woman, no other part of Y can be called."""
        start, end = self.y_piece or (0, np.inf if self.y_copies > 0 else -1)
        return np.asarray(chip.on("Y") & (chip.position >= start) & (chip.position <= end))

    def facts(self) -> dict[str, Any]:
        x, y = (self.x_copies, self.y_copies) if self.levels.sure else (np.nan, np.nan)
        numbers = {"x_copies": x, "y_copies": y, "x_level": self.seen.x, "y_level": self.seen.y}
        found = {name: None if np.isnan(value) else round(float(value), 3) for name, value in numbers.items()}
        return {"inferred_sex": self.inferred, "karyotype": self.karyotype, **found}

    def _by_chromosomes(self) -> str | None:
        x, y, seen = self.x_copies, self.y_copies, self.seen
        if y > 0 or self.y_piece:
            return "male" if y >= 0.5 or (x < 1.5 and y > 0) else None  # a little Y beside two X says neither
        if x <= 1:
            return None if y == 0 else "male"
        if seen.has_heterozygotes:
            return "female"
        if y == 0 or x >= 1.5:  # a man's tumour may have doubled its X and lost its Y
            return None if seen.lacks_heterozygotes else "female"
        return "male" if seen.lacks_heterozygotes or x < 1.5 else None

    def _is_uneven(self, chromosome: str) -> bool:
        return bool(np.isfinite(self.seen.x_low)) if chromosome == "X" else self.y_piece is not None

    def _x_level(self) -> float:
        """Of an X whose parts differ, the part that is nearest to normal."""
        if not self._is_uneven("X"):
            return self.seen.x
        seems_male = self.seen.lacks_heterozygotes if np.isnan(self.y_copies) else self.y_copies > 0
        given = self.stated or self.normal_sex
        is_male = given == "male" if given else seems_male
        normal = self.levels.level("X", 1 if is_male else 2)
        return min(self.seen.x_low, self.seen.x, self.seen.x_high, key=lambda level: abs(level - normal))

    def _normal(self, chromosome: str) -> int:
        return COPIES[self.sex or self._by_chromosomes() or "female"]["XY".index(chromosome)]

    @cached_property
    def _own_levels(self) -> Levels:
        """Healthy arrays differ a little, so a chromosome that has its normal copies sets its own level."""
        levels, x_offset, y_offset = self.levels, 0.0, 0.0
        if self.x_copies == self._normal("X"):
            x_offset = self._x_level() - levels.level("X", self.x_copies)
        if self.y_copies == self._normal("Y") == 1:
            y_offset = self.seen.y - levels.one_y.mean
        elif self.y_copies == 0:
            levels = attrs.evolve(levels, no_y=Level(self.seen.y, levels.no_y.sd))
        origin = np.nan_to_num(self.seen.origin)
        return levels.moved(origin + x_offset, origin + y_offset)


def places(chip: ChipType) -> Values:
    """By locus: `ON_X`, `ON_Y`, or else 0."""
    return np.asarray(ON_X * chip.on("X") + ON_Y * chip.on("Y"), np.int8)


def by_place(chip: ChipType, values: Values) -> Values:
    """By locus, the one of three values that goes with its `places`."""
    edges = chip.derived(place_edges)
    return np.repeat(values[chip.derived(places)[edges[:-1]]], np.diff(edges))


def place_edges(chip: ChipType) -> Values:
    return run_edges(places(chip))
