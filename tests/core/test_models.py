import shutil
from pathlib import Path

import attrs
import h5py
import numpy as np
import pandas as pd
import pytest
from stores import bits, computed

import aroma_py as ap
from aroma_py.storage import record


def test_a_saved_model_works_elsewhere_and_one_array_costs_one_array(snp_study, cels, tmp_path):
    model = ap.CRMA(quantile=ap.QuantileNormalizer()).fit(cels.select("group == 'normal'"))
    model.save(tmp_path / "normals.h5")
    expected = bits(model.process(cels.select(["T01"])))
    shutil.rmtree(cels.store.root)

    loaded = ap.load_model(tmp_path / "normals.h5")
    with computed(tmp_path / "elsewhere") as new:
        one = ap.CelSet.open(snp_study.cels / "T01.CEL", loaded.chip, store=tmp_path / "elsewhere")
        assert bits(loaded.process(one)) == expected
    assert new == dict.fromkeys(["ACC", "QN", "RMA", "FLN", "REF"], 1)
    assert type(loaded) is ap.CRMA
    with h5py.File(tmp_path / "normals.h5") as file:
        (fit,) = (group for group in file["fits"].values() if "affinity" in group)
        np.testing.assert_array_equal(fit["affinity"], loaded.summary.state["affinity"])


def test_fitting_leaves_the_method_unfitted(cels):
    method = ap.CRMA()
    method.fit(cels)
    with pytest.raises(ap.InputError, match=r"at least 2 arrays.*fit"):
        method.process(cels.select(["N01"]))


def test_a_fit_that_is_used_after_other_steps_is_refused(cels):
    with pytest.raises(ap.InputError, match=r"was fitted after .*FragmentLength"):
        ap.CRMA(fragment_length=None, reference=ap.CRMA().fit(cels).reference).process(cels)


def test_a_method_that_learns_nothing_still_keeps_its_chip(cels, tmp_path):
    ap.Method(ap.ProbeSummary()).fit(cels).save(tmp_path / "model.h5")
    assert ap.load_model(tmp_path / "model.h5").chip.key() == cels.chip.key()


def test_a_model_refuses_another_chip(cels, tmp_path):
    other = ap.simulate_snp_study(tmp_path / "other", normals=1, loci=3000, seed=2)
    arrays = ap.CelSet.open(other.cels, ap.ChipType.from_files(other.library), store=tmp_path)
    with pytest.raises(ap.InputError, match="other loci or annotation"):
        ap.CRMA().fit(cels).process(arrays)


def test_a_users_step_loads_until_its_code_changes(cels, tmp_path):
    def define(factor):
        @attrs.frozen
        class Level(ap.CohortStep):
            weights: object = None

            def estimate(self, cohort):
                return {"level": factor * sum(float(array["pm"].mean()) for array in cohort)}

            def apply(self, array):
                return {"level": self.state["level"] * self.weights["a"][1]}

        return Level

    fitted = define(1)({"a": np.array([1, 2])}).fit(cels)
    fitted.save(tmp_path / "model.h5")
    assert (
        ap.load_model(tmp_path / "model.h5").process(cels).samples["level"].iloc[0]
        == 2 * fitted.state["level"]
    )
    edited = define(2)
    with pytest.raises(ap.InputError, match=f"{edited.__name__} has changed"):
        ap.load_model(tmp_path / "model.h5")


def test_other_files_are_not_taken_for_models_or_chips(snp_chip, tmp_path):
    snp_chip.save(tmp_path / "chip.h5")
    assert ap.ChipType.load(tmp_path / "chip.h5").loci.equals(snp_chip.loci)
    ap.CRMA().save(tmp_path / "model.h5")
    for load, name in (
        (ap.load_model, "chip.h5"),
        (ap.ChipType.load, "model.h5"),
        (ap.load_model, "absent.h5"),
    ):
        with pytest.raises(ap.InputError, match=f"{name}: missing, damaged, or not"):
            load(tmp_path / name)


