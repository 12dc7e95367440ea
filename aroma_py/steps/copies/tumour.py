"""Copies in a tumour: one purity and ploidy for the sample, and then each segment's state."""

from typing import Any

import attrs
import numpy as np
import pandas as pd

from aroma_py.numerics.alleles.imbalance import AlleleMixture
from aroma_py.numerics.copies.bias import ratio_bias
from aroma_py.numerics.copies.tumour.calls import Posterior
from aroma_py.numerics.copies.tumour.levels import Levels, find_levels
from aroma_py.numerics.copies.tumour.rows import joined, quality, without_inherited_runs
from aroma_py.numerics.copies.tumour.solutions import draw_solutions, shows_ploidy
from aroma_py.numerics.copies.tumour.windows import Windows
from aroma_py.numerics.jit import Values
from aroma_py.numerics.levels import run_edges
from aroma_py.steps.copies.profile import Profile

_WINDOWS = 180  # a chromosome, so that each is some 0.7 Mb on any array
_SAME_PLOIDY = 0.3
_SURE = 0.8
_LEAST_PURITY = 0.1


def windows_of(profile: Profile, edges: Values) -> Windows:
    """The profile in windows, which stop at the segments' `edges` and wherever the normal copies change."""
    arms = np.union1d(profile.arms, run_edges(profile.normal_copies))
    edges, baf = np.union1d(edges, arms), profile.diploid_baf
    baf = np.full(len(profile), np.nan, np.float32) if baf is None else baf
    mixture = AlleleMixture(baf, edges, profile.normal_genotype, profile.normal_baf)
    ratios = profile.ratios - ratio_bias(profile.ratios, profile.gc, None)
    chromosomes = len(run_edges(profile.chromosome)) - 1
    return Windows.of(ratios, profile.weights, edges, arms, mixture, _WINDOWS * chromosomes)


def tumour_copies(
    profile: Profile, autosomes: Levels, chances: Values, windows: Windows, **stated: float | None
) -> pd.DataFrame:
    """Rows as `constitutional_copies` gives them, with the fit as their `attrs`.

    `autosomes` and `chances` are what `find_levels` made of the autosomal `windows`.
    """
    solutions = draw_solutions(autosomes, **stated)
    posterior = Posterior.of(autosomes, solutions)
    probability, ploidies = np.array([each.probability for each in solutions]), posterior.ploidies
    chosen = _likeliest_group(ploidies, probability)
    parts = [posterior.by_window(chances, chosen)]

    normal, chip = profile.normal_copies[windows.first].astype(int), profile.chip
    # A woman's Y is noise, and mitochondria have no normal number.
    is_uncalled = (normal == 0) | chip.on("M")[profile.loci[windows.first]]
    is_sexual = ~is_uncalled & ~profile.autosomal[windows.first]
    for copies in np.unique(normal[is_sexual]):
        levels, level_chances = find_levels(windows.where(is_sexual & (normal == copies)))
        parts.append(Posterior.of(levels, solutions, int(copies)).by_window(level_chances, chosen))
    parts.append(_uncalled(windows.where(is_uncalled), normal[is_uncalled]))
    rows = _rows(profile, pd.concat(parts).sort_values("first"), is_paired=windows.mixture.is_paired)
    rows.attrs |= _facts(
        posterior, chosen, is_assumed=stated["ploidy"] is None and not shows_ploidy(autosomes)
    )
    return rows


def _rows(profile: Profile, by_window: pd.DataFrame, *, is_paired: bool) -> pd.DataFrame:
    """One row an event. Loci at one position stay together."""
    bounds = profile.chromosomes
    rows = by_window.assign(
        **{end: profile.between_positions(by_window[end].to_numpy()) for end in ("first", "stop")}
    )
    rows = joined(rows[rows["stop"] > rows["first"]], bounds)
    if not is_paired:
        rows = joined(without_inherited_runs(rows, bounds, profile.position), bounds)
    return rows.assign(major=rows["copies"] - rows["minor"], quality=quality(rows))


def _likeliest_group(ploidies: Values, probability: Values) -> Values:
    """Which solutions have about the ploidy that most of the probability is near."""
    alike = np.abs(ploidies[:, None] - ploidies) <= _SAME_PLOIDY
    return np.asarray(alike[np.argmax((alike @ probability) * (probability > 0) + probability / 100)])


def _uncalled(windows: Windows, normal: Values) -> pd.DataFrame:
    nothing = {"minor": np.nan, "fraction": 1.0, "is_subclonal": False, "roh": False, "right": 0.0}
    return pd.DataFrame({"first": windows.first, "stop": windows.stop, "copies": normal, **nothing})


def _facts(posterior: Posterior, chosen: Values, *, is_assumed: bool) -> dict[str, Any]:
    fits = pd.DataFrame(map(attrs.asdict, posterior.solutions)).assign(ploidy=posterior.ploidies)
    probability = fits["probability"].to_numpy()

    def mean(name: str, group: Values) -> float:
        return round(float(np.average(fits[name], weights=probability * group)), 3)

    facts: dict[str, Any] = {name: mean(name, chosen) for name in ("purity", "ploidy", "compression")}
    facts["normal_used"] = posterior.levels.windows.mixture.is_paired
    doubts = []
    if is_assumed:
        doubts.append("ploidy is assumed, since there are no allele fractions")
    else:
        facts["ploidy_probability"] = round(float(probability @ chosen), 3)
    if not chosen.all():
        other = _likeliest_group(posterior.ploidies, probability * ~chosen) & ~chosen
        facts |= {"other_purity": mean("purity", other), "other_ploidy": mean("ploidy", other)}
        if probability @ chosen < _SURE:
            doubts.append(f"a ploidy of {facts['other_ploidy']:.1f} fits too")
    if facts["purity"] < _LEAST_PURITY:
        doubts.append("too little tumour")
    return facts | {"kind": "tumour", "doubt": "; ".join(doubts)}
