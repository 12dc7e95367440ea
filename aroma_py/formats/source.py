"""Input files wherever they lie: loose or in a tar or zip, gzipped or not. Nothing is ever unpacked."""

import io
import os
import re
import stat
import tarfile
import threading
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

import attrs
import numpy as np
from isal import igzip, isal_zlib

from aroma_py.errors import InputError
from aroma_py.formats.gzip_seeking import SeekableGzip

PathLike = str | os.PathLike[str]
Buffer = bytes | bytearray | memoryview

MAX_BYTES = 1500 << 20  # of a file that is read whole; the largest real one is a CDF of 612 MB
_COMPRESSED_TAR = (".tar.gz", ".tgz")
_reused = threading.local()
_GZIP = b"\x1f\x8b"
_BROKEN: tuple[Any, ...] = (
    EOFError,
    igzip.BadGzipFile,
    isal_zlib.error,
    zlib.error,
    zipfile.BadZipFile,
)


def as_path(place: PathLike) -> Path:
    return Path(os.path.expanduser(place)).absolute()  # noqa: PTH111 (pathlib raises for ~nobody)


@attrs.frozen
class Source:
    """One input file. `member` names it inside an archive, and `extent` is its bytes' place in a tar."""

    path: Path
    member: str | None = None
    extent: tuple[int, int] | None = None

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "path", Path(os.path.expanduser(self.path)))  # noqa: PTH111

    @property
    def name(self) -> str:
        """The file's own name, without folders or a `.gz` ending."""
        last = re.split(r"[/\\]", self.member)[-1] if self.member else self.path.name
        return _printable(re.sub(r"(?i)\.gz$", "", last))

    def __str__(self) -> str:
        return _printable(f"{self.path}:{self.member}" if self.member else str(self.path))

    def error(self, problem: str) -> InputError:
        return InputError(f"{self}: {problem}")

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """The content, decompressed. Failures to read it become an `InputError`."""
        try:
            with ExitStack() as stack:
                stream: Any = stack.enter_context(self.path.open("rb"))
                if self.extent:
                    stream = io.BufferedReader(_Extent(_as_tar(stream), *self.extent))
                elif self.member:
                    stream = stack.enter_context(_open_in_zip(self, stream))
                if stream.peek(2)[:2] == _GZIP:
                    stream = stack.enter_context(igzip.IGzipFile(fileobj=stream))  # type: ignore[no-untyped-call]
                yield cast(BinaryIO, stream)
        except _BROKEN as error:
            raise self.error(f"truncated or damaged compressed data ({error}). Copy it again.") from None
        except MemoryError:
            raise self.error("does not fit in memory. Check that it is what its name says.") from None
        except OSError as error:
            raise self.error(f"cannot be read ({error.strerror or error}). Check the path.") from None

    def head(self, size: int = 1 << 16) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def chunks(self, size: int = 1 << 20) -> Iterator[bytes]:
        with self.open() as stream:
            while chunk := stream.read(size):
                yield chunk

    def read(self, limit: int = MAX_BYTES, *, briefly: bool = False) -> Buffer:
        """The whole content, if it is at most `limit` bytes.

        What is read `briefly` is overwritten by the thread's next such read. Clearing new memory for each
        of many large files would take as long as reading them.
        """
        with self.open() as stream:
            stored = self.extent[1] if self.extent else self.path.stat().st_size
            data, size = getattr(_reused, "data", None) if briefly else None, 0
            if data is None or len(data) <= min(stored, limit):
                # numpy asks for huge pages, which fill five times faster than those of `bytes`.
                data = np.empty(min(stored, limit) + 1, np.uint8)
            while count := cast(io.BufferedIOBase, stream).readinto(data.data[size : size + (1 << 20)]):
                size += count
                if size > limit:
                    raise self.error(
                        f"larger than {limit >> 20} MB, which no real file of its kind is. Check it."
                    )
                if size == len(data):  # it is compressed
                    larger = np.empty(min(4 * size, limit + 1), np.uint8)
                    larger[:size], data = data, larger
        if briefly:
            _reused.data = data
        return data.data[:size]


class _Extent(io.RawIOBase):
    def __init__(self, file: Any, start: int, size: int) -> None:
        self._file, self._left = file, size
        file.seek(start)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._file.readinto(memoryview(buffer)[: self._left])
        self._left -= count
        return count


