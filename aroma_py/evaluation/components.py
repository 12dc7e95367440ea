"""What each noise component is: its probes' places, bases and clustering (Lee et al. 2012, Fig. 6).

A `model` is a fitted `PCC`, `PPCC` or `PrincipalComponentCorrector`.
"""

import numpy as np
import pandas as pd

from aroma_py.chips.chip_type import ChipType
from aroma_py.chips.regions import as_regions, chromosome_indices, genome_offsets
from aroma_py.core.method import Method
from aroma_py.errors import InputError
from aroma_py.formats.source import PathLike
from aroma_py.numerics.jit import Values
from aroma_py.sets.array_set import ArraySet
from aroma_py.steps.two_color.principal_components import PrincipalComponentCorrector, component_names

Model = Method | PrincipalComponentCorrector

EXTREME_SHARE = 0.001
_CLUSTER_SHARE, _CLUSTER_PROBES = 0.015, 3
_NORMAL_TAIL = 0.097  # the share of a normal variable's squares in its top 1.5%
_NAMED_SHARE = 0.15
_FEWEST_EXTREME = 10
_KINDS = {"gc": "GC", "a_minus_t": "A/T", "surface": "spatial", "sparse": "sparse", "waves": "waves"}


def corrector_of(model: Model, result: ArraySet | None = None) -> PrincipalComponentCorrector:
    """The model's correcting step, which must be for the chip of `result`."""
    steps = model.steps if isinstance(model, Method) else [model]
    corrector = next((step for step in steps if isinstance(step, PrincipalComponentCorrector)), None)
    if corrector is None:
        raise InputError("Components come from a fitted PCC or PPCC, as in `PCC().fit(archive)`.")
    if result is not None and result.chip.identity != corrector.chip.identity:
        raise InputError(
            f"{result.full_name} is on another chip than the model. Give the model's own results."
        )
    return corrector


def some_loadings(corrector: PrincipalComponentCorrector) -> pd.DataFrame:
    if not corrector.n_components:
        raise InputError("The model has no components, so no probe is extreme. See its `scree`.")
    return corrector.loadings


def scree(model: Model) -> pd.DataFrame:
    """By component: the `observed` singular value, its permuted `null`, and whether it is `kept`."""
    return corrector_of(model).singular_values


def describe_components(model: Model) -> pd.DataFrame:
    """By component: the shares of its loadings' variance that each known cause explains, and its `kind`.

    `gc` and `a_minus_t` are squared correlations with base composition. `surface` is the correlation of
    neighbours on the array, `waves` that of neighbours in the genome beyond what the others explain, and
    `sparse` the excess in the longer tail. `kind` lists the causes with 15% or more, largest first, since
    causes of like strength come out mixed. `skewness` and `autocorrelation` are the paper's.
    """
    corrector = corrector_of(model)
    chip, rows = corrector.chip, {}
    for component, column in corrector.loadings.items():
        values = _standardized(column.to_numpy())
        row = {
            name: correlation(values, chip[name]) ** 2 if chip.has(name) else np.nan
            for name in ("gc", "a_minus_t")
        }
        row["surface"] = _surface_correlation(values, chip)
        skewness, tail = _long_tail(values)
        row["sparse"] = max(
            0.0, (values[tail] @ values[tail] / len(values) - _NORMAL_TAIL) / (1 - _NORMAL_TAIL)
        )
        rest = values.copy()
        if chip.has("gc"):
            gc = _standardized(chip["gc"])
            rest -= gc * (gc @ values) / max(gc @ gc, 1)
        rest[tail] = 0
        rest, placed = rest[: chip.bounds[-1]], values[: chip.bounds[-1]]
        row["waves"] = max(0.0, float(rest[1:] @ rest[:-1]) / max(len(rest), 1))
        causes = sorted((name for name in _KINDS if row[name] >= _NAMED_SHARE), key=lambda name: -row[name])
        kind = ", ".join(_KINDS[name] for name in causes) or "unexplained"
        autocorrelation = correlation(placed[1:], placed[:-1])
        rows[component] = {"kind": kind, **row, "skewness": skewness, "autocorrelation": autocorrelation}
    columns = ["kind", *_KINDS, "skewness", "autocorrelation"]
    return pd.DataFrame(list(rows.values()), component_names(len(rows)), columns)


