"""How much system noise a correction removes (Lee et al. 2012, Figs. 1-3 and 5).

`results` is always log ratios by the method's name, for the same samples. The first is the baseline.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from aroma_py.errors import InputError
from aroma_py.evaluation.calls import event_frequency, quiet_loci
from aroma_py.evaluation.components import (
    EXTREME_SHARE,
    Model,
    corrector_of,
    correlation,
    extreme_rows,
    some_loadings,
)
from aroma_py.formats.text import as_bytes, find
from aroma_py.numerics.jit import Values
from aroma_py.numerics.sampling import thinned
from aroma_py.sets.array import Array
from aroma_py.sets.array_set import ArraySet
from aroma_py.steps.copies.calls import THRESHOLD
from aroma_py.steps.segments.cbs import CBS

Results = Mapping[str, ArraySet]

_BINS = 80
_MOST_EXTREME = 500  # probes of a component; their 125,000 pairs make a smooth histogram
_RAISED_X = 0.2  # a female's X against a male reference is well above this


def noise_by_array(results: Results, *, quiet: "Sequence[str] | pd.Index[str] | None" = None) -> pd.DataFrame:
    """By method and sample: the `sd` and lag-1 `autocorrelation` of the quiet probes (Fig. 2 A, B).

    `scaled_sd` is `sd` over the median X ratio, for females against a male reference. `quiet` names the
    probes; by default they are `quiet_loci` of the last result's CBS segments.
    """
    last = aligned(results)[-1]
    names = quiet_loci(CBS().process(last)) if quiet is None else pd.Index(quiet).astype(str)
    chosen = last.chip.mask() & (find(last.chip.record.arrays["name"], as_bytes(names)) >= 0)
    if chosen.sum() < 100:
        raise InputError(
            f"Only {chosen.sum()} probes are quiet. Leave out the tumours, or name the `quiet=` probes."
        )
    rows, x = np.flatnonzero(chosen), np.flatnonzero(last.chip.on("X"))
    tables = {}
    for method, ratios in zip(results, aligned(results), strict=True):
        table = pd.DataFrame(ratios.map(_noise, rows, x), ratios.sheet.index, ["sd", "autocorrelation", "x"])
        x_level = table.pop("x")
        raised = x_level.where((x_level > _RAISED_X) & (ratios.sheet.get("sex", "") != "male"))
        tables[method] = table.assign(scaled_sd=table["sd"] / raised)
    return pd.concat(tables, names=["method"])[["sd", "scaled_sd", "autocorrelation"]]


def compare_noise(results: Results, *, quiet: "Sequence[str] | pd.Index[str] | None" = None) -> pd.DataFrame:
    """By method: the mean of each measure of `noise_by_array`, and how it compares with the first method.

    `*_fall` is the percent fall in that mean, and `*_improved` the percent of arrays in which it fell.
    """
    by_array = noise_by_array(results, quiet=quiet)
    table = by_array.groupby("method", sort=False).mean()
    change = by_array.abs().sub(by_array.loc[next(iter(results))].abs(), level="sample")
    improved = 100 * (change < 0).where(change.notna()).astype(float).groupby("method", sort=False).mean()
    return table.join(
        [(100 * (1 - table / table.iloc[0])).add_suffix("_fall"), improved.add_suffix("_improved")]
    )


def long_range_correlation(results: Results, *, probes: int = 2000, seed: int = 0) -> pd.DataFrame:
    """The density of correlations across arrays between random autosomal probes, by method (Fig. 1).

    The column `permuted` is the first method's with each probe's values shuffled: no system noise.
    """
    rng, sets = np.random.default_rng(seed), aligned(results, fewest=4)
    autosomal = np.flatnonzero(sets[0].chip.mask())
    rows = np.sort(rng.choice(autosomal, min(probes, len(autosomal)), replace=False))
    values = {method: _values(ratios, rows) for method, ratios in zip(results, sets, strict=True)}
    values["permuted"] = rng.permuted(next(iter(values.values())), axis=1)
    return pd.DataFrame({method: _correlation_density(matrix) for method, matrix in values.items()})


def extreme_probe_correlation(
    model: Model, results: Results, *, share: float = EXTREME_SHARE
) -> pd.DataFrame:
    """The same among each component's extreme probes; columns by component, then method (Fig. 5)."""
    sets = aligned(results, fewest=4)
    loadings = some_loadings(corrector_of(model, sets[0]))
    tails = [np.concatenate(extreme_rows(values.to_numpy(), share)) for _, values in loadings.items()]
    rows = np.array([thinned(tail, _MOST_EXTREME) for tail in tails])
    densities = {
        (component, method): _correlation_density(matrix)
        for method, ratios in zip(results, sets, strict=True)
        for component, matrix in zip(loadings, _values(ratios, rows), strict=True)
    }
    table = pd.DataFrame(densities).rename_axis(columns=["component", "method"])
    return table.loc[:, list(loadings.columns)]


