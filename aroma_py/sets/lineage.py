"""Where each array's result is kept and how it is made. Work is found backwards from what is asked for."""

import abc
import contextvars
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import attrs

from aroma_py.chips.chip_type import ChipType
from aroma_py.errors import FailedArrayError, InputError, StoreError, failed_arrays
from aroma_py.execution import engine
from aroma_py.numerics.jit import Values
from aroma_py.sets.array import Array
from aroma_py.storage import record
from aroma_py.storage.record import Record
from aroma_py.storage.store import Store

T = TypeVar("T")
_WORKSPACE = 16  # a task's memory, in multiples of one float32 field
_may_compute = contextvars.ContextVar("may_compute", default=True)


class RawArray(abc.ABC):
    """One array in the user's own files. It is small, and can be pickled."""

    @abc.abstractmethod
    def read(self, chip: ChipType) -> Mapping[str, Values]:
        """The fields, in the chip's order."""

    def check_unchanged(self) -> None:
        """Refuse a file that was edited after it was opened, whose stored results would now be stale."""
        return

    def reading_bytes(self) -> int:
        """The memory that `read` needs."""
        return 0


@attrs.define(eq=False, kw_only=True)
class Make(abc.ABC):
    """How the arrays of one set are made. It can be pickled."""

    label: str
    chip: ChipType
    store: Store
    is_library_code: bool = True
    makes: tuple[str, ...] = ()
    drops: tuple[str, ...] = ()

    @abc.abstractmethod
    def __call__(self, inputs: Mapping[str, "Node"]) -> Record:
        """One array's file, from its inputs."""

    def prepare(self) -> None:
        """Called before any file is made."""
        return


@attrs.frozen(eq=False)
class Node:
    """One array's result. Without `make` it is raw data, or a stored file that cannot be rebuilt.

    Attributes:
        key: Of all that the result is made from.
        id: The key of the raw data's content.
        inputs: What `make` is given: the "array" itself before it, and any others that it reads.
        name, sheet: The sample's name, for messages, and the sheet values that are loaded with it.
    """

    key: str
    id: str
    place: Path | RawArray
    make: Make | None = None
    inputs: Mapping[str, "Node"] = attrs.field(factory=dict)
    name: str = ""
    sheet: Mapping[str, Any] = attrs.field(factory=dict)

    @property
    def path(self) -> Path:
        assert isinstance(self.place, Path)
        return self.place

    @property
    def is_raw(self) -> bool:
        return isinstance(self.place, RawArray)

    def load(self, chip: ChipType) -> Array:
        if isinstance(self.place, RawArray):
            return Array(chip, self.place.read(chip), id=self.id, sheet=self.sheet)
        content = record.read(self.place, writable=True)
        facts, is_table = content.meta["facts"], content.meta.get("table", False)
        return Array(chip, content.arrays, id=self.id, sheet=self.sheet, facts=facts, is_table=is_table)

    def detached(self, *, with_inputs: bool = False) -> "Node":
        """All that a worker needs, without the history behind it."""
        kept = {role: node.detached() for role, node in self.inputs.items() if with_inputs}
        return attrs.evolve(self, make=None, inputs=kept)


class NotComputedError(Exception):
    """A result was needed inside `without_computing`."""


@contextmanager
def without_computing() -> Iterator[None]:
    token = _may_compute.set(False)
    try:
        yield
    finally:
        _may_compute.reset(token)


def missing(nodes: Iterable[Node]) -> list[Node]:
    """The distinct nodes whose files are absent or damaged."""
    stored = {node.key: node for node in nodes if not node.is_raw}.values()
    unknown = [node for node in stored if not record.known_index(node.path)]
    engine.in_threads(record.verify, [node.path for node in unknown if record.exists(node.path)])
    return [node for node in unknown if not record.known_index(node.path)]


def inputs(nodes: Iterable[Node]) -> list[Node]:
    return [used for node in nodes for used in node.inputs.values()]


