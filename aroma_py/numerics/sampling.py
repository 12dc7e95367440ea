"""Thinning: a few of many values, which are enough for an estimate or a picture."""

import functools

import numpy as np

from aroma_py.numerics.jit import Values


def thinned(values: Values, most: int) -> Values:
    """At most `most` of the rows of `values`, as `spread` picks them."""
    return values if len(values) <= most else values[spread(len(values), most)]


@functools.lru_cache(maxsize=128)
def spread(count: int, most: int) -> Values:
    """At most `most` indices below `count`: in order, over the whole range, and in step with no period."""
    size = min(count, most)
    edges = np.arange(size + 1) * count // max(size, 1)
    indices = np.random.default_rng(0).integers(edges[:-1], edges[1:])
    indices.flags.writeable = False
    return indices
