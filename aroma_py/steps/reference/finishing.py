"""What both references do with an array's ratios at the end."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from aroma_py.numerics.jit import Values
from aroma_py.numerics.levels import run_edges
from aroma_py.sets.array import Array
from aroma_py.steps import centring

NO_SIGNAL = -5.0  # the log2 ratio that stands for a `total` of zero
_CHANCE_RUNS = 0.01  # runs of zeros an array may have by chance, where zero stands for "missing"
_SHORTEST_RUN = 3


def neutral_ratio(array: Array, ratios: Values, baf: Values | None, state: Mapping[str, Any]) -> float:
    """The ratio that is to become 0, judged where the pool is sure."""
    if centring.has_chosen_scale(array):
        return 0.0
    sure = np.where(state["unsure"], np.nan, ratios) if unsure_field(state) else ratios
    return centring.displacement(array.chip, sure, baf, drift=state["drift"])


def with_deep_losses(ratios: Values, total: Values, level: Values) -> Values:
    """`ratios`, with `NO_SIGNAL` in runs of loci that have no `total`, though the reference has a `level`.

    Scattered zeros stay missing, so the more zeros an array has, the longer a run must be.
    """
    if not (total <= 0).any():
        return ratios
    loci = np.flatnonzero(np.isfinite(total) & (level > 0))
    is_zero = total[loci] <= 0
    if not is_zero.any() or is_zero.all():
        return ratios
    shortest = max(_SHORTEST_RUN, np.log(_CHANCE_RUNS / len(loci)) / np.log(is_zero.mean()))
    lengths = np.diff(run_edges(is_zero))
    ratios[loci[is_zero & np.repeat(lengths >= shortest, lengths)]] = NO_SIGNAL
    return ratios


def unsure_field(state: Mapping[str, Any]) -> dict[str, Values]:
    return {"unsure": state["unsure"]} if np.any(state.get("unsure")) else {}


def unsure_notes(state: Mapping[str, Any]) -> list[str]:
    if not (count := np.count_nonzero(state.get("unsure", 0))):
        return []
    return [f"At {count:,} loci the pool cannot tell who is altered. They are `unsure`, and are not called."]