def ensure(nodes: Sequence[Node], *, announce: bool = False) -> None:
    """Compute what is missing of `nodes`, and of what that needs. `announce` logs even if nothing is."""
    by_make: dict[Make | None, list[Node]] = {}
    for node in nodes:
        by_make.setdefault(node.make, []).append(node)
    for make, alike in by_make.items():
        to_do = missing(alike)
        if to_do and not _may_compute.get():
            raise NotComputedError
        if to_do and make is None:
            raise StoreError(
                f"{to_do[0].path}: missing or damaged, and this set does not know its raw data. Run the "
                "script that made it again."
            )
        ensure(inputs(to_do))
        if make and (announce or (to_do and len(alike) > 1)):  # a look at one array is no news
            reused = len({node.key for node in alike}) - len(to_do)
            engine.log.info("%s: %d to compute, %d reused", make.label, len(to_do), reused)
        if make and to_do:
            make.prepare()
            tasks = [node.detached(with_inputs=True) for node in to_do]
            memory = _task_bytes(make.chip, to_do[0].inputs["array"])
            receipts = _for_each(
                partial(_write, make), tasks, make.store, make.label, memory, make.is_library_code
            )
            for node, receipt in zip(to_do, receipts, strict=True):
                record.accept(node.path, receipt)


def indexes(nodes: Sequence[Node]) -> list[record.Index]:
    """What each stored result holds, once it is there and intact."""
    ensure(nodes)
    found = [record.verify(node.path) for node in nodes]
    if None in found:
        raise record.DamagedError(nodes[found.index(None)].path)
    return list(filter(None, found))


def load_each(nodes: Sequence[Node], chip: ChipType) -> Iterator[Array]:
    ensure(nodes)
    for node in nodes:
        try:
            yield node.load(chip)
        except record.DamagedError:  # it decayed after it was verified
            ensure([node])
            yield node.load(chip)


def map_arrays(
    function: Callable[..., T],
    arguments: tuple[Any, ...],
    nodes: Sequence[Node],
    chip: ChipType,
    store: Store,
    label: str | None,
    is_library_code: bool = False,
) -> Iterator[T]:
    """`function(array, *arguments)` for each node, in parallel and in order."""
    ensure(nodes)
    tasks, memory = [node.detached() for node in nodes], _task_bytes(chip, nodes[0])
    return _for_each(
        lambda node: function(node.load(chip), *arguments), tasks, store, label, memory, is_library_code
    )


def _write(make: Make, node: Node) -> record.Receipt | None:
    return record.write(node.path, make(node.inputs))


def _task_bytes(chip: ChipType, node: Node) -> int:
    loaded = node.place.reading_bytes() if isinstance(node.place, RawArray) else node.path.stat().st_size
    return loaded + 4 * _WORKSPACE * max(len(chip), chip.n_probes // 2)


def _for_each(
    function: Callable[[Node], T],
    nodes: Sequence[Node],
    store: Store,
    label: str | None,
    task_bytes: int,
    is_library_code: bool,
) -> Iterator[T]:
    """`function(node)` for each node. The others go on past a failed array, so that one error names all."""
    attempt, tasks = partial(_attempt, function, label), [(node,) for node in nodes]
    outcomes = engine.run(
        attempt, tasks, store, label=label, task_bytes=task_bytes, is_library_code=is_library_code
    )
    causes = {}
    for node, outcome in zip(nodes, outcomes, strict=True):
        if isinstance(outcome, FailedArrayError):
            causes[node.name] = str(outcome)
        elif not causes:
            yield outcome
    if causes:
        raise failed_arrays(causes)


def _attempt(function: Callable[[Node], T], label: str | None, node: Node) -> T | FailedArrayError:
    """Any other error says which step and sample it came from, since steps know no names."""
    place = f"{label}, on {node.name}" if label else node.name
    try:
        return function(node)
    except FailedArrayError as error:
        return error
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    except Exception as error:
        error.add_note(f"In {place}.")
        raise