def extreme_probes(model: Model, *, share: float = EXTREME_SHARE) -> pd.DataFrame:
    """By component, `tail` ("top" or "bottom") and locus: the `loading`, with the locus's annotation."""
    corrector = corrector_of(model)
    parts = {
        (component, tail): corrector.chip.loci.iloc[rows].assign(loading=values.iloc[rows])
        for component, values in some_loadings(corrector).items()
        for tail, rows in zip(("top", "bottom"), extreme_rows(values.to_numpy(), share), strict=True)
    }
    return pd.concat(parts, names=["component", "tail"]).drop(columns=["par", "polymorphic"])


def base_composition(model: Model, *, share: float = EXTREME_SHARE) -> pd.DataFrame:
    """By component and tail: the mean shares of A, C, G and T in the extreme probes, less the chip's."""
    chip, columns = corrector_of(model).chip, ["gc", "a_minus_t", "g_minus_c"]
    if not all(map(chip.has, columns)):
        raise InputError(f"The chip {chip.name} has no probe sequences. Build it with its .ndf file.")
    tails = extreme_probes(model, share=share)[columns].groupby(["component", "tail"], sort=False).mean()
    gc, a_minus_t, g_minus_c = (excess / 2 for _, excess in (tails - chip.loci[columns].mean()).items())
    return pd.DataFrame({"A": a_minus_t - gc, "C": gc - g_minus_c, "G": gc + g_minus_c, "T": -a_minus_t - gc})


def loading_track(
    model: Model, chromosome: str | int, *, start: int = 1, end: int | None = None
) -> pd.DataFrame:
    """By locus in a region, 1-based and closed: chromosome, position, `gc` if known, and the loadings."""
    corrector = corrector_of(model)
    rows = corrector.chip.rows(chromosome)
    track = corrector.chip.loci.iloc[rows].filter(["chromosome", "position", "gc"])
    track = track.join(corrector.loadings.iloc[rows])[track["position"].between(start, end or np.inf)]
    if not len(track):
        raise InputError(f"No locus lies on chromosome {chromosome} from {start} to {end}. Give base pairs.")
    return track


def component_clusters(
    model: Model, regions: PathLike | pd.DataFrame | None = None, *, draws: int = 100, seed: int = 0
) -> pd.DataFrame:
    """By component: its `clusters` (runs of 3 or more probes in the longer tail's 1.5%) and those `expected`.

    With `regions`, such as a BED file of gene starts or CpG islands: the share of clusters that `overlap`
    one, the `random` mean and `random_max` of that share when they are placed anywhere, and `p_value`.
    """
    corrector, rng = corrector_of(model), np.random.default_rng(seed)
    chip, rows = corrector.chip, []
    chip.require_positions()
    targets = None if regions is None else _Targets(chip, regions)
    for _, values in corrector.loadings.items():
        first, last = _runs(_long_tail(_standardized(values.to_numpy()))[1], chip)
        row = {"clusters": len(first), "expected": chip.bounds[-1] * _CLUSTER_SHARE**_CLUSTER_PROBES}
        if targets and len(first):
            overlap = targets.share_met(first, last)
            random = np.array([targets.share_met(*_anywhere(chip, last - first, rng)) for _ in range(draws)])
            row |= {"overlap": overlap, "random": random.mean(), "random_max": random.max()}
            row["p_value"] = (1 + np.sum(random >= overlap)) / (1 + draws)
        rows.append(row)
    columns = ["clusters", "expected", *(["overlap", "random", "random_max", "p_value"] if targets else [])]
    return pd.DataFrame(rows, component_names(len(rows)), columns)


