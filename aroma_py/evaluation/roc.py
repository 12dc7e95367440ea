"""How well log ratios tell one copy of X from two (Bengtsson et al. 2008, eq. 17-20).

A locus is called one copy when its ratio is at most a threshold. Males so called are true positives,
and females false positives.
"""

from collections.abc import Iterable, Mapping

import attrs
import numpy as np
import pandas as pd

from aroma_py.errors import InputError
from aroma_py.evaluation.noise import Results, aligned, ratios_at
from aroma_py.numerics.jit import Values
from aroma_py.sets.array_set import ArraySet
from aroma_py.steps.sex import of_each

_MOST_VALUES = 10_000_000  # of a method; beyond this, further arrays would not move the rates
_RATES = np.r_[np.arange(200) / 2000, np.arange(20, 201) / 200]  # finest in the corner that matters
_WINDOWS = np.r_[np.arange(10, 40) / 10, 4 * 1.1 ** np.arange(60)]


def compare_on_x(results: Results | ArraySet) -> "XComparison":
    """Compare log ratios of the same females and males, given by the method's name.

    Sex comes from the sheet, or else is the inferred one. Only values that every method has count, and no
    pseudoautosomal loci. The paper's figures are for `ReferenceSet(sex_aware=False)`.
    """
    named = {results.full_name: results} if isinstance(results, ArraySet) else results
    sets = aligned(named)
    chip, loci = sets[0].chip, np.flatnonzero(sets[0].chip.on("X"))
    if any("log2_ratio" not in ratios.fields or "normal_baf" in ratios.fields for ratios in sets):
        raise InputError("The comparison needs log2 ratios against a reference that all samples share.")
    sex = _sexes(sets[0], most=max(1, _MOST_VALUES // max(2 * len(loci), 1)))
    values = np.array([np.column_stack(list(s.select(sex.index).map(ratios_at, loci))) for s in sets])
    known = np.isfinite(values).all(axis=0)
    values[:, ~known] = np.nan
    usable = known[:, sex == "male"].any(axis=1) & known[:, sex == "female"].any(axis=1)
    if not usable.any():
        raise InputError(
            f"No locus of {chip.name} on X has values for both sexes, so nothing can be compared."
        )
    positions = pd.Series(chip.position[loci[usable]], chip.names[loci[usable]])
    return XComparison(dict(zip(named, values[:, usable], strict=True)), sex, positions)


@attrs.frozen(eq=False, repr=False)
class XComparison:
    """The ratios on X, from which each of the paper's figures is a table with a column for each method.

    Attributes:
        values: By method, loci x samples.
        sex: Of the samples that count, by name.
        positions: Of the loci that count, by name.
    """

    values: Mapping[str, Values]
    sex: "pd.Series[str]"
    positions: "pd.Series[int]"

    @property
    def spacing(self) -> float:
        """The mean distance between loci, in kb."""
        return float(self.positions.diff().mean() / 1000)

    def table(
        self, false_positives: float = 0.05, *, goal: tuple[float, float] = (0.95, 0.01)
    ) -> pd.DataFrame:
        """By method: one locus's `true_positives` at `false_positives`, and the area under its ROC curve.

        `loci_needed` and `kb_needed` are the window that reaches `goal`, a true-positive and a
        false-positive rate. They are NaN if none does.
        """
        _check_rates(false_positives, *goal)
        rows = {
            method: (self._rate(values, false_positives), self._area(values), self._needed(values, *goal))
            for method, values in self.values.items()
        }
        table = pd.DataFrame.from_dict(rows, "index", columns=["true_positives", "auc", "loci_needed"])
        return table.assign(kb_needed=table["loci_needed"] * self.spacing).rename_axis("method")

    def roc(self, *, window: float = 1, locus: str | None = None) -> pd.DataFrame:
        """True-positive by false-positive rate, for one threshold at all loci (eq. 19, Fig. 5).

        Args:
            window: Average this many adjacent loci first (eq. 20, Fig. 6). It may be fractional.
            locus: The name of one locus to judge alone (eq. 18).
        """
        if locus is not None and locus not in self.positions:
            raise InputError(f"{locus!r} is not among the loci on X that count. See `positions`.")
        rows = slice(None) if locus is None else self.positions.index == locus
        curves = {
            method: _true_positives(*self._by_sex(_window_means(values[rows], window)), _RATES)
            for method, values in self.values.items()
        }
        return pd.DataFrame(curves, pd.Index(_RATES, name="false_positives"))

    def by_locus(self, false_positives: float = 0.0172) -> pd.DataFrame:
        """Each locus's true-positive rate, with a threshold of its own (eq. 18, Fig. 4)."""
        _check_rates(false_positives)
        is_male, rates = (self.sex == "male").to_numpy(), {}
        for method, values in self.values.items():
            males, females = values[:, is_male], np.sort(values[:, ~is_male], axis=1)
            allowed = _allowed(np.isfinite(females).sum(axis=1), false_positives)
            females = np.nan_to_num(np.column_stack([females, np.full(len(females), np.nan)]), nan=np.inf)
            limits = np.take_along_axis(females, allowed[:, None], axis=1)
            rates[method] = (males < limits).sum(axis=1) / np.isfinite(males).sum(axis=1)
        return pd.DataFrame(rates, self.positions.index)

    def resolution(
        self, false_positives: float = 0.01, *, windows: Iterable[float] | None = None
    ) -> pd.DataFrame:
        """The true-positive rate by window, in `loci` and in `kb`; by default 1 to 7 loci (Fig. 7)."""
        _check_rates(false_positives)
        sizes = (
            np.arange(10, 1 + 10 * min(7, len(self.positions)), 2) / 10
            if windows is None
            else np.array([*windows])
        )
        rates = {
            method: [self._rate(_window_means(values, size), false_positives) for size in sizes]
            for method, values in self.values.items()
        }
        return pd.DataFrame(
            rates, pd.MultiIndex.from_arrays([sizes, sizes * self.spacing], names=["loci", "kb"])
        )

    def __repr__(self) -> str:
        females, males = ((self.sex == sex).sum() for sex in ("female", "male"))
        heading = f"{females} females and {males} males at {len(self.positions):,} loci on X"
        return f"{heading}: true positives at 5% false, and the window for 95% at 1%\n{self.table().round(3)}"

    def _by_sex(self, values: Values) -> tuple[Values, Values]:
        """The males' values and the females', each sorted."""
        males, females = (values[:, (self.sex == sex).to_numpy()] for sex in ("male", "female"))
        return np.sort(males[~np.isnan(males)]), np.sort(females[~np.isnan(females)])

    def _rate(self, values: Values, false_positives: float) -> float:
        return float(_true_positives(*self._by_sex(values), false_positives))

    def _area(self, values: Values) -> float:
        males, females = self._by_sex(values)
        below = np.searchsorted(males, females, "left") + np.searchsorted(males, females, "right")
        return float(below.mean() / (2 * len(males)))

    def _needed(self, values: Values, true_positives: float, false_positives: float) -> float:
        rates: list[float] = []
        for size in _WINDOWS[len(values) >= _WINDOWS]:
            rates.append(self._rate(_window_means(values, size), false_positives))
            if rates[-1] >= true_positives:
                return float(np.interp(true_positives, rates[-2:], _WINDOWS[: len(rates)][-2:]))
        return np.nan


def _sexes(ratios: ArraySet, *, most: int) -> "pd.Series[str]":
    """Of at most `most` samples of each sex, picked by content so that their order does not matter."""
    sex = pd.Series([found.sex for found in of_each(ratios)], ratios.sheet.index, "str", "sex")
    sex = sex.iloc[np.argsort(ratios.ids)].dropna()
    if sex.nunique() < 2:
        raise InputError(
            "The comparison needs both females and males. Give each sample's `sex` in the sheet."
        )
    return sex.groupby(sex).head(most).sort_index()


def _check_rates(*rates: float) -> None:
    for rate in rates:
        if not 0 <= rate <= 1:
            raise InputError(f"A rate runs from 0 to 1, such as 0.05 for 5%, but got {rate}.")


def _allowed(females: Values | int, false_positives: Values | float) -> Values:
    """How many females may be called. The margin keeps 0.29 x 100 from rounding down."""
    return np.asarray(females * false_positives + 1e-6).astype(int)


def _true_positives(males: Values, females: Values, false_positives: Values | float) -> Values:
    """At the highest threshold that calls no more than that share of the females."""
    limits = np.append(females, np.float32(np.inf))[_allowed(len(females), false_positives)]
    return np.asarray(np.searchsorted(males, limits) / len(males))


def _window_means(values: Values, size: float) -> Values:
    """Eq. 20. Windows do not overlap, and a fractional size evenly mixes the whole sizes around it."""
    if not 1 <= size <= len(values):
        raise InputError(f"A window holds from 1 to {len(values):,} loci here, but got {size}.")
    edges = (np.arange(int(len(values) / size) + 1) * size + 1e-6).astype(int)
    inside = values[: edges[-1]]
    known = ~np.isnan(inside)
    sums, counts = (
        np.add.reduceat(x, edges[:-1], dtype=np.float32) for x in (np.where(known, inside, 0), known)
    )
    return np.asarray(sums / np.where(counts > 0, counts, np.nan))
