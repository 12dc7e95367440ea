"""Running a chain of steps. docs/how-it-works.md follows `process` from start to end."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import attrs
import pandas as pd

from aroma_py.chips.query import QueryError
from aroma_py.core.hooks import Hooks
from aroma_py.core.returned import fields_and_facts
from aroma_py.errors import InputError, StoreError
from aroma_py.execution.fingerprint import is_ours
from aroma_py.execution.watch import Unwatched, Watch, settled
from aroma_py.sets import catalog, lineage
from aroma_py.sets.array_set import ArraySet, TableSet
from aroma_py.sets.lineage import Make, Node, NotComputedError, RawArray
from aroma_py.storage.keys import key_of
from aroma_py.storage.record import Record
from aroma_py.storage.store import browsable, read_json, write_json

AnyStep = TypeVar("AnyStep", bound=Hooks)


def process(steps: Sequence[Hooks], arrays: ArraySet) -> ArraySet:
    check(steps, arrays)
    fitted, result = settled(arrays.store, lambda: _compute(steps, arrays))
    result = _typed(result)
    hand_over(result)
    if result.is_table and not all(made.is_table for made in result.ancestry[: len(steps)]):
        catalog.register(result.ratios)  # they are kept with the table, so let their own name open them
    catalog.register(result)
    for step in fitted:
        step.review(result)
    return result


def fit_in_turn(steps: Sequence[AnyStep], arrays: ArraySet) -> tuple[list[AnyStep], ArraySet]:
    """The fitted steps, and the set that the last one applies to. Only what the fits need is computed."""
    check(steps, arrays)
    return settled(arrays.store, lambda: _fit_in_turn(steps, arrays))


def hand_over(result: ArraySet) -> ArraySet:
    """Mark a set that goes back to the user, whose code and globals may change from now on."""
    for made in result.ancestry:
        if isinstance(make := made.nodes[0].make, _Apply):
            make.handed_over = True
    return result


def _compute(steps: Sequence[Hooks], arrays: ArraySet) -> tuple[list[Hooks], ArraySet]:
    fitted, last_input = _fit_in_turn(steps, arrays)
    result = derive(last_input, fitted[-1])
    lineage.ensure(result.nodes, announce=True)
    return fitted, result


def _fit_in_turn(steps: Sequence[AnyStep], arrays: ArraySet) -> tuple[list[AnyStep], ArraySet]:
    fitted: list[AnyStep] = []
    for step in steps:
        arrays = derive(arrays, fitted[-1]) if fitted else arrays
        if step.reads_ratios:  # only their files say that they are tables, so it needs them all at once
            lineage.ensure(arrays.nodes)
        fitted.append(step.fit(arrays))
    return fitted, arrays


def check(steps: Sequence[Hooks], arrays: ArraySet) -> None:
    """Let every step refuse the chip or the cohort before the first one computes."""
    if not isinstance(arrays, ArraySet):
        raise InputError(f"Steps work on a set, not a {type(arrays).__name__}. See ArraySet.from_frames.")
    for node in arrays.ancestry[-1].nodes:
        if isinstance(node.place, RawArray):
            node.place.check_unchanged()
    for step in steps:
        if step.fitted:
            step.fitted.check_chip(type(step).__name__, step.annotation_read(), arrays.chip)
        step.check(arrays.chip)
        # Our steps choose members by the sheet alone, unless a query asks for a fact not yet found.
        if is_ours(type(step)) and not step.fitted:
            with lineage.without_computing(), suppress(QueryError, NotComputedError):
                step.members(arrays)


def derive(arrays: ArraySet, step: Hooks) -> ArraySet:
    """The set that a fitted step makes of `arrays`, with nothing computed yet."""
    if step.fitted:
        step.fitted.check_history(type(step).__name__, arrays)
    recipe, watch = step.watched_recipe(arrays.store, "apply")
    recipe |= {"chip": arrays.chip.key(step.annotation_read()), "fit": step.fitted and step.fitted.key}
    recipes, recipe_key = (*arrays.recipes, recipe), key_of(recipe)
    folder = arrays.store.root / "sets" / browsable(",".join([*arrays.tags, step.label]), key_of(recipes))
    own_copy = step.with_fit(step.fitted)  # without the cached properties of earlier runs
    make = _Apply(own_copy, recipe, watch, folder, label=recipe["step"], chip=arrays.chip, store=arrays.store)
    make.is_library_code, make.makes, make.drops = isinstance(watch, Unwatched), step.makes, step.drops

    subjects, nodes = step.subjects(arrays), []
    for inputs in _inputs(step, subjects, arrays):
        key, own = key_of(recipe_key, [(node.key, node.sheet) for node in inputs.values()]), inputs["array"]
        nodes.append(Node(key, own.id, folder / f"{key}.h5", make, inputs, own.name))
    return ArraySet(
        name=arrays.name,
        chip=arrays.chip,
        store=arrays.store,
        sheet=subjects.sheet,
        nodes=tuple(nodes),
        origin=arrays.origin,
        recipes=recipes,
        pools=(*arrays.pools, key_of(step.sample_choices)),
        paired_by=step.partner_column() or arrays.paired_by,
        source=arrays,
    )


def _inputs(step: Hooks, subjects: ArraySet, arrays: ArraySet) -> list[dict[str, Node]]:
    """For each subject, its own node and the others that the step declared, with their sheet values."""

    def carried(chosen: ArraySet) -> tuple[Node, ...]:
        return chosen.carrying(chosen.sheet_values(step.sheet_columns())).nodes

    inputs = [{"array": node} for node in carried(subjects)]
    if column := step.partner_column():
        candidates = carried(arrays)
        for used, row in zip(inputs, subjects.partners(column, among=arrays), strict=True):
            used |= {} if row is None else {"partner": candidates[row]}
    if step.reads_ratios:
        lineage.ensure(subjects.nodes)  # only their files say that they are tables
        for used, node in zip(inputs, carried(subjects.ratios), strict=True):
            used["ratios"] = node
    return inputs


def _typed(result: ArraySet) -> ArraySet:
    """A set of tables, and each such set just before it, as a `TableSet`."""
    if not result.is_table:
        return result
    tables = TableSet(**vars(result))
    tables.source = result.source and _typed(result.source)
    return tables


@attrs.define(eq=False)
class _Apply(Make):
    """A step as it applies to one set. It is `handed_over` once the user's own code can run again."""

    step: Hooks
    recipe: Mapping[str, Any]
    watch: Watch | Unwatched
    folder: Path
    handed_over: bool = False

    def fingerprint(self) -> str:
        return key_of(self.recipe)

    def prepare(self) -> None:
        # Files made late, as after pruning, must not come from other code than their keys say.
        # Taking the recipe also empties the code's caches, so that the watch sees what it reads.
        if not self.step.recipe().items() <= self.recipe.items() and self.handed_over:
            raise StoreError(
                f"{self.label} has changed since this set was made, and files are missing. Call `process` "
                "again."
            )
        if read_json(self.folder / "recipe.json") is None:
            write_json(self.folder / "recipe.json", self.recipe)
        if self.step.fitted:
            self.step.fitted.shared(self.store)

    def __call__(self, inputs: Mapping[str, Node]) -> Record:
        visible = self.chip.restricted(self.step.annotation_read())
        others = {role: node.load(visible) for role, node in inputs.items()}
        array = others.pop("array")
        array = attrs.evolve(array, partner=others.get("partner"), ratios=others.get("ratios"))

        passes_on = not inputs["array"].is_raw and not array.is_table
        # Copies, since `apply` may work in place on a field that it does not return.
        passed = {name: array[name].copy() for name in array if passes_on and name not in self.step.drops}
        result = self.watch(self.step.apply, array)
        fields, facts = fields_and_facts(result, visible)
        is_table = isinstance(result, pd.DataFrame)
        meta = {"id": array.id, "recipe": self.recipe, "sheet": array.sheet, "table": is_table}
        return Record(fields if is_table else passed | fields, meta | {"facts": {**array.facts, **facts}})
