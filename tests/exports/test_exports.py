import csv
import gzip
import io
import itertools
import shutil
import subprocess
import sys
import warnings
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest

import aroma_py as ap
from aroma_py.cli import main
from aroma_py.exports import FORMATS, export
from aroma_py.steps.alleles.calibration import AlleleCalibrator

ODD_NAMES = [
    "a\tb", "a%09b", "a\nb", "a b", "a,b", 'say "x"', "it's", "../up", "..", "/root", "a\\b", "=1+1", "'=1+1",
    "-2", "@x", "#x", "case", "CASE", "nul", "caf\u00e9", "cafe\u0301", "position", "x" * 300, "x" * 301,
]  # fmt: skip
SNPS = np.arange(1010) % 2 == 0


def read(path, **options):
    return pd.read_csv(path, sep="\t", dtype={"Chromosome": str, "chromosome": str, "Chr": str}, **options)


def run(program, *arguments):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert program == "cnvkit.py" or not done.stderr
    return done.stdout


def make_ratios(store, names=("t", "n", "u"), sheet=None, seed=0, missing=0.05):
    """Tied and unplaced loci, half of them SNPs. The first sample loses 1:10-30 Mb and gains 10:50-87 Mb."""
    rng = np.random.default_rng(seed)
    chromosome = np.repeat(["1", "2", "10", "X", "M", "0"], [400, 200, 300, 100, 5, 5])
    position = 1_000_000 * rng.integers(1, np.where(chromosome == "1", 240, 130))
    loci = {"chromosome": chromosome, "position": position}
    chip = ap.ChipType.from_loci(pd.DataFrame(loci, [f"p{j}" for j in range(1009)] + ["=p,\t"]), build="hg19")
    ratios = pd.DataFrame(rng.normal(0, 0.05, (1010, len(names))), chip.names, list(names))
    shares = rng.binomial(2, 0.5, ratios.shape) / 2
    for where, level, imbalance in (
        ("'1' and 1e7 <= position <= 3e7", -0.6, 1),
        ("'10' and 5e7 <= position <= 8.7e7", 0.5, 1 / 3),
    ):
        rows = chip.names.get_indexer(chip.loci.query(f"chromosome == {where}").index)
        ratios.iloc[rows, 0] += level
        shares[rows, 0] += (shares[rows, 0] == 0.5) * np.resize([-0.5, 0.5], len(rows)) * imbalance
    baf = 0.15 + 0.7 * shares + rng.normal(0, 0.02, ratios.shape)
    fields = {
        "log2_ratio": ratios.mask(rng.random(ratios.shape) < missing),
        "total": 2000 * 2**ratios,
        "baf": ratios * 0 + np.where(SNPS[:, None], baf, np.nan),
    }
    return ap.ArraySet.from_frames(chip, store=store, samples=sheet, **fields)


@pytest.fixture(scope="module")
def segments(tmp_path_factory):
    sheet = pd.DataFrame({"sample": ["t", "n", "u"], "normal": ["n", None, "n"], "sex": "female"})
    ratios = make_ratios(tmp_path_factory.mktemp("store"), sheet=sheet)
    return ap.Method(AlleleCalibrator(), ap.CBS(split_alleles=False)).process(ratios)


@pytest.fixture(scope="module")
def events(segments):
    found = ap.call_segments(segments).query("call != 'neutral'")
    assert found[["sample", "chromosome", "call"]].values.tolist() == [
        ["t", "1", "loss"],
        ["t", "10", "gain"],
    ]
    return found


def test_seg_holds_the_segments_without_exponents(segments, tmp_path):
    (path,) = export(segments, "seg", tmp_path / "a.seg")
    found, expected = read(path), segments.to_frame()
    assert found.iloc[:, :5].values.tolist() == expected.iloc[:, :5].values.tolist()
    np.testing.assert_allclose(found["Segment_Mean"], expected["mean"], atol=5.1e-5)
    assert "e" not in path.read_text().lower().split("\n", 1)[1]


