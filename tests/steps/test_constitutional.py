"""Constitutional calls, against planted karyotypes and the known events of real people."""

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter1d

from aroma_py import ArraySet, ChipType, CopyNumberCaller
from aroma_py.steps.copies.constitutional_signal import copy_likelihoods
from aroma_py.steps.copies.profile import Profile

SIZE, SPACING = 1200, 40_000
CHROMOSOMES = [*map(str, range(1, 11)), "X"]
LOCI = pd.DataFrame(
    {
        "chromosome": np.repeat(CHROMOSOMES, SIZE),
        "position": np.tile(np.arange(SIZE) * SPACING + 3_000_000, len(CHROMOSOMES)),
    },
    index=[f"p{i}" for i in range(SIZE * len(CHROMOSOMES))],
)
WHOLE = (0, SIZE)
# By sample: the chromosome, the loci first:stop, the copies of each parent's chromosome, and the share of cells.
PLANTED = {
    "healthy": [],
    "wavy": [],
    "small": [("1", 100, 108, 0, 1, 1), ("2", 300, 306, 0, 0, 1), ("3", 500, 520, 1, 2, 1)],
    "amplicon": [("4", 200, 230, 1, 15, 1)],
    "wavy_loss": [("5", 200, 900, 0, 1, 1)],
    "mosaic_loss": [("2", *WHOLE, 0, 1, 0.25)],
    "mosaic_gain": [("6", *WHOLE, 1, 2, 0.4)],
    "mosaic_loh": [("7", 0, 600, 0, 2, 0.3)],
    "nested": [("8", *WHOLE, 1, 2, 1), ("8", 400, 415, 0, 1, 1)],
    "disomy": [("9", *WHOLE, 0, 2, 1)],
    "inherited": [("1", 400, 700, 0, 2, 1), ("2", 500, 540, 0, 2, 1)],
    "related": [("1", 300, 700, 0, 2, 1), ("2", 500, 900, 0, 2, 1), ("3", 0, 400, 0, 2, 1)],
    "turner": [("X", *WHOLE, 0, 1, 1)],
    "man": [("X", *WHOLE, 0, 1, 1)],
    "man_x_gain": [("X", *WHOLE, 0, 1, 1), ("X", 700, SIZE, 0, 2, 1)],
}


def hybridize(name, rng):
    """Ratios compressed to 0.6 with heavy-tailed noise, and fractions clipped as Illumina's are."""
    parents = np.ones((len(LOCI), 2))
    for chromosome, first, stop, *copies, cells in PLANTED[name]:
        offset = CHROMOSOMES.index(chromosome) * SIZE
        parents[offset + first : offset + stop] = cells * np.array(copies) + 1 - cells
    total = parents.sum(axis=1)
    is_b = rng.random(parents.shape) < rng.beta(0.8, 0.8, (len(LOCI), 1))
    waves = gaussian_filter1d(rng.normal(size=len(LOCI)), 40)
    waves *= (0.07 if "wavy" in name else 0.01) / waves.std()
    ratios = 0.6 * np.log2(np.maximum(total, 0.02) / 2) + waves + 0.1 * rng.standard_t(8, len(LOCI))
    baf = np.where(total > 0, (parents * is_b).sum(axis=1) / np.maximum(total, 1e-9), rng.random(len(LOCI)))
    return ratios, np.clip(baf + rng.normal(size=len(LOCI)) * np.where(baf % 1, 0.035, 0.012), 0, 1)


def called(store, loci=LOCI, samples=None, **fields):
    frames = {field: pd.DataFrame(values, loci.index) for field, values in fields.items()}
    arrays = ArraySet.from_frames(ChipType.from_loci(loci), store=store, samples=samples, **frames)
    return CopyNumberCaller().process(arrays).to_frame()


def events(rows, sample):
    rows = rows[rows["sample"] == sample]
    return rows[(rows["call"] != "neutral") | rows.get("copy_neutral_loh", False)]


@pytest.fixture(scope="module")
def measured():
    rng = np.random.default_rng(3)
    ratios, fractions = zip(*(hybridize(name, rng) for name in PLANTED), strict=True)
    return dict(zip(PLANTED, ratios, strict=True)), dict(zip(PLANTED, fractions, strict=True))


@pytest.fixture(scope="module")
def rows(measured, tmp_path_factory):
    sheet = pd.DataFrame(
        {"sample": list(PLANTED), "sex": ["M" if "man" in name else "F" for name in PLANTED]}
    )
    return called(tmp_path_factory.mktemp("store"), samples=sheet, log2_ratio=measured[0], baf=measured[1])


@pytest.mark.parametrize("sample", ["healthy", "wavy", "inherited", "related", "man"])
def test_healthy_people_have_no_event(rows, sample):
    assert events(rows, sample).empty


@pytest.mark.parametrize(
    "sample", ["small", "wavy_loss", "mosaic_loss", "mosaic_gain", "mosaic_loh", "disomy", "turner"]
)
def test_each_planted_event_is_one_row(rows, sample):
    found = events(rows, sample)
    assert len(found) == len(PLANTED[sample])
    for row, (chromosome, first, stop, minor, major, cells) in zip(
        found.itertuples(), PLANTED[sample], strict=True
    ):
        assert (row.chromosome, row.minor, row.major) == (chromosome, minor, major)
        assert row.n_loci == pytest.approx(stop - first, rel=0.05, abs=3)
        assert row.fraction == pytest.approx(cells, abs=0.07)
        assert row.quality >= 13


