"""Runs of homozygosity, and which of them a person was not born with."""

import numpy as np

from aroma_py.numerics.copies.heterozygosity import HOMOZYGOUS_RUN, Alleles
from aroma_py.numerics.copies.viterbi import likeliest_runs
from aroma_py.numerics.jit import Values

_CHANGE_COST = 7.0  # nats; more than a lone heterozygote costs, which is mostly an error
_SHORTEST = 3_000_000  # bases; everyone has shorter runs
_WIDEST_GAP = 1_000_000  # between two loci, that counts towards a run's length; a centromere does not
_WIDEST_BREAK = 0.05  # as a share of the runs beside it
_SHORTEST_ACQUIRED = 10_000_000
_RELATED_PARENTS = 20_000_000  # bases in runs inside chromosomes


def homozygous_runs(alleles: Alleles, position: Values, first: int, stop: int) -> list[tuple[int, int]]:
    """The long runs without heterozygotes in the loci first:stop of one chromosome."""
    by_locus = alleles.by_locus(slice(first, stop), np.array([2, HOMOZYGOUS_RUN]))
    edges, path = likeliest_runs(by_locus, _CHANGE_COST)
    # Noisy fractions break a long run here and there. Runs alternate, so a break's neighbours are runs.
    sizes = np.concatenate([[0], np.diff(edges), [0]])
    is_homozygous = (path == 1) | (sizes[1:-1] <= _WIDEST_BREAK * (sizes[:-2] + sizes[2:]))
    changes = np.flatnonzero(np.diff(is_homozygous, prepend=False, append=False))
    runs = first + edges[changes].reshape(-1, 2)
    return [(start, end) for start, end in runs if _length(position[start:end]) >= _SHORTEST]


def are_acquired(runs: list[tuple[int, int]], position: Values, chromosome_edges: Values) -> Values:
    """Which runs are losses of heterozygosity, uniparental disomy included.

    Recombination in a dividing cell makes a chromosome homozygous out to its end. Shared ancestors make
    runs anywhere, so where there are many inside chromosomes, only a whole chromosome is an event.
    """
    lengths = np.array([_length(position[start:end]) for start, end in runs])
    ends = np.isin(np.reshape(runs, (-1, 2)), chromosome_edges).sum(axis=1)
    if lengths[(ends == 0) & (lengths >= _SHORTEST_ACQUIRED / 2)].sum() >= _RELATED_PARENTS:
        return np.asarray(ends == 2)
    return np.asarray((ends == 2) | (ends == 1) & (lengths >= _SHORTEST_ACQUIRED))


def _length(positions: Values) -> int:
    return int(np.minimum(np.diff(positions), _WIDEST_GAP).sum())
