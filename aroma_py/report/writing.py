"""Writing the report, unless the file already is that very report."""

import functools
import hashlib
from pathlib import Path

from aroma_py.answers.copies import with_copies
from aroma_py.errors import InputError
from aroma_py.execution import engine
from aroma_py.formats.output import check_output, output_file
from aroma_py.formats.source import PathLike, Source
from aroma_py.plots.subjects import lineage, ratios_of
from aroma_py.sets.array_set import ArraySet
from aroma_py.steps.segments.columns import is_segments
from aroma_py.storage.keys import content_key, key_of

_PACKAGE = Path(__file__).parents[1]
_SEAL_BYTES = len("<!--  -->\n") + 64


def write_report(
    result: ArraySet, path: PathLike, *, genes: PathLike | None = None, bands: PathLike | None = None
) -> Path:
    """Write one self-contained HTML file on calls or segments, or on log ratios alone, and return its path.

    It needs only the store, so a set from `open_result` will do. A folder as `path` gets `report.html`.
    `genes` and `bands` are as in `findings`.
    """
    path = Path(path).expanduser()
    path = path / "report.html" if not path.suffix or path.is_dir() else path
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: a report is a web page. Give a name that ends in .html, or a folder.")
    check_report(path)
    ratios = ratios_of(result)
    result = with_copies(result) if is_segments(result) else ratios
    key = _key(result, ratios, [genes, bands])
    if path.is_file() and _is_sealed(path, key):
        engine.log.info("Report: unchanged")
        return path

    from aroma_py.report.page import page  # loads matplotlib

    digest = hashlib.sha256(key)
    with output_file(path, durable=False) as file:
        for part in page(result, genes, bands):
            digest.update(content := part.encode(errors="replace"))
            file.write(content)
        file.write(_seal(digest.hexdigest()))
    return path


def check_report(path: Path) -> None:
    check_output(path, "report", lambda old: b"copy-number report</title>" in Source(old).head())


def _key(result: ArraySet, ratios: ArraySet, files: list[PathLike | None]) -> bytes:
    """Of all that the page is made from, the code included."""
    sets = [[known.names, [node.key for node in known.nodes]] for known in (result, *lineage(ratios))]
    fits = [ratios.store.path("fits", recipe["fit"]).exists() for recipe in result.recipes if recipe["fit"]]
    described = result.full_name, result.origin, result.chip.record.meta["key"], result.sheet.to_csv()
    contents = [file and content_key(Source(Path(file)).chunks()) for file in files]
    return key_of(_code_key(), sets, fits, described, contents).encode()


@functools.cache
def _code_key() -> str:
    files = sorted(file for file in _PACKAGE.rglob("*.*") if file.suffix in (".py", ".js", ".css"))
    return content_key(map(Path.read_bytes, files))


def _seal(checksum: str) -> bytes:
    return f"<!-- {checksum} -->\n".encode()


def _is_sealed(path: Path, key: bytes) -> bool:
    """Whether the file ends with the checksum of `key` and its own content, so is current and whole."""
    digest = hashlib.sha256(key)
    try:
        length = path.stat().st_size - _SEAL_BYTES
        with path.open("rb") as file:
            for start in range(0, length, 1 << 20):
                digest.update(file.read(min(1 << 20, length - start)))
            return file.read(_SEAL_BYTES) == _seal(digest.hexdigest())
    except OSError:
        return False