def test_an_amplicon_has_its_many_copies(rows):
    assert [(row.n_loci, 10 <= row.copies <= 32) for row in events(rows, "amplicon").itertuples()] == [
        (30, True)
    ]


def test_a_deletion_shows_inside_a_trisomy(rows):
    assert events(rows, "nested")["copies"].tolist() == [3, 1, 3]


def test_a_mans_x_is_judged_against_one_copy(rows):
    (row,) = events(rows, "man_x_gain").itertuples()
    assert (row.call, row.copies, row.normal_copies) == ("gain", 2, 1)
    assert row.n_loci == pytest.approx(500, abs=5)


def test_long_inherited_runs_are_marked_and_short_ones_are_not(rows):
    assert rows.query("sample == 'inherited' and roh")["chromosome"].tolist() == ["1"]
    assert rows.query("sample == 'related' and roh")["chromosome"].tolist() == ["1", "2", "3"]


def test_rows_tile_every_sample(rows):
    assert (rows.groupby("sample")["n_loci"].sum() == len(LOCI)).all()
    assert rows["quality"].between(0, 99).all()


def test_uncalibrated_fractions_and_none_give_the_same_small_events(measured, tmp_path):
    ratios, baf = measured[0]["small"], measured[1]["small"]
    blurred = 0.15 + 0.68 * baf + np.random.default_rng(0).normal(0, 0.05, len(baf))
    for fields in ({"baf": {"S": blurred}}, {}):
        assert events(called(tmp_path, log2_ratio={"S": ratios}, **fields), "S")["copies"].tolist() == [
            1,
            0,
            3,
        ]


def test_wild_fractions_alone_are_no_deletion(measured, tmp_path):
    baf = measured[1]["healthy"].copy()
    baf[100:112] = [0.12, 0.88] * 6
    rows = called(tmp_path, log2_ratio={"S": measured[0]["healthy"]}, baf={"S": baf})
    assert "loss" not in set(rows["call"])


def test_loci_of_little_weight_make_no_event(measured, tmp_path):
    ratios, weights = measured[0]["healthy"].copy(), np.ones(len(LOCI))
    ratios[50:55], weights[50:55] = -0.7, 0.02
    ratios[2050:2055] = -0.7
    found = events(called(tmp_path, log2_ratio={"S": ratios}, weight={"S": weights}), "S")
    assert found["chromosome"].tolist() == ["2"]


def test_a_faint_tumour_without_fractions_is_never_a_sure_normal(tmp_path):
    rng, size = np.random.default_rng(0), 22 * 2000
    loci = pd.DataFrame(
        {"chromosome": np.arange(size) // 2000 + 1, "position": np.arange(size) % 2000 * SPACING + 1}
    )
    changes = np.repeat(rng.choice([-0.07, 0, 0.07], size // 400), 400)
    ratios = pd.DataFrame({"faint": changes, "healthy": 0.0}) + rng.normal(0, 0.3, (size, 2))
    arrays = ArraySet.from_frames(ChipType.from_loci(loci), store=tmp_path, log2_ratio=ratios)
    samples = CopyNumberCaller().process(arrays).samples
    assert samples["unsure"].to_dict() == {"faint": True, "healthy": False}


def test_odd_profiles_are_called_without_error(tmp_path):
    loci = pd.DataFrame(
        {"chromosome": np.repeat(["1", "2", "X", "Y", "M"], 30), "position": np.arange(150) // 2 + 1}
    )
    loci.index, noise = loci.index.astype(str), np.random.default_rng(0).normal(0, 0.1, 150)
    ratios = {
        "flat": np.zeros(150),
        "step": np.where(np.arange(150) // 10 == 1, -1.0, 0),
        "one_locus": np.where(np.arange(150) == 3, 0.0, np.nan),
        "mitochondria": noise + (loci["chromosome"] == "M"),
    }
    rows = called(tmp_path, loci, log2_ratio=ratios, baf=dict.fromkeys(ratios, np.ones(150)))
    assert rows.query("call != 'neutral'")[["sample", "n_loci", "call"]].values.tolist() == [
        ["step", 10, "loss"]
    ]


def test_the_trio_has_its_known_deletions(reference_data, tmp_path, monkeypatch):
    lrr, baf = (
        pd.read_csv(
            reference_data / f"real/profiles/trio_{field}.tsv.gz",
            sep="\t",
            index_col=0,
            dtype={"chromosome": str},
        )
        for field in ("lrr", "baf")
    )
    profiles, of = [], Profile.of
    monkeypatch.setattr(Profile, "of", lambda array: profiles.append(of(array)) or profiles[-1])
    known = pd.DataFrame(
        [
            ("3", 3974670, 4071644),
            ("11", 55127597, 55193702),
            ("11", 81181640, 81194909),
            ("20", 10440279, 10511908),
        ],
        columns=["chromosome", "start", "end"],
    )
    rows = called(
        tmp_path, lrr[["chromosome", "position"]], log2_ratio=lrr[["offspring"]], baf=baf[["offspring"]]
    )
    sure = events(rows, "offspring").query("quality >= 20")
    assert sure["start"].tolist() == known["start"].tolist()
    assert sure["copies"].tolist() == [1, 0, 1, 1]
    assert copy_likelihoods(profiles[0], *profiles[0].spans(known)).argmax(axis=1).tolist() == [1, 0, 1, 1]
