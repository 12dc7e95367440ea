"""Finding what to draw in the result that a plot was given."""

from collections.abc import Iterator

from aroma_py.errors import InputError
from aroma_py.sets.array_set import ArraySet


def lineage(result: ArraySet) -> Iterator[ArraySet]:
    """The result, then each set that it was made from, as far back as it knows."""
    if not isinstance(result, ArraySet):
        raise InputError(f"Give what a step's `process` returned, not a {type(result).__name__}.")
    yield from result.ancestry


def values_of(result: ArraySet) -> ArraySet:
    """The result, or if it is a table such as segments, the same samples' values by locus."""
    return next(lineage(result)).ratios


def ratios_of(result: ArraySet) -> ArraySet:
    ratios = values_of(result)
    if "log2_ratio" not in ratios.fields:
        raise InputError(
            f"{ratios.full_name} has no log ratios. Give the result of CRMA or PCC, or its segments."
        )
    return ratios


def centring_shifts(result: ArraySet) -> list[float]:
    """For each sample, what a segmenter took off the ratios, and so what aligns them with its segments."""
    pairs = zip(result.facts, result.ratios.facts, strict=True)
    return [float(after.get("centred_by", 0) - before.get("centred_by", 0)) for after, before in pairs]


def sample_name(result: ArraySet, sample: str | None) -> str:
    """`sample`, which a result of one sample need not be told."""
    names = next(lineage(result)).names
    if sample is None and len(names) > 1:
        raise InputError(f"{result.full_name} has {len(names):,} samples. Name one, such as {names[0]!r}.")
    return names[0] if sample is None else result.select([sample]).names[0]
