import gzip
import tarfile

import numpy as np
import pandas as pd
import pytest
import two_color_files as files

import aroma_py as ap
from aroma_py.chips.regions import genes_on
from aroma_py.datasets import scan_files
from aroma_py.formats import columns


@pytest.fixture
def spots():
    frame = files.spot_frame()
    frame.loc[frame.index[::40], "control"] = True
    return frame


@pytest.fixture
def chip(tmp_path, spots):
    design = files.write_ndf(tmp_path / "d.ndf", spots), files.write_pos(tmp_path / "d.pos", spots)
    return ap.ChipType.from_files(*design, build="hg18", store=tmp_path / "store")


def opened(paths, chip, **options):
    return ap.TwoColorSet.open(paths, chip, **{"sample_channel": "Cy3", **options})


def assert_holds(arrays, spots, sample="green", reference="red"):
    expected = spots[~spots["control"]].groupby("name")[[sample, reference]].median()
    assert sorted(arrays.chip.names) == list(expected.index)
    for field, dye in (("sample", sample), ("reference", reference)):
        np.testing.assert_array_equal(arrays.to_frame(field).iloc[:, 0][expected.index], expected[dye])


def test_an_ndf_gives_places_and_composition_and_the_pos_file_overrules_it(tmp_path, spots):
    moved = files.write_pos(tmp_path / "d.pos", spots.assign(position=spots["position"] + 500))
    chip = ap.ChipType.from_files(moved, files.write_ndf(tmp_path / "d.ndf", spots), build="hg18")
    locus, spot = chip.loci.loc["P0_0001"], spots.iloc[1]
    assert list(locus[["chromosome", "position", "x", "y"]]) == ["1", 2_000_500, spot["column"], spot["row"]]
    assert list(locus[["gc", "a_minus_t", "g_minus_c"]]) == pytest.approx([0.6, 0.2, 0.4])


def test_offsets_in_a_pair_file_are_not_positions(tmp_path, spots):
    path = files.write_pair(tmp_path / "a_532.pair", spots, "green")
    assert ap.ChipType.from_files(path).bounds[-1] == 390
    path.write_text(path.read_text().replace(":1-250000000", ":240000000-250000000"))
    assert not ap.ChipType.from_files(path).chromosomes


def test_row_order_changes_neither_chip_nor_values(tmp_path, spots, chip):
    shuffled = [spots.sample(frac=1, random_state=seed) for seed in range(3)]
    paths = [
        files.write_pair(tmp_path / f"a_{nm}_pair.txt", rows, dye)
        for (nm, dye), rows in zip(files.CHANNELS, shuffled, strict=False)
    ]
    arrays = opened(paths, chip)
    assert_holds(arrays, spots)
    assert arrays.samples.loc["a", "scan_date"] == pd.Timestamp("2009-04-08 11:13:39")
    again = ap.ChipType.from_files(files.write_ndf(tmp_path / "e.ndf", shuffled[2]), build="hg18")
    assert again.identity == chip.identity


def test_lines_that_straddle_the_buffer(tmp_path, spots, chip, monkeypatch):
    monkeypatch.setattr(columns, "_BUFFER_BYTES", 333)
    assert_holds(opened(files.write_pairs(tmp_path / "a", spots), chip), spots)


def test_a_geo_tar_of_gzipped_xys_files_with_its_design(tmp_path, spots):
    paths = [files.write_xys(tmp_path / f"GSM1_a_{nm}.xys", spots, dye) for nm, dye in files.CHANNELS]
    with tarfile.open(tmp_path / "GSE1_RAW.tar", "w") as tar:
        for path in [*paths, files.write_ndf(tmp_path / "GPL1.ndf", spots)]:
            path.write_bytes(gzip.compress(path.read_bytes()))
            tar.add(path, f"{path.name}.gz")
    chip = ap.ChipType.from_files(tmp_path / "GSE1_RAW.tar", store=tmp_path / "store")
    arrays = opened(tmp_path / "GSE1_RAW.tar", chip)
    assert (arrays.name, arrays.names) == ("GSE1", ["GSM1_a"])
    assert_holds(arrays, spots)
    with pytest.raises(ap.InputError, match=r"b_532.xys: is of design 8"):
        opened([files.write_xys(tmp_path / "b_532.xys", spots, "green", design=8)], chip)


@pytest.mark.parametrize("write", [files.write_agilent, files.write_genepix])
def test_replicates_are_combined_without_flagged_spots(tmp_path, write):
    spots = files.spot_frame(100, replicates=3)
    spots.loc[[0, 3, 4, 5], "flag"] = 1
    spots.loc[297:, "control"] = True
    path = write(tmp_path / "a.txt", spots)
    arrays = opened(path, ap.ChipType.from_files(path, store=tmp_path / "store"), sample_channel=635)
    spots.loc[spots["flag"] == 1, ["green", "red"]] = np.nan
    assert_holds(arrays, spots, "red", "green")