@pytest.mark.parametrize("seed", range(12))
def test_gistic_rules(tmp_path, seed):
    ratios = make_ratios(tmp_path, seed=seed, missing=[0, 0.3, 0.8, 0.97][seed % 4])
    segments = ap.CBS(alpha=0.5, min_loci=1, mask=[("2", 1, 9_000_000)]).process(ratios)
    with warnings.catch_warnings(action="ignore" if seed % 4 == 3 else "error"):
        tiles, markers = map(read, export(segments, "gistic", tmp_path / "out"))
    assert not markers.duplicated(["Chromosome", "Position"]).any() and markers["Marker"].is_unique
    assert not len(markers.query("Chromosome == 'M' or Chromosome == '2' and Position <= 9e6"))
    assert len(tiles.groupby(["Sample", "Chromosome"])) == 3 * markers["Chromosome"].nunique()
    original = ap.call_segments(segments, threshold=0.1)
    for (sample, chromosome), rows in tiles.groupby(["Sample", "Chromosome"]):
        places = markers.loc[markers["Chromosome"] == chromosome, "Position"].to_numpy()
        start, end = rows["Start"].to_numpy(), rows["End"].to_numpy()
        inside = (start[:, None] <= places) & (places <= end[:, None])
        assert (start[1:] > end[:-1]).all() and np.isin([start, end], places).all()
        assert (inside.sum(axis=0) == 1).all() and (inside.sum(axis=1) == rows["Num_Probes"]).all()
        middle = sum(ratios.chip.genome.centromeres[chromosome]) // 2
        assert ((start > middle) == (end > middle)).all()
        for own in original[
            (original["sample"] == sample) & (original["chromosome"] == chromosome)
        ].itertuples():
            means = rows["Segment_Mean"].to_numpy()[inside.argmax(axis=0)]
            np.testing.assert_allclose(
                means[(own.start <= places) & (places <= own.end)], own.mean - own.baseline, atol=6e-5
            )
    if seed % 4 < 3:
        measured = ratios.chip.loci[ratios.to_frame().notna().any(axis=1)].dropna(subset="position")
        measured = measured.query("chromosome != 'M' and not (chromosome == '2' and position <= 9e6)")
        assert set(map(tuple, measured.values[:, :2])) <= set(map(tuple, markers.values[:, 1:]))


def test_gistic_sees_no_loss_in_a_mans_x(tmp_path):
    chip = make_ratios(tmp_path).chip
    names = ["man", "woman", "turner"]
    ratios = pd.DataFrame(np.random.default_rng(0).normal(0, 0.05, (len(chip), 3)), chip.names, names)
    ratios.loc[chip.on("X"), ["man", "turner"]] -= 0.7
    sheet = pd.DataFrame({"sample": names, "sex": ["male", "female", "female"], "reference_sex": "female"})
    segments = ap.CBS().process(
        ap.ArraySet.from_frames(chip, store=tmp_path, samples=sheet, log2_ratio=ratios)
    )
    on_x = read(export(segments, "gistic", tmp_path / "out")[0]).query("Chromosome == 'X' and Num_Probes > 9")
    means = on_x.groupby("Sample")["Segment_Mean"].mean()
    assert means[names].tolist() == pytest.approx([0, 0, -0.7], abs=0.05)


def test_gistic_says_which_sample_costs_an_arm(tmp_path):
    ratios = make_ratios(tmp_path)
    frame = ratios.to_frame()
    frame.loc[ratios.chip.on("2"), "u"] = np.nan
    segments = ap.CBS().process(ap.ArraySet.from_frames(ratios.chip, store=tmp_path, log2_ratio=frame))
    with pytest.warns(ap.AromaWarning, match="'u' on 2"):
        _, markers = export(segments, "gistic", tmp_path / "out")
    assert set(read(markers)["Chromosome"]) == {"1", "10", "X"}


def test_ascat_pairs_by_column(segments, tmp_path):
    tables = [read(path, index_col=0) for path in export(segments, "ascat", tmp_path)[:4]]
    ratios = segments.source
    for table, (names, field) in zip(
        tables, itertools.product(["tu", "nn"], ["log2_ratio", "baf"]), strict=True
    ):
        assert list(table)[2:] == (["t", "u"] if names == "tu" else ["n", "n.2"])
        np.testing.assert_allclose(
            table.iloc[:900, 2:], ratios.to_frame(field)[list(names)][:900], atol=5.1e-5
        )
    assert "\tNA\tNA\n" in (tmp_path / "tumour_baf.tsv").read_text()
    assert len(export(segments.select(["n"]), "ascat", tmp_path / "alone")) == 3


