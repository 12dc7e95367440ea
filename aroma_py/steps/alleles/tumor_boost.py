"""A tumour's B-allele fractions, corrected by its own normal's (Bengtsson, Neuvial and Speed 2010)."""

import warnings
from typing import Any

import attrs
import numpy as np

from aroma_py.core.hooks import Result
from aroma_py.core.step import Step
from aroma_py.errors import AromaWarning, InputError, some
from aroma_py.numerics.alleles.folding import STRANGERS_ABOVE, opposite_homozygotes
from aroma_py.numerics.alleles.genotype_prior import three_levels
from aroma_py.numerics.jit import Values
from aroma_py.numerics.sampling import thinned
from aroma_py.sets.array import Array
from aroma_py.sets.array_set import ArraySet
from aroma_py.steps import sex
from aroma_py.steps.alleles.calibration import refuse_other_scales

_FEWEST_HOMOZYGOTES, _LEAST_SPAN = 20, 0.3


@attrs.frozen(kw_only=True)
class TumorBoost(Step):
    """`baf` less the SNP effects that the paired normal shows (eq. 8-9), and the normal's `normal_genotype`.

    Arrays without a normal keep their `baf`, as do SNPs where the normal has no call. The normal's
    `genotype` is used if it has one; otherwise it is called from the normal's `baf` alone.

    Attributes:
        paired: The sheet's column that names each tumour's normal.
        strength: The share of the correction to apply. By default 1, as in the paper. A calibrated `baf` has
            little SNP effect left, and the whole correction would add the normal's noise, so there the
            default is the share of the normal's error that the tumour is seen to have.
        stretch: First spread each uncalibrated array's fractions so that its homozygotes lie at 0 and 1. The
            paper (False) moves only the homozygotes there, which shrinks every imbalance beside them.
    """

    paired: str = "normal"
    strength: float | None = None
    stretch: bool = True

    tag = "TB"
    version = 3
    makes = ("baf", "normal_genotype")

    def __attrs_post_init__(self) -> None:
        if self.strength is not None and not (
            isinstance(self.strength, int | float) and 0 <= self.strength <= 1
        ):
            raise InputError(f"TumorBoost(strength={self.strength}): give a share from 0 to 1, or None.")

    @classmethod
    def migrate(cls, version: int, parameters: dict[str, Any], state: dict[str, Any]) -> None:
        parameters.setdefault("stretch", False)

    def annotation(self) -> tuple[str, ...]:
        return ()

    def sheet_columns(self) -> tuple[str, ...]:
        return sex.COLUMNS

    def partner_column(self) -> str:
        return self.paired

    def apply(self, array: Array) -> Result:
        tumour, normal = array["baf"], array.partner
        if array.facts.get("tumor_boosted"):
            raise InputError("TumorBoost has already corrected these arrays. Apply it once.")
        if normal is None:
            return {"normal_genotype": np.full_like(tumour, np.nan), "tumor_boosted": False}
        refuse_other_scales(tumour)
        genotype = normal["genotype"] if "genotype" in normal else _call(normal)
        strength, calibrated = self.strength, array.facts.get("baf_calibrated")
        if strength is None:
            strength = _shared_error(tumour, normal["baf"], genotype) if calibrated else 1.0
        pair = tumour, normal["baf"]
        if self.stretch and not calibrated:
            pair = _stretched(tumour, genotype), _stretched(normal["baf"], genotype)
        return {
            "baf": tumour + strength * (boost(*pair, genotype) - tumour),
            "boost_strength": strength,
            "normal_genotype": genotype,
            "tumor_boosted": True,
            "opposite_homozygotes": opposite_homozygotes(tumour, genotype),
        }

    def review(self, result: ArraySet) -> None:
        shares = zip(
            result.names, (facts.get("opposite_homozygotes", 0) for facts in result.facts), strict=True
        )
        if odd := [name for name, share in shares if share > STRANGERS_ABOVE]:
            warnings.warn(
                f"These tumours have alleles that their normals lack: {some(odd)}. Each pair seems "
                f"to be two people, which makes its `baf` wrong. Check the sheet's {self.paired!r}.",
                AromaWarning,
                stacklevel=4,
            )


def boost(tumour: Values, normal: Values, genotype: Values) -> Values:
    """tumour - eta (normal - genotype / 2). Eta is 1 for homozygotes, and at most 1 for heterozygotes.

    There it shrinks as the tumour nears 0 or 1, where the alleles' sensitivities cease to matter.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        eta = np.where(tumour < normal, tumour / normal, (1 - tumour) / (1 - normal))
        corrected = tumour - np.where(genotype == 1, eta, 1) * (normal - genotype / 2)
    return np.where(np.isfinite(corrected), corrected, tumour)


def naive_genotypes(baf: Values, reference: Values) -> Values:
    """Calls by two thresholds: the lowest points between the three peaks in the density of `reference`."""
    reference = reference[np.isfinite(reference)]
    levels = three_levels(thinned(reference, 50_000))
    counts, edges = np.histogram(reference, 600, (-0.25, 1.25))
    grid, width = (edges[1:] + edges[:-1]) / 2, 0.2 * max(len(reference), 1) ** -0.2
    thresholds = []
    for low, high in (levels[:2], levels[1:]):
        between = np.linspace(low + 0.2 * (high - low), high - 0.2 * (high - low), 61)
        density = np.exp(-0.5 * ((between[:, None] - grid) / width) ** 2) @ counts
        thresholds.append(between[density.argmin()])
    return np.where(np.isnan(baf), np.nan, np.searchsorted(thresholds, baf)).astype(np.float32)


def _stretched(baf: Values, genotype: Values) -> Values:
    """With the median AA at 0 and the median BB at 1, if those lie well apart."""
    aa, bb = (thinned(baf[(genotype == copies) & np.isfinite(baf)], 20_000) for copies in (0, 2))
    if min(len(aa), len(bb)) < _FEWEST_HOMOZYGOTES:
        return baf
    low, high = np.median(aa), np.median(bb)
    return (baf - low) / (high - low) if high - low > _LEAST_SPAN else baf


def _shared_error(tumour: Values, normal: Values, genotype: Values) -> float:
    """The slope of the tumour's fractions on the normal's, where both look heterozygous."""
    both = (genotype == 1) & (np.abs(tumour - 0.5) < 0.25)
    own, shared = normal[both].astype(float) - 0.5, tumour[both].astype(float) - 0.5
    return float(np.clip(own @ shared / (own @ own + 0.1), 0, 1))  # 0.1 stands for some 50 unrelated SNPs


def _call(normal: Array) -> Values:
    chip, baf = normal.chip, normal["baf"]
    sexual = chip.on("X", "Y")
    genotype = naive_genotypes(baf, baf[~sexual])
    if sex.of(normal).has_one_x_allele:
        genotype[sexual & (genotype == 1)] = np.nan
    else:
        genotype[chip.on("Y")] = np.nan
    return genotype