def _printable(name: str) -> str:
    """A file's name with any bytes that are not UTF-8 written as in `caf\\xe9`, so that it can be stored."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _as_tar(file: io.BufferedReader) -> Any:
    return SeekableGzip(file) if file.peek(2)[:2] == _GZIP else file


def _open_in_zip(source: Source, stream: BinaryIO) -> Any:
    try:
        bundle = zipfile.ZipFile(stream)
        member: Any = bundle.open(str(source.member))
    except (KeyError, NotImplementedError, RuntimeError, ValueError) as error:
        raise source.error(f"cannot be read from the zip ({error}). Unzip it and give the file.") from None
    if bundle.getinfo(str(source.member)).compress_type == zipfile.ZIP_DEFLATED:
        member._decompressor = isal_zlib.decompressobj(-15)  # zlib's would take most of a chip's compile
    return member


def expand(places: PathLike | Iterable[PathLike]) -> list[tuple[Source, bool]]:
    """The files in the given files, folders, tars and zips, each with whether it was named outright."""
    found: list[tuple[Source, bool]] = []
    for place in [places] if isinstance(places, str | os.PathLike) else places:
        path = as_path(place)
        try:
            is_folder = stat.S_ISDIR(path.stat().st_mode)
            files = [file for file in sorted(path.iterdir()) if not file.is_dir()] if is_folder else [path]
        except (FileNotFoundError, NotADirectoryError):
            raise InputError(f"{Source(path)}: no such file or folder. Check the path.") from None
        except OSError as error:
            raise Source(path).error(f"cannot be read ({error.strerror}). Check its permissions.") from None
        # Among other files, a compressed tar is most often a backup or a download of something else.
        opened = [file for file in files if not file.name.lower().endswith(_COMPRESSED_TAR)] or files
        found += [(source, source == Source(path)) for source in _unpacked(opened)]
    # Dot-files include the ._ shadows that macOS adds to folders and archives.
    return [(source, named) for source, named in found if named or not source.name.startswith(".")]


def nested(places: Iterable[PathLike]) -> list[Source]:
    """What `expand` leaves out of folders: the files of their subfolders and compressed tars."""
    files = []
    for top in map(as_path, places):
        for folder, subfolders, names in os.walk(top):
            if Path(folder) == top:
                names = [name for name in names if name.lower().endswith(_COMPRESSED_TAR)]
            elif "chips" in subfolders and {"memos", "sets"} & set(subfolders):
                subfolders.clear()  # a store
                continue
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            files += [Path(folder, name) for name in sorted(names)]
    sources = _unpacked([file for file in files if os.path.isfile(file)])
    return [source for source in sources if not source.name.startswith(".")]


def _unpacked(files: Sequence[Path]) -> list[Source]:
    """The files, with archives' members for archives. One that was unpacked in place counts once."""
    loose = {Source(file).name for file in files}
    sources = (source for file in files for source in _members(file))
    return [source for source in sources if not source.member or source.name not in loose]


def _members(path: Path) -> list[Source]:
    """An archive's files. Archives go by their endings, so that listing a folder opens no array."""
    source, name = Source(path), path.name.lower()
    try:
        if name.endswith(".zip"):
            with zipfile.ZipFile(path) as bundle:
                return [Source(path, item.filename) for item in bundle.infolist() if not item.is_dir()]
        if name.endswith((".tar", *_COMPRESSED_TAR)):
            with path.open("rb") as file:
                return _tar_members(path, io.BufferedReader(_as_tar(file)))
    except (*_BROKEN, tarfile.TarError, OSError, NotImplementedError, ValueError) as error:
        raise source.error(f"a truncated or damaged archive ({error}). Copy it again.") from None
    return [source]


def _tar_members(path: Path, stream: BinaryIO) -> list[Source]:
    with tarfile.open(fileobj=stream, mode="r:") as tar:
        items = [item for item in tar if item.isreg() and not item.issparse()]
        # tarfile takes a cut or damaged header for the end, and would drop the files after it.
        stream.seek(tar.offset)
        if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("no end mark")
        while stream.read(1 << 20):  # to gzip's checksum
            pass
    return [Source(path, item.name, (item.offset_data, item.size)) for item in items]
