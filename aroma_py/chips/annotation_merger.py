"""Joining annotation files to a layout, and refusing those that don't fit it or each other."""

from collections.abc import Mapping, Sequence

import numpy as np

from aroma_py.chips.chromosomes import bare, grouped
from aroma_py.chips.genome import Genome
from aroma_py.errors import InputError, naming
from aroma_py.formats.chip_parts import Annotation, Layout, Part, Sequences
from aroma_py.formats.text import as_arrow, find
from aroma_py.numerics.jit import Values
from aroma_py.numerics.probes.sequence import pair_classes

_LEAST_MATCHED = 0.05
# Sources place a 25-mer by its start or its middle, count a fragment's ends in or out, and round GC.
_TOLERANCE = {"position": 30.0, "fragment_length": 1.0, "fragment_length_2": 1.0, "gc": 0.011, "par": np.inf}
_FEATURES = ("cytoband", "gene")
_PLACE = ("chromosome", "position")


class AnnotationMerger:
    """The merged `columns` (floats; `chromosome` indexes `labels`) and `probes`, in the layout's order."""

    def __init__(
        self,
        layout: Layout,
        others: Sequence[Part],
        genome: Genome,
        *,
        replace_positions: bool = False,
        own_enzymes: Sequence[str] = (),
    ) -> None:
        self.genome, self._layout = genome, layout
        self.columns: dict[str, Values] = {}
        self.probes = dict(layout.probes)
        self.labels: list[str] = []
        self.features: dict[str, Values] = {}  # each locus's `cytoband` and `gene`, as text
        self.report = [(layout.source.name, "layout", len(layout.names), len(layout.names))]
        self._given_by: dict[str, list[str]] = {}
        annotations = [part for part in others if isinstance(part, Annotation)]
        listed = {name for part in annotations for name in part.fragments if name[:1].isalpha()}
        # NetAffx lists both of the 500K's enzymes on each of its chips.
        self.enzymes = sorted(listed.intersection(own_enzymes) or listed)

        def kept(columns: Mapping[str, Values], overrides: bool) -> dict[str, Values]:
            dropped = _PLACE if replace_positions and not overrides else ()
            return {name: values for name, values in columns.items() if name not in dropped}

        self._add(layout, kept(layout.columns, False), np.arange(len(layout.names)))
        for part in annotations:
            columns = kept(part.columns, part.overrides) | self._fragment_columns(part)
            if layout.probes:  # only a layout knows whether its probes come in pairs
                columns.pop("polymorphic", None)
            self._add_annotation(part, columns)
        for sequences in (part for part in others if isinstance(part, Sequences)):
            self._add_sequences(sequences)
        if "sequence" in self.probes and "pair_class" in self.probes:
            paired = np.repeat(layout.columns["polymorphic"], np.diff(layout.probe_start))
            self.probes["pair_class"] = pair_classes(
                self.probes["sequence"], paired, self.probes["pair_class"]
            )

    def _fragment_columns(self, part: Annotation) -> dict[str, Values]:
        """`fragment_length` and `fragment_length_2`, with the enzymes in alphabetical order."""
        slots = {
            int(enzyme) if enzyme.isdigit() else self.enzymes.index(enzyme): lengths
            for enzyme, lengths in part.fragments.items()
            if enzyme.isdigit() or enzyme in self.enzymes
        }
        if (unnamed := part.fragments.get("")) is not None:
            # A length without an enzyme belongs to the one enzyme that its row lacks, if there is just one.
            blank = np.full(len(unnamed), np.nan)
            known = [slots.get(slot, blank) for slot in range(max(1, len(self.enzymes)))]
            one_left = np.isnan(known).sum(axis=0) == 1
            slots = {
                slot: np.where(np.isnan(given) & one_left, unnamed, given) for slot, given in enumerate(known)
            }
        if max(slots, default=0) > 1:
            raise part.source.error("gives fragments of more than two enzymes. Check that it is this chip's.")
        return {("fragment_length", "fragment_length_2")[slot]: lengths for slot, lengths in slots.items()}

    def _add_annotation(self, part: Annotation, columns: Mapping[str, Values]) -> None:
        count, rows = len(self._layout.names), part.rows
        if part.names is None:
            if rows != count:
                raise self._misfit(part, f"has {rows:,} rows, but the layout has {count:,} units")
            loci = np.arange(count)
        else:
            loci = find(part.names, self._layout.names)
        if part.first_row_wins:
            loci = _without_repeats(loci, count)
        informative = np.zeros(rows, bool)
        for name, values in {**part.columns, **part.fragments}.items():
            if name not in ("chromosome", "par", *_FEATURES):
                informative |= values > 0
        matched = np.zeros(count, bool)
        matched[loci[(loci >= 0) & informative]] = True
        if not matched.sum() > _LEAST_MATCHED * min(int(informative.sum()), count):
            raise self._misfit(part, f"its {rows:,} rows give values for only {matched.sum():,} loci")
        gives = self._add(part, columns, loci)
        self.report.append((part.source.name, ", ".join(gives) or "nothing", rows, int(matched.sum())))

    def _add(self, part: Part, columns: Mapping[str, Values], loci: Values) -> list[str]:
        """Merge in rows that belong to `loci` (-1 for none). Returns the columns that had values."""
        columns = dict(columns)
        on_chip, gives = loci >= 0, []
        for name in _FEATURES:
            if name in columns and columns[name].dtype.kind == "S":
                feature = self.features.setdefault(name, np.zeros(len(self._layout.names), "S32"))
                feature[loci[on_chip]] = columns.pop(name)[on_chip]
        if "chromosome" in columns:
            with naming(str(part.source)):
                columns |= self._places(columns, on_chip)
        for name, values in columns.items():
            usable = on_chip & ~np.isnan(values)
            if usable.any():
                kept = slice(None) if usable.all() else usable
                self._add_column(part, name, loci[kept], values[kept])
                gives += [name] if name not in ("chromosome", "par") else []
        return gives

    def _add_column(self, part: Part, name: str, loci: Values, values: Values) -> None:
        tolerance = _TOLERANCE.get(name, 0.0)
        given = np.full(len(self._layout.names), np.nan)
        given[loci] = values
        has_repeats = np.count_nonzero(~np.isnan(given)) < len(loci)
        if has_repeats and len(clashes := loci[np.abs(given[loci] - values) > tolerance]):
            raise part.source.error(f"gives {self._name(clashes[0])} more than one {name}. Keep one row.")
        if (earlier := self.columns.get(name)) is not None:
            if len(clashes := np.flatnonzero(np.abs(earlier - given) > tolerance)):
                raise InputError(
                    f"{part.source} and {', '.join(self._given_by[name])} disagree on the {name} of "
                    f"{len(clashes):,} loci, such as {self._name(clashes[0])}. Give only one. A table "
                    "of positions replaces the others if you also give its build=."
                )
            given = np.fmax(earlier, given) if name == "par" else np.fmin(earlier, given)
        self.columns[name] = given
        self._given_by.setdefault(name, []).append(str(part.source))

    def _places(self, columns: Mapping[str, Values], on_chip: Values) -> dict[str, Values]:
        """A file's `chromosome` as an index into `labels`, its `position`, and the `par` that XY implies."""
        encoded = as_arrow(columns["chromosome"]).dictionary_encode()
        if len(encoded.dictionary) > 5000:
            raise InputError("the chromosome column has over 5,000 different values. Check its heading.")
        written = [label.decode(errors="replace") for label in encoded.dictionary.to_pylist()]
        label, position = np.asarray(encoded.indices), columns["position"]
        given = position >= 1
        self.genome = self.genome.with_codes_of(grouped(map(bare, written), label[given], position[given]))

        names = self.genome.chromosome_names(written)
        index_of = {name.casefold(): index for index, name in enumerate(self.labels)}
        for name in filter(None, names):
            if index_of.setdefault(name.casefold(), len(self.labels)) == len(self.labels):
                self.labels.append(name)
        index = np.array([index_of[name.casefold()] if name else -1 for name in names], np.int16)[label]
        placed = given & on_chip & (index >= 0)
        if np.any(position[placed] >= 2**40):
            raise InputError("has positions beyond any chromosome's length. Check the column.")
        self.genome.require_within(grouped(self.labels, index[placed], position[placed]))
        is_xy = np.array([self.genome.decoded(name) == "XY" for name in written], bool)[label]
        return {
            "chromosome": np.where(placed, index, np.nan),
            "position": np.where(placed, position, np.nan),
            "par": np.where(is_xy, 1.0, columns.get("par", np.nan)),
        }

    def _add_sequences(self, part: Sequences) -> None:
        given = self._by_cell(part).take(self.probes["cell"])
        found = np.count_nonzero(given)
        if not found > 0.5 * min(sum(map(np.count_nonzero, part.packed)), len(given)):
            raise self._misfit(part, f"gives sequences for only {found:,} probes")
        matched = _loci_with_any(given > 0, self._layout.probe_start)
        if (earlier := self.probes.get("sequence")) is not None:
            if np.any((earlier != given) & (earlier > 0) & (given > 0)):
                others = ", ".join(self._given_by["sequence"])
                raise InputError(f"{part.source} and {others} disagree on sequences. Give only one of them.")
            given |= earlier
        self._given_by.setdefault("sequence", []).append(str(part.source))
        self.probes["sequence"] = given
        self.report.append((part.source.name, "sequence", sum(map(len, part.packed)), matched))

    def _by_cell(self, part: Sequences) -> Values:
        if "cell" not in self.probes or self._layout.shape is None:
            raise self._misfit(part, "holds Affymetrix probe sequences")
        rows, columns = self._layout.shape
        if part.cells is None:
            if (count := len(part.packed[0])) != rows * columns:
                raise self._misfit(part, f"has {count:,} cells, but the layout has {rows * columns:,}")
            return part.packed[0]
        surface = np.zeros((rows, columns), np.uint64)
        for (x, y), packed in zip(part.cells, part.packed, strict=True):
            if not np.all((x >= 0) & (x < columns) & (y >= 0) & (y < rows)):
                raise self._misfit(part, f"has probes outside the {columns} x {rows} cells")
            surface[y, x] = packed
        return surface.ravel()

    def _name(self, locus: int) -> str:
        return str(self._layout.names[locus].decode(errors="replace"))

    def _misfit(self, part: Part, problem: str) -> InputError:
        if part.source == self._layout.source:
            return part.source.error(f"{problem}. Check its columns.")
        return part.source.error(f"{problem}, so it is not for {self._layout.source}. Give that chip's file.")


def _without_repeats(loci: Values, count: int) -> Values:
    """-1 in place of each locus that an earlier row has."""
    rows, first = np.arange(len(loci), dtype=np.int32), np.full(count + 1, len(loci), np.int32)
    np.minimum.at(first, loci, rows)
    return np.where(first[loci] == rows, loci, -1)


def _loci_with_any(chosen: Values, probe_start: Values) -> int:
    """How many loci have one of the chosen probes."""
    starts = probe_start[:-1][np.diff(probe_start) > 0]
    return int(np.count_nonzero(np.logical_or.reduceat(chosen, starts)))
