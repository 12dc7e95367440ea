"""Where a child's events came from, judged from the parents' own signal."""

from collections.abc import Iterator

import attrs
import numpy as np
import pandas as pd

from aroma_py.answers.events import WHOLE
from aroma_py.answers.parentage import Comparison
from aroma_py.execution import engine
from aroma_py.numerics.jit import Values
from aroma_py.sets.array import Array
from aroma_py.sets.array_set import ArraySet
from aroma_py.steps import sex
from aroma_py.steps.copies.constitutional_signal import copy_likelihoods
from aroma_py.steps.copies.profile import Profile
from aroma_py.steps.copies.table import HIGHEST_QUALITY

PARENTS = {"father": "paternal", "mother": "maternal"}
DISOMY = "uniparental disomy"
# Nearly all of a child's events are inherited, so a parent is a carrier on less evidence than clears it,
# and a false call, which no parent has, must not pass for a new event.
_CARRIER_NATS, _CLEAR_NATS, _SURE_QUALITY = 2.0, -4.0, 20


@attrs.frozen(eq=False)
class Family:
    """One child's answers.

    Attributes:
        is_parent: By role, what genotypes say of each stated parent that has an array; None if too little.
        inheritance: Of each of its gains and losses, by their labels in the events.
        disomies: Rows like those of the events.
    """

    child: str
    is_parent: dict[str, bool | None]
    inheritance: "pd.Series[str]"
    disomies: pd.DataFrame


_recent: dict[bool, tuple[str, list[Family]]] = {}


def families(calls: ArraySet, events: pd.DataFrame, *, trace: bool = True) -> list[Family]:
    """Of each sample that has a parent in the set. Without `trace`, every inheritance is "unsure"."""
    study, (last, answer) = calls.fingerprint(), _recent.get(trace, ("", []))
    if study != last:  # the findings and their report ask the same
        answer = _judged(calls, events, trace)
        _recent[trace] = study, answer
    return answer


def _judged(calls: ArraySet, events: pd.DataFrame, trace: bool) -> list[Family]:
    changes = events[events["call"] != "neutral"]
    rows_of, events_of = changes.groupby("sample").indices, events.groupby("sample").indices
    sexes = calls.sheet_values(sex.COLUMNS)
    ratios, tables = calls.ratios.carrying(sexes), calls.carrying(sexes)

    def changes_of(name: str) -> pd.DataFrame:
        return changes.iloc[rows_of.get(name, [])]

    def judge(child_and_parents: tuple[str, dict[str, str]]) -> Family:
        child, parents = child_and_parents
        own, values = changes_of(child), ratios.array(child)
        is_parent: dict[str, bool | None] = dict.fromkeys(parents)
        nats = dict.fromkeys(PARENTS, np.zeros(len(own)))
        disomies: list[dict[str, object]] = []
        for role, name in parents.items():
            parent = ratios.array(name)
            if "baf" in values and "baf" in parent:
                comparison = Comparison.of(values, parent, pd.concat([own, changes_of(name)]))
                is_parent[role] = comparison.is_parent
                if is_parent[role]:
                    disomies += _disomies(child, comparison, role, events.iloc[events_of.get(child, [])])
            if trace and is_parent[role] is not False and len(own):
                nats[role] = _carrier_nats(attrs.evolve(tables.array(name), ratios=parent), own)
        inheritance = _inheritance(own, nats["father"], nats["mother"])
        return Family(child, is_parent, inheritance, pd.DataFrame(disomies))

    return engine.in_threads(judge, list(stated_parents(calls)))


def stated_parents(calls: ArraySet) -> Iterator[tuple[str, dict[str, str]]]:
    """Each child, and its parents by role. Pedigrees often name some that have no array."""
    for child, stated in zip(calls, calls.sheet_values(list(PARENTS)), strict=True):
        named = {role: str(name) for role, name in stated.items() if name is not None}
        if parents := {role: name for role, name in named.items() if name in calls and name != child}:
            yield child, parents


def _carrier_nats(parent: Array, changes: pd.DataFrame) -> Values:
    """For each change, the log likelihood ratio of one in its direction against normal copies."""
    profile = Profile.of(parent)
    first, stop = profile.spans(changes)
    likelihoods = copy_likelihoods(profile, first, stop)
    normal = profile.normal_copies.take((first + stop) // 2, mode="clip")
    direction = np.where(changes["call"] == "gain", 1, -1)
    is_alike = np.sign(np.arange(likelihoods.shape[1]) - normal[:, None]) == direction[:, None]
    return np.asarray(np.max(likelihoods, axis=1, where=is_alike, initial=-np.inf))


def _inheritance(changes: pd.DataFrame, father: Values, mother: Values) -> "pd.Series[str]":
    # A man's X is his mother's and his Y his father's, whatever the other parent has there.
    is_single = (changes["normal_copies"] < 2) & ~changes["whole"]
    father = np.where(is_single & (changes["chromosome"] == "X"), -np.inf, father)
    mother = np.where(changes["chromosome"] == "Y", -np.inf, mother)
    paternal, maternal = father > _CARRIER_NATS, mother > _CARRIER_NATS
    needs_both = changes["kind"] == "homozygous deletion"
    rules = {
        "both": paternal & maternal,
        "paternal": paternal & ~needs_both,
        "maternal": maternal & ~needs_both,
        "de novo": (father < _CLEAR_NATS) & (mother < _CLEAR_NATS) & (changes["quality"] >= _SURE_QUALITY),
    }
    return pd.Series(np.select(list(rules.values()), list(rules), "unsure"), changes.index)


def _disomies(
    child: str, comparison: Comparison, absent: str, events: pd.DataFrame
) -> Iterator[dict[str, object]]:
    """Where the child, whose `events` these are, has no allele of the `absent` parent."""
    chip = comparison.chip
    for first, last, nats in comparison.unshared():
        chromosome = chip.chromosomes[chip.chromosome[first]]
        rows, start, end = chip.rows(chromosome), chip.position[first], chip.position[last]
        runs = events[(events["chromosome"] == chromosome) & (events["minor"] == 0)]
        shared = (runs["end"].clip(upper=end) - runs["start"].clip(lower=start)).clip(lower=0).sum()
        minor = 0.0 if 2 * shared > end - start else 1.0  # one of the parent's chromosomes twice, or both
        yield {
            "sample": child,
            "chromosome": chromosome,
            "start": start,
            "end": end,
            "n_loci": last - first + 1,
            "whole": last - first > WHOLE * (rows.stop - rows.start),
            "kind": DISOMY,
            "call": "neutral",
            "copies": 2,
            "minor": minor,
            "major": 2 - minor,
            "fraction": 1.0,
            "quality": min(float(HIGHEST_QUALITY), 10 * nats / np.log(10)),
            "inheritance": PARENTS["mother" if absent == "father" else "father"],
            "somatic": False,
        }