def test_ascat_after_a_paired_reference(segments, tmp_path):
    with warnings.catch_warnings(action="ignore"):  # these pairs are strangers
        ratios = ap.Method(ap.TumorBoost(), ap.ReferenceSet(paired=True)).process(segments.source)
    _, _, logr, baf, _ = map(read, export(ratios, "ascat", tmp_path))
    assert (logr["n"] == 0).all()
    assert (baf["n"] - segments.source.to_frame("baf")["n"].to_numpy()[:1000]).abs().mean() < 0.05


def test_penncnv(segments, tmp_path):
    *signals, listing, pfb, sexes = export(segments.select(["u"]), "penncnv", tmp_path)
    signal, pfb = read(signals[0]), read(pfb)
    snps = SNPS[:1000]
    assert list(signal) == ["Name", "Chr", "Position", "u.Log R Ratio", "u.B Allele Freq"]
    assert listing.read_text() == "u.txt\n" and pfb["Name"].equals(signal["Name"])
    np.testing.assert_allclose(signal.iloc[:900, 3], segments.source["u"][:900], atol=5.1e-5)
    assert sexes.read_text() == "u.txt\tfemale\n"
    assert (signal.iloc[~snps, 4] == 2).all() and (pfb["PFB"][~snps] == 2).all()
    assert signal.iloc[snps, 4].between(0, 1).all()
    panel = segments.source.to_frame("genotype").sum(axis=1).to_numpy()[:1000]
    assert np.corrcoef(pfb["PFB"][snps], panel[snps])[0, 1] > 0.98
    with pytest.raises(ap.InputError, match="AlleleCalibrator"):
        export(segments.source.source, "penncnv", tmp_path)


def test_cnvkit_reads_both_files(segments, events, tmp_path):
    export(segments, "cnvkit", tmp_path)
    bins, expected = read(tmp_path / "t.cnr"), segments["t"]
    assert len(bins) == expected["n_loci"].sum() and bins["weight"].between(0, 1, "neither").all()
    back = read(io.StringIO(run("cnvkit.py", "export", "seg", tmp_path / "t.cns")))
    assert sorted(back.iloc[:, 2:5].values.tolist()) == sorted(expected.iloc[:, 1:4].values.tolist())
    run(
        "cnvkit.py",
        "segmetrics",
        tmp_path / "t.cnr",
        "-s",
        tmp_path / "t.cns",
        "--mean",
        "-o",
        tmp_path / "m",
    )
    metrics = read(tmp_path / "m")
    assert len(metrics) == len(expected)
    np.testing.assert_allclose(metrics["mean"], metrics["log2"], atol=0.01)


@pytest.mark.parametrize(
    ("format", "options"), [("bed", {}), ("bedgraph", {}), ("bedgraph", {"field": "total"})]
)
def test_bedtools_finds_them_sorted_and_apart(segments, tmp_path, format, options):
    path = export(segments, format, tmp_path, **options)[0]
    assert run("bedtools", "sort", "-i", path) == path.read_text()
    counts = run("bedtools", "intersect", "-sorted", "-c", "-a", path, "-b", path)
    assert {line.split()[-1] for line in counts.splitlines()} == {"1"}


def test_bed_and_bedgraph_values(segments, events, tmp_path):
    bed = read(export(segments, "bed", tmp_path, chr_prefix=False)[0], header=None)
    expected = events.assign(start=events["start"] - 1)[["chromosome", "start", "end", "call"]]
    assert bed[bed[3].isin(["gain", "loss"])].values[:, :4].tolist() == expected.values.tolist()
    graph = read(export(segments.source, "bedgraph", tmp_path)[0], header=None).set_index([0, 2])
    loci = segments.chip.loci
    means = segments.source["t"].groupby(["chr" + loci["chromosome"], loci["position"]]).mean().dropna()
    np.testing.assert_allclose(graph[3], means, atol=5.1e-5)


