"""Which arrays come from one person, judged by the alleles that one has and the other lacks.

A tumour loses alleles but gains none, so it matches its normal however much heterozygosity is gone.
A parent or sibling does bring new alleles, at about half as many SNPs as are heterozygous.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from aroma_py.chips.chip_type import ChipType
from aroma_py.errors import InputError, some
from aroma_py.numerics.alleles.folding import homozygous_ends
from aroma_py.numerics.jit import Values
from aroma_py.sets.array import Array
from aroma_py.sets.array_set import ArraySet
from aroma_py.sets.sample_sheet import declared_values, sample_name
from aroma_py.steps.alleles.calibration import may_have_alleles

SAME_BELOW, OTHER_ABOVE = 0.1, 0.2  # `novelty` is about 0.33 for close relatives and 0.45 for strangers
_REVERSED_ABOVE = 0.06  # a normal that has lost this much heterozygosity, and its tumour none
_PERSON_COLUMN = re.compile(
    r"(subject|patient|individual|person|donor|participant)[ _.]?(id)?", re.IGNORECASE
)
_MOST_TWINS = 20
_SNPS = 8192
_FEWEST_SNPS = 100  # that are heterozygous or differ
# Noise seldom crosses the gap between these, and a SNP's own bias moves both arrays alike.
_ABSENT_BELOW, _PRESENT_ABOVE = 0.12, 0.38
_SCREEN_WORDS, _SCREEN_BELOW = 8, 0.25


def identity_flags(
    ratios: ArraySet, paired: str | None, *, doubtful: Collection[str]
) -> tuple[list[tuple[str, str]], dict[str, object]]:
    """Names with reasons; and for each tumour that matches its normal, that normal's stated sex.

    The genotypes of `doubtful` arrays are too poor to say that a pair is two people.
    """
    declared = _declared_normals(ratios, paired)
    arrays = _with_normals(ratios, set(declared.values()))
    names, rows = arrays.names, {name: row for row, name in enumerate(arrays)}
    normals = {tumour: name if name in rows else sample_name(name) for tumour, name in declared.items()}
    person = _people(arrays, normals)
    genotypes = Genotypes(arrays) if "baf" in arrays.fields else None
    twins = _twins(arrays, genotypes, person)

    flags, vouched, strays = [], {}, set()
    for tumour, normal in normals.items():
        if genotypes is None or normal not in rows:
            continue
        t, n = rows[tumour], rows[normal]
        (gained,), (lost,) = genotypes.novelty(n, t), genotypes.novelty(t, n)
        if gained < SAME_BELOW and "sex" in arrays.sheet:
            vouched[tumour] = arrays.sheet["sex"].iloc[n]
        if tumour in doubtful or normal in doubtful:
            continue
        if gained > _REVERSED_ABOVE and lost < gained / 10:
            flags.append((tumour, f"mismatched pair ({normal} looks like the tumour)"))
        elif gained > OTHER_ABOVE:
            strays.add(t)
            better = f", but matches {_some(names, twins[t])}" if twins[t] else ""
            flags.append((tumour, f"mismatched pair (differs from {normal}{better})"))
    for row in range(len(ratios)):
        if row not in strays and (others := twins[row] - strays):
            flags.append((names[row], f"duplicate of {_some(names, others)}"))
    return flags, vouched


def _declared_normals(ratios: ArraySet, column: str | None) -> dict[str, str]:
    if column is not None and column not in ratios.sheet:
        columns = ", ".join(map(str, ratios.sheet.columns)) or "none"
        raise InputError(f"The sample sheet has no column {column!r} to pair by. Its columns are {columns}.")
    column = column or ratios.paired_by or "normal"
    cells = (row[column] for row in declared_values(ratios.sheet, [column]))
    return {name: str(cell) for name, cell in zip(ratios, cells, strict=True) if cell not in (None, name)}


def _people(arrays: ArraySet, normals: dict[str, str]) -> Values:
    """A number for each array, shared by those that the sheet ties together by a normal or a subject."""
    names = arrays.names
    person = pd.Series(pd.factorize(np.array([normals.get(name, name) for name in names]))[0])
    for column in arrays.sheet:
        if _PERSON_COLUMN.fullmatch(str(column)):
            first = person.groupby(arrays.sheet[column].to_numpy()).transform("min")  # NaN for a blank
            person = first.fillna(person).groupby(person).transform("min")
    return person.to_numpy()


def _with_normals(ratios: ArraySet, normals: set[str]) -> ArraySet:
    """These samples and then their normals, from before a paired step dropped or mixed in the normals."""
    arrays, wanted = ratios, normals | set(map(sample_name, normals))
    while arrays.source is not None and "baf" in arrays.source.fields:
        if not arrays.paired_by and not wanted & set(arrays.source.names) - set(arrays.names):
            break
        arrays = arrays.source
    return arrays.select([*ratios.names, *(name for name in arrays if name in wanted)])


def _twins(arrays: ArraySet, genotypes: "Genotypes | None", person: Values) -> dict[int, set[int]]:
    """For each array, a few with its genotypes or its very data that the sheet gives to another person."""
    twins: dict[int, set[int]] = defaultdict(set)
    first: dict[str, int] = {}
    copies = [(row, [first.setdefault(key, row)]) for row, key in enumerate(arrays.ids)]
    found = (
        (row, near[person[near] != person[row]]) for row, near in (genotypes.matches() if genotypes else ())
    )
    for row, others in itertools.chain(copies, found):
        for other in others[:_MOST_TWINS]:
            if other != row:
                twins[row].add(int(other))
                twins[int(other)].add(row)
    return twins


def _some(names: list[str], rows: set[int]) -> str:
    return some(sorted(names[row] for row in rows), quoted=False)


class Genotypes:
    """A few thousand autosomal SNPs of each array, as bits: 4 kB an array."""

    def __init__(self, arrays: ArraySet) -> None:
        self._bits = np.stack(list(arrays.map(_bits)), axis=-1)

    def novelty(
        self, first: int | slice | Values, second: int | slice | Values, words: int | None = None
    ) -> Values:
        """Of the SNPs where `first` is heterozygous or lacks an allele of `second`, the share of the latter.

        NaN if there are too few to tell.
        """
        one, other = (np.atleast_3d(self._bits[:, :words, rows]) for rows in (first, second))
        (no_a, no_b, has_a, has_b), (*_, brings_a, brings_b) = one, other
        new = _count(no_a & brings_a | no_b & brings_b)
        telling = new + _count(has_a & has_b & (brings_a | brings_b))
        return np.where(telling >= (1 if words else _FEWEST_SNPS), new / telling.clip(min=1), np.nan)

    def matches(self) -> Iterator[tuple[int, Values]]:
        """Each array, and those that bring it no new allele. A screen on 512 SNPs drops nearly all pairs."""
        for row in range(self._bits.shape[-1]):
            near = np.flatnonzero(self.novelty(row, slice(None), _SCREEN_WORDS) < _SCREEN_BELOW)
            near = near[near != row]
            yield row, near[self.novelty(row, near) < SAME_BELOW]


def _count(words: Values) -> Values:
    return np.asarray(np.bitwise_count(words).sum(axis=0, dtype=np.uint16))


def _snps(chip: ChipType) -> Values:
    """In a random order, so that the first few cover the genome."""
    return np.random.default_rng(0).permutation(
        np.flatnonzero(may_have_alleles(chip) & ~chip.on("X", "Y", "M"))
    )


def _bits(array: Array) -> Values:
    """Four rows of words: A is absent, B is absent, A is present, B is present."""
    baf = array["baf"][array.chip.derived(_snps)[:_SNPS]]
    low, high = homozygous_ends(baf)
    b = np.full(_SNPS, np.nan)
    if high > low:
        b[: len(baf)] = (baf - low) / (high - low)
    shares = np.stack([1 - b, b])
    return np.packbits([*(shares < _ABSENT_BELOW), *(shares > _PRESENT_ABOVE)], axis=1).view(np.uint64)
