"""A set of Affymetrix CEL files."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from aroma_py.chips.chip_type import ChipType
from aroma_py.chips.halves import halves, joined
from aroma_py.chips.known_chips import comparable
from aroma_py.datasets import two_chip
from aroma_py.datasets.checking import CheckedFile, check_files, refuse, same_names, set_name
from aroma_py.errors import InputError
from aroma_py.formats import cel
from aroma_py.formats.source import PathLike, Source, as_path, expand
from aroma_py.numerics.jit import Values
from aroma_py.numerics.probes.picking import picked
from aroma_py.sets.array_set import ArraySet, store_for
from aroma_py.sets.lineage import Node, RawArray
from aroma_py.sets.sample_sheet import annotate, sample_name
from aroma_py.sets.vocabulary import Origin
from aroma_py.storage.keys import content_key, key_of
from aroma_py.storage.store import DEFAULT_STORE, Store

_READER = "cel-1"  # raise it when the same file would give other values
_BYTES_A_CELL = 40  # to check a file
_LARGEST_CHIP_BYTES = _BYTES_A_CELL * 7_000_000


class CelSet(ArraySet):
    """Raw probe intensities: `pm`, and `mm` if the chip has mismatch probes."""

    raw_origin = Origin.CEL_FILES

    @classmethod
    def open(
        cls,
        files: PathLike | Iterable[PathLike],
        chip: ChipType | list[ChipType] | tuple[ChipType, ...],
        *,
        store: PathLike | None = None,
        samples: PathLike | pd.DataFrame | None = None,
        name: str | None = None,
    ) -> Self:
        """Check and name the CEL files in a folder, a tar, a zip or a list. They are only ever read.

        Args:
            chip: The chip, or the two of a 100K or 500K study, whose arrays are then paired into samples.
            store: The folder for results; by default the chip's store, or else `results`.
            samples: A sample sheet, with a `sample` or a `file` column.
        """
        chip = joined(chip) if isinstance(chip, list | tuple) else chip
        kept_in = store_for(chip, store)
        if "cell" not in chip.probes:
            raise InputError(f"The chip {chip.name} has no Affymetrix layout. Build it with its CDF.")
        files = files if isinstance(files, str | os.PathLike) else list(files)
        if not (found := _cel_files(files)):
            raise InputError(f"{files}: holds no CEL file. Give the folder that they are in, or their tar.")
        sources = [source for source, _ in found]
        memory = _BYTES_A_CELL * chip.shape[0] * chip.shape[1] // len(halves(chip))
        checked, problems = check_files(sources, kept_in, _examine, purpose=_READER, file_bytes=memory)
        by_half, strays = _by_half(checked, chip)
        if len(by_half) == 2:
            refuse(problems + strays)
            by_sample, samples = two_chip.paired(by_half, samples)
        else:
            named = [(sample_name(file.source.name), file) for file in checked]
            refuse(problems + strays + same_names((name, file.source) for name, file in named))
            by_sample = {name: [file] for name, file in named}

        dates = [own[0].header["scan_date"] for own in by_sample.values()]
        headers = pd.DataFrame(index=pd.Index(list(by_sample), name="sample"))
        headers["scan_date"] = pd.to_datetime(dates, errors="coerce", format="ISO8601")
        sheet = annotate(headers, samples, whole=not all(outright for _, outright in found))
        nodes = tuple(_node(own, chip) for own in by_sample.values())
        return cls(name=name or set_name(files, sources), chip=chip, store=kept_in, sheet=sheet, nodes=nodes)

    @classmethod
    def by_name(
        cls,
        name: str,
        *,
        chip_type: str,
        root: PathLike = ".",
        store: PathLike = DEFAULT_STORE,
        samples: PathLike | pd.DataFrame | None = None,
        build: str | None = None,
    ) -> Self:
        """Open `rawData/<name>/<chip_type>` of an aroma folder tree, with the chip's `annotationData`.

        Tags choose among several CDFs, as in `chip_type="GenomeWideSNP_6,Full"`.
        """
        plain_type, root = chip_type.split(",")[0], as_path(root)
        raw, library = (
            Path(root, "rawData", name, plain_type),
            Path(root, "annotationData", "chipTypes", plain_type),
        )
        if not raw.is_dir():
            known = [
                f"{path.parent.name}/{path.name}" for path in Path(root).glob("rawData/*/*") if path.is_dir()
            ]
            raise InputError(f"{raw}: no such folder. The data sets there are: {', '.join(known) or 'none'}.")
        chip = ChipType.from_files(library, store=store, build=build, name=chip_type)
        return cls.open(raw, chip, store=store, samples=samples, name=name)

    @property
    def fields(self) -> tuple[str, ...]:
        return _fields(self.chip) if self.is_raw else super().fields


def chip_names(files: PathLike | Iterable[PathLike], store: PathLike) -> list[str]:
    """The chips that these CEL files name. The store remembers the check, so `open` does not repeat it."""
    sources = [source for source, _ in _cel_files(files)]
    checked, _ = check_files(sources, Store(store), _examine, purpose=_READER, file_bytes=_LARGEST_CHIP_BYTES)
    return sorted({file.header["chip"] for file in checked} - {None})


def _cel_files(places: PathLike | Iterable[PathLike]) -> list[tuple[Source, bool]]:
    """Each with whether it was named outright."""
    return [(source, named) for source, named in expand(places) if named or is_cel(source)]


def _fields(chip: ChipType) -> tuple[str, ...]:
    return ("pm", "mm") if "mm_cell" in chip.probes else ("pm",)


def is_cel(source: Source) -> bool:
    """By name if that is plain, so that a broken CEL file is reported rather than passed over."""
    if re.search(r"(?i)\.cel(\.(bz2|xz|z|zst|7z|rar))?$", source.name):
        return True
    try:
        return cel.looks_like_cel(source.head(64))
    except InputError:
        return False


def _examine(source: Source) -> dict[str, Any]:
    data = source.read(cel.MAX_BYTES, briefly=True)
    parsed = cel.parse(source, data)
    if not np.isfinite(parsed.intensities()).all():
        raise source.error("some of its intensities are not numbers. Copy it again, or leave it out.")
    header = {"chip": parsed.chip_name, "shape": [parsed.rows, parsed.columns], "scan_date": parsed.scan_date}
    return {"header": header, "id": content_key([data]), "size": len(data)}


def _by_half(files: list[CheckedFile], chip: ChipType) -> tuple[dict[str, list[CheckedFile]], list[str]]:
    """The files of each half of the chip, by its name, and a line for each file that is of neither."""
    found: dict[str, list[CheckedFile]] = {half["name"]: [] for half in halves(chip)}
    strays = []
    for file in files:
        name, shape = file.header["chip"], tuple(file.header["shape"])
        alike = [half for half in halves(chip) if tuple(half["shape"]) == shape]
        fitting = [half["name"] for half in alike if name is None or comparable(name) in half["names"]]
        if len(fitting) == 1:
            found[fitting[0]].append(file)
            continue
        expected = " or ".join("{} ({} x {})".format(h["name"], *h["shape"][::-1]) for h in halves(chip))
        remedy = f". If they are these, build the chip with name={name!r} (--chip-name)" if alike else ""
        strays.append(
            f"{file.source}: is from another chip: {name or 'unnamed'} ({shape[1]} x {shape[0]} cells), not "
            f"{expected}. Leave it out, or give that chip's files{remedy}."
        )
    return found, strays


def _node(files: list[CheckedFile], chip: ChipType) -> Node:
    content = files[0].id if len(files) == 1 else key_of([file.id for file in files])
    return Node(key_of(_READER, chip.identity, content), content, _Cel(tuple(files)))


@attrs.frozen
class _Cel(RawArray):
    """One sample's file, or its two."""

    files: tuple[CheckedFile, ...]

    def read(self, chip: ChipType) -> Mapping[str, Values]:
        surface, top = np.empty(chip.shape, np.float32), 0
        for file in self.files:
            half = cel.parse(file.source, file.read())
            surface[top : top + half.rows, : half.columns] = half.intensities().reshape(half.rows, -1)
            top += half.rows
        return _Probes(surface.ravel(), chip)

    def check_unchanged(self) -> None:
        for file in self.files:
            file.check_unchanged()

    def reading_bytes(self) -> int:
        return 2 * sum(file.size for file in self.files)


@attrs.frozen(eq=False)
class _Probes(Mapping[str, Values]):
    """Probes are picked from the cells on first use, since few steps want the mismatches."""

    _cells: Values
    _chip: ChipType
    _picked: dict[str, Values] = attrs.field(factory=dict)

    def __getitem__(self, field: str) -> Values:
        if field not in self._picked:
            cells = self._chip.probes[{"pm": "cell", "mm": "mm_cell"}[field]]
            self._picked[field] = picked(self._cells, cells)
        return self._picked[field]

    def __iter__(self) -> Iterator[str]:
        return iter(_fields(self._chip))

    def __len__(self) -> int:
        return len(_fields(self._chip))
