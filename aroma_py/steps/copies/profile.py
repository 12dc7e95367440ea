"""One array's usable loci, as the models of copy number see them."""

from functools import cached_property

import attrs
import numpy as np
import pandas as pd

from aroma_py.chips.chip_type import ChipType
from aroma_py.chips.regions import arm_starts, new_place, segment_spans
from aroma_py.numerics.jit import Values
from aroma_py.numerics.levels import run_edges
from aroma_py.numerics.noise import difference_sd
from aroma_py.sets.array import Array
from aroma_py.steps import sex
from aroma_py.steps.segments.usable import usable_ratios, with_zero
from aroma_py.steps.sex import Sex


@attrs.frozen(eq=False, kw_only=True, slots=False)
class Profile:
    """Each array here has one value for each usable locus, in the genome's order.

    Attributes:
        loci: Their rows in the chip.
        arms: Arm i has the loci arms[i]:arms[i + 1]. None is empty.
        ratios: log2 ratios, less the level of the sample's normal copies there: 0 is normal on X and Y too.
        weights: 1 / variance, on a scale where 1 is typical.
        noise_sd: The SD of a locus of weight 1, from the differences between neighbours.
        sex: What is normal for the sample on X and Y, and what it has.
        normal_copies: 2, or 1 or 0 on the sex chromosomes.
        baseline: The level that was taken off `ratios`.
        baf, normal_baf, normal_genotype, pfb: NaN at loci without one; None if the array has none.
        baf_calibrated: Whether a step has said that `baf` is free of each SNP's own bias.
        min_loci: The fewest loci in a segment.
    """

    chip: ChipType
    loci: Values
    arms: Values
    ratios: Values
    weights: Values
    noise_sd: float
    sex: Sex
    normal_copies: Values
    baseline: Values
    baf: Values | None
    normal_baf: Values | None
    normal_genotype: Values | None
    pfb: Values | None
    baf_calibrated: bool
    min_loci: int

    @classmethod
    def of(cls, segments: Array) -> "Profile":
        """From the ratios behind a segmenter's table."""
        assert segments.ratios is not None
        array, chip = with_zero(segments.ratios, segments.facts.get("centred_by", 0.0)), segments.chip
        loci, ratios, weights = usable_ratios(array, segments.facts.get("masked_loci", ()))
        found = sex.of(array)
        baseline = found.baseline(chip)[loci]

        def field(name: str) -> Values | None:
            return array[name][loci] if name in array else None

        return cls(
            chip=chip,
            loci=loci,
            arms=np.unique([*np.searchsorted(loci, chip.derived(arm_starts)), len(loci)]),
            ratios=ratios - baseline,
            weights=weights,
            noise_sd=difference_sd(ratios, weights),
            sex=found,
            normal_copies=found.normal_copies(chip)[loci],
            baseline=baseline,
            baf=field("baf"),
            normal_baf=field("normal_baf"),
            normal_genotype=field("normal_genotype"),
            pfb=chip["pfb"][loci] if "pfb" not in array and chip.has("pfb") else field("pfb"),
            baf_calibrated=bool(array.facts.get("baf_calibrated")),
            min_loci=int(segments.facts.get("min_loci", 1)),
        )

    def __len__(self) -> int:
        return len(self.loci)

    @cached_property
    def position(self) -> Values:
        return np.asarray(self.chip.position[self.loci])

    @cached_property
    def chromosome(self) -> Values:
        return np.asarray(self.chip.chromosome[self.loci])

    @cached_property
    def autosomal(self) -> Values:
        return np.asarray(self.chip.autosomal[self.loci])

    @cached_property
    def gc(self) -> Values | None:
        return self.chip["gc"][self.loci] if self.chip.has("gc") else None

    @cached_property
    def diploid_baf(self) -> Values | None:
        """`baf`, less that of chromosomes that never had two alleles to lose."""
        if self.baf is None:
            return None
        return np.where(self.sex.without_heterozygotes(self.chip)[self.loci], np.nan, self.baf)

    @cached_property
    def chromosomes(self) -> Values:
        """The edges where the chromosome changes, or the normal copies, as they do along a man's X."""
        return np.union1d(run_edges(self.chromosome), run_edges(self.normal_copies))

    def between_positions(self, edges: Values) -> Values:
        """The edges, each moved on until it parts no loci at one position."""
        starts = self._position_starts
        return np.asarray(starts[np.searchsorted(starts, edges)])

    @cached_property
    def _position_starts(self) -> Values:
        is_start = np.append(new_place(self.chip, self.loci), True)
        is_start[self.chromosomes] = True
        return np.flatnonzero(is_start)

    @property
    def is_paired(self) -> bool:
        """Whether the array comes with a matched normal's fractions or genotypes."""
        return any(
            each is not None and np.isfinite(each).any() for each in (self.normal_baf, self.normal_genotype)
        )

    def spans(self, table: pd.DataFrame) -> tuple[Values, Values]:
        """The loci first:stop of each row of chromosome, start and end."""
        first, stop = segment_spans(self.chip, table)
        return np.searchsorted(self.loci, first), np.searchsorted(self.loci, stop)
