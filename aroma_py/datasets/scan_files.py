"""Checking two-colour scanner files, pairing their channels, and parsing each only once."""

import functools
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from aroma_py.chips.chip_type import ChipType
from aroma_py.datasets.checking import CheckedFile, check_files, refuse
from aroma_py.datasets.spot_matching import in_chip_order
from aroma_py.errors import InputError
from aroma_py.execution import engine
from aroma_py.formats.source import Source
from aroma_py.formats.spots import DYES, Scan, Spots
from aroma_py.formats.two_color_design import open_scan
from aroma_py.numerics.jit import Values
from aroma_py.storage import record
from aroma_py.storage.keys import content_key, key_of
from aroma_py.storage.store import Store

READER = "two-colour-1"  # raise it when the same files would give other values
_SCAN_ENDING = r"(?i)([._](pair|xys|gpr))(\.txt)?$"
_BYTES_PER_SPOT = 80


def among(found: Sequence[tuple[Source, bool]]) -> list[Source]:
    """The files to check. A broken one goes by its name, so that it is reported and not passed over."""

    def is_scan(item: tuple[Source, bool]) -> bool:
        try:
            return bool(item[1] or re.search(_SCAN_ENDING, item[0].name) or open_scan(item[0]))
        except InputError:
            return item[0].name.lower().endswith(".txt")

    return [
        source for (source, _), kept in zip(found, engine.in_threads(is_scan, found), strict=True) if kept
    ]


def check(sources: Sequence[Source], chip: ChipType, store: Store) -> dict[str, tuple[CheckedFile, ...]]:
    """Each array's files by its name, or one error that lists all the bad files."""
    look = functools.partial(_look, chip=chip, store=store)
    purpose, memory = key_of(READER, chip.identity), _BYTES_PER_SPOT * chip.n_probes
    checked, problems = check_files(sources, store, look, purpose=purpose, file_bytes=memory)
    arrays, unpaired = _by_array(checked, refused=set(sources) - {file.source for file in checked})
    refuse(problems + unpaired)
    return arrays


def signals(file: CheckedFile, chip: ChipType, store: Store) -> Mapping[str, Values]:
    """Each dye's signals by the chip's spots. What the check parsed serves once, and is then deleted."""
    path = _parsed_path(file.id, file.header["dyes"], chip, store)
    try:
        kept = record.read(path, writable=True).arrays
    except record.DamagedError:
        scan, spots = _parse_again(file)
        return in_chip_order(scan, spots, chip)
    with suppress(OSError):
        path.unlink()
    return kept


def check_unchanged(file: CheckedFile) -> None:
    """A file that is gone is no fault while its results are stored."""
    if file.source.path.exists() and not file.stamp.is_current():
        _parse_again(file)


def _parse(source: Source) -> tuple[Scan, Spots, str]:
    """With the key of the file's start and of all that is read from it: a tenth of its bytes to hash."""
    if (scan := open_scan(source)) is None:
        raise source.error(
            "has no header of a NimbleGen pair or xys, Agilent or GenePix file. Give the scanner's own "
            "tab-separated file, or leave it out."
        )
    spots = scan.spots()
    columns = spots.column, spots.row, *spots.signals.values()
    return scan, spots, content_key([source.head(), *(column.data for column in columns)])


def _parse_again(file: CheckedFile) -> tuple[Scan, Spots]:
    scan, spots, content = _parse(file.source)
    if content != file.id:
        raise file.source.error("changed while it was in use. Run again, and its new content is used.")
    return scan, spots


def _parsed_path(content: str, dyes: Sequence[str], chip: ChipType, store: Store) -> Path:
    return store.path("parts", key_of(READER, chip.identity, content, *dyes))


def _look(source: Source, chip: ChipType, store: Store) -> dict[str, Any]:
    scan, spots, content = _parse(source)
    ordered = in_chip_order(scan, spots, chip)
    path = _parsed_path(content, scan.dyes, chip, store)
    # Content seen before, in a file since renamed or touched, has its results or its copy already.
    if not store.recall(path.stem):
        record.write(path, record.Record(ordered))
        store.remember(path.stem, True)
    header = {"array": scan.array, "dyes": scan.dyes, "date": scan.date, "named": spots.probe is not None}
    return {"header": header, "id": content, "size": len(spots.row) * _BYTES_PER_SPOT}


def _by_array(
    files: Sequence[CheckedFile], *, refused: set[Source]
) -> tuple[dict[str, tuple[CheckedFile, ...]], list[str]]:
    """Each array's one or two files, Cy3 first, and a line for each array that lacks a channel."""
    channels: dict[str, dict[str, CheckedFile]] = {}
    problems = []
    for file in files:
        if not file.header["dyes"]:
            problems.append(
                f"{file.source}: is not known to hold either channel. An array needs both: NimbleGen files "
                "with _532 and _635 in their names, or a file with the signals of both dyes."
            )
        for dye in file.header["dyes"]:
            array = channels.setdefault(file.header["array"], {})
            if (other := array.setdefault(dye, file)) is not file:
                if other.header["named"] == file.header["named"]:
                    problems.append(
                        f"{file.source}: has the sample name and channel of {other.source}. Rename one."
                    )
                elif file.header["named"]:  # a pair file beside the same array's xys
                    array[dye] = file
    for name, array in channels.items():
        if len(array) == 1 and not any(source.name.startswith(name) for source in refused):
            ((dye, file),) = array.items()
            lacking = "Cy5 (635)" if dye == "Cy3" else "Cy3 (532)"
            problems.append(
                f"{file.source}: the {lacking} channel is missing. Add its file, or leave this one out."
            )
    whole = {name: array for name, array in channels.items() if len(array) == len(DYES)}
    arrays = {name: tuple(dict.fromkeys(array[dye] for dye in DYES)) for name, array in whole.items()}
    return arrays, list(dict.fromkeys(problems))
