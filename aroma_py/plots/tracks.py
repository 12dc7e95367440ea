"""One sample along the genome. `result` is ratios, or their segments, which are then drawn over them."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aroma_py.errors import InputError
from aroma_py.numerics.jit import Values
from aroma_py.plots.genome_axis import GenomeAxis, Region
from aroma_py.plots.points import draw_points
from aroma_py.plots.style import CALL_COLORS, GREEN, GREY, axes, finish, literal
from aroma_py.plots.subjects import centring_shifts, ratios_of, sample_name, values_of
from aroma_py.sets.array_set import ArraySet
from aroma_py.steps.copies.calls import call_segments
from aroma_py.steps.segments.columns import is_segments

_WIDTH = 11


def plot_genome(
    result: ArraySet,
    sample: str | None = None,
    *,
    region: Region = None,
    limit: float = 2.0,
    ax: Axes | None = None,
) -> Axes:
    """Every locus's log2 ratio, with the segments coloured by call.

    Args:
        region: A chromosome such as "8", or "8:120,000,000-130,000,000", or (chromosome, start, end).
        limit: Ratios beyond this, either way, are drawn at the edge.
    """
    if not limit > 0:
        raise InputError(f"`limit` is {limit}. Give a log2 ratio above 0, such as 2.")
    name, axis = sample_name(result, sample), GenomeAxis.of(result.chip, region)
    (shift,) = centring_shifts(result.select([name]))
    ratios = ratios_of(result).array(name)["log2_ratio"][axis.loci] - shift
    ax = axes(ax, (_WIDTH, 3))
    draw_points(ax, axis.places, ratios.clip(-limit, limit), GREY)
    ax.axhline(0, color="black", linewidth=0.4)
    if is_segments(result):
        calls = call_segments(result)  # the other samples may show what 0 means on X
        calls = calls[calls["sample"] == name]
        for call, color in CALL_COLORS.items():
            chosen = calls[calls["call"] == call]
            _draw_levels(ax, axis, chosen, chosen["mean"].to_numpy().clip(-limit, limit), color, call.title())
    ax.set_ylim(-1.04 * limit, 1.04 * limit)
    ax.set_title(literal(name), loc="left")
    return axis.label(finish(ax, "", "log2 ratio"))


def plot_allele_fraction(
    result: ArraySet, sample: str | None = None, *, region: Region = None, ax: Axes | None = None
) -> Axes:
    """Every SNP's B-allele fraction. Segments that lost heterozygosity are marked at their two levels."""
    name, axis = sample_name(result, sample), GenomeAxis.of(result.chip, region)
    fractions = values_of(result).array(name)["baf"][axis.loci]
    ax = axes(ax, (_WIDTH, 2.5))
    draw_points(ax, axis.places, fractions.clip(0, 1), GREY)
    if is_segments(result) and "loh" in result.fields:
        lost = result[name].query("loh")
        half = lost["imbalance"].to_numpy() / 2
        _draw_levels(ax, axis, lost, 0.5 + half, GREEN, "Loss of heterozygosity")
        _draw_levels(ax, axis, lost, 0.5 - half, GREEN, "")
    ax.set(ylim=(-0.04, 1.04), yticks=[0, 0.5, 1])
    ax.set_title(literal(name), loc="left")
    return axis.label(finish(ax, "", "B-allele fraction"))


def plot_sample(
    result: ArraySet, sample: str | None = None, *, region: Region = None, limit: float = 2.0
) -> Figure:
    """A new figure of `plot_genome`, above `plot_allele_fraction` if the arrays have a `baf`."""
    upper = plot_genome(result, sample, region=region, limit=limit)
    figure = upper.figure
    assert isinstance(figure, Figure)
    if "baf" in values_of(result).fields:
        figure.set_figheight(5)
        grid = figure.add_gridspec(2, 1, height_ratios=[3, 2])
        upper.set_subplotspec(grid[0])
        lower = figure.add_subplot(grid[1], sharex=upper)
        plot_allele_fraction(result, sample, region=region, ax=lower).set_title("", loc="left")
        lower.spines[["top", "right"]].set_visible(False)
        upper.set_xlabel("")
    return figure


def _draw_levels(
    ax: Axes, axis: GenomeAxis, segments: pd.DataFrame, levels: Values, color: str, label: str
) -> None:
    # With projecting ends, the shortest segment still shows as a square.
    x = np.column_stack([*axis.spans(segments), np.full(len(levels), np.nan)]).ravel()
    ax.plot(x, levels.repeat(3), color=color, lw=2.2, solid_capstyle="projecting", snap=False, label=label)