def test_an_agilent_file_gives_its_build_and_keeps_unmapped_probes_last(tmp_path, spots):
    spots.loc[1, "position"] = 0
    chip = ap.ChipType.from_files(files.write_agilent(tmp_path / "a.txt", spots))
    assert (chip.build, chip.names[-1], chip.bounds[-1]) == ("hg19", "P0_0001", len(chip) - 1)
    assert chip.loci.loc["P0_0002", "position"] == 3_000_000


@pytest.mark.parametrize("by_address", [False, True])
def test_genepix_positions_by_clone_or_by_block_row_and_column(tmp_path, by_address):
    spots = files.spot_frame(200, replicates=2)
    table = pd.DataFrame({"Clone": spots["name"]})
    if by_address:
        block, row = np.divmod(spots["row"] - 1, 10)
        table = pd.DataFrame({"Block": block + 1, "Row": row + 1, "Column": spots["column"]})
    table["Chr"], table["Position (kb)"] = (
        spots["chromosome"].mask(spots.index < 2, 0),
        spots["position"] // 1000,
    )
    table.sample(frac=1, random_state=0).to_csv(tmp_path / "clones.csv", sep=";", index=False)
    chip = ap.ChipType.from_files(tmp_path / "clones.csv", files.write_genepix(tmp_path / "a.gpr", spots))
    assert chip.names[-1] == "P0_0000"
    assert list(chip.loci["position"][:-1]) == list(spots["position"][2::2])


def test_the_channel_is_never_guessed_and_a_sheet_can_swap_it(tmp_path, spots, chip):
    files.write_pairs(tmp_path / "raw" / "a", spots)
    files.write_pairs(tmp_path / "raw" / "b", spots[::-1])
    with pytest.raises(ap.InputError, match="Which channel holds the sample of 'a'"):
        ap.TwoColorSet.open(tmp_path / "raw", chip)
    with pytest.raises(ap.InputError, match="Write Cy3"):
        opened(tmp_path / "raw", chip, sample_channel="blue")
    (tmp_path / "s.csv").write_text("sample,Sample channel,reference sex\na,,\nb,cy5,F\n")
    arrays = opened(tmp_path / "raw", chip, samples=tmp_path / "s.csv", reference_sex="XY")
    assert list(arrays.samples["reference_sex"]) == ["male", "female"]
    assert_holds(arrays.select(["a"]), spots)
    assert_holds(arrays.select(["b"]), spots, "red", "green")
    assert ap.SelfSelfArchive.open(tmp_path / "raw", chip).origin == "SelfSelfArchive"


def test_all_bad_files_are_listed_at_once(tmp_path, spots, chip):
    raw = tmp_path / "raw"
    files.write_pair(raw / "alone_532.pair", spots.assign(green=1), "green")
    files.write_pair(raw / "other_532.pair", files.spot_frame(seed=1), "green")
    files.write_pair(raw / "short_532.pair", spots[:300], "green")
    files.write_pair(raw / "twin_532.pair", spots, "green")
    files.write_pair(raw / "twin_635.pair", spots, "green")
    (raw / "cut_532.pair").write_bytes((raw / "twin_532.pair").read_bytes()[:-9])
    (raw / "empty.gpr").touch()
    (raw / "notes.txt").write_text("passed over")
    with pytest.raises(ap.InputError, match="6 files") as error:
        opened(raw, chip)
    causes = {"alone": "(635) channel is missing", "other": "another design", "short": "of the 390 spots"}
    causes |= {"twin": "a duplicate", "cut": "truncated", "empty": "no header"}
    for line in str(error.value).splitlines()[1:]:
        assert causes.pop(next(name for name in causes if f"raw/{name}" in line)) in line


def test_a_spot_listed_twice_or_a_file_changed_after_opening_is_refused(tmp_path, spots, chip):
    twice = pd.concat([spots[:-1], spots[1:2]])
    with pytest.raises(ap.InputError, match="twice"):
        opened(files.write_pairs(tmp_path / "a", twice), chip).to_frame()
    arrays = opened(files.write_pairs(tmp_path / "b", spots), chip)
    files.write_pairs(tmp_path / "b", spots.assign(green=5))
    with pytest.raises(ap.InputError, match="changed while it was in use"):
        ap.LocalLowessNormalizer().process(arrays)


def test_a_file_is_parsed_once_and_leaves_no_copy(tmp_path, spots, chip, monkeypatch):
    arrays = opened(files.write_pairs(tmp_path / "a", spots), chip)
    with monkeypatch.context() as patch:
        patch.delattr(scan_files, "_parse")
        first = arrays.to_frame()
    assert not list((tmp_path / "store" / "parts").iterdir())
    pd.testing.assert_frame_equal(arrays.to_frame(), first)


