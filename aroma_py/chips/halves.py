"""Two chips that measure one sample between them, such as the 500K's Nsp and Sty, joined into one."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from aroma_py.chips.assembly import content_keys, reordered_probes
from aroma_py.chips.chip_type import ChipType
from aroma_py.chips.chromosomes import chromosome_order
from aroma_py.errors import InputError
from aroma_py.numerics.jit import Values
from aroma_py.storage.keys import key_of
from aroma_py.storage.record import Record

_LENGTHS = ("loci/fragment_length", "loci/fragment_length_2")
_UNKNOWN = {"probes/sequence": 0, "layout/mm_cell": -1}  # for the half that lacks them; else NaN


def halves(chip: ChipType) -> Sequence[Mapping[str, Any]]:
    """Each half's `name`, the `names` that it answers to and its `shape`. A whole chip is its only half."""
    return list(chip.record.meta.get("halves", [chip.record.meta]))


def loci_by_half(chip: ChipType) -> dict[str, Values]:
    """Which loci are on each half, by its name. A whole chip has one, named ""."""
    if "half" not in chip.probes:
        return {"": np.ones(len(chip), bool)}
    number = chip.probes["half"].take(chip.probe_start[:-1], mode="clip")
    return {half["name"]: number == place for place, half in enumerate(halves(chip))}


def probes_by_half(chip: ChipType) -> list[Values | slice]:
    """What picks each half's probes from a field such as `pm`."""
    if "half" not in chip.probes:
        return [slice(None)]
    return [np.flatnonzero(chip.probes["half"] == place) for place in (0, 1)]


def joined(chips: Sequence[ChipType]) -> ChipType:
    """One chip with the loci of both in genome order, and their surfaces one above the other.

    Each half's fragment lengths are one enzyme's. A locus name that both have ends in ":2" on the second.
    """
    _check(chips)
    first, second = chips = sorted(chips, key=lambda chip: chip.name)
    chromosomes = sorted({*first.chromosomes, *second.chromosomes}, key=chromosome_order)
    shape = first.shape[0] + second.shape[0], max(first.shape[1], second.shape[1])
    parts = [_as_half(chips, place, chromosomes, shape[1]) for place in (0, 1)]
    arrays = _in_genome_order(_concatenated(parts, chips))

    meta: dict[str, Any] = {"build": first.build, "chromosomes": chromosomes, "shape": shape}
    meta |= content_keys(meta, arrays)
    family = first.name.rpartition("_")[0]
    meta["name"] = f"{first.name}+{second.name.removeprefix(f'{family}_')}"
    meta["halves"] = [{key: chip.record.meta[key] for key in ("name", "names", "shape")} for chip in chips]
    meta["names"], meta["enzymes"] = [], [*first.enzymes[:1], *second.enzymes[:1]]
    meta["codes"] = first.record.meta.get("codes", {})
    ours, theirs = (chip.record.meta.get("runs", {}) for chip in chips)
    meta["runs"] = {kind: ours.get(kind, []) + theirs.get(kind, []) for kind in ours | theirs}
    meta["sources"] = [*first.record.meta["sources"], *second.record.meta["sources"]]
    meta["key"] = key_of(meta)
    return ChipType(Record(arrays, meta), first.store or second.store)


def _check(chips: Sequence[ChipType]) -> None:
    if len(chips) != 2 or not all(isinstance(chip, ChipType) and "cell" in chip.probes for chip in chips):
        raise InputError("A two-chip set needs two chips, each from ChipType.from_files with its CDF.")
    first, second = chips
    if first.answers_to(second.name):
        raise InputError(f"Both halves are {first.name}. Give each of the two chips once.")
    for chip in chips:
        chip.require_positions()
    if first.build != second.build:
        raise InputError(
            f"{first.name} has positions on {first.build or 'an unknown build'}, and {second.name} on "
            f"{second.build or 'an unknown build'}. Give both halves annotation of one build."
        )


def _as_half(
    chips: Sequence[ChipType], place: int, chromosomes: list[str], columns: int
) -> dict[str, Values]:
    """One chip's arrays in the joined chip's terms, with `probes` for each locus's count of them."""
    chip = chips[place]
    arrays = dict(chip.record.arrays)
    arrays["probes"] = np.diff(arrays.pop("probe_start"))
    arrays["layout/half"] = np.full(chip.n_probes, place, np.uint8)
    numbers = np.array([*map(chromosomes.index, chip.chromosomes), -1], np.int16)
    arrays["chromosome"] = numbers[chip.chromosome]
    if place:
        is_shared = chip.names.isin(chips[0].names)
        arrays["name"] = np.where(is_shared, np.char.add(arrays["name"], b":2"), arrays["name"])
    for path in {"layout/cell", "layout/mm_cell"} & set(arrays):
        row, column = np.divmod(arrays[path], chip.shape[1])
        arrays[path] = np.where(arrays[path] < 0, -1, (row + place * chips[0].shape[0]) * columns + column)
    lengths = [arrays.pop(path) for path in _LENGTHS if path in arrays]
    return arrays | ({_LENGTHS[place]: lengths[0]} if lengths else {})


def _concatenated(parts: Sequence[Mapping[str, Values]], chips: Sequence[ChipType]) -> dict[str, Values]:
    arrays = {}
    for path in sorted({*parts[0], *parts[1]}):
        dtype = next(part[path].dtype for part in parts if path in part)
        sizes = [chip.n_probes if _is_by_probe(path) else len(chip) for chip in chips]
        arrays[path] = np.concatenate(
            [
                part[path] if path in part else np.full(size, _UNKNOWN.get(path, np.nan), dtype)
                for part, size in zip(parts, sizes, strict=True)
            ]
        )
    return arrays


def _in_genome_order(arrays: dict[str, Values]) -> dict[str, Values]:
    order = np.lexsort((arrays["position"], arrays["chromosome"], arrays["chromosome"] < 0))
    probe_start, probe_order = reordered_probes(np.append(0, np.cumsum(arrays.pop("probes"))), order)
    ordered = {path: values[probe_order if _is_by_probe(path) else order] for path, values in arrays.items()}
    return ordered | {"probe_start": probe_start}


def _is_by_probe(path: str) -> bool:
    return path.startswith(("layout/", "probes/"))
