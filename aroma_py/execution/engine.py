"""The one joblib call, with its memory budget, progress bars and log."""

import functools
import logging
import os
import re
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import attrs
import joblib
import threadpoolctl
from joblib.parallel import get_active_backend

from aroma_py.errors import InputError
from aroma_py.execution.gate import Gate
from aroma_py.execution.sending import Job
from aroma_py.storage.keys import canonical
from aroma_py.storage.store import Store

log = logging.getLogger("aroma_py")
T = TypeVar("T")

_INTERPRETER_BYTES = 300_000_000  # Python, the libraries and the compiled kernels
_SMALL_TASK_BYTES = 8_000_000  # such a task is mostly Python, which threads can only take turns at
_TASKS_FOR_PROCESSES = 400  # small tasks that repay the second or two that starting them takes


def _as_bytes(size: int | float | str) -> int:
    match = re.fullmatch(r"(\d+\.?\d*) *(?:([KMGT])(I?)B?|B)?", str(size).strip().upper())
    if not match or not float(match[1]):
        raise InputError(f"{size!r} is not an amount of memory. Write it like '500MB' or '8GB'.")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** " KMGT".index(match[2] or " "))


@attrs.define
class Settings:
    """How work is run. No result depends on `memory` or `progress`."""

    memory: int
    progress: bool | None = None  # None: only on a terminal or in a notebook
    # Values in one block of a cohort. It does not follow the budget, since it decides the order of sums.
    block_values: int = 1 << 23


settings = Settings(_as_bytes(os.environ.get("AROMA_PY_MEMORY", "4GB")))


def configure(*, memory: int | str | None = None, progress: bool | None = None) -> None:
    """Set the memory budget (bytes, or text such as "8GB") and whether progress bars show."""
    if memory is not None:
        settings.memory = _as_bytes(memory)
    if progress is not None:
        settings.progress = progress


def run(
    function: Callable[..., T],
    tasks: Sequence[tuple[Any, ...]],
    store: Store,
    *,
    label: str | None,
    task_bytes: int,
    is_library_code: bool = False,
) -> Iterator[T]:
    """`function(*task)` for each task, in order.

    What all tasks share belongs in `function`, which is sent as a `Job`. Unless it `is_library_code` it may
    have side effects, and leaves this process only if the user says so.
    """
    if not tasks:
        return
    backend, workers = _workers(len(tasks), task_bytes, is_library_code)
    parallel = joblib.Parallel(workers, backend=backend, return_as="generator", max_nbytes=None)
    with one_blas_thread(), Gate() as gate:
        job = Job(function, store)
        results = parallel(joblib.delayed(gate)(_call, job, task) for task in tasks)
        try:
            yield from _with_progress(results, len(tasks), label)
        finally:
            with warnings.catch_warnings(action="ignore"):  # joblib remarks on the tasks that it drops
                results.close()


def _workers(count: int, task_bytes: int, is_library_code: bool) -> tuple[Any, int]:
    """The backend and its size: what a `joblib.parallel_config` block says, or else what suits the tasks."""
    threads, _ = get_active_backend(prefer="threads")
    backend, workers = get_active_backend()
    if workers is not None or not getattr(threads, "supports_sharedmem", False):
        return threads, workers or -1
    budget, most = settings.memory - _INTERPRETER_BYTES, min(_cores(), count)
    if is_library_code and count >= _TASKS_FOR_PROCESSES and task_bytes < _SMALL_TASK_BYTES:
        processes = min(most, budget // (_INTERPRETER_BYTES + _SMALL_TASK_BYTES))
        if processes > 1:
            return backend, processes  # joblib's default is processes
    return threads, max(1, min(most, budget // max(1, task_bytes)))


def in_threads(function: Callable[[Any], T], items: Sequence[Any]) -> list[T]:
    """`function(item)` for each item, in this process whatever the backend, as for checking files."""
    if len(items) < 2:
        return [function(item) for item in items]
    parallel = joblib.Parallel(min(_cores(), len(items)), backend="threading")
    with Gate() as gate:
        return list(parallel(joblib.delayed(gate)(function, item) for item in items))


def keyed(arrays: Mapping[str, Any]) -> dict[str, Any]:
    """What stands for each array in `key_of`, hashed side by side."""
    return dict(zip(arrays, in_threads(canonical, list(arrays.values())), strict=True))


def _call(job: Job, arguments: tuple[Any, ...]) -> Any:
    """In one tuple, since joblib parks large arguments on a Dask worker, whose death would lose them."""
    with one_blas_thread():
        return job.function(*arguments)


def _with_progress(results: Iterator[T], total: int, label: str | None) -> Iterator[T]:
    if label is None or settings.progress is False:
        yield from results
        return
    with warnings.catch_warnings(action="ignore"):  # a notebook without widgets gets the plain bar
        from tqdm.auto import tqdm
    hidden = None if settings.progress is None else False
    yield from tqdm(results, desc=label, total=total, leave=False, delay=0.5, disable=hidden)


_cores = functools.cache(joblib.cpu_count)
_blas = functools.cache(threadpoolctl.ThreadpoolController)
_blas_lock = threading.Lock()
_blas_limits: list[Any] = []


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS splits sums by its thread count, which would let the cores change the last bits."""
    with _blas_lock:
        _blas_limits.append(None if _blas_limits else _blas().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _blas_lock:
            if limit := _blas_limits.pop():
                limit.restore_original_limits()
