"""From allele signals to answers, timed at any shape of study: python tests/benchmarks/growth.py LOCI SAMPLES

The simulated samples come in fives: a trio, and a tumour with its normal. Run a small shape first, to compile
the kernels.
"""

import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from everything import timed

import aroma_py as ap
from aroma_py.chips.genome import Genome

ROLES = ("father", "mother", "child", "normal", "tumour")
RNG = np.random.default_rng(0)


def make_loci(size):
    lengths = pd.Series(Genome.named("hg19").lengths)
    chromosome = np.sort(RNG.choice(len(lengths), size, p=lengths / lengths.sum()))
    position = (RNG.random(size) * lengths.to_numpy()[chromosome]).astype(int) + 1
    loci = pd.DataFrame({"chromosome": lengths.index[chromosome], "position": position})
    return loci.iloc[np.lexsort([position, chromosome])].set_axis([f"rs{i}" for i in range(size)])


def changed(copies, events, longest):
    copies = copies.copy()
    for _ in range(events):
        start = RNG.integers(copies.shape[1])
        copies[RNG.integers(2), start : start + RNG.integers(5, longest + 6)] *= RNG.choice([0, 2])
    return copies


def five(loci, frequency):
    """Each one's copies of its two chromosomes, and the alleles that they carry."""
    size = len(loci)
    woman = np.ones((2, size), np.float32) * (loci["chromosome"] != "Y").to_numpy()
    man = np.array([woman[0], loci["chromosome"] != "X"], np.float32)
    his, hers, own = RNG.random((3, 2, size)) < frequency
    father, mother, normal = (changed(copies, 5, 40) for copies in (man, woman, woman))
    yield father, his
    yield mother, hers
    yield changed(np.array([mother[0], father[0]]), 1, 40), np.array([hers[0], his[0]])
    yield normal, own
    yield 0.3 * normal + 0.7 * changed(normal, 30, size // 30), own


def write_study(folder, size, samples):
    loci, frequency = make_loci(size), RNG.uniform(0.1, 0.9, size)
    brightness, a, b, rows = RNG.lognormal(7, 0.3, size), {}, {}, []
    for number in range(samples // len(ROLES)):
        name = {role: f"{role}{number}" for role in ROLES}
        for role, (copies, is_b) in zip(ROLES, five(loci, frequency), strict=True):
            for table, allele in ((a, ~is_b), (b, is_b)):
                signal = brightness * (0.2 + (copies * allele).sum(axis=0)) * RNG.lognormal(0, 0.12, size)
                table[name[role]] = signal.astype(np.float32).round()
            ties = {"child": ("father", "mother"), "tumour": ("normal",)}.get(role, ())
            group = "tumour" if role == "tumour" else "normal"
            rows.append({"sample": name[role], "group": group} | {tie: name[tie] for tie in ties})
    for table, file in ((a, "a.tsv"), (b, "b.tsv")):
        ap.export(loci.join(pd.DataFrame(table, loci.index)).rename_axis("name"), "tsv", folder / file)
    pd.DataFrame(rows).to_csv(folder / "samples.csv", index=False)
    genes = make_loci(20_000)
    genes = genes.assign(end=genes["position"] + 1, name=genes.index)
    genes.to_csv(folder / "genes.bed", sep="\t", header=False, index=False)


def from_python(folder):
    genes, options = folder / "genes.bed", {"store": folder / "store", "build": "hg19"}
    tables = {"allele_a": folder / "a.tsv", "allele_b": folder / "b.tsv", "samples": folder / "samples.csv"}
    signals = timed("AlleleSet.open", ap.AlleleSet.open, **tables, **options)
    timed("CRMA", ap.CRMA().process, signals)
    ratios = timed("best_crma", ap.best_crma(signals).process, signals)
    timed("SexCaller", ap.SexCaller().process, ratios)
    timed("CBS", ap.CBS().process, ratios)
    calls = timed("Copies", ap.CopyNumberCaller().process, ratios)
    timed("findings", ap.findings, calls, genes=genes)
    timed("sample_summary", ap.sample_summary, calls)
    timed("recurrent_regions", ap.recurrent_regions, calls.select("group == 'tumour'"), genes=genes)
    timed("gene_table", ap.gene_table, calls, genes, value="copies")
    timed("quality_table", ap.quality_table, calls)
    for name in ("vcf", "gistic"):
        timed(f"export {name}", ap.export, calls, name, folder / name)
    timed("to_anndata", calls.to_anndata)
    timed("write_report", ap.write_report, calls, folder / "report.html", genes=genes)
    timed("prune", ap.prune, folder / "store", delete=True)


def from_the_shell(folder):
    def run(label, *arguments):
        command = [sys.executable, "-m", "aroma_py.cli", *arguments]
        timed(f"aroma-py {label}", subprocess.run, command, check=True, capture_output=True, cwd=folder)

    job = ["crma", "a.tsv", "--allele-b", "b.tsv", "--samples", "samples.csv", "--build", "hg19"]
    run("crma", *job, "--genes", "genes.bed")
    run("crma, again", *job, "--genes", "genes.bed")
    run("export", "export", "--format", "vcf", "--out", "vcf")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, warnings.catch_warnings(action="ignore"):
        write_study(Path(name), *map(int, sys.argv[1:3]))
        from_python(Path(name))
        from_the_shell(Path(name))
