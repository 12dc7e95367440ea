"""A reference that learns a panel's noise as well as its level: both papers in one step."""

import math
from typing import Any

import attrs
import numpy as np
import pandas as pd

from aroma_py.core.cohort import Cohort
from aroma_py.core.cohort_step import CohortStep
from aroma_py.core.parameters import Choice, sample_choice, whole_number
from aroma_py.errors import InputError
from aroma_py.execution.engine import log
from aroma_py.numerics.patterns.projection import SCORE_LOCI
from aroma_py.sets.array import Array
from aroma_py.sets.array_set import ArraySet
from aroma_py.steps import sex
from aroma_py.steps.alleles import calibration
from aroma_py.steps.centring import NEGLIGIBLE
from aroma_py.steps.reference import finishing, from_ratios, panel_model
from aroma_py.steps.reference.aneuploid import check_aneuploid
from aroma_py.steps.reference.expected import Expected
from aroma_py.steps.reference.from_ratios import TotalsFromRatios
from aroma_py.steps.reference.normals import pool_of
from aroma_py.steps.reference.pool import learn_pool
from aroma_py.steps.two_color.archive import distinct
from aroma_py.steps.two_color.principal_components import component_names

_MOST_COMPONENTS = 60
_MOST_LOADINGS = 80_000_000  # 320 MB
_LOCI_PER_COMPONENT = 32
_LOSS, _LOSS_LOCI, _LOSS_SPACING = -0.5, 20, 2000  # of the trial behind `signal_kept`
_TRIAL_ARRAYS, _TRIAL_LOCI = 4, 500_000  # it stops at either


