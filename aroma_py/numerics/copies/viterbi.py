"""The likeliest path of a hidden Markov model."""

import numpy as np

from aroma_py.numerics.jit import Values, kernel
from aroma_py.numerics.levels import run_edges


def likeliest_runs(
    log_likelihoods: Values, change_cost: float, bounds: Values | None = None
) -> tuple[Values, Values]:
    """The edges of the path's runs and each run's state, from states x places of log-likelihoods.

    Each change of state costs `change_cost` nats. State 0 is normal, and lies beyond both ends at half
    that cost, since events often reach an end. `bounds` part it into pieces, each with its own ends.
    """
    bounds = np.array([0, log_likelihoods.shape[1]]) if bounds is None else bounds
    path = _viterbi(np.ascontiguousarray(log_likelihoods, np.float32), change_cost, bounds)
    edges = np.union1d(run_edges(path), bounds)
    return edges, path[edges[:-1]]


@kernel
def _viterbi(log_likelihoods: Values, change_cost: float, bounds: Values) -> Values:
    states, places = log_likelihoods.shape
    scores, path = np.empty(states), np.empty(places, np.int32)
    leader, changed = np.empty(places, np.int32), np.empty((places, states), np.bool_)
    for piece in range(len(bounds) - 1):
        best, last = 0.0, 0
        for state in range(states):
            scores[state] = -change_cost / 2 if state else 0.0
        for place in range(np.uintp(bounds[piece]), np.uintp(bounds[piece + 1])):
            leader[place], by_change, best = last, best - change_cost, -np.inf
            for state in range(states):
                changed[place, state] = by_change > scores[state]
                score = scores[state] = max(scores[state], by_change) + log_likelihoods[state, place]
                if score > best:
                    best, last = score, state
        last = last if best - change_cost / 2 > scores[0] else 0
        for back in range(bounds[piece + 1] - 1, bounds[piece] - 1, -1):
            path[back] = last
            if changed[back, last]:
                last = leader[back]
    return path