def extreme_rows(loadings: Values, share: float) -> tuple[Values, Values]:
    """The loci with the highest and the lowest `share` of the loadings, in genome order."""
    if not 0 < share < 0.5:
        raise InputError(f"`share` is {share}. Give each tail's share of the probes, such as 0.001.")
    count = min(max(_FEWEST_EXTREME, round(share * len(loadings))), len(loadings) // 2)
    order = np.argpartition(loadings, [count, len(loadings) - count])
    return np.sort(order[-count:]), np.sort(order[:count])


def correlation(a: Values, b: Values) -> float:
    """Pearson's, of the pairs that are known. NaN if either does not vary."""
    known = np.isfinite(a) & np.isfinite(b)
    if not known.any():
        return np.nan
    a, b = (values - values.mean(dtype=float) for values in (a[known], b[known]))
    return float(a @ b / np.sqrt((a @ a) * (b @ b))) if a.any() and b.any() else np.nan


def _standardized(values: Values) -> Values:
    known = np.isfinite(values)
    centred = np.where(known, values - (values[known].mean(dtype=float) if known.any() else 0), 0.0)
    return np.asarray(centred / (np.sqrt(centred @ centred / max(len(values), 1)) or 1))


def _long_tail(standard: Values) -> tuple[float, Values]:
    """The skewness, and the 1.5% of loci at the end that it points to. A component's sign means nothing."""
    skewness = float((standard * standard) @ standard) / len(standard)
    return skewness, extreme_rows(standard, _CLUSTER_SHARE)[skewness < 0]


def _surface_correlation(standard: Values, chip: ChipType) -> float:
    """The strongest among spots up to three apart along rows or columns, so that stripes count too."""
    if not (chip.has("x") and chip.has("y")):
        return np.nan
    walks = [standard[order] for order in chip.derived(_walks)]
    return max(abs(float(walk[lag:] @ walk[:-lag])) / len(walk) for walk in walks for lag in (1, 2, 3))


def _walks(chip: ChipType) -> list[Values]:
    """The loci row by row and column by column. Measured coordinates, which wobble, are cut into lanes."""
    x, y = (np.nan_to_num(chip[axis]).astype(float) for axis in "xy")
    spacing = np.sqrt(np.ptp(x) * np.ptp(y) / len(x))
    lane = spacing if spacing > 3 else 1
    return [np.argsort((a // lane) * (np.ptp(b) + 1) + b) for a, b in ((y, x), (x, y))]


def _runs(rows: Values, chip: ChipType) -> tuple[Values, Values]:
    """The first and last loci of each cluster among `rows`."""
    rows = rows[rows < chip.bounds[-1]]
    starts = np.flatnonzero((np.diff(rows, prepend=-2) > 1) | np.isin(rows, chip.bounds))
    sizes = np.diff(starts, append=len(rows))
    first = rows[starts[sizes >= _CLUSTER_PROBES]]
    return first, first + sizes[sizes >= _CLUSTER_PROBES] - 1


def _anywhere(chip: ChipType, lengths: Values, rng: np.random.Generator) -> tuple[Values, Values]:
    first = rng.integers(chip.bounds[-1], size=len(lengths))
    return first, np.minimum(first + lengths, chip.bounds[chip.chromosome[first] + 1] - 1)


class _Targets:
    def __init__(self, chip: ChipType, regions: PathLike | pd.DataFrame) -> None:
        table = pd.DataFrame(list(as_regions(regions)), columns=["chromosome", "start", "end"])
        chromosome = chromosome_indices(chip, table["chromosome"], "The list of regions")
        self._starts, self._ends = (
            np.sort(genome_offsets(chromosome, table[end])) for end in ("start", "end")
        )
        self._loci = genome_offsets(chip.chromosome, chip.position)

    def share_met(self, first: Values, last: Values) -> float:
        """The share of these spans of loci that overlap a region."""
        begun = np.searchsorted(self._starts, self._loci[last], "right")
        return float(np.mean(begun > np.searchsorted(self._ends, self._loci[first])))
