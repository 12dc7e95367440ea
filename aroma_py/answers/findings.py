"""What was found in each sample. It is for research, not for diagnosis."""

import warnings

import numpy as np
import pandas as pd

from aroma_py.answers import iscn
from aroma_py.answers.copies import Results, on_one_build, with_copies
from aroma_py.answers.events import RUN_OF_HOMOZYGOSITY, events
from aroma_py.answers.families import DISOMY, Family, families
from aroma_py.answers.frequency import frequencies
from aroma_py.answers.places import annotated
from aroma_py.chips.chromosomes import NOT_AUTOSOMES
from aroma_py.errors import AromaWarning, some
from aroma_py.formats.source import PathLike
from aroma_py.sets.array_set import ArraySet

NOT_FOR_DIAGNOSIS = "These findings are for research, not for diagnosis."
COMMON = 0.05  # the frequency from which an inherited variant sorts last
_COLUMNS = (
    "sample", "chromosome", "start", "end", "size", "kind", "call", "copies", "minor", "major", "fraction",
    "quality", "inheritance", "frequency", "n_loci", "mean", "bands", "iscn", "n_genes", "genes",
)  # fmt: skip
_DECIMALS = {"fraction": 3, "quality": 1, "frequency": 4, "mean": 4}
_PLURALS = {
    "loss": "losses",
    "aneuploidy": "aneuploidies",
    "LOH": "LOH",
    RUN_OF_HOMOZYGOSITY: "runs of homozygosity",
    DISOMY: "uniparental disomies",
}
_FACTS = (
    "kind",
    "karyotype",
    "purity",
    "ploidy",
    "ploidy_probability",
    "other_purity",
    "other_ploidy",
    "doubt",
)


def findings(
    calls: ArraySet, *, genes: PathLike | None = None, bands: PathLike | None = None
) -> pd.DataFrame:
    """One row an event: each sample's rare and large ones first. For research, not for diagnosis.

    Args:
        calls: From `CopyNumberCaller`; or segments or ratios, which are called first. With `father` and
            `mother` in its sheet, the rows have `inheritance`.
        genes: A BED, GTF, GFF3 or refFlat file on the chip's build.
        bands: UCSC's cytoBand table, for a chip whose annotation has none.
    """
    calls = with_copies(calls)
    found = events(calls)
    found["frequency"] = frequencies(calls, found)
    children = families(calls, found)
    _warn_of_other_parents(children)
    found["inheritance"] = pd.concat([pd.Series(dtype="str"), *(child.inheritance for child in children)])
    found = pd.concat(
        [found, *(child.disomies for child in children if len(child.disomies))], ignore_index=True
    )

    found = annotated(found.assign(size=found["end"] - found["start"] + 1), calls.chip, genes, bands)
    found["iscn"] = pd.array([iscn.notation(row, calls.chip.build) for row in found.itertuples()], "str")
    is_common = (found["frequency"] >= COMMON) & ~found["somatic"] & ~found["whole"]
    ranks = {
        "sample": calls.sheet.index.get_indexer(pd.Index(found["sample"])),
        "is_run": found["kind"] == RUN_OF_HOMOZYGOSITY,
        "is_common": is_common,
        "is_old": found["inheritance"] != "de novo",
        "is_broad": ~(found["somatic"] & found["kind"].isin(["amplification", "homozygous deletion"])),
        "smallness": -found["size"],
    }
    order = pd.DataFrame(ranks).sort_values(list(ranks)).index
    columns = [name for name in _COLUMNS if children or name != "inheritance"]
    return found.loc[order, columns].round(_DECIMALS).reset_index(drop=True)


def sample_summary(results: Results) -> pd.DataFrame:
    """By sample: its kind, sex chromosomes, purity and ploidy, and the shares `altered` and `homozygous`.

    The shares are of the autosomes' length. With parents in the sheet, `father_confirmed` and
    `mother_confirmed` say what the genotypes show. Several sets on one build may be given.
    """
    return pd.concat([_summary(with_copies(result)) for result in on_one_build(results)])


def headline(found: pd.DataFrame) -> str:
    """The findings' kinds in one sentence."""
    kinds = [
        f"{count:,} {_PLURALS.get(str(kind), f'{kind}s') if count > 1 else kind}"
        for kind, count in found["kind"].value_counts().items()
    ]
    new = int((found["inheritance"] == "de novo").sum()) if "inheritance" in found else 0
    return f"Found: {', '.join(kinds) or 'nothing'}." + f" De novo: {new:,}." * (new > 0)


def _summary(calls: ArraySet) -> pd.DataFrame:
    rows = calls.to_frame()
    rows = rows[~rows["chromosome"].isin(NOT_AUTOSOMES)]
    length = rows["end"] - rows["start"] + 1
    has_alleles = "loh" in rows
    marks = {
        "altered": (rows["call"] != "neutral") | rows.get("loh", False),
        "homozygous": (rows["loh"] | rows["roh"]) if has_alleles else np.nan,
    }
    whole = length.groupby(rows["sample"]).sum()
    shares = {
        name: (length * mark).groupby(rows["sample"]).sum(min_count=1) / whole for name, mark in marks.items()
    }
    summary = calls.samples.reindex(columns=list(_FACTS)).assign(**shares)
    verdicts = {child.child: child.is_parent for child in families(calls, events(calls), trace=False)}
    confirmed = pd.DataFrame.from_dict(verdicts, orient="index").astype("boolean").add_suffix("_confirmed")
    return summary.join(confirmed)


def _warn_of_other_parents(children: list[Family]) -> None:
    wrong = [
        f"the {role} of {child.child!r}"
        for child in children
        for role, is_parent in child.is_parent.items()
        if is_parent is False
    ]
    if wrong:
        warnings.warn(
            f"By their genotypes, these are not the stated parents: {some(wrong, quoted=False)}. Nothing "
            "is called inherited from them, nor de novo. Check for swaps.", AromaWarning, stacklevel=3,
        )  # fmt: skip
