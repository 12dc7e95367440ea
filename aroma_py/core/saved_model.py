"""A model in one file: parameters as JSON, states and the chip as arrays. Loading it runs no code from it."""

import inspect
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from aroma_py.chips.chip_type import ChipType
from aroma_py.core.fit import KEYING, Fit
from aroma_py.core.hooks import Hooks
from aroma_py.core.returned import arrays_and_data
from aroma_py.errors import AromaWarning, InputError
from aroma_py.execution.fingerprint import Fingerprint, is_ours
from aroma_py.execution.watch import named_files
from aroma_py.formats.source import PathLike
from aroma_py.numerics.jit import Values
from aroma_py.storage import record
from aroma_py.storage.record import Record


def save(path: PathLike, steps: Mapping[str, Hooks], method: type | None, chip: ChipType | None) -> None:
    arrays: dict[str, Values] = {}

    def embed(content: Record, group: str) -> dict[str, Any]:
        arrays.update({f"{group}/{name}": values for name, values in content.arrays.items()})
        return {"group": group, "meta": content.meta}

    def embed_chip(chip: ChipType) -> dict[str, Any]:
        return embed(chip.record, f"chips/{chip.record.meta['key']}")

    def encode(value: Any) -> Any:
        if isinstance(value, Hooks):
            entry = {"class": _class_name(type(value)), "recipe": value.recipe(), "python": KEYING}
            entry["parameters"] = {name: encode(item) for name, item in value.parameters.items()}
            entry["files"] = _parameter_files(value)
            if fit := value.fitted:
                entry["fit"] = embed(fit.record, f"fits/{fit.key}")
                entry["chip"] = embed_chip(fit.chip)
            return {"step": entry}
        if isinstance(value, np.ndarray):
            arrays[name := f"parameters/{len(arrays)}"] = value
            return {"array": name}
        if isinstance(value, Path):
            return {"path": str(value)}
        if isinstance(value, list | tuple):
            return {"list" if isinstance(value, list) else "tuple": [encode(item) for item in value]}
        if isinstance(value, Mapping):
            return {"dict": [[encode(name), encode(item)] for name, item in value.items()]}
        if isinstance(value, np.generic):
            return {"scalar": encode(np.asarray(value))}
        if value is None or isinstance(value, str | int | float):
            return value
        raise InputError(
            f"{path}: cannot save a {type(value).__name__} as a parameter. Use plain data or arrays."
        )

    meta = {
        "method": method and _class_name(method),
        "chip": None if chip is None else embed_chip(chip),
        "steps": [[name, encode(s)] for name, s in steps.items()],
    }
    record.write_saved(path, Record(arrays, meta), holding="steps", kind="model")


def load(path: PathLike) -> tuple[dict[str, Any], list[str] | None, ChipType | None]:
    """The steps by name; the method's class name, unless the file holds a lone step; and its chip."""
    saved = record.read_saved(path, holding="steps", kind="model", saved_by="`model.save(path)`")
    try:
        return _decode(path, saved)
    except (AttributeError, LookupError, TypeError) as error:
        raise InputError(f"{path}: not a model that `save` wrote ({error!r}). Save it again.") from error


