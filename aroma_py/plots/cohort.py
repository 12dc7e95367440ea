"""All the samples in one figure."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from aroma_py.errors import InputError
from aroma_py.evaluation.calls import event_frequency
from aroma_py.numerics.bins import run_means
from aroma_py.numerics.jit import Values
from aroma_py.plots.genome_axis import GenomeAxis, Region
from aroma_py.plots.style import BLUE, CALL_COLORS, DIVERGING, VERMILION, axes, finish, short
from aroma_py.plots.subjects import ratios_of
from aroma_py.sets.array import Array
from aroma_py.sets.array_set import ArraySet
from aroma_py.steps import sex
from aroma_py.steps.copies.calls import call_segments
from aroma_py.steps.segments.columns import is_segments

_COLUMNS, _MOST_ROWS, _MOST_NAMES = 1000, 500, 60


def plot_heatmap(
    result: ArraySet, *, region: Region = None, limit: float = 1.0, ax: Axes | None = None
) -> Axes:
    """A row for each sample, in the result's order: its segments' means, or else its ratios, in bins.

    Each is less the level of the sample's normal copies, so that a man's X is blank.
    Beyond 500 samples, a row is the mean of a few neighbours. Bins without a value are grey.
    """
    if not limit > 0:
        raise InputError(f"`limit` is {limit}. Give the log2 ratio of the deepest colour, such as 1.")
    result = result if is_segments(result) else ratios_of(result)
    axis, count = GenomeAxis.of(result.chip, region), len(result)
    if is_segments(result):
        profiles = _segment_profiles(result, axis)
    else:
        profiles = result.carrying(result.sheet_values(sex.COLUMNS)).map(
            _profile, np.searchsorted(axis.places, axis.edges(_COLUMNS, 10)) + axis.loci.start
        )
    each = -(-count // _MOST_ROWS)
    rows = _row_means(profiles, each)
    ax = axes(ax, heatmap_size(count))
    image = ax.imshow(
        rows, colormaps[DIVERGING].with_extremes(bad="#cccccc"), vmin=-limit, vmax=limit, aspect="auto",
        extent=(*axis.limits, each * len(rows) + 0.5, 0.5), interpolation="nearest",
    )  # fmt: skip
    ax.figure.colorbar(image, ax=ax, label="log2 ratio, less normal", extend="both", pad=0.01, fraction=0.02)
    ax.set_ylim(count + 0.5, 0.5)
    if count <= _MOST_NAMES:
        ax.set_yticks(np.arange(count) + 1, list(map(short, result.names)), fontsize=8)
    else:
        ax.set_ylabel("Samples" if each == 1 else f"Samples (a row is the mean of {each})")
    return axis.label(ax)


def plot_frequency(
    segments: ArraySet, *, region: Region = None, threshold: float | None = None, ax: Axes | None = None
) -> Axes:
    """`event_frequency`: gains upwards and losses downwards. A bin shows its most affected locus."""
    frequency = event_frequency(segments, threshold=threshold)
    axis, ax = GenomeAxis.of(segments.chip, region), axes(ax, (11, 2.8))
    edges = axis.edges(_COLUMNS)
    firsts = np.searchsorted(axis.places, edges[:-1])
    is_filled = np.diff(firsts, append=len(axis.places)) > 0
    # An empty bin continues the one before it, as the segments do.
    edges, firsts = np.append(edges[:-1][is_filled], edges[-1]), firsts[is_filled]
    top = 5.0
    for event, sign in (("gain", 1), ("loss", -1)):
        shares = 100 * np.maximum.reduceat(np.nan_to_num(frequency[event].to_numpy()[axis.loci]), firsts)
        heights, top = sign * np.append(shares, 0), max(top, shares.max())
        ax.fill_between(edges, heights, step="post", color=CALL_COLORS[event], lw=0.4, label=event.title())
    ax.axhline(0, color="black", linewidth=0.6)
    ax.set_ylim(-1.08 * top, 1.08 * top)
    ax.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{abs(share):g}"))
    return axis.label(finish(ax, "", "Samples (%)"))


def plot_quality(quality: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """`quality_table`: each sample's MAPD against its waviness, with the flagged ones marked."""
    ax, flagged = axes(ax), quality["flags"] != ""
    measure = "waviness" if quality["waviness"].notna().any() else "autocorrelation"  # on a small chip
    for rows, marker, color, label in ((~flagged, "o", BLUE, "Clean"), (flagged, "X", VERMILION, "Flagged")):
        if rows.any():
            look: dict[str, Any] = {"markersize": 6 if rows.sum() < 200 else 2.5, "alpha": 0.7}
            ax.plot(quality["mapd"][rows], quality[measure][rows], marker, color=color, label=label, **look)
    ax.update_datalim([(0, 0)])  # so that trifling differences look trifling
    ax.autoscale_view()
    return finish(ax, "MAPD", measure.title())


def heatmap_size(samples: int) -> tuple[float, float]:
    """Inches that leave room for the names."""
    return 11, max(2.0, 1 + 0.13 * samples) if samples <= _MOST_NAMES else 6.5


def _profile(array: Array, edges: Values) -> Values:
    found, chip = sex.of(array), array.chip
    departures = np.where(found.normal_copies(chip) > 0, array["log2_ratio"] - found.baseline(chip), 0)
    return run_means(departures, edges)


def _segment_profiles(segments: ArraySet, axis: GenomeAxis) -> Iterator[Values]:
    """Each sample's mean level in each bin, by the length that its segments cover."""
    table, edges = call_segments(segments), np.linspace(*axis.limits, _COLUMNS + 1)
    is_absent = (table["normal_copies"] == 0) & (table["call"] == "neutral")  # a woman's Y is only noise
    (start, end), mean = axis.spans(table), np.where(is_absent, 0, table["mean"] - table["baseline"])
    rows_of = table.groupby("sample").indices
    for name in segments.names:
        rows = np.asarray(rows_of.get(name, ()), np.intp)
        knots, length = np.append(-np.inf, np.c_[start[rows], end[rows]]), end[rows] - start[rows]
        covered, area = (
            np.diff(np.interp(edges, knots, np.append(0, np.cumsum(amount)).repeat(2)[:-1]))
            for amount in (length, length * mean[rows])
        )
        yield area / np.where(covered > 1e-7, covered, np.nan)


def _row_means(profiles: Iterator[Values], each: int) -> Values:
    rows = []
    while group := [profile for _, profile in zip(range(each), profiles, strict=False)]:
        known = np.isfinite(group)
        rows.append(
            np.sum(group, axis=0, where=known) / np.where(known.any(axis=0), known.sum(axis=0), np.nan)
        )
    return np.array(rows, np.float32)
