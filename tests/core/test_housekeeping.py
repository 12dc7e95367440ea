import os
import shutil

import numpy as np
import pandas as pd
import pytest
from stores import bits, computed

import aroma_py as ap
from aroma_py.cli import main

DAMAGE = {
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:-40]),
    "emptied": lambda path: path.write_bytes(b""),
    "deleted": lambda path: path.unlink(),
    "flipped": lambda path: flip(path, path.stat().st_size // 2),
}


def flip(path, place):
    data = bytearray(path.read_bytes())
    data[place] ^= 1
    path.write_bytes(data)


def files(root):
    return {path for path in root.rglob("*") if path.is_file()}


@pytest.mark.parametrize("damage", DAMAGE)
def test_every_damaged_file_is_rebuilt(snp_study, tmp_path, damage):
    def run():
        chip = ap.ChipType.from_files(snp_study.library, store=tmp_path)
        return ap.CRMA().process(ap.CelSet.open(snp_study.cels, chip, samples=snp_study.sheet))

    expected = bits(run())
    sound = {path: path.read_bytes() for path in files(tmp_path)}
    for path in sound:
        DAMAGE[damage](path)
    assert bits(run()) == expected
    assert all(path.read_bytes() == data for path, data in sound.items() if path.suffix == ".h5")
    assert bits(ap.open_result(store=tmp_path)) == expected


def test_no_byte_of_a_stored_file_can_change_unnoticed(tmp_path):
    from aroma_py.storage import record

    path = tmp_path / "small.h5"
    record.write(path, record.Record({"x": pd.Series([1.0, 2.0]).to_numpy()}, {"note": "text"}))
    size = path.stat().st_size
    for place in [*range(0, size, 37), *range(size - 150, size)]:
        flip(path, place)
        with pytest.raises(ap.StoreError):
            record.read(path)
        flip(path, place)
    assert record.read(path).arrays["x"].tolist() == [1, 2]


def test_prune_previews_then_frees_only_what_the_store_wrote(snp_study, snp_chip, tmp_path):
    raw, store = shutil.copytree(snp_study.cels, tmp_path / "raw"), tmp_path / "store"
    cels = ap.CelSet.open(raw, snp_chip, store=store, samples=snp_study.sheet, name="Study")
    probes = ap.CrosstalkCalibrator().process(cels)
    ap.ProbeLevelModel(shift=1).fit(probes)
    ratios = ap.CRMA().process(cels)
    segments, expected = ap.CBS().process(ratios).to_frame(), bits(ratios)
    frames = ap.ArraySet.from_frames(snp_chip, store=store, total=ratios.to_frame("total"))
    foreign = [probes.folder / "notes.txt", probes.folder / f"{'0' * 32}.h5", store / "fits" / "model.h5"]
    for path in foreign[:2]:
        path.write_text("mine")
    ap.CRMA().save(foreign[2])

    before = files(store)
    preview = ap.prune(store)
    assert files(store) == before
    assert preview["kind"].value_counts().drop("unfinished", errors="ignore").to_dict() == {
        "intermediate": 30,
        "fit": 1,
        "result": 1,
    }
    ap.prune(store, delete=True)
    assert {
        str(path)
        for path in before - files(store)
        if path.name != "recipe.json" and path.parent.name != "uses"
    } == set(preview["file"])
    assert all(path.exists() for path in foreign)
    assert frames.to_frame().shape == (3000, 10)
    with computed(store) as new:
        ap.CRMA().process(cels)
    assert not new

    shutil.rmtree(raw)
    moved = store.rename(tmp_path / "archive")
    assert set(ap.list_results(moved)["name"]) == {"Study,ACC,RMA,FLN,REF", "Study,ACC,RMA,FLN,REF,CBS"}
    reopened = ap.open_result("Study,ACC,RMA,FLN,REF", store=moved)
    assert bits(reopened) == expected
    assert reopened.select("group == 'tumour'").names == ["T01", "T02"]
    assert reopened.sheet.dtypes.equals(ratios.sheet.dtypes)
    pd.testing.assert_frame_equal(ap.CBS().process(reopened).to_frame(), segments)


