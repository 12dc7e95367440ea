"""The step that turns segments into copy numbers."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
import pandas as pd

from aroma_py.core.step import Step
from aroma_py.errors import InputError
from aroma_py.numerics.copies.tumour.levels import find_levels
from aroma_py.numerics.jit import Values
from aroma_py.sets.array import Array
from aroma_py.sets.array_set import ArraySet
from aroma_py.steps import sex
from aroma_py.steps.copies.constitutional import constitutional_copies
from aroma_py.steps.copies.kind import are_many, looks_like_a_tumour, may_hide_a_tumour, shows_purity
from aroma_py.steps.copies.matched_normal import with_matched_normals
from aroma_py.steps.copies.profile import Profile
from aroma_py.steps.copies.table import copy_table
from aroma_py.steps.copies.tumour import tumour_copies, windows_of

_KINDS = dict.fromkeys(("tumour", "tumor"), "tumour") | dict.fromkeys(
    ("constitutional", "normal", "germline"), "constitutional"
)
_RANGES = {"purity": (0, 1), "ploidy": (0.8, 7)}
_FIT = ("purity", "ploidy", "ploidy_probability", "other_purity", "other_ploidy")


@attrs.frozen(kw_only=True)
class CopyAssigner(Step):
    """Gives a segmenter's segments their copies. `CopyNumberCaller` describes the result."""

    tag = "CN"
    version = 2
    reads_ratios = True

    def annotation(self) -> tuple[str, ...]:
        return ("gc", "pfb")

    def sheet_columns(self) -> tuple[str, ...]:
        return (*sex.COLUMNS, "kind", "group", "purity", "ploidy")

    def subjects(self, arrays: ArraySet) -> ArraySet:
        """The segments, over ratios with the cohort's levels of X and Y, and their normals' fractions."""
        if not arrays.is_table or "n_loci" not in arrays.fields:
            raise InputError("Copies are given to segments. Use CopyNumberCaller().process(ratios).")
        ratios = next((known for known in arrays.ancestry if not known.is_table), None)
        if ratios is None:
            return arrays
        if sex.SexCaller().members(ratios) is not None and ratios.chip.on("X").any():
            ratios = sex.SexCaller().defer(ratios)
        return attrs.evolve(arrays, source=with_matched_normals(ratios))

    def apply(self, array: Array) -> pd.DataFrame:
        kind, stated = _stated_kind(array.sheet), _stated_fit(array.sheet)
        profile = Profile.of(array)
        if stated["purity"] == 0:
            kind = "constitutional"
        elif kind is None and (profile.is_paired or any(stated.values())):
            kind = "tumour"
        rows = _rows(profile, np.union1d(profile.spans(array.table), profile.arms), kind, stated)
        table = copy_table(profile, rows)
        defaults = {"kind": kind or "constitutional", **dict.fromkeys(_FIT, np.nan), "doubt": ""}
        table.attrs = defaults | rows.attrs | {"unsure": bool(rows.attrs.get("doubt"))} | profile.sex.facts()
        return table


def _rows(profile: Profile, edges: Values, kind: str | None, stated: dict[str, float | None]) -> pd.DataFrame:
    """By the model that suits the sample's `kind`, or that the data call for if it is None."""
    if kind == "constitutional" or not profile.autosomal.any():
        return constitutional_copies(profile, edges)
    windows, chromosome = windows_of(profile, edges), profile.chromosome
    levels, chances = find_levels(windows.where(profile.autosomal[windows.first]))
    if kind == "tumour":
        is_plain = any(stated.values()) or shows_purity(levels)
    else:
        is_plain = looks_like_a_tumour(levels, chances.argmax(axis=1), chromosome[levels.windows.first])
    if not is_plain:
        # A faint tumour may yet show as mosaics on many chromosomes.
        rows = constitutional_copies(profile, edges)
        first, size = rows["first"].to_numpy(), (rows["stop"] - rows["first"]).to_numpy()
        is_event = ((rows["copies"] != 2) | (rows["fraction"] < 1)).to_numpy() & profile.autosomal[first]
        if not are_many(chromosome[first], size, is_event):
            if kind:
                rows.attrs["doubt"] = "too little tumour, or too few changes"
            elif may_hide_a_tumour(levels, chromosome[levels.windows.first], rows.attrs["wave_sd"]):
                rows.attrs["doubt"] = "strong waves, or a faint tumour"
            return rows
    return tumour_copies(profile, levels, chances, windows, **stated)


def _stated_kind(sheet: Mapping[str, Any]) -> str | None:
    """The sheet's `kind`, or a `group` of tumours. Other words are left alone: they may mean anything."""
    kind, group = (_KINDS.get(str(sheet[column]).strip().lower()) for column in ("kind", "group"))
    return kind or (group if group == "tumour" else None)  # a group's normals may yet hold tumour cells


def _stated_fit(sheet: Mapping[str, Any]) -> dict[str, float | None]:
    for column, (least, most) in _RANGES.items():
        value = sheet[column]
        if value is not None and not (isinstance(value, int | float) and least <= value <= most):
            raise InputError(f"The sheet's {column} is {value!r}. Give {least} to {most}, or leave it blank.")
    return {column: sheet[column] for column in _RANGES}