@attrs.frozen
class Shift(ap.CohortStep):
    by: object = None

    def estimate(self, cohort):
        return {"shift": float(Path(self.by).read_text()) if isinstance(self.by, str | Path) else 0.0}

    def apply(self, array):
        return {"log2_ratio": array["log2_ratio"] + self.state["shift"]}


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chip = ap.ChipType.from_loci(pd.DataFrame({"chromosome": 1, "position": range(1, 51)}))
    return ap.ArraySet.from_frames(chip, log2_ratio=pd.DataFrame(0.0, chip.names, ["a", "b"]))


@pytest.mark.parametrize("kind", [str, Path])
def test_a_model_is_refused_once_its_file_has_changed_or_gone(table, kind):
    Path("k.txt").write_text("1")
    Shift(kind("k.txt")).fit(table).save("model.h5")
    assert ap.load_model("model.h5").process(table)["a"].iloc[0] == 1
    for change in (lambda path: path.write_text("2"), Path.unlink):
        change(Path("k.txt"))
        with pytest.raises(ap.InputError, match=r"k\.txt, which Shift uses, has changed or gone"):
            ap.load_model("model.h5")


def test_a_model_on_tables_knows_the_steps_before_it(table):
    model = ap.Method(Shift(np.float32(1)), Shift()).fit(table)
    model.save("model.h5")
    assert bits(ap.load_model("model.h5").process(table)) == bits(model.process(table))
    for other in (table, Shift(1).process(table)):
        with pytest.raises(ap.InputError, match="was fitted after Shift"):
            model.steps[-1].process(other)


def test_a_state_of_an_older_version_is_migrated(table, monkeypatch):
    Shift().fit(table).save("model.h5")
    saved = record.read(Path("model.h5"))
    saved.meta["steps"][0][1]["step"]["recipe"]["version"] = 0
    monkeypatch.setattr(Shift, "migrate", classmethod(lambda cls, version, parameters, state: state.update(shift=version + 7.0)))  # fmt: skip
    saved.meta["steps"][0][1]["step"]["recipe"]["code"] = Shift().recipe()["code"]
    record.write(Path("model.h5"), saved)
    assert ap.load_model("model.h5").process(table)["a"].iloc[0] == 7


@pytest.mark.parametrize(
    ("step", "version", "parameter", "expected"),
    [
        (ap.CBS(), 1, "centre", False),
        (ap.ReferenceSet(), 1, "plain", True),
        (ap.ReferenceSet(), 2, "plain", False),
    ],
)
def test_an_older_step_keeps_its_own_behaviour(tmp_path, step, version, parameter, expected):
    step.save(path := tmp_path / "model.h5")
    saved = record.read(path)
    entry = saved.meta["steps"][0][1]["step"]
    entry["recipe"]["version"] = version
    if version == 1:
        del entry["parameters"][parameter]
    record.write(path, saved)
    assert getattr(ap.load_model(path), parameter) is expected


@pytest.mark.parametrize(
    "edit",
    [
        lambda step: step["fit"]["meta"].update(key="../../outside"),
        lambda step: step["chip"]["meta"].update(key="../../outside"),
        lambda step: step["parameters"].update(apply="text"),
        lambda step: step["parameters"].update(by={"code": "text"}),
        lambda step: step.update({"class": ["os", "system"]}),
        lambda step: step.pop("recipe"),
    ],
)
def test_a_model_that_we_did_not_write_ends_in_our_error(table, edit):
    Shift().fit(table).save("model.h5")
    saved = record.read(Path("model.h5"))
    edit(saved.meta["steps"][0][1]["step"])
    record.write(Path("model.h5"), saved)
    with pytest.raises(ap.AromaError):
        model = ap.load_model("model.h5")
        model.process(ap.ArraySet.from_frames(model.chip, log2_ratio=table.to_frame()))
    assert not list(Path().glob("outside*"))