def test_bcftools_reads_indexes_and_merges(segments, events, tmp_path):
    paths = [export(segments.select([name]), "vcf", tmp_path / f"{name}.vcf.gz")[0] for name in "tn"]
    found = run("bcftools", "query", "-f", "%CHROM %POS %END %SVLEN %ALT %SVCLAIM [%CN]\n", paths[0])
    assert found.splitlines() == [
        f"chr{e.chromosome} {e.start - 1} {e.end} {e.end - e.start + 1} {kind} D {e.copies}"
        for e, kind in zip(events.itertuples(), ["<DEL>", "<DUP>"], strict=True)
    ]
    for path in paths:
        run("bcftools", "index", path)
    assert run("bcftools", "view", "-H", "-r", "chr1:20000000", paths[0]).count("\n") == 1
    assert "FORMAT\tt\tn\n" in run("bcftools", "merge", *paths)


def test_numbers_keep_seven_digits(tmp_path):
    rng = np.random.default_rng(0)
    values = rng.normal(size=3000) * 10 ** rng.uniform(-11, 37, 3000)
    values[:8] = [0, -1e-12, 1, -0.5, 87e6, 0.99999999, 9999999.7, np.nan]
    chip = ap.ChipType.from_loci(
        pd.DataFrame({"chromosome": 1, "position": range(1, 3001)}).rename(index=str)
    )
    arrays = ap.ArraySet.from_frames(chip, store=tmp_path, log2_ratio=pd.DataFrame({"a": values}, chip.names))
    (path,) = export(arrays, "csv", tmp_path / "a.csv.gz")
    cells = [line.split(",")[3] for line in gzip.decompress(path.read_bytes()).decode().splitlines()[1:]]
    assert cells[:8] == ["0", "0", "1", "-0.5", "87000000", "1", "10000000", ""]
    np.testing.assert_allclose(list(map(float, cells[8:])), values[8:], rtol=6e-7, atol=5.1e-10)


@pytest.fixture(scope="module")
def odd_segments(tmp_path_factory):
    return ap.Method(AlleleCalibrator(), ap.CBS()).process(
        make_ratios(tmp_path_factory.mktemp("odd"), ODD_NAMES)
    )


@pytest.mark.parametrize(
    ("format", "options"), [*((name, {}) for name in FORMATS), ("tsv", {"field": "baf"})]
)
def test_odd_names_break_nothing(odd_segments, tmp_path, format, options):
    out = tmp_path / "deep" / "out"
    paths = export(odd_segments, format, out, **options)
    assert set(paths) == {path for path in tmp_path.rglob("*") if path.is_file()}
    assert all(out in (path, path.parent) and path.name[0] not in ".-=" for path in paths)
    assert len({path.name.casefold() for path in paths}) == len(paths)
    for path in paths:
        text = path.read_text("utf-8")
        lines = (line.split("\t") for line in text.splitlines() if not line.startswith("##"))
        rows = list(csv.reader(io.StringIO(text)) if format == "csv" else lines)
        assert len({len(row) for row in rows}) == 1
        assert not any(cell.startswith(("=", "@", '"')) or cell == "-2" for row in rows for cell in row)
    if format in ("seg", "csv") or (format == "tsv" and not options):
        names = dict.fromkeys(row[0] for row in rows[1:])
        assert [name.removeprefix("'") if format == "csv" else unquote(name) for name in names] == ODD_NAMES
    elif format == "ascat":
        assert [unquote(row[0]).removesuffix(".2") for row in rows[1:]] == ODD_NAMES
        assert [row[0] for row in rows[1:]] == list(read(paths[0], quoting=csv.QUOTE_NONE))[3:]
    elif format == "tsv":
        assert [unquote(name).removesuffix(".2") for name in rows[0][3:]] == ODD_NAMES
        assert len(set(rows[0])) == len(rows[0])
    elif format == "vcf":
        assert [unquote(run("bcftools", "query", "-l", path)[:-1]) for path in paths] == ODD_NAMES


