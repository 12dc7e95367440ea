"""The real copy-number changes of a panel's member, which must not be learnt as noise."""

from collections.abc import Iterator

import attrs
import numpy as np

from aroma_py.numerics.averages import column_medians
from aroma_py.numerics.jit import Values
from aroma_py.numerics.levels import neutral_level, rough_levels, run_edges
from aroma_py.numerics.noise import residual_sd
from aroma_py.numerics.quantiles import median
from aroma_py.numerics.sampling import thinned

_WINDOW = 9  # loci; a variant shows once it covers most of them
_Z = 4.5
_LONGEST_VARIANT = 50, 500  # loci, and between those the loci of about 3 Mb


@attrs.frozen(eq=False)
class Steps:
    """A step function along the loci: `levels[k]` holds from `edges[k]` up to `edges[k + 1]`."""

    edges: Values
    levels: Values
    neutral: float

    def between(self, start: int, stop: int) -> Values:
        return np.repeat(self.levels, np.diff(self.edges.clip(start, stop)))

    def variants(self) -> Values:
        """The starts and stops (2 x events) of the events that are short enough to be inherited."""
        longest = np.clip(self.edges[-1] // 1000, *_LONGEST_VARIANT)
        short = (self.levels != self.neutral) & (np.diff(self.edges) <= longest)
        return np.array([self.edges[:-1][short], self.edges[1:][short]])


def own_signal(values: Values, bounds: Values) -> Steps:
    """The neutral level, the large events and the short variants in one array's log2 ratios."""
    levels = rough_levels(values, bounds)
    neutral = neutral_level(levels)
    residuals = values - levels
    residuals[~np.isfinite(residuals)] = 0
    windows = residuals[: len(residuals) // _WINDOW * _WINDOW].reshape(-1, _WINDOW)
    medians = column_medians(thinned(windows, 4096).T)
    # The medians' own spread sets the limit, so waves are not variants.
    limit = _Z * residual_sd(medians)
    if limit:
        for is_beyond in (residuals > limit, residuals < -limit):
            for first, last in _dense_runs(np.flatnonzero(is_beyond[: bounds[-1]]), bounds):
                levels[first:last] += median(residuals[first:last])
    edges = run_edges(levels)
    return Steps(edges, levels[edges[:-1]], neutral)


def _dense_runs(loci: Values, bounds: Values) -> Iterator[tuple[int, int]]:
    """The starts and stops of the runs in which most of each window is among `loci`, trimmed to those."""
    half = _WINDOW // 2
    apart = loci + _WINDOW * np.searchsorted(bounds, loci, "right")  # so that no window spans chromosomes
    lasts = half + np.flatnonzero(apart[half:] - apart[:-half] < _WINDOW)
    firsts = np.searchsorted(apart, apart[lasts] - _WINDOW, "right")
    is_gap = apart[firsts[1:]] > apart[lasts[:-1]] + 1
    starts, ends = np.append(firsts[:1], firsts[1:][is_gap]), np.append(lasts[:-1][is_gap], lasts[-1:])
    return zip(loci[starts], loci[ends] + 1, strict=True)