def correlation_spread(densities: pd.DataFrame) -> "pd.Series[float]":
    """The root mean square correlation in each column of either table of densities."""
    return (densities.mul(densities.index**2, axis=0).sum() / densities.sum()) ** 0.5


def event_counts(segments: Results, *, threshold: float = THRESHOLD) -> pd.DataFrame:
    """By autosomal probe, the samples with a gain and a loss; columns by event, then method (Fig. 3)."""
    counts = {}
    for method, table in zip(segments, aligned(segments), strict=True):
        frequency = event_frequency(table, threshold=threshold)[table.chip.mask()]
        for event in ("gain", "loss"):
            counts[event, method] = (frequency[event] * frequency["n_samples"]).fillna(0).round().astype(int)
    return pd.DataFrame(counts).rename_axis(columns=["event", "method"])[["gain", "loss"]]


def aligned(results: Results, fewest: int = 1) -> list[ArraySet]:
    if not isinstance(results, Mapping) or not results:
        raise InputError("Give results by name, as in {'LLN': normalized, 'PCC': corrected}.")
    first = next(iter(results.values()))
    for method, result in results.items():
        if set(result.names) != set(first.names) or result.chip.identity != first.chip.identity:
            raise InputError(
                f"{method!r} has other samples or loci than {next(iter(results))!r}. `select` the same."
            )
    if len(first) < fewest:
        raise InputError(f"Correlations across arrays need at least {fewest}, and these are {len(first)}.")
    return [result.select(first.names) for result in results.values()]


def _noise(array: Array, rows: Values, x_rows: Values) -> tuple[float, float, float]:
    quiet, x = (values[np.isfinite(values)] for values in (array["log2_ratio"][at] for at in (rows, x_rows)))
    sd = float(quiet.std(dtype=float)) if len(quiet) else np.nan
    return sd, correlation(quiet[1:], quiet[:-1]), float(np.median(x)) if len(x) else np.nan


def ratios_at(array: Array, rows: Values) -> Values:
    return np.asarray(array["log2_ratio"][rows])


def _values(ratios: ArraySet, rows: Values) -> Values:
    """The shape of `rows`, then arrays."""
    return np.stack(list(ratios.map(ratios_at, rows)), axis=-1)


def _correlation_density(values: Values) -> "pd.Series[float]":
    """Of the pairs of rows. A missing value counts as its row's mean."""
    known = np.isfinite(values)
    means = np.where(known, values, 0).sum(axis=1, keepdims=True) / known.sum(axis=1, keepdims=True).clip(
        min=1
    )
    centred = np.where(known, values - means, 0)
    lengths = np.linalg.norm(centred, axis=1)
    usable = (lengths > 0) & (2 * known.sum(axis=1) > values.shape[1])
    unit = centred[usable] / lengths[usable, None]
    counts, edges = np.histogram((unit @ unit.T)[np.triu_indices(len(unit), 1)].clip(-1, 1), _BINS, (-1, 1))
    centres = pd.Index(((edges[1:] + edges[:-1]) / 2).round(6), name="correlation")
    return pd.Series(counts * _BINS / 2 / max(counts.sum(), 1), centres)
