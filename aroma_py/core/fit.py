"""A fitted state, and what it may be applied to."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from aroma_py.chips.chip_type import ChipType
from aroma_py.errors import InputError
from aroma_py.execution import engine, fingerprint
from aroma_py.execution.sending import Shared
from aroma_py.sets.array_set import ArraySet
from aroma_py.storage import record
from aroma_py.storage.keys import key_of
from aroma_py.storage.record import Record
from aroma_py.storage.store import Store

# The keys of a user's code can be compared only under the same Python and the same rule for making them.
KEYING = [*sys.version_info[:2], fingerprint.VERSION]


@attrs.frozen(eq=False)
class Fit:
    """A fitted state, addressed by its content. `ids` are the arrays that it was estimated from."""

    record: Record
    chip: ChipType

    @classmethod
    def of(cls, arrays: Mapping[str, Any], meta: Mapping[str, Any], chip: ChipType) -> "Fit":
        """`meta` has the rest of the state in `data`, the members' `ids`, and the steps it came `after`."""
        key = key_of(engine.keyed(arrays), meta["data"], meta["ids"], meta["after"])
        return cls(Record(arrays, {**meta, "chip": chip.record.meta["key"], "key": key}), chip)

    @property
    def key(self) -> str:
        return str(self.record.meta["key"])

    @property
    def ids(self) -> list[str]:
        return list(self.record.meta["ids"])

    @property
    def state(self) -> Mapping[str, Any]:
        return {**self.record.meta["data"], **self.record.arrays}

    def shared(self, store: Store) -> Shared["Fit"]:
        return Shared(
            self, _load, (store.keep("fits", self.key, self.record), self.chip.shared(store).address)
        )

    def check_history(self, step_name: str, arrays: ArraySet) -> None:
        then, now = self.record.meta["after"], history(arrays)
        if len(then) != len(now) or not all(map(_is_same_step, then, now)):
            before, after = (", ".join(step[0] for step in steps) or "no other step" for steps in (then, now))
            change = (
                f"after {after}" if before != after else "after those with other parameters, code or files"
            )
            raise InputError(
                f"{step_name} was fitted after {before}, but is used {change}, and would give wrong values. "
                "Apply the same steps first, or fit it again."
            )

    def check_chip(self, step_name: str, annotation: tuple[str, ...] | None, chip: ChipType) -> None:
        if self.chip.key(annotation) != chip.key(annotation):
            raise InputError(
                f"{step_name} was fitted on {self.chip.name} ({self.chip.build}), and these arrays "
                f"have other loci or annotation ({chip.name}, {chip.build}). Open them with the model's own "
                "`chip`, or fit again."
            )


def history(arrays: ArraySet) -> list[list[Any]]:
    """The steps so far: name, parameters, any user's code and files. A set may choose its own `loci`."""
    return [
        [
            recipe["step"],
            {name: value for name, value in recipe["parameters"].items() if name != "loci"}
            | {f"file {name}": key for name, key in recipe.get("files", {}).items() if os.path.isfile(name)},
            {str(KEYING): recipe["code"]} if "code" in recipe else {},
        ]
        for recipe in arrays.recipes
    ]


def _is_same_step(then: list[Any], now: list[Any]) -> bool:
    (old_name, old_parameters, *old_code), (name, parameters, code) = then, now
    if code and dict(*old_code).keys() != code.keys():  # a user's step, keyed under another rule
        return bool(name == old_name)
    # A parameter that a later release added cannot have differed.
    agree = all(parameters.get(key, value) == value for key, value in old_parameters.items())
    return bool(name == old_name and agree and dict(*old_code) == code)


def _load(path: Path, chip_address: tuple[Any, ...]) -> Fit:
    return Fit(record.read(path), ChipType.from_store(*chip_address))
