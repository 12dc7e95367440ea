"""The cohort's plots and the diagnostics that apply to a result, as embedded pictures."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import style
from matplotlib.figure import Figure

from aroma_py import plots
from aroma_py.core.fit import Fit
from aroma_py.errors import InputError, counted
from aroma_py.evaluation.components import describe_components
from aroma_py.evaluation.operations import component_scores, plate_map, score_associations
from aroma_py.evaluation.roc import compare_on_x
from aroma_py.numerics.jit import Values
from aroma_py.numerics.sampling import thinned
from aroma_py.plots.cohort import heatmap_size
from aroma_py.sets.array_set import ArraySet
from aroma_py.steps.segments.columns import is_segments
from aroma_py.steps.two_color.principal_components import PrincipalComponentCorrector

_DPI, _SMALL, _FRAME = 110, (4.2, 3.5), (0.21, 0.14, 0.73, 0.77)
_MOST_CURVES, _MOST_COMPONENTS, _MOST_ASSOCIATIONS = 30, 20, 4
_FEWEST_LOCI = 200  # for a density or a curve
_FEWEST_OF_A_SEX = 2
_ASSOCIATED_BELOW = 0.01


def cohort(result: ArraySet) -> Iterator[str]:
    if not result.chip.chromosomes:
        yield "<p>The chip has no positions, so there are no plots along the genome.</p>\n"
        return
    yield '<div class="pictures">\n'
    if is_segments(result):
        caption = (
            "The share of samples with a gain or a loss. On X and Y, each is judged against its own sex."
        )
        yield _picture(partial(plots.plot_frequency, result), caption, (11, 2.5))
    what = "Segment means" if is_segments(result) else "Mean ratios"
    caption = f"{what} of each sample less its normal level, in the order of the set. Grey has no data."
    yield _picture(partial(plots.plot_heatmap, result), caption, heatmap_size(len(result)))
    yield "</div>\n"


def diagnostics(ratios: ArraySet, quality: pd.DataFrame) -> Iterator[str]:
    yield '<div class="pictures">\n'
    yield _picture(
        partial(plots.plot_quality, quality), "Each sample's noise. Good arrays lie to the lower left."
    )
    flagged = (quality["flags"] != "").to_numpy()
    yield from _curves(ratios, flagged)
    if not flagged.all():
        yield from _chromosome_x(ratios.take(np.flatnonzero(~flagged)))
    yield from _components(ratios)
    yield "</div>\n"


def _curves(ratios: ArraySet, flagged: Values) -> Iterator[str]:
    """Of some flagged samples and an even choice of the others, so that the cost is bounded."""
    if len(ratios.chip) < _FEWEST_LOCI:
        return
    odd, others = np.flatnonzero(flagged)[: _MOST_CURVES // 3], np.flatnonzero(~flagged)
    some = ratios.take([*odd, *thinned(others, _MOST_CURVES - len(odd))])
    options: dict[str, Any] = {"field": "log2_ratio", "highlight": some.names[: len(odd)]}
    which = f" of {len(some)} of the samples" * (len(some) < len(ratios))
    marked = " Flagged samples are in colour." * (len(odd) > 0)
    yield _picture(
        partial(plots.plot_densities, some, **options), f"The distribution of the ratios{which}.{marked}"
    )
    for against, name in (("fragment_length", "fragment length"), ("gc", "GC content")):
        if ratios.chip.has(against) and np.isfinite(ratios.chip[against]).sum() >= _FEWEST_LOCI:
            caption = f"What remains of the trend with {name}. Each sample's curve should be flat."
            yield _picture(partial(plots.plot_fragment_length, some, against=against, **options), caption)


def _chromosome_x(clean: ArraySet) -> Iterator[str]:
    try:
        x = compare_on_x({"Chromosome X": clean})
    except InputError:  # one sex, no X, or paired normals
        return
    if x.sex.value_counts().min() < _FEWEST_OF_A_SEX:
        return
    found, sexes = x.table().iloc[0], [counted(int((x.sex == sex).sum()), sex) for sex in ("male", "female")]
    needed = f"{found['loci_needed']:.1f} loci ({found['kb_needed']:,.0f} kb) give"
    caption = (
        f"One copy of X against two, in {' and '.join(sexes)} without flags. One locus gives "
        f"{found['true_positives']:.1%} true positives at 5% false, and "
        f"{needed if found.notna().all() else 'no window gives'} 95% at 1%. A tumour's altered X lowers this."
    )
    yield _picture(lambda ax: plots.plot_roc(x.roc(), ax=ax).locator_params("x", nbins=4), caption)


def _components(ratios: ArraySet) -> Iterator[str]:
    if "scores" not in ratios.facts[0]:
        return
    if fit := ratios.fit_with("singular_values"):
        yield from _corrector(PrincipalComponentCorrector().with_fit(Fit(fit, ratios.chip)), ratios)
    else:
        yield "<p>The store no longer has the fitted components, so they are not shown.</p>\n"


def _corrector(corrector: PrincipalComponentCorrector, ratios: ArraySet) -> Iterator[str]:
    count = corrector.n_components
    caption = f"The self-self archive against its permutation: {counted(count, 'component')} removed."
    yield _picture(partial(plots.plot_scree, corrector.singular_values[: max(40, 2 * count)]), caption)
    if not count:
        return
    described = describe_components(corrector)[:_MOST_COMPONENTS]
    kinds = "; ".join(f"{name}: {kind}" for name, kind in described["kind"].items())
    size = _SMALL[0], max(_SMALL[1], 1 + 0.22 * len(described))
    yield _picture(
        partial(plots.plot_component_causes, described), f"What the components follow. {kinds}.", size
    )
    try:
        associations = score_associations(corrector, ratios).sort_values("p_value").reset_index()
    except InputError as error:  # odd dates or wells in the sheet should not cost the whole report
        yield f"<p>Scores are not shown. {escape(str(error))}</p>\n"
        return
    strong = associations[associations["p_value"] * len(associations) < _ASSOCIATED_BELOW]
    # Plates, dates and the queue go together, so each component shows only the one that it follows best.
    strong = strong.drop_duplicates("component")[:_MOST_ASSOCIATIONS]
    for component, variable, share, p_value in strong.itertuples(index=False):
        caption = (
            f"{component} follows the {variable.replace('_', ' ')}: {share:.0%} explained, p = {p_value:.1g}."
        )
        if variable == "edge_distance" and "well" in ratios.sheet:
            yield _picture(
                partial(plots.plot_plate, plate_map(corrector, ratios, component)), caption, _SMALL
            )
        else:
            scores = component_scores(corrector, ratios)
            yield _picture(partial(plots.plot_scores, scores, component, variable), caption, _SMALL)


def _picture(draw: Callable[..., object], caption: str, size: tuple[float, float] | None = None) -> str:
    """Without a `size` it is small, and has fixed margins, which spares measuring its labels."""
    image = io.BytesIO()
    with style.context("default"), warnings.catch_warnings():  # the same, whatever the user's settings
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # the table shows such names in full
        figure = Figure(size or _SMALL, _DPI, layout="constrained" if size else None)
        ax = figure.add_subplot() if size else figure.add_axes(_FRAME)
        ax.spines[["top", "right"]].set_visible(False)
        draw(ax=ax)
        figure.savefig(image, format="png", metadata={"Software": None})
    return (
        f'<figure class="{"wide" if size and size[0] > _SMALL[0] else ""}"><img alt="{escape(caption)}" '
        f'src="data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}">'
        f"<figcaption>{escape(caption)}</figcaption></figure>\n"
    )
