"""`aroma-py demo`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

import aroma_py as ap
from aroma_py.cli import common, ending

if TYPE_CHECKING:
    import pandas as pd

    from aroma_py.simulate.snp import SnpStudy

_CHILD, _TUMOUR = "C01", "A01"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", required=True, metavar="DIR", help="for the simulated files and the results")
    common.add_resources(parser)
    parser.set_defaults(ratios_only=False, genes=None, bands=None)


def run(options: argparse.Namespace) -> None:
    out = Path(options.out)
    study = ap.simulate_snp_study(out / "simulated", normals=12, trios=1, aneuploid=[(0.7, 3)], loci=12_000)
    chip = ap.ChipType.from_files(study.library, store=out / "results")
    cels = ap.CelSet.open(study.cels, chip, samples=study.sheet, name="Demo")
    ratios = ap.best_crma(cels).process(cels)
    calls = ending.finish(ratios, options)

    print(f"\n{_planted_and_found(study, calls).to_string()}")


def _planted_and_found(study: "SnpStudy", calls: "ap.ArraySet") -> "pd.DataFrame":
    import pandas as pd

    rows = {}
    events = ap.findings(calls).query("sample == @_CHILD")
    for planted in study.events.query("sample == @_CHILD").to_dict("records"):
        there = events[events["chromosome"] == planted["chromosome"]].to_dict("records")
        found = "; ".join(map(_describe, there)) or "nothing"
        rows[f"Child {_CHILD}, chromosome {planted['chromosome']}"] = [_describe(planted), found]
    fits = study.tumours.loc[_TUMOUR], ap.sample_summary(calls).loc[_TUMOUR]
    rows[f"Tumour {_TUMOUR}"] = [f"purity {fit['purity']:.0%}, ploidy {fit['ploidy']:.1f}" for fit in fits]
    return pd.DataFrame.from_dict(rows, "index", columns=["planted", "found"])


def _describe(event: dict[Any, Any]) -> str:
    place = f"{event['start'] / 1e6:.1f}-{event['end'] / 1e6:.1f} Mb"
    return f"{place} x{event['copies']:.0f}, {event['inheritance']}"
