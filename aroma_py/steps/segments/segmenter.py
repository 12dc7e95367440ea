"""What the segmenters share: which loci count, where segments must stop, and the table of results."""

from typing import Any

import attrs
import numpy as np
import pandas as pd

from aroma_py.chips.chip_type import ChipType
from aroma_py.chips.regions import Regions, arm_starts, as_regions, loci_inside, new_place
from aroma_py.core.step import Step
from aroma_py.errors import InputError
from aroma_py.numerics.alleles.imbalance import AlleleMixture
from aroma_py.numerics.jit import Values
from aroma_py.numerics.levels import run_edges
from aroma_py.numerics.noise import difference_sd
from aroma_py.sets.array import Array
from aroma_py.steps import sex
from aroma_py.steps.alleles.calibration import refuse_other_scales
from aroma_py.steps.segments.usable import shared_amid_x, usable_ratios, with_zero

_LOH_IMBALANCE, _LOH_COPIES = 0.15, 0.8  # at least this imbalance, and under these copies of one allele


@attrs.frozen(kw_only=True, slots=False)
class Segmenter(Step):
    """Cuts `log2_ratio` into segments: chromosome, start, end (1-based, closed), n_loci and mean.

    Loci that are `unsure`, or lack a position, a value or a positive `weight`, are left out. Loci at one
    position stay together. With a `baf`, segments also get `imbalance` and `loh`. The fact
    `noise_sd` is the SD of a typical locus. A subclass writes `cut`.

    Attributes:
        alpha: About the chance that a chromosome of pure noise is cut.
        min_loci: The fewest positions in a segment. Under 3, wild values can make one.
        mask: Regions to ignore: a BED file, or rows of chromosome, start and end (1-based, closed).
        split_alleles: Whether to cut also where only the allelic imbalance changes.
        centre: Whether to put 0 at the neutral level, if no step has. The fact `centred_by` is the shift.
    """

    alpha: float = 0.01
    min_loci: int = 3
    mask: Regions = attrs.field(
        default=None, converter=as_regions, repr=lambda rows: f"<{len(rows)} regions>"
    )
    split_alleles: bool = True
    centre: bool = True

    def __attrs_post_init__(self) -> None:
        if not (isinstance(self.alpha, int | float) and 0 < self.alpha <= 0.5):
            raise InputError(
                f"`alpha` is {self.alpha!r}. Give a chance above 0 and at most 0.5, such as 0.01."
            )
        if self.min_loci not in range(1, 1001):
            raise InputError(f"`min_loci` is {self.min_loci!r}. Give a whole number from 1 to 1000.")

    def cut(self, values: Values, weights: Values, bounds: Values) -> tuple[Values, Values]:
        """The segments' edges within the arms bounds[i]:bounds[i + 1], and the values to average."""
        raise NotImplementedError(
            f"{type(self).__name__} needs a `cut(self, values, weights, bounds)` method."
        )

    @classmethod
    def migrate(cls, version: int, parameters: dict[str, Any], state: dict[str, Any]) -> None:
        parameters.setdefault("centre", False)

    def annotation(self) -> tuple[str, ...]:
        return ()

    def sheet_columns(self) -> tuple[str, ...]:
        return sex.COLUMNS

    def check(self, chip: ChipType) -> None:
        chip.require_positions()
        _masked_loci(chip, self.mask)

    def apply(self, array: Array) -> pd.DataFrame:
        chip = array.chip
        array = with_zero(array, None if self.centre else 0.0)
        masked = chip.derived(_masked_loci, self.mask)
        loci, values, weights = usable_ratios(array, masked)
        arms = np.searchsorted(loci, chip.derived(_forced_cuts))
        # From here on an index counts distinct positions; `firsts` takes it back to `loci`.
        is_first = np.append(new_place(chip, loci), True)
        is_first[arms] = True
        firsts = np.flatnonzero(is_first)
        if len(firsts) <= len(loci):
            totals = np.add.reduceat(weights, firsts[:-1])
            values, weights = np.add.reduceat(values * weights, firsts[:-1]) / totals, totals
        edges = np.unique(np.searchsorted(firsts, [*arms, len(loci)]))
        noise_sd = difference_sd(values, weights)
        if len(loci):
            edges, values = self.cut(values, weights, edges)

        alleles = _alleles(array, loci, firsts[edges]) if "baf" in array else None
        if alleles and self.split_alleles:
            edges = np.unique(np.searchsorted(firsts, alleles.split(firsts[edges], alpha=self.alpha / 10)))
        start, stop = firsts[edges[:-1]], firsts[edges[1:]]
        table: dict[str, Any] = {
            "chromosome": np.array(chip.chromosomes)[chip.chromosome[loci[start]]],
            "start": chip.position[loci[start]].astype(np.int64),
            "end": chip.position[loci[stop - 1]].astype(np.int64),
            "n_loci": stop - start,
            "mean": np.add.reduceat(values * weights, edges[:-1]) / np.add.reduceat(weights, edges[:-1]),
        }
        if alleles:
            table["imbalance"] = imbalance = alleles.estimate(start, stop)
            minor_copies = np.exp2(np.minimum(table["mean"], 10)) * (1 - imbalance)
            table["loh"] = (imbalance >= _LOH_IMBALANCE) & (minor_copies < _LOH_COPIES)
        frame = pd.DataFrame(table)
        frame.attrs = {"noise_sd": noise_sd, "min_loci": self.min_loci, "masked_loci": masked}
        frame.attrs["centred_by"] = array.facts.get("centred_by", 0.0)
        return frame


def _alleles(array: Array, loci: Values, edges: Values) -> AlleleMixture:
    """The mixture of B-allele fractions, less those of chromosomes that never had two alleles to lose."""
    fractions = np.where(sex.of(array).without_heterozygotes(array.chip), np.nan, array["baf"])
    refuse_other_scales(fractions)
    of_normal = (array[name][loci] if name in array else None for name in ("normal_genotype", "normal_baf"))
    return AlleleMixture(fractions[loci], edges, *of_normal)


def _forced_cuts(chip: ChipType) -> Values:
    """The loci that start an arm, or at which a man's normal copies change."""
    return np.union1d(arm_starts(chip), run_edges(chip.par & ~shared_amid_x(chip))[:-1])


def _masked_loci(chip: ChipType, mask: Regions) -> list[list[int]]:
    """The runs first:stop of the loci in the mask."""
    inside = loci_inside(chip, mask)
    if inside[chip.chromosome >= 0].all():
        raise InputError(f"The mask covers every locus of {chip.name}. It must list the regions to ignore.")
    return [list(run) for run in np.flatnonzero(np.diff(inside, prepend=False, append=False)).reshape(-1, 2)]
