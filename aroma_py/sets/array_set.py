"""A set of arrays on one chip: what every step takes and gives."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import attrs
import numpy as np
import pandas as pd

from aroma_py.chips.chip_type import ChipType
from aroma_py.chips.query import QueryError, query
from aroma_py.errors import InputError, counted, naming, some
from aroma_py.formats.source import PathLike
from aroma_py.sets import frames, lineage
from aroma_py.sets.annotated_data import annotated_data
from aroma_py.sets.array import Array, missing_field
from aroma_py.sets.field_view import FieldView
from aroma_py.sets.lineage import Make, Node
from aroma_py.sets.sample_sheet import declared_values, partner_rows
from aroma_py.sets.vocabulary import MAIN_FIELDS, PROBE_FIELDS, Origin
from aroma_py.storage import record
from aroma_py.storage.keys import key_of
from aroma_py.storage.record import Record
from aroma_py.storage.store import DEFAULT_STORE, Store, browsable

T = TypeVar("T")


@attrs.define(eq=False, repr=False, slots=False, kw_only=True)
class ArraySet:
    """Values by locus for each sample, kept on disk and read when asked for.

    Attributes:
        sheet: The sample sheet's columns and the files' headers, by sample name.
        origin: The kind of raw data that it comes from.
        recipes: For each step so far: its class, version, parameters and fit.
        pools: For each step so far: the key of its choice of samples.
        paired_by: The sheet's column by which a step has paired the samples, if one has.
        source: The set that the last step was applied to.
    """

    raw_fields: ClassVar[tuple[str, ...]] = ()
    raw_origin: ClassVar[Origin] = Origin.TABLES

    name: str
    chip: ChipType
    store: Store
    sheet: pd.DataFrame
    nodes: tuple[Node, ...]
    origin: Origin = attrs.Factory(lambda self: self.raw_origin, takes_self=True)
    recipes: tuple[Mapping[str, Any], ...] = ()
    pools: tuple[str, ...] = ()
    paired_by: str | None = None
    source: "ArraySet | None" = None

    @classmethod
    def from_frames(
        cls,
        chip: ChipType,
        *,
        store: PathLike | None = None,
        samples: PathLike | pd.DataFrame | None = None,
        name: str = "frames",
        **fields: pd.DataFrame,
    ) -> Self:
        """A set from loci x samples frames, such as `log2_ratio=`, or `total=` and `baf=`.

        Rows go by locus name, and loci that a frame lacks are missing. `samples` is a sample sheet.
        """
        kept_in = store_for(chip, store)
        sheet, nodes = frames.store_columns(chip, kept_in, fields, samples)
        return cls(name=name, chip=chip, store=kept_in, sheet=sheet, nodes=nodes)

    @property
    def names(self) -> list[str]:
        return list(self.sheet.index)

    @property
    def ids(self) -> list[str]:
        """The keys of the raw data's content."""
        return [node.id for node in self.nodes]

    @property
    def tags(self) -> list[str]:
        return [recipe["tag"] for recipe in self.recipes]

    @property
    def full_name(self) -> str:
        return ",".join([self.name, *self.tags])

    @property
    def is_raw(self) -> bool:
        """Whether the arrays are in the user's own files, rather than in the store."""
        return self.nodes[0].is_raw

    @property
    def is_table(self) -> bool:
        """Whether each sample has a table, such as its segments, rather than values by locus."""
        return not self.is_raw and bool(lineage.indexes(self.nodes[:1])[0].meta.get("table"))

    @property
    def ratios(self) -> "ArraySet":
        """These samples' values by locus: the set itself, or the one that its tables came from."""
        found = next((known for known in self.ancestry if not known.is_table), None)
        if found is None:
            raise InputError(f"{self.full_name} is a table without its ratios. Give the ratios themselves.")
        return found if found is self else found.select(self.names)

    @property
    def ancestry(self) -> list["ArraySet"]:
        """This set, then each one that it was made from, as far back as it knows."""
        return [self, *(self.source.ancestry if self.source else ())]

    @property
    def folder(self) -> Path:
        return self.store.root if self.is_raw else self.nodes[0].path.parent

    @property
    def fields(self) -> tuple[str, ...]:
        """What each array holds, main field first."""
        if self.is_raw:
            return self.raw_fields
        names = lineage.indexes(self.nodes[:1])[0].arrays
        return (
            *(name for name in MAIN_FIELDS if name in names),
            *(n for n in names if n not in MAIN_FIELDS),
        )

    def has_field(self, field: str) -> bool:
        """Unlike `fields`, it computes nothing if a step has declared that it makes the field."""
        for make in (known.nodes[0].make for known in self.ancestry):
            if make is None or field in make.drops:
                break
            if field in make.makes:
                return True
        return field in self.fields

    @property
    def facts(self) -> list[Mapping[str, Any]]:
        """For each array, all that the steps returned beside its fields."""
        if self.is_raw:
            return [{} for _ in self.nodes]
        return [index.meta["facts"] for index in lineage.indexes(self.nodes)]

    @property
    def samples(self) -> pd.DataFrame:
        """By sample name: the sheet's columns, the scan date, and what the steps found, such as sex."""
        rows = [
            {name: v for name, v in facts.items() if not isinstance(v, list | dict)} for facts in self.facts
        ]
        found = pd.DataFrame(rows, index=self.sheet.index)
        sheet = self.sheet.copy()
        for name in sheet.columns.intersection(found.columns):  # such as a purity that is stated for a few
            sheet[name] = sheet[name].astype(object).fillna(found[name]).infer_objects()
        return sheet.join(found[found.columns.difference(sheet.columns, sort=False)])

    def __len__(self) -> int:
        return len(self.nodes)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __contains__(self, name: str) -> bool:
        return name in self.sheet.index

    def __getitem__(self, name: str) -> Any:
        """One sample's main field, as a Series by locus name."""
        return self.select([name]).to_frame()[name]

    def select(self, samples: str | Iterable[str]) -> Self:
        """The samples in a list of names, or those that satisfy a pandas query on `samples`."""
        if isinstance(samples, str) and samples not in self:
            try:
                rows = np.flatnonzero(query(self.sheet, samples))
            except QueryError:  # the query may be about facts, which need the results
                rows = np.flatnonzero(query(self.samples, samples))
        else:
            names = [samples] if isinstance(samples, str) else list(dict.fromkeys(map(str, samples)))
            rows = self.sheet.index.get_indexer(pd.Index(names))
            if (rows < 0).any():
                raise InputError(
                    f"{self.full_name} has no sample {names[rows.argmin()]!r}. It has {some(self)}."
                )
        if not len(rows):
            raise InputError(f"No sample of {self.full_name} matches {samples!r}. See its `samples`.")
        return self.take(rows)

    def drop(self, samples: str | Iterable[str]) -> Self:
        """All but the samples that `select` would give."""
        unwanted = self.select(samples)
        return self.select([name for name in self if name not in unwanted])

    def take(self, rows: Iterable[int]) -> Self:
        rows, chosen = list(rows), copy.copy(self)
        chosen.sheet, chosen.nodes = self.sheet.iloc[rows], tuple(self.nodes[row] for row in rows)
        return chosen

    def array(self, name: str) -> Array:
        """One sample with all its fields, as a step sees it."""
        return next(lineage.load_each(self.select([name]).nodes, self.chip))

    def sheet_values(self, columns: Sequence[str]) -> list[dict[str, Any]]:
        """For each sample, these columns as plain data, with None for a blank or a column that is absent."""
        return declared_values(self.sheet, columns)

    def partners(self, column: str, *, among: "ArraySet | None" = None) -> list[int | None]:
        """For each sample, the place of the one that the sheet's `column` names, here or `among` others."""
        among = self if among is None else among
        if among.paired_by == column and len(among) < len(among.ancestry[-1]):
            with naming("A paired reference leaves out the normals, so put this step before it"):
                return partner_rows(self.sheet, column, among=among.sheet.index)
        return partner_rows(self.sheet, column, among=among.sheet.index)

    def carrying(self, values: Iterable[Mapping[str, Any]]) -> Self:
        """The same set, whose arrays are loaded with these values, one mapping each, as their `sheet`."""
        chosen, rows = copy.copy(self), zip(self.nodes, self.names, values, strict=True)
        chosen.nodes = tuple(attrs.evolve(node, name=name, sheet=sheet) for node, name, sheet in rows)
        return chosen

    def stored(self, fields: Sequence[str]) -> "ArraySet":
        """The set with these fields in the store, where runs of loci can be read across its arrays."""
        if not self.is_raw:
            return self
        make = _Copy(tuple(fields), label="Storing raw values", chip=self.chip, store=self.store)
        folder, nodes = self.store.root / "sets" / browsable("RAW", key_of(fields)), []
        for node in self._named_nodes:
            key = key_of("raw", fields, node.key)
            nodes.append(
                attrs.evolve(node, key=key, place=folder / f"{key}.h5", make=make, inputs={"array": node})
            )
        return attrs.evolve(self, nodes=tuple(nodes))

    def fit_with(self, entry: str) -> Record | None:
        """The last fit behind this set whose state has that array, if the store still has it."""
        for recipe in reversed(self.recipes):
            path = self.store.path("fits", str(recipe["fit"]))
            if (index := record.verify(path)) and entry in index.arrays:
                return record.read(path)
        return None

    def map(self, function: Callable[..., T], *arguments: Any, label: str | None = None) -> Iterator[T]:
        """`function(array, *arguments)` for each array, in parallel and in order. Nothing is cached."""
        return lineage.map_arrays(function, arguments, self._named_nodes, self.chip, self.store, label)

    def to_frame(self, field: str | None = None, *, chromosome: str | int | None = None) -> pd.DataFrame:
        """Loci x samples of the main field or another. Probe intensities have a row for each probe."""
        loci = slice(0, len(self.chip)) if chromosome is None else self.chip.rows(chromosome)
        return self._view(field).frame(loci)

    def iter_frames(self, field: str | None = None) -> Iterator[pd.DataFrame]:
        """`to_frame` in runs of loci, each a few tens of MB."""
        return self._view(field).frames()

    def to_anndata(self) -> Any:
        """An AnnData of samples x loci. `X` is the main field; the others, and the copies, are layers."""
        values = self.ratios
        by_locus = (field for field in values.fields if field not in PROBE_FIELDS)
        if not (fields := {field: values.to_frame(field) for field in by_locus}):
            raise InputError(
                f"{self.full_name} has no values by locus. Give the result of a method such as CRMA."
            )
        has_spans = self.is_table and {"chromosome", "start", "end"} <= set(self.fields)
        return annotated_data(fields, self.to_frame() if has_spans else None, self.samples, self.chip)

    def _view(self, field: str | None) -> FieldView:
        fields = self.fields
        if field and field not in fields:
            raise missing_field(field, fields)
        return FieldView(field or fields[0], self._named_nodes, self.chip, self.store)

    @property
    def _named_nodes(self) -> tuple[Node, ...]:
        return self.carrying(node.sheet for node in self.nodes).nodes

    def fingerprint(self) -> str:
        """What stands for this set when a user's step holds it."""
        return key_of([node.key for node in self.nodes], self.sheet.to_csv(), self.chip.key())

    def __repr__(self) -> str:
        lines = [
            f"{type(self).__name__} {self.full_name}: {counted(len(self), 'array')}, {len(self.chip):,} loci",
            f"  chip: {self.chip.name}, {self.chip.build or 'build unknown'}",
            f"  folder: {self.folder}",
        ]
        is_stored = self.is_raw or not lineage.missing(self.nodes)  # printing must compute nothing
        return "\n".join([*lines, *(f"  {note}" for note in (self.notes if is_stored else ()))])

    @property
    def notes(self) -> list[str]:
        """What a reader of the values must know, such as what 0 means on X and Y."""
        samples: dict[str, list[str]] = {}
        for name, facts in zip(self, self.facts, strict=True):
            for note in facts.get("notes", ()):
                samples.setdefault(note, []).append(name)
        return [
            note if len(names) == len(self) else f"For {some(names)}: {note}"
            for note, names in samples.items()
        ]