def _decode(path: PathLike, saved: Record) -> tuple[dict[str, Any], list[str] | None, ChipType | None]:
    chips: dict[str, ChipType] = {}

    def extract(entry: Mapping[str, Any]) -> Record:
        group = entry["group"] + "/"
        arrays = {name.removeprefix(group): v for name, v in saved.arrays.items() if name.startswith(group)}
        return Record(arrays, entry["meta"])

    def extract_chip(entry: Mapping[str, Any]) -> ChipType:
        return chips.setdefault(entry["group"], ChipType(extract(entry)))

    def build(entry: Mapping[str, Any]) -> Hooks:
        cls = find_class(entry["class"], Hooks)
        if cls is None:
            raise InputError(f"{path}: uses the step {entry['class'][1]}. Define or import that class first.")
        parameters = {name: decode(value) for name, value in entry["parameters"].items()}
        fit = Fit(extract(entry["fit"]), extract_chip(entry["chip"])) if "fit" in entry else None
        if entry["recipe"]["version"] < cls.version:
            fit = _migrate(cls, entry["recipe"]["version"], parameters, fit)
        # Parameters that a later release adds take their defaults.
        parameters |= _defaults(cls, parameters)
        _check_loadable(path, cls, entry["recipe"]["version"], parameters)
        step: Hooks = cls.restore(parameters, fit)
        _check_unchanged(path, step, entry)
        return step

    def decode(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        ((kind, content),) = value.items()
        return decoders[kind](content)

    decoders: dict[str, Callable[[Any], Any]] = {
        "step": build,
        "list": lambda items: list(map(decode, items)),
        "tuple": lambda items: tuple(map(decode, items)),
        "dict": lambda items: {decode(name): decode(item) for name, item in items},
        "array": lambda name: saved.arrays[name],
        "scalar": lambda array: decode(array)[()],
        "path": Path,
    }
    steps = {name: decode(step) for name, step in saved.meta["steps"]}
    return steps, saved.meta["method"], saved.meta["chip"] and extract_chip(saved.meta["chip"])


def find_class(name: list[str], base: type) -> Any:
    """A library class by its public name, or the latest definition of a user's class."""
    module, qualname = name
    if module.split(".")[0] == "aroma_py":
        found = getattr(sys.modules["aroma_py"], qualname, None)
        return found if inspect.isclass(found) and issubclass(found, base) else None
    candidates = [cls for cls in _subclasses(base) if cls.__qualname__ == qualname and not is_ours(cls)]
    # attrs builds a class twice, and a notebook keeps old definitions, so prefer what a module holds now.
    current = [cls for cls in candidates if getattr(sys.modules.get(cls.__module__), qualname, None) is cls]
    return next(reversed(current or candidates), None)


def _class_name(cls: type) -> list[str]:
    return [cls.__module__, cls.__qualname__]


def _subclasses(base: Any) -> Iterator[type]:
    for cls in base.__subclasses__():
        yield cls
        yield from _subclasses(cls)


def _defaults(cls: type, given: Mapping[str, Any]) -> dict[str, Any]:
    fields = [field for field in (attrs.fields(cls) if attrs.has(cls) else ()) if field.name not in given]
    defaults = {field.name: field.default for field in fields if field.default is not attrs.NOTHING}
    return {name: value.factory() if hasattr(value, "factory") else value for name, value in defaults.items()}


def _migrate(cls: type[Hooks], version: int, parameters: dict[str, Any], fit: Fit | None) -> Fit | None:
    state = dict(fit.state) if fit else {}
    cls.migrate(version, parameters, state)
    arrays, data = arrays_and_data(state)
    return fit and Fit.of(arrays, {**fit.record.meta, "data": data}, fit.chip)


def _check_loadable(path: PathLike, cls: type[Hooks], version: int, parameters: Mapping[str, Any]) -> None:
    """Parameters are set without the class's own checks, so none may replace a method or name our input."""
    if is_ours(cls) and version > cls.version:
        raise InputError(f"{path}: its {cls.__name__} was saved by a newer aroma_py. Upgrade to use it.")
    for name, value in parameters.items():
        if (
            name.startswith("__")
            or callable(getattr(cls, name, None))
            or (is_ours(cls) and isinstance(value, Path))
        ):
            raise InputError(f"{path}: gives {cls.__name__} a `{name}` that it cannot have. Save it again.")


def _parameter_files(step: Hooks) -> dict[str, str]:
    fingerprint = Fingerprint(type(step))
    for value in step.parameters.values():
        fingerprint.of_parameter(value)
    return {} if is_ours(type(step)) else named_files(fingerprint.named)


def _check_unchanged(path: PathLike, step: Hooks, entry: Mapping[str, Any]) -> None:
    """A user's step must still have the files that it names, and the code that it was fitted with."""
    if is_ours(type(step)):
        return
    name, then, now = type(step).__name__, entry.get("files", {}), _parameter_files(step)
    changed = [file for file, key in then.items() if now.get(file) != key]
    if step.fitted:  # what only the fit read may be left behind, but must not differ
        read = step.fitted.record.meta.get("files", {})
        changed += [
            file for file, key in named_files(filter(os.path.isfile, read)).items() if read[file] != key
        ]
    if changed:
        raise InputError(
            f"{path}: {changed[0]}, which {name} uses, has changed or gone since it was saved. Put it back, "
            "or fit and save the model again."
        )
    if step.fitted and entry["python"] != KEYING:
        message = f"{path}: {name} was fitted under another Python or release, so edits to it go unnoticed."
        warnings.warn(message, AromaWarning, stacklevel=8)
    elif step.fitted and step.recipe()["code"] != entry["recipe"]["code"]:
        raise InputError(
            f"{path}: the code of {name} has changed since it was fitted. Fit and save it again."
        )