@attrs.frozen(kw_only=True)
class PanelReference(CohortStep):
    """`log2_ratio` against what a panel of normals predicts for this very array, and each locus's `weight`.

    The prediction is `ReferenceSet`'s level, plus the dependence of `total` on the allele fractions,
    plus the array's share of the panel's noise components. `weight` is 1 / the variance that remains.
    A member of the panel is corrected by the other members. A table of `log2_ratio` alone works too.
    If the panel has `baf`, that comes out calibrated, with a `genotype`, as from `AlleleCalibrator`,
    and `pfb` is each SNP's B-allele frequency in the panel.

    Args:
        normals: The samples that make the panel: a query on the sheet, a list of names, or "all". By default
            those that the sheet calls normal, if there are three, or else all.
        components: How many noise components. By default half of the panel's size, up to 60, and fewer
            on very small and very large chips.
        allele_fraction: Learn how `total` depends on `baf`, if the arrays have that field.
        linked_snps: Also learn its dependence on a nearby SNP, where the panel shows one. This removes
            the effects of variants in probes and restriction sites, and with them any common
            copy-number variant of one or two loci that a SNP tags.
    """

    normals: Choice = sample_choice()
    components: int | None = whole_number(0)
    allele_fraction: bool = True
    linked_snps: bool = True

    tag = "PANEL"
    version = 3
    makes = ("log2_ratio", "weight", "genotype", "pfb")
    min_arrays = 3

    @classmethod
    def migrate(cls, version: int, parameters: dict[str, Any], state: dict[str, Any]) -> None:
        if state:
            state["score_loci"] = SCORE_LOCI
        if state and version < 2:  # it left the commonest level at zero, and every `total` of zero missing
            state |= {"keeps_commonest": True, "ratios_against": "unknown"}

    def annotation(self) -> tuple[str, ...]:
        return ()

    def sheet_columns(self) -> tuple[str, ...]:
        return sex.COLUMNS

    def member_columns(self) -> tuple[str, ...]:
        return (*sex.COLUMNS, "aneuploid")

    def members(self, arrays: ArraySet) -> ArraySet:
        check_aneuploid(arrays)
        panel = distinct(pool_of(arrays, self.normals, fewest=self.min_arrays))
        return panel if panel.has_field("total") else TotalsFromRatios.for_panel(panel).defer(panel)

    def estimate(self, cohort: Cohort) -> dict[str, Any]:
        components = self._count(cohort)
        against = cohort.facts[0].get(from_ratios.FACT)
        members, sex_levels = sex.learn(cohort, "log2_ratio" if against else "total")
        state = learn_pool(cohort, Expected.of(cohort.chip, members, list(cohort.sheet["aneuploid"])))
        del state["middle"]  # members are left out by the model's own formulas
        alleles = self.allele_fraction and "baf" in cohort.fields
        state |= panel_model.learn(
            cohort, state, components=components, alleles=alleles, links=self.linked_snps
        )
        if "baf" in cohort.fields:
            state |= calibration.learn_clusters(cohort, [each.sex for each in members])
        kept = _signal_kept(state, cohort)
        log.info("PanelReference: %d components; planted losses keep %.1f%%", components, 100 * kept)
        return state | {"sex_levels": sex_levels, "ratios_against": against or "unknown", "signal_kept": kept}

    def apply(self, array: Array) -> dict[str, Any]:
        state, sex_levels = self.state, sex.levels_in(self.state)
        if "total" not in array:
            array = TotalsFromRatios(state["ratios_against"]).converted(array)
        ratios, weights, shift = panel_model.correct(state, array)
        result: dict[str, Any] = {}
        if "baf_centres" in state and "baf" in array:
            is_male = sex.of(array, levels=sex_levels).has_one_x_allele
            result = calibration.calibrate(array, state, is_male) | {"pfb": state["baf_frequency"]}

        if not state.get("keeps_commonest"):
            neutral = finishing.neutral_ratio(array, ratios + shift, result.get("baf"), state)
            if abs(neutral - shift) > NEGLIGIBLE:  # else the fit's own level is the more exact
                ratios, shift = ratios + np.float32(shift - neutral), neutral
            ratios = finishing.with_deep_losses(ratios, array["total"], state["level"])
        result |= sex.against_reference(array, ratios, sex_levels, state["x_copies"], state["y_copies"])
        result["notes"] += finishing.unsure_notes(state)
        fields = {"log2_ratio": ratios, "weight": weights} | finishing.unsure_field(state)
        return result | fields | {"centred_by": shift}

    def review(self, result: ArraySet) -> None:
        sex.warn_of_sex_mismatch(result)

    @property
    def n_components(self) -> int:
        return len(self.state["patterns"])

    @property
    def signal_kept(self) -> float:
        """The share of their amplitude that 20-locus losses kept, when planted in members of the panel."""
        return float(self.state["signal_kept"])

    @property
    def loadings(self) -> pd.DataFrame:
        """Loci x components, in log2 units for a typical member."""
        typical = self.state["patterns"].T / np.float32(len(self.state["ids"]) ** 0.5)
        return pd.DataFrame(typical, self.chip.names, component_names(self.n_components), copy=False)

    @property
    def common_variants(self) -> "pd.Series[bool]":
        """By locus: whether it lies in a copy-number variant of at least 3% of the panel, and two members."""
        return pd.Series(self.state["common"], self.chip.names, name="common_variant")

    def _count(self, cohort: Cohort) -> int:
        loci = np.count_nonzero(cohort.chip.autosomal) if panel_model.is_dense(cohort.chip) else 0
        # Leaving a member out needs the others to span the components well.
        most = int(min((len(cohort) - 1) // 2, loci // _LOCI_PER_COMPONENT, 2 * _MOST_COMPONENTS))
        if self.components is None:
            return min(most, _MOST_COMPONENTS, _MOST_LOADINGS // len(cohort.chip))
        if self.components > most:
            raise InputError(
                f"{len(cohort)} normals on this chip give at most {most} components, not {self.components}."
            )
        return self.components


def _signal_kept(state: dict[str, Any], cohort: Cohort) -> float:
    """Plants sparse losses in a few members, and measures what the correction leaves of them."""
    size, kept = len(cohort.chip), []
    trials = min(len(cohort), _TRIAL_ARRAYS, math.ceil(_TRIAL_LOCI / size))
    for number, array in enumerate(cohort.take(range(trials))):
        start = (number + 1) * min(size, _LOSS_SPACING) // (_TRIAL_ARRAYS + 1)
        inside = np.resize((np.arange(_LOSS_SPACING) - start) % _LOSS_SPACING < _LOSS_LOCI, size)
        kept.append(panel_model.kept_of(inside * np.float32(_LOSS), state, array)[inside] / _LOSS)
    shares = np.concatenate(kept)
    return float(shares[np.isfinite(shares)].mean()) if np.isfinite(shares).any() else 1.0
