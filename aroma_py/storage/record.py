"""Named arrays and JSON metadata in one checksummed HDF5 file. docs/store-format.md has the layout."""

import io
import json
import math
import os
import struct
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import attrs
import numpy as np
from isal.isal_zlib import crc32

from aroma_py.errors import InputError, StoreError
from aroma_py.formats.output import atomic_write, check_output, output_file
from aroma_py.formats.source import PathLike, as_path
from aroma_py.numerics.jit import Values

FORMAT = 1
_MAGIC = b"aroma_py"
_FOOTER = struct.Struct("<QI8s")  # length of the index, CRC-32 of all that precedes the footer, magic


class DamagedError(StoreError):
    def __init__(self, message: str | Path) -> None:
        remedy = "missing or damaged. Run the same step again to rebuild it."
        super().__init__(f"{message}: {remedy}" if isinstance(message, Path) else message)


def unreadable(error: OSError) -> StoreError:
    return StoreError(f"{error.filename}: cannot be read ({error.strerror}). Check the store's permissions.")


@attrs.frozen(eq=False)
class Record:
    arrays: Mapping[str, Values]
    meta: Mapping[str, Any] = attrs.field(factory=dict)


@attrs.frozen
class Index:
    """What a file holds, and where: dtype, shape and byte offset by name."""

    arrays: Mapping[str, tuple[str, list[int], int]]
    meta: Mapping[str, Any]


Receipt = tuple[tuple[int, ...], Index]  # a sound file's `signature`, and what it holds


def write(path: Path, record: Record, *, durable: bool = False) -> Receipt | None:
    """Write the file. The receipt is for `accept` in another process."""
    with atomic_write(path, durable=durable) as out:
        index = _dump(record, out)
        inode = os.fstat(out.fileno()).st_ino
    with suppress(OSError):  # it need not be read back, unless another run's file has taken its place
        if (status := path.stat()).st_ino == inode:
            receipt = signature(status), _parse_index(path, index)
            accept(path, receipt)
            return receipt
    return None


def accept(path: Path, receipt: Receipt | None) -> None:
    """Take the file for verified, for as long as it is what its writer saw."""
    if receipt:
        _verified[path] = receipt


def _dump(record: Record, out: BinaryIO) -> bytes:
    """Write the file, and return its index."""
    from aroma_py.storage import hdf5  # readers go by the index, and start faster without h5py

    texts = {name for name, values in record.arrays.items() if values.dtype.kind in "OTU"}
    arrays = {**record.arrays} | {
        name: np.char.encode(record.arrays[name].astype(object).astype(str)) for name in texts
    }
    parts, offsets = hdf5.pieces(arrays, FORMAT, json.dumps(record.meta).encode())
    places = {
        name: ("text" * (name in texts) + x.dtype.str, x.shape, offsets[name]) for name, x in arrays.items()
    }
    index = json.dumps({"format": FORMAT, "arrays": places, "meta": record.meta}).encode()
    checksum = 0
    for part in [*parts, index]:
        out.write(part)
        checksum = crc32(part, checksum)
    out.write(_FOOTER.pack(len(index), checksum, _MAGIC))
    return index


def read(path: Path, *, writable: bool = False) -> Record:
    """The whole file, checked against its checksum."""
    try:
        with path.open("rb") as file:
            length, index_length, checksum = _footer(file)
            image = np.empty(length, np.uint8)
            if file.readinto(image.data) != length or crc32(image.data) != checksum:
                raise OSError
    except OSError:
        _verified.pop(path, None)
        raise DamagedError(path) from None
    image.flags.writeable = writable
    index = _parse_index(path, image[length - index_length :].tobytes())
    arrays = {}
    for name, (dtype, shape, offset) in index.arrays.items():
        values = np.frombuffer(image, dtype.removeprefix("text"), math.prod(shape), offset).reshape(shape)
        arrays[name] = np.char.decode(values).astype(str) if dtype.startswith("text") else values
    return Record(arrays, index.meta)


def write_saved(path: PathLike, content: Record, *, holding: str, kind: str) -> None:
    """Write a file that a user names. See `read_saved`."""
    check_saved(path, holding=holding, kind=kind)
    with output_file(path) as out:
        _dump(content, out)


def check_saved(path: PathLike, *, holding: str, kind: str) -> None:
    check_output(path, f"saved {kind}", lambda old: (index := verify(old)) and holding in index.meta)


def read_saved(path: PathLike, *, holding: str, kind: str, saved_by: str) -> Record:
    """A file that a user names, which is of the right `kind` if its metadata is `holding` that entry."""
    with suppress(DamagedError):
        if holding in (content := read(as_path(path))).meta:
            return content
    raise InputError(f"{path}: missing, damaged, or not a saved {kind}. Write it with {saved_by}.")


_verified: dict[Path, Receipt] = {}


def signature(status: os.stat_result) -> tuple[int, ...]:
    """What changes whenever a file does. Unlike the modification time, ctime cannot be set back."""
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError as error:
        raise unreadable(error) from None


def known_index(path: Path) -> Index | None:
    """The index, if this process has verified the file and it has not changed since."""
    try:
        seen, index = _verified[path]
        return index if seen == signature(path.stat()) else None
    except (KeyError, OSError):
        return None


def verify(path: Path) -> Index | None:
    """The file's index if it exists and is intact."""
    if index := known_index(path):
        return index
    try:
        with path.open("rb", buffering=0) as file:
            seen = signature(os.fstat(file.fileno()))
            length, index_length, checksum = _footer(file)
            running = 0
            for start in range(0, length, 1 << 19):
                running = crc32(file.read(min(1 << 19, length - start)), running)
            if running != checksum:
                return None
            file.seek(length - index_length)
            index = _parse_index(path, file.read(index_length))
    except OSError:
        return None
    _verified[path] = seen, index
    return index


def has_footer(path: Path) -> bool:
    """Whether the file ends as ours do, without reading the rest."""
    try:
        with path.open("rb") as file:
            return bool(_footer(file))
    except OSError:
        return False


def read_into(path: str, offset: int, out: Values) -> None:
    """Fill `out` from a byte offset of a file that has been verified."""
    try:
        with io.FileIO(path) as file:
            file.seek(offset)
            if file.readinto(out.data) != out.nbytes:
                raise OSError
    except OSError:
        raise DamagedError(Path(path)) from None


def _footer(file: BinaryIO) -> tuple[int, int, int]:
    length = file.seek(-_FOOTER.size, os.SEEK_END)
    index_length, checksum, magic = _FOOTER.unpack(file.read(_FOOTER.size))
    file.seek(max(0, length - index_length))
    # The checksum does not cover the footer, so see that its length does lead to the index.
    if magic != _MAGIC or index_length > length or file.read(10) != b'{"format":':
        raise OSError
    file.seek(0)
    return length, index_length, checksum


def _parse_index(path: Path, text: bytes) -> Index:
    index = json.loads(text)
    if index["format"] > FORMAT:
        raise StoreError(
            f"{path}: written by a newer aroma_py (format {index['format']}). Upgrade to read it."
        )
    return Index(index["arrays"], index["meta"])
