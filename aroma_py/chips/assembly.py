"""A chip's record from its layout and merged annotation: everything in genome order, with its keys."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from aroma_py.chips.annotation_merger import AnnotationMerger
from aroma_py.chips.chromosomes import chromosome_order, grouped
from aroma_py.chips.genome import Genome, likely_builds
from aroma_py.chips.known_chips import comparable, known_chip
from aroma_py.execution import engine
from aroma_py.formats.chip_parts import Layout
from aroma_py.formats.text import as_pandas
from aroma_py.numerics.jit import Values
from aroma_py.storage.keys import key_of
from aroma_py.storage.record import Record

_PROBE_ANNOTATION = ("pair_class", "sequence")


def assemble(layout: Layout, merged: AnnotationMerger, names: Sequence[str], sources: list[Any]) -> Record:
    """Takes the arrays out of `merged` one by one, so that a large chip is never held twice."""
    columns, count = merged.columns, len(layout.names)
    chromosomes, chromosome, position = _places(merged, count)
    unplaced_last = np.where(chromosome >= 0, chromosome, len(chromosomes))
    order = _stable_order(unplaced_last.astype(np.int64) << 40 | position)
    chromosome, position = chromosome[order], position[order]

    def flags(name: str) -> Values:
        return (columns.pop(name) > 0)[order] if name in columns else np.zeros(count, bool)

    on_x_or_y = np.array([name in ("X", "Y") for name in chromosomes] + [False])[chromosome]
    par = on_x_or_y & flags("par")
    if merged.genome.build or not layout.probes:  # a design's user is asked for the build instead
        par |= _pseudoautosomal(merged.genome, chromosomes, chromosome, position)
    longest = max(1, np.char.str_len(layout.names).max())
    probe_start, probe_order = reordered_probes(layout.probe_start, order)
    arrays: dict[str, Values] = {
        "name": layout.names[order].astype(f"S{longest}", copy=False), "chromosome": chromosome,
        "position": position, "par": par, "polymorphic": flags("polymorphic"), "probe_start": probe_start,
    }  # fmt: skip
    annotation = {f"loci/{name}": columns.pop(name).astype(np.float32)[order] for name in list(columns)}
    names_by_probe = list(merged.probes)
    in_order = engine.in_threads(lambda name: merged.probes.pop(name).take(probe_order), names_by_probe)
    for name, values in zip(names_by_probe, in_order, strict=True):
        if name in _PROBE_ANNOTATION:
            annotation[f"probes/{name}"] = values
        else:
            arrays[f"layout/{name}"] = values

    known = known_chip(names)
    meta: dict[str, Any] = {"build": merged.genome.build, "chromosomes": chromosomes, "shape": layout.shape}
    meta |= content_keys(meta, arrays | annotation)
    meta["name"] = known.get("name", names[0])
    meta["names"] = sorted(set(map(comparable, [meta["name"], *names, *known.get("aliases", ())])))
    meta["enzymes"] = merged.enzymes or known.get("enzymes", [])
    meta["codes"] = dict(merged.genome.codes)
    meta["runs"] = {
        kind: _runs(labels[order], chromosomes, chromosome, position)
        for kind, labels in merged.features.items()
    }
    meta["sources"] = sources
    meta["key"] = key_of(meta)
    return Record(arrays | dict(sorted(annotation.items())), meta)


def content_keys(meta: Mapping[str, Any], arrays: Mapping[str, Values]) -> dict[str, Any]:
    """The chip's `identity`, and the key of each `annotation`."""
    keys = engine.keyed(arrays)
    paths = [path for path in arrays if path.startswith(("loci/", "probes/"))]
    annotation = {path.split("/", 1)[1]: keys.pop(path)["array"] for path in paths}
    return {"identity": key_of(meta, keys), "annotation": annotation}


def _places(merged: AnnotationMerger, count: int) -> tuple[list[str], Values, Values]:
    """The chromosomes in order, and each locus's index into them and position: -1 and 0 without a place."""
    chromosome, position = np.full(count, -1, np.int16), np.zeros(count, np.int64)
    labels, given = merged.columns.pop("chromosome", None), merged.columns.pop("position", None)
    if labels is None or given is None:
        return [], chromosome, position
    placed = (labels >= 0) & (given >= 1)
    labels = labels[placed].astype(np.int16)
    names = sorted((merged.labels[label] for label in pd.unique(labels)), key=chromosome_order)
    chromosome[placed] = pd.Index(names).get_indexer(merged.labels).astype(np.int16)[labels]
    position[placed] = given[placed].round()
    return names, chromosome, position


def reordered_probes(probe_start: Values, order: Values) -> tuple[Values, Values]:
    """With the loci in `order`: where each one's probes start, and where each probe was before."""
    sizes = np.diff(probe_start)[order]
    moved_start = np.append(0, np.cumsum(sizes))
    before = np.repeat(probe_start[order] - moved_start[:-1], sizes)
    before += np.arange(len(before))
    return moved_start, before


def _stable_order(keys: Values) -> Values:
    """A stable argsort from two quick sorts, of which the second puts ties back in their first order."""
    order = np.argsort(keys)
    rank = np.cumsum(np.diff(keys[order], prepend=0) != 0)
    return np.asarray(np.sort(rank << 32 | order) & 0xFFFFFFFF)


def _pseudoautosomal(genome: Genome, names: Sequence[str], chromosome: Values, position: Values) -> Values:
    """The loci in the build's regions. With no build, those in the regions of every likely one."""
    placed, par = chromosome >= 0, np.zeros(len(position), bool)
    builds = [genome] if genome.build else likely_builds(grouped(names, chromosome[placed], position[placed]))
    builds = [build for build in builds if build.par]
    for name in {"X", "Y"}.intersection(names if builds else ()):
        rows = chromosome == names.index(name)
        par[rows] = np.all([build.in_par(name, position[rows]) for build in builds], axis=0)
    return par


def _runs(labels: Values, chromosomes: Sequence[str], chromosome: Values, position: Values) -> list[Any]:
    """The chromosome, first and last position, and label of each run of neighbours with one label."""
    changes = (labels[1:] != labels[:-1]) | (chromosome[1:] != chromosome[:-1])
    first, last = np.flatnonzero(np.append(True, changes)), np.flatnonzero(np.append(changes, True))
    kept = (chromosome[first] >= 0) & ~np.isin(labels[first], [b"", b"---"])
    first, last = first[kept], last[kept]
    columns = (
        np.array(chromosomes)[chromosome[first]],
        position[first],
        position[last],
        as_pandas(labels[first]),
    )
    return [list(row) for row in zip(*(column.tolist() for column in columns), strict=True)]