def test_a_superseded_result_goes_only_when_asked(cels):
    ap.CRMA().process(cels.select("group == 'normal'"))
    latest = ap.CRMA().process(cels)
    ap.prune(cels.store.root, delete=True)
    assert ap.list_results(cels.store.root)["arrays"].tolist() == [8, 10]
    freed = ap.prune(cels.store.root, delete=True, superseded=True)
    assert freed["kind"].value_counts().to_dict() == {"intermediate": 8, "fit": 2, "result": 1}
    assert bits(ap.open_result(store=cels.store.root)) == bits(latest)


def test_another_choice_of_normals_supersedes_nothing(cels):
    for normals in (["N01", "N02"], ["N03"]):
        ap.CRMA(reference=ap.ReferenceSet(normals=normals)).process(cels)
    assert "result" not in set(ap.prune(cels.store.root, superseded=True)["kind"])


def test_a_reopened_result_says_when_it_cannot_be_rebuilt(cels):
    flip(ap.CRMA().process(cels).nodes[0].path, 5000)
    with pytest.raises(ap.StoreError, match="Run the script that made it"):
        ap.open_result(store=cels.store.root).to_frame()
    with pytest.raises(ap.InputError, match=r"Its results: .*REF"):
        ap.open_result("other", store=cels.store.root)


def study(store, name, seed=0):
    chip = ap.ChipType.from_loci(pd.DataFrame({"chromosome": 1, "position": range(1, 101)}))
    frame = pd.DataFrame(np.random.default_rng(seed).normal(0, 0.1, (100, 2)), chip.names, ["a", "b"])
    return ap.ArraySet.from_frames(chip, store=store, name=name, log2_ratio=frame)


def test_the_latest_result_does_not_rest_on_file_times(tmp_path):
    arrays = study(tmp_path, "A")
    for alpha in (0.01, 0.02, 0.01):
        latest = ap.CBS(alpha=alpha).process(arrays)
    for order in (1, -1):
        for age, path in enumerate(sorted(files(tmp_path))[::order]):
            os.utime(path, (age, age))
        assert ap.open_result(store=tmp_path).folder == latest.folder


def test_a_pruned_panel_computes_nothing_again(snp_study, snp_chip, tmp_path):
    cels, method = (
        ap.CelSet.open(snp_study.cels, snp_chip, store=tmp_path),
        ap.CRMA(reference=ap.PanelReference()),
    )
    method.process(cels)
    assert len(ap.prune(tmp_path, delete=True))
    method.process(cels)
    assert ap.prune(tmp_path).empty


def test_a_damaged_manifest_stops_pruning_and_guessing(tmp_path):
    for alpha in (0.01, 0.02):
        ap.CBS(alpha=alpha).process(study(tmp_path, "A"))
    DAMAGE["truncated"](tmp_path / "results" / f"{ap.list_results(tmp_path).index[-1]}.json")
    before = files(tmp_path)
    for action in (lambda: ap.prune(tmp_path, delete=True), lambda: ap.open_result(store=tmp_path)):
        with pytest.raises(ap.StoreError, match="damaged"):
            action()
    assert files(tmp_path) == before


def test_two_studies_keep_their_own_outputs_and_a_command_asks_which(tmp_path, capsys):
    for seed, name in enumerate("AB"):
        ap.CBS().process(study(tmp_path, name, seed))
    command = ["report", "--store", str(tmp_path), "--quiet"]
    assert main(command) == 1
    assert "several studies" in capsys.readouterr().err
    for name in ("A", "B", "A"):
        assert main(["segment", f"{name},CBS", *command[1:]]) == 0
        assert f"Using {name},CBS" in capsys.readouterr().err
    assert len({path.parent for path in tmp_path.rglob("*.seg")}) == len(list(tmp_path.rglob("*.seg"))) == 2


def test_status_computes_nothing(cels):
    method = ap.Method(ap.CRMA(), ap.CBS())
    assert method.status(cels)["done"].sum() == 0
    assert not list(cels.store.root.rglob("*.h5"))
