"""How the commands end: in segments, findings, a report, and a few lines on what was found."""

import argparse
from pathlib import Path

import aroma_py as ap
from aroma_py.cli.outputs import study_folder
from aroma_py.errors import counted

_SHOWN = 5  # findings
_FEWEST_TUMOURS = 5  # for recurrent regions


def add_options(parser: argparse.ArgumentParser) -> None:
    """Those of `finish`."""
    parser.add_argument(
        "--out", metavar="DIR", help="for the segments, findings and report (default: the store)"
    )
    parser.add_argument("--ratios-only", action="store_true", help="stop at the ratios")
    add_features(parser)


def add_features(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--genes", metavar="FILE", help="a BED, GTF, GFF3 or refFlat file on the chip's build"
    )
    parser.add_argument(
        "--bands", metavar="FILE", help="UCSC's cytoBand table, if the chip's files have none"
    )


def check_features(chip: "ap.ChipType", options: argparse.Namespace) -> None:
    """Refuse a wrong --genes or --bands before the long run."""
    from aroma_py.chips.regions import bands_on, genes_on

    for read, path in ((genes_on, options.genes), (bands_on, options.bands)):
        if path:
            read(chip, path)


def finish(ratios: "ap.ArraySet", options: argparse.Namespace) -> "ap.ArraySet":
    """Returns the last result."""
    print(ratios)
    if options.ratios_only:
        return ratios
    folder, calls = study_folder(ratios, options), ap.CopyNumberCaller().process(ratios)
    assert calls.source is not None
    print(f"Segments: {ap.export(calls.source, 'seg', folder / 'segments.seg')[0]}")
    write_answers(calls, folder, options)
    return calls


def write_answers(calls: "ap.ArraySet", folder: Path, options: argparse.Namespace) -> None:
    from aroma_py.answers.findings import NOT_FOR_DIAGNOSIS, headline

    features = {"genes": options.genes, "bands": options.bands}
    found, summary = ap.findings(calls, **features), ap.sample_summary(calls)
    tables = {"findings": found, "summary": summary}
    if len(tumours := summary.index[summary["kind"] == "tumour"]) >= _FEWEST_TUMOURS:
        tables["recurrent"] = ap.recurrent_regions(calls.select(tumours), **features)
    for name, table in tables.items():
        print(f"{name.title()}: {ap.export(table, 'tsv', folder / f'{name}.tsv')[0]}", flush=True)
    print(f"Report: {ap.write_report(calls, folder / 'report.html', **features)}")

    print(f"\n{headline(found)}")
    for sample, tumour in summary.loc[tumours[:_SHOWN]].iterrows():
        doubt = f" ({tumour['doubt']})" if tumour["doubt"] else ""
        print(
            f"  {sample}: a tumour of purity {tumour['purity']:.0%} and ploidy {tumour['ploidy']:.1f}{doubt}"
        )
    if len(tumours) > _SHOWN:
        print(f"  and {counted(len(tumours) - _SHOWN, 'more tumour')}")
    others = found[~found["sample"].isin(tumours) & (found["kind"] != "run of homozygosity")]
    is_new = others.reindex(columns=["inheritance"])["inheritance"] == "de novo"
    for row in others.assign(is_new=is_new).nlargest(_SHOWN, ["is_new", "size"]).itertuples():
        print(f"  {row.sample}: {row.kind}, {row.iscn}")
    print(NOT_FOR_DIAGNOSIS)