def test_a_data_frame(tmp_path):
    frame = pd.DataFrame(
        {"=a": [-1.5, None], "b": ["+x", None], "c": [1, "d,e"]}, pd.Index(["g", "h"], name="b")
    )
    (path,) = export(frame, "csv", tmp_path / "a.csv")
    assert path.read_text() == "b,'=a,b.2,c\ng,-1.5,'+x,1\nh,,,\"d,e\"\n"


def test_a_sample_without_values(tmp_path):
    ratios = make_ratios(tmp_path)
    fields = {"log2_ratio": ratios.to_frame().assign(t=np.nan)}
    segments = ap.CBS().process(ap.ArraySet.from_frames(ratios.chip, store=tmp_path, **fields))
    for chosen in (segments, segments.select(["t"])):
        for format, lines in {"cnvkit": 1, "bed": 0, "bedgraph": 0}.items():
            assert export(chosen, format, tmp_path / format)[0].read_text().count("\n") == lines
        assert export(chosen, "vcf", tmp_path / "vcf")[0].read_text().endswith("FORMAT\tt\n")
        assert "t" not in set(read(export(chosen, "seg", tmp_path / "a.seg")[0])["Sample"])
        with pytest.raises(ap.InputError, match="No chromosome arm"):
            export(chosen, "gistic", tmp_path / "gistic")


class Overlapping(ap.Step):
    def apply(self, array):
        return pd.DataFrame({"chromosome": "1", "start": [1, 50], "end": [50, 90], "n_loci": 3, "mean": 0.5})


def test_refusals_name_the_remedy_and_write_nothing(segments, tmp_path):
    (tmp_path / "file").write_text("mine")
    for result, format, name, options, message in [
        (segments, "igv", "a", {}, "one of seg, gistic"),
        (segments, "seg", "a", {"field": "baf"}, "It has chr_prefix"),
        (segments, "seg", "", {}, "is a folder"),
        (segments, "gistic", "file", {}, "is a file"),
        (segments, "vcf", "a.vcf", {}, "holds one sample"),
        (segments, "tsv", "a", {"field": "nothing"}, "only"),
        (segments, "ascat", "a", {"paired": "nothing"}, "Its columns are"),
        (segments.source, "seg", "a", {}, "CBS"),
        (segments.to_frame(), "seg", "a", {}, "not a DataFrame"),
        (Overlapping().process(segments.source), "seg", "file", {}, "1:50-90 of 't' overlaps"),
    ]:
        with pytest.raises(ap.InputError, match=message):
            export(result, format, tmp_path / name, **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_command_exports_every_format_from_the_store(segments, tmp_path, capsys):
    stored = ["export", segments.full_name, "--store", str(segments.store.root), "--quiet"]
    for format in FORMATS:
        assert main([*stored, "--format", format, "--out", str(tmp_path / format)]) == 0
        expected = export(segments, format, tmp_path / "direct" / format)
        written = [tmp_path / path.relative_to(tmp_path / "direct") for path in expected]
        assert [path.read_bytes() for path in written] == [path.read_bytes() for path in expected]
    assert main([*stored, "--format", "seg", "--out", str(tmp_path / "t"), "--select", "normal == 'n'"]) == 0
    assert set(read(tmp_path / "t")["Sample"]) == {"t", "u"}
    with pytest.raises(SystemExit):
        main(["export", "--help"])
    shown = capsys.readouterr().out.split("usage:")[1]
    assert all(format in shown for format in FORMATS)


@pytest.mark.skipif(sys.platform == "win32", reason="has no limit to set")
def test_more_samples_than_open_files(tmp_path):
    import resource

    segments = ap.CBS().process(make_ratios(tmp_path, [f"s{i}" for i in range(210)]))
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (128, limits[1]))
    try:
        counts = [
            len(export(segments, name, tmp_path / name)) for name in ("ascat", "cnvkit", "bedgraph", "gistic")
        ]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert counts == [3, 420, 210, 2]
    assert read(tmp_path / "gistic/segments.seg")["Sample"].unique().tolist() == segments.names
    np.testing.assert_allclose(
        read(tmp_path / "cnvkit/s209.cns")["log2"], segments["s209"]["mean"], atol=6e-5
    )