def test_content_seen_before_is_not_kept_again(tmp_path, spots, chip):
    first = opened(files.write_pairs(tmp_path / "a", spots), chip).to_frame()
    moved = opened(files.write_pairs(tmp_path / "b", spots), chip)
    assert not list((tmp_path / "store" / "parts").iterdir())
    np.testing.assert_array_equal(moved.to_frame(), first)


def test_frames_take_the_reference_sex_but_no_channel(chip):
    frame = pd.DataFrame({"a": 1.0}, chip.names)
    arrays = ap.TwoColorSet.from_frames(chip, sample=frame, reference=frame, reference_sex="M")
    assert arrays.samples["reference_sex"].tolist() == ["male"]
    with pytest.raises(ap.InputError, match="named by role"):
        ap.TwoColorSet.from_frames(chip, sample=frame, reference=frame, sample_channel="Cy5")


def test_frames_need_both_channels(chip):
    with pytest.raises(ap.InputError, match="needs both"):
        ap.TwoColorSet.from_frames(chip, sample=pd.DataFrame({"a": 1.0}, chip.names))


@pytest.mark.parametrize(
    ("names", "reading", "probe"),
    [
        (["10Mbslide28.gpr"], 'source="genepix.median", wt.fun=function(x) x$Flags >= 0', "Name"),
        (["10Mbslide29.gpr"], 'source="genepix.median", wt.fun=function(x) x$Flags >= 0', "Name"),
        (["H3K4Me3_Tc1Liver_sol1_mmChr17_part.txt"], 'source="agilent"', "ProbeName"),
        (
            ["55773_532_pair.txt", "55773_635_pair.txt"],
            'columns=list(E="PM"), annotation="PROBE_ID"',
            "PROBE_ID",
        ),
    ],
)
def test_real_files_match_limma_and_run_through(tmp_path, unpublished_data, rscript, names, reading, probe):
    folder = unpublished_data / "real" / "two_colour"
    paths = [folder / name for name in names]
    rscript(
        f"""invisible(Sys.setlocale("LC_ALL", "C"))
        a <- read.maimages(c({", ".join(f'"{path}"' for path in paths)}), {reading},
                           green.only={str(len(paths) == 2).upper()})
        signals <- if (is.null(a$E)) cbind(a$G, a$R) else a$E
        if (!is.null(a$weights)) signals[a$weights == 0, ] <- NA
        write.csv(data.frame(a$genes${probe}, signals), "{tmp_path}/limma.csv", row.names=FALSE)""",
        "limma",
    )
    limma = pd.read_csv(tmp_path / "limma.csv", index_col=0).groupby(level=0).median()
    table = [folder / "cloneinfo.txt"] if probe == "Name" else []
    chip = ap.ChipType.from_files(paths[0], *table, build="hg15", store=tmp_path / "store")
    arrays = opened(paths, chip)
    assert len(limma) - len(chip) <= 2  # controls
    ours = np.c_[arrays.to_frame("sample"), arrays.to_frame("reference")]
    np.testing.assert_array_equal(ours, limma.loc[chip.names].to_numpy(np.float32))
    ratios = ap.LocalLowessNormalizer().process(arrays).to_frame().iloc[:, 0]
    np.testing.assert_array_equal(np.isfinite(ratios), np.isfinite(ours[:, 0]))


@pytest.mark.parametrize(
    ("design", "array", "lack"),
    [
        (
            ["MOD_2003-12-05_SUZ12_1in2.ndf", "MOD_2003-12-05_SUZ12_1in2.pos"],
            "MOD_20551_PMT1_pair.txt",
            "needs both",
        ),
        (["090210_HG18_WG_CGH_v3.1_HX3-short.ndf"], "9868701_532.xys.gz", "is of design 5010"),
        (["9868701_532.xys.gz"], "", "names no probes"),
        (["Agilent_Tiny.txt"], "Agilent_Tiny.txt", "has 2 loci"),
    ],
)
def test_real_excerpts_say_what_is_missing(tmp_path, unpublished_data, design, array, lack):
    folder = unpublished_data / "real" / "two_colour"
    with pytest.raises(ap.InputError, match=lack):
        chip = ap.ChipType.from_files(*(folder / name for name in design), store=tmp_path)
        ap.LocalLowessNormalizer().process(opened(folder / array, chip))


def test_a_real_agilent_file_gives_its_genes(tmp_path, unpublished_data):
    path = unpublished_data / "real" / "two_colour" / "agilent_44k" / "sample1.txt.gz"
    genes = genes_on(ap.ChipType.from_files(path, build="hg17", store=tmp_path)).set_index("name")
    assert genes.loc["VIPR1", "chromosome"] == "3"
    assert genes.loc["VIPR1", "start"] <= 42_547_980 <= genes.loc["VIPR1", "end"]
    assert not genes.index.str.match("chr|A_14").any()
