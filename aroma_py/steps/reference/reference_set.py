"""From chip effects to log2 copy-number ratios (eq. 12)."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from aroma_py.core.cohort import Cohort
from aroma_py.core.cohort_step import CohortStep
from aroma_py.core.hooks import Result
from aroma_py.core.parameters import Choice, one_of, sample_choice
from aroma_py.errors import InputError, some
from aroma_py.numerics.averages import log2_positive
from aroma_py.numerics.jit import Values
from aroma_py.sets.array import Array
from aroma_py.sets.array_set import ArraySet
from aroma_py.steps import centring, sex
from aroma_py.steps.reference import finishing, pool
from aroma_py.steps.reference.aneuploid import check_aneuploid
from aroma_py.steps.reference.expected import Expected
from aroma_py.steps.reference.normals import ALL, named_normals, pool_of
from aroma_py.steps.reference.plain import AVERAGES, learn_plain
from aroma_py.steps.two_color.archive import distinct


def _column(paired: str | bool | None) -> str | None:
    return "normal" if paired is True else paired or None


@attrs.frozen(kw_only=True)
class ReferenceSet(CohortStep):
    """`log2_ratio` = log2(`total` / reference). Printing the result says what 0 means on X and Y.

    In each region the reference is the median of the pool's members that have two balanced copies there,
    without the array itself. Where the data cannot tell who those are, the field `unsure` is 1.

    Attributes:
        normals: The samples that make the pool: a query on the sheet, a list of names, or "all". By default
            those that the sheet calls normal, or else all. A pool's only member gets no result.
        paired: The sheet's column that names each sample's own normal (True for `normal`). The result
            then holds the samples that have one.
        plain: The paper's eq. 12-16: the average of the whole pool, which by default is all samples.
        sex_aware: False is `plain` with no regard to sex, as in the paper's evaluation.
        average: "median", or "mean", which is `plain` too.
        centre: Put each array's neutral level at zero.
    """

    normals: Choice = sample_choice()
    paired: str | None = attrs.field(default=None, converter=_column)
    plain: bool = False
    sex_aware: bool = True
    average: str = attrs.field(default="median", validator=one_of(*AVERAGES))
    centre: bool = True

    tag = "REF"
    version = 3
    makes = ("log2_ratio",)
    min_arrays = 1  # one common reference for the others

    def __attrs_post_init__(self) -> None:
        if self.paired and self.normals:
            raise InputError("A reference is either `paired` or a pool of `normals`. Give one of them.")
        if not self.sex_aware or self.average != "median":
            object.__setattr__(self, "plain", True)

    @classmethod
    def migrate(cls, version: int, parameters: dict[str, Any], state: dict[str, Any]) -> None:
        parameters.setdefault("plain", True)  # version 1 had no other

    def annotation(self) -> tuple[str, ...]:
        return ()

    def sheet_columns(self) -> tuple[str, ...]:
        return ("sex",) if self.paired else ()

    def member_columns(self) -> tuple[str, ...]:
        return ("sex", "aneuploid") if self.sex_aware else ("aneuploid",)

    def partner_column(self) -> str | None:
        return self.paired

    def members(self, arrays: ArraySet) -> ArraySet | None:
        if self.paired:
            return None
        check_aneuploid(arrays)
        if self.plain:
            return pool_of(arrays, self.normals or ALL)
        is_unexplained_pair = len(arrays) == 2 and self.normals is None and not named_normals(arrays)
        if is_unexplained_pair and "total" in arrays.fields and "baf" not in arrays.fields:
            raise InputError(
                f"Where {some(arrays)} differ, nothing tells which is altered, so they make no reference. "
                "Name the normal in the sheet's `normal` or `group` column or in `normals=`, or add arrays."
            )
        return distinct(pool_of(arrays, self.normals))

    def subjects(self, arrays: ArraySet) -> ArraySet:
        if self.paired:
            return _with_partners(arrays, self.paired)
        if self.plain or not self.fitted or len(self.fitted.ids) > 1:
            return arrays
        others = [row for row, key in enumerate(arrays.ids) if key not in self.fitted.ids]
        if not others:
            raise InputError(
                f"{some(arrays)}: the reference is this very array, so there is nothing to measure. "
                "Give other arrays, or a pool of several."
            )
        return arrays.take(others)

    def estimate(self, cohort: Cohort) -> dict[str, Any]:
        members, sex_levels = sex.learn(cohort, "total")
        if self.plain:
            state = learn_plain(
                cohort, [each.sex if self.sex_aware else None for each in members], self.average
            )
        else:
            state = pool.learn_pool(
                cohort, Expected.of(cohort.chip, members, list(cohort.sheet["aneuploid"]))
            )
        return state | {"sex_levels": sex_levels}

    def apply(self, array: Array) -> Result:
        state = _own_normal(array.partner) if array.partner else self.state
        reference = pool.log2_reference(state, array) if "middle" in state else log2_positive(state["level"])
        ratios = log2_positive(array["total"]) - reference
        shift = self._neutral_ratio(array, ratios, state) if self.centre else 0.0
        ratios -= np.float32(shift)
        if not self.plain:
            ratios = finishing.with_deep_losses(ratios, array["total"], state["level"])

        result = sex.against_reference(
            array, ratios, sex.levels_in(state), state["x_copies"], state["y_copies"]
        )
        result["notes"] += finishing.unsure_notes(state)
        if array.partner and "baf" in array.partner:  # the normal itself gets no result
            result["normal_baf"] = array.partner["baf"]
        return result | {"log2_ratio": ratios, "centred_by": shift} | finishing.unsure_field(state)

    def review(self, result: ArraySet) -> None:
        sex.warn_of_sex_mismatch(result)

    def _neutral_ratio(self, array: Array, ratios: Values, state: Mapping[str, Any]) -> float:
        if not self.plain:
            return finishing.neutral_ratio(array, ratios, array.fields.get("baf"), state)
        # A plain pool may mirror its members' events, which would mislead a search for balanced alleles.
        return centring.commonest(array.chip, ratios) if array.facts.get("scaled_on") == "autosomes" else 0.0


def _with_partners(arrays: ArraySet, column: str) -> ArraySet:
    partners = arrays.partners(column)
    normals = set(partners)
    if alone := [name for row, name in enumerate(arrays) if partners[row] is None and row not in normals]:
        raise InputError(
            f"These neither have a {column!r} in the sheet nor are one: {some(alone)}. "
            "Fill that in, or leave them out with `select`."
        )
    return arrays.take(row for row, partner in enumerate(partners) if partner is not None)


def _own_normal(normal: Array) -> dict[str, Any]:
    """The state of a pool that is this array alone."""
    x_copies, y_copies = sex.COPIES.get(str(sex.of(normal, "total").sex), (None, None))
    level = np.where(normal.chip.on("Y"), np.nan, normal["total"]) if y_copies == 0 else normal["total"]
    return {"level": level, "x_copies": x_copies, "y_copies": y_copies, "drift": pool.ANY_DRIFT}
