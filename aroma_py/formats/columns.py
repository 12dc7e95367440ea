"""Chosen columns of a scanner's tab-separated file, streamed through one small buffer."""

import io
import mmap
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, cast

import attrs
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv

from aroma_py.formats.source import Source
from aroma_py.formats.table import MISSING
from aroma_py.numerics import strings
from aroma_py.numerics.jit import Values

MAX_LINES = 16_000_000  # the largest real array has 4.2 million spots
MAX_BYTES = 4 << 30  # the largest real file, Agilent's full output for a million spots, has 1.2 GB
MAX_COORDINATE = 65_535
_HEAD_BYTES = 1 << 17
_BUFFER_BYTES = 1 << 23
_MISSING = pa.array([*MISSING, "Error"])
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_PADDING = '" '


@attrs.frozen
class Cells:
    """One column's cells in a stretch of a file. Each public method converts them."""

    text: pa.Array
    refuse: Callable[[int, str], Exception]

    def numbers(self) -> Values:
        """float64, with NaN for missing values."""
        try:
            values = pc.cast(self.text, pa.float64())
        except pa.ArrowInvalid:
            known = pc.if_else(pc.is_in(self.text, _MISSING), None, self.text)
            if (row := pc.index(pc.match_substring_regex(known, _NUMBER), False).as_py()) >= 0:
                raise self.refuse(row, "is not a number with a decimal point") from None
            values = pc.cast(known, pa.float64())
        return np.asarray(values)

    def signals(self) -> Values:
        values = self.numbers()
        return np.where(np.abs(values) > 1e30, np.nan, values).astype(np.float32)

    def coordinates(self) -> Values:
        with suppress(pa.ArrowInvalid):  # plain digits convert three times faster than decimals
            return np.asarray(pc.cast(self.text, pa.uint16()))
        values = self.numbers()
        if not (valid := (values >= 0) & (values <= MAX_COORDINATE) & (values == np.floor(values))).all():
            raise self.refuse(int(valid.argmin()), f"is not a whole number from 0 to {MAX_COORDINATE}")
        return values.astype(np.uint16)

    def digests(self) -> Values:
        return strings.digests(*self._bytes())

    def bases(self) -> Values:
        return strings.base_shares(*self._bytes())

    def is_one_of(self, words: Sequence[str]) -> Values:
        return np.asarray(pc.is_in(self.text, pa.array(words)))

    def strings(self) -> Any:
        text, offsets = self._bytes()
        if len(long := np.flatnonzero(np.diff(offsets) > 1000)):
            raise self.refuse(long[0], "is too long for a name")
        text = np.where(text > 127, ord("?"), text)  # scanners write ASCII, and nothing says what else means
        return pa.StringArray.from_buffers(len(self.text), pa.py_buffer(offsets), pa.py_buffer(text))

    def _bytes(self) -> tuple[Values, Values]:
        _, offsets, text = self.text.buffers()
        return np.frombuffer(text or b"", np.uint8), np.frombuffer(offsets, np.int32, len(self.text) + 1)


