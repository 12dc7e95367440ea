"""Files appear whole or not at all, and an output replaces nothing but an earlier one of its kind."""

import os
import secrets
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from aroma_py.errors import InputError, StoreError
from aroma_py.formats.source import PathLike, as_path

TEMPORARY = ".aroma-????????????????.tmp"
_ELSEWHERE = "Give another name, or move that file away."
_is_input: dict[str, bool] = {}  # by real path: whether this process first read the file, or first wrote it


def protect(path: PathLike) -> None:
    """Note that `path` is an input, so that no export replaces it."""
    _is_input.setdefault(os.path.realpath(as_path(path)), True)


def check_not_input(path: PathLike) -> None:
    if _is_input.get(os.path.realpath(as_path(path))) and as_path(path).is_file():
        raise InputError(f"{path}: is an input, and would be lost. {_ELSEWHERE}")


def check_output(path: PathLike, kind: str, is_kind: Callable[[Path], object]) -> None:
    """Refuse a `path` that cannot be written, or that holds a file which is not a `kind`."""
    path = as_path(path)
    try:
        if path.is_dir():
            raise InputError(f"{path}: is a folder, and a {kind} is one file. Give the file's name.")
        if not path.exists():
            check_folder(path.parent)
        elif not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
            raise InputError(f"{path}: is write-protected. {_ELSEWHERE}")
        elif not _is_stream(path) and path.stat().st_size and not is_kind(path):
            raise InputError(f"{path}: is not an earlier {kind}, and would be lost. {_ELSEWHERE}")
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}). Check the path.") from None


def check_folder(folder: PathLike) -> None:
    """Refuse a folder that can be neither made nor written to."""
    nearest = next(place for place in (as_path(folder), *as_path(folder).parents) if os.path.lexists(place))
    if not nearest.is_dir():
        raise InputError(f"{nearest}: is a file, where a folder is needed. Give a folder's name.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{nearest}: cannot be written to. Choose another folder.")


@contextmanager
def output_file(path: PathLike, *, durable: bool = True) -> Iterator[BinaryIO]:
    """`atomic_write` for a file that a user names: it writes through links and pipes, and keeps the mode."""
    path = as_path(path)
    if _is_stream(path):
        with _explained(path), path.open("ab") as stream:
            yield stream
    else:
        with atomic_write(os.path.realpath(path), durable=durable) as file:
            _copy_permissions(path, Path(file.name))
            yield file
        _is_input.setdefault(os.path.realpath(path), False)


@contextmanager
def atomic_write(path: PathLike, *, durable: bool = True) -> Iterator[BinaryIO]:
    """A binary file that takes the name `path` once it is complete.

    `durable` waits for the disk. A file that has a checksum and can be rebuilt need not.
    """
    path = as_path(path)
    temporary = path.with_name(f".aroma-{secrets.token_hex(8)}.tmp")
    try:
        with _explained(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with temporary.open("xb") as file:
                yield file
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            temporary.replace(path)
    except BaseException:
        with suppress(OSError):
            temporary.unlink()
        raise


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(
            f"{path}: cannot be written ({error.strerror or error}). Free some space or choose a writable "
            "folder, then run again: finished work is kept."
        ) from None


def _is_stream(path: Path) -> bool:
    """A pipe or a device; or /dev/stdout, wherever the shell has sent it."""
    return path.exists() and (not path.is_file() or str(path.parent) in ("/dev", "/dev/fd"))


def _copy_permissions(old: Path, new: Path) -> None:
    with suppress(OSError, AttributeError):  # there may be no old file, and not every system has owners
        status = old.stat()
        new.chmod(stat.S_IMODE(status.st_mode))
        os.chown(new, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)