class TableSet(ArraySet):
    """A table for each sample, such as its segments."""

    @property
    def is_table(self) -> bool:
        return True

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.array(name).table

    def to_frame(self, field: str | None = None, *, chromosome: str | int | None = None) -> pd.DataFrame:
        """The samples' tables, one after another, with `sample` as the first column."""
        tables = [array.fields for array in lineage.load_each(self.nodes, self.chip)]
        sizes = [len(next(iter(table.values()), ())) for table in tables]
        filled = [(table, size) for table, size in zip(tables, sizes, strict=True) if size] or [
            (tables[0], 0)
        ]
        columns = {
            name: np.concatenate(
                [table[name] if name in table else np.full(size, np.nan) for table, size in filled]
            )
            for name in dict.fromkeys(name for table, _ in filled for name in table)
        }
        frame = pd.DataFrame({"sample": self.sheet.index.repeat(sizes), **columns})
        if chromosome is not None:
            if "chromosome" not in frame:
                raise missing_field("chromosome", columns)
            name = self.chip.chromosomes[self.chip.chromosome[self.chip.rows(chromosome).start]]
            frame = frame[frame["chromosome"] == name].reset_index(drop=True)
        if field is not None and field not in frame:
            raise missing_field(field, columns)
        return frame if field is None else frame[["sample", field]]

    def iter_frames(self, field: str | None = None) -> Iterator[pd.DataFrame]:
        """`to_frame`, one sample at a time."""
        return (self.take([row]).to_frame(field) for row in range(len(self)))


def store_for(chip: ChipType, store: PathLike | None) -> Store:
    """The store that was given, or else the chip's, or else `results` in the working folder."""
    if not isinstance(chip, ChipType):
        raise InputError(f"The chip is {chip!r}. Give what ChipType.from_files or from_loci returns.")
    return Store(store) if store is not None else chip.store or Store(DEFAULT_STORE)


@attrs.define(eq=False)
class _Copy(Make):
    fields: tuple[str, ...]

    def __call__(self, inputs: Mapping[str, Node]) -> Record:
        array = inputs["array"].load(self.chip)
        fields = {field: np.asarray(array[field], np.float32) for field in self.fields}
        return Record(fields, {"id": array.id, "facts": {}})