@attrs.frozen
class Columns:
    """A table's headings, the cells of the lines above them, and the byte at which its rows begin."""

    source: Source
    preamble: list[list[str]]
    names: list[str]
    offset: int
    line_end: bytes  # a carriage return in files from Excel for the Mac

    @classmethod
    def find(cls, source: Source, *headings: str) -> "Columns | None":
        """The table under the first line that has all these headings."""
        head = source.head(_HEAD_BYTES)
        if not all(heading.encode() in head for heading in headings):
            return None
        preamble: list[list[str]] = []
        offset = 0
        for line in head.splitlines(keepends=True)[:200]:
            offset += len(line)
            cells = [cell.strip('" ') for cell in line.decode("utf-8-sig", "replace").rstrip().split("\t")]
            if set(headings) <= set(cells):
                return cls(source, preamble, cells, offset, b"\n" if b"\n" in head else b"\r")
            preamble.append(cells)
        return None

    def first(self, *headings: str) -> str | None:
        return next((heading for heading in headings if heading in self.names), None)

    def read(self, **wanted: tuple[str, Callable[[Cells], Any]]) -> dict[str, Any]:
        """Each keyword's (heading, conversion), as an array, or as a Series of strings."""
        if lacking := [heading for heading, _ in wanted.values() if heading not in self.names]:
            raise self.source.error(f"has no column {lacking[0]!r}. Export it again with all columns.")
        parts: dict[str, list[Any]] = {key: [] for key in wanted}
        for cells in self._stretches(list(dict.fromkeys(heading for heading, _ in wanted.values()))):
            for key, (heading, convert) in wanted.items():
                parts[key].append(convert(cells[heading]))
        if not all(parts.values()):
            raise self.source.error("has a header but no rows. It may be truncated: copy it again.")
        return {key: _join(parts.pop(key)) for key in wanted}

    def _stretches(self, headings: list[str]) -> Iterator[dict[str, Cells]]:
        line, total = len(self.preamble) + 2, 0
        for buffer, size in self._whole_lines():
            try:
                columns = self._parse(memoryview(buffer)[:size], headings)
            except pa.ArrowInvalid:
                columns = self._parse(self._evened(buffer[:size], line), headings)
            if any(buffer.find(mark.encode(), 0, size) >= 0 for mark in _PADDING):
                columns = [pc.ascii_trim(column, _PADDING) for column in columns]
            lines = np.arange(line, line := line + len(columns[0]))
            if not pc.min(pc.binary_length(columns[0])).as_py():  # there may be blank rows
                filled = np.any([np.asarray(pc.binary_length(column)) for column in columns], axis=0)
                columns, lines = [column.filter(filled) for column in columns], lines[filled]
            if len(lines):
                pairs = zip(headings, columns, strict=True)
                yield {name: Cells(text, partial(self._bad_cell, name, text, lines)) for name, text in pairs}
            if line > MAX_LINES or (total := total + size) > MAX_BYTES:
                limits = f"{MAX_LINES:,} lines or {MAX_BYTES >> 30} GB"
                raise self.source.error(f"has over {limits}, which no array's file does. Check it.")

    def _parse(self, text: Any, headings: list[str]) -> list[pa.Array]:
        places = [str(self.names.index(heading)) for heading in headings]
        every = [str(place) for place in range(len(self.names))]
        table = csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(column_names=every, use_threads=False, block_size=len(text) + 1),
            csv.ParseOptions(delimiter="\t", quote_char=False, ignore_empty_lines=False),
            csv.ConvertOptions(
                include_columns=places, column_types=dict.fromkeys(places, pa.string()), check_utf8=False
            ),
        )
        return [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table]

    def _evened(self, text: bytes, first_line: int) -> bytes:
        """The lines less the empty cells that spreadsheets add. Each must be full or blank."""
        rows, width = [], len(self.names)
        for number, line in enumerate(text.splitlines(), first_line):
            cells = line.split(b"\t") if line.strip() else [b""] * width
            if len(cells) < width or any(cells[width:]):
                raise self.source.error(
                    f"line {number} has {len(cells)} cells, and the header {width}. "
                    "The file is truncated or damaged: copy it again."
                )
            rows.append(b"\t".join(cells[:width]) + b"\n")
        return b"".join(rows)

    def _bad_cell(self, heading: str, text: pa.Array, lines: Values, row: int, problem: str) -> Exception:
        cell = text.view(pa.binary())[int(row)].as_py()[:40].decode(errors="replace")
        return self.source.error(
            f"line {lines[row]}, column {heading!r}: {cell!r} {problem}. Use the scanner's own file."
        )

    def _whole_lines(self) -> Iterator[tuple[mmap.mmap, int]]:
        """One buffer, refilled, and how many of its bytes are whole lines."""
        buffer, held = mmap.mmap(-1, _BUFFER_BYTES), 0  # unlike a bytearray, it costs only what is filled
        with self.source.open() as stream:
            stream.read(self.offset)
            while count := cast(io.BufferedIOBase, stream).readinto(memoryview(buffer)[held:]):
                held += count
                if size := buffer.rfind(self.line_end, 0, held) + 1:
                    yield buffer, size
                    buffer[: held - size], held = buffer[size:held], held - size
                if held == _BUFFER_BYTES:
                    raise self.source.error("has a line of over 8 MB. It is damaged: copy it again.")
        if held:
            yield buffer, held


def _join(parts: list[Any]) -> Any:
    if isinstance(parts[0], np.ndarray):
        return np.concatenate(parts)
    return pd.Series(pa.chunked_array(parts).cast(pa.large_string()).combine_chunks(), dtype="str")
