"""Checking every raw file before any is used, and reading it only while it is still what was checked."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import attrs

from aroma_py.errors import InputError
from aroma_py.execution import engine
from aroma_py.formats.source import Buffer, PathLike, Source, as_path
from aroma_py.storage.keys import content_key
from aroma_py.storage.store import Stamp, Store

# Raises InputError if a file is bad, and else returns its `CheckedFile`'s id, size and header as JSON data.
Examiner = Callable[[Source], Mapping[str, Any]]


@attrs.frozen(eq=False)
class CheckedFile:
    """A sound file. `id` is the key of its content, the same whether or not it is gzipped."""

    stamp: Stamp
    id: str
    size: int
    header: Mapping[str, Any]

    @property
    def source(self) -> Source:
        return self.stamp.source

    def read(self) -> Buffer:
        """The content, until this thread next reads a raw file."""
        data = self.source.read(briefly=True)
        self.confirm([data])
        return data

    def check_unchanged(self) -> None:
        """A file that is gone is no fault while its results are stored."""
        if self.source.path.exists():
            self.confirm(self.source.chunks())

    def confirm(self, content: Iterable[Buffer]) -> None:
        """After reading: refuse a file that has changed since it was checked."""
        # Another node of a cluster, or a chmod, may give another stamp for the same content.
        if not self.stamp.is_current() and content_key(content) != self.id:
            self.stamp.check()


def check_files(
    sources: Sequence[Source], store: Store, examine: Examiner, *, purpose: str, file_bytes: int
) -> tuple[list[CheckedFile], list[str]]:
    """The sound files, and a line for each of the others. An untouched file is examined once only.

    `purpose` names the examiner and its version; `file_bytes` is the memory that one file needs.
    """
    outcomes: dict[Source, CheckedFile | str] = {}
    for source in sources:
        if known := store.recall_inspection(source, purpose):
            outcomes[source] = CheckedFile(known[1], **known[0])
    tasks = [(source,) for source in sources if source not in outcomes]
    check = partial(_check, store, examine, purpose)
    checked = engine.run(
        check, tasks, store, label="Checking files", task_bytes=file_bytes, is_library_code=True
    )
    outcomes |= {task[0]: outcome for task, outcome in zip(tasks, checked, strict=True)}

    files: dict[str, CheckedFile] = {}
    problems = []
    for outcome in map(outcomes.__getitem__, sources):
        if isinstance(outcome, str):
            problems.append(outcome)
        elif outcome.id in files:
            problems.append(f"{outcome.source}: a duplicate of {files[outcome.id].source}. Remove one.")
        else:
            files[outcome.id] = outcome
    return list(files.values()), problems


def refuse(problems: Sequence[str]) -> None:
    """Raise one error that lists all the bad files, if there are any."""
    if len(problems) > 1:
        raise InputError("\n  ".join([f"{len(problems)} files cannot be used:", *problems]))
    if problems:
        raise InputError(problems[0])


def same_names(names: Iterable[tuple[str, Source]]) -> list[str]:
    """A line for each file whose sample name an earlier file has."""
    first: dict[str, Source] = {}
    return [
        f"{source}: has the same sample name as {first[name]}. Rename or remove one."
        for name, source in names
        if first.setdefault(name, source) is not source
    ]


def set_name(places: PathLike | Iterable[PathLike], sources: Sequence[Source]) -> str:
    """What to call a set: its folder or tar, or else its first file's folder."""
    path = as_path(places) if isinstance(places, str | os.PathLike) else sources[0].path
    if sources[0].member and not path.is_dir():
        return re.sub(r"(?i)(_RAW)?\.(tar|tgz|zip)$", "", Source(path).name)
    folder = (path if path.is_dir() else path.parent).resolve()
    in_aroma_tree = folder.parent.parent.name == "rawData"  # rawData/<data set>/<chip type>
    return Source(folder.parent if in_aroma_tree else folder).name


def _check(store: Store, examine: Examiner, purpose: str, source: Source) -> CheckedFile | str:
    try:
        found, stamp = store.inspect(source, purpose, examine)
    except InputError as error:
        return str(error)
    return CheckedFile(stamp, **found)
