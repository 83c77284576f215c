import json

import pytest
from pytest import approx

from spurious import theory
from spurious.runs import RunSpec, Store, expand, fitting, run, sweep
from support import trees

SPEC = RunSpec(dataset="gaussian", method="logistic", zeta=0.9)


@pytest.mark.parametrize(
    "settings",
    [{"method": "logistic"}, {"method": "erm", "model": "linear", "lr": 0.05, "epochs": 5}],
)
def test_a_linear_model_on_gaussians_lands_on_the_theory(settings):
    record = run(RunSpec(dataset="gaussian", zeta=0.9, **settings))
    assert record["test"]["accuracy"] == approx(theory.accuracy(2, 3, 0.9), abs=0.012)
    assert record["test"]["training_mix_accuracy"] == approx(
        theory.accuracy(2, 3, 0.9, 0.9), abs=0.006
    )


def test_a_stored_run_is_read_back_and_not_trained_again(tmp_path, monkeypatch):
    record = run(SPEC, tmp_path / "store")
    monkeypatch.setattr(fitting, "fit_logistic", None)
    assert run(SPEC, tmp_path / "store") == record
    assert record["machine"].keys() >= {"commit", "device", "precision", "versions"}
    assert len(list((tmp_path / "store").glob("[!.]*"))) == 1


def test_a_damaged_record_is_run_again_and_a_newer_one_is_left_alone(tmp_path):
    record = run(SPEC, tmp_path / "store")
    (path,) = (tmp_path / "store").glob("*.json")
    path.write_text(path.read_text()[:100])
    with pytest.warns(UserWarning, match="damaged"):
        assert run(SPEC, tmp_path / "store")["test"] == record["test"]
    path.write_text('{"format": 99}')
    with pytest.raises(ValueError, match="newer version"):
        run(SPEC, tmp_path / "store")
    assert json.loads(path.read_text()) == {"format": 99}


def test_other_data_under_the_same_name_is_another_run(data_folder, tmp_path):
    spec, store = RunSpec(dataset="cifar-watermark", method="logistic"), Store(tmp_path / "store")
    trees.cifar(data_folder, "binary")
    run(spec, store)
    for i in range(1, 6):
        (data_folder / f"data_batch_{i}.bin").write_bytes(
            (data_folder / "test_batch.bin").read_bytes()
        )
    run(spec, store)
    assert len(store.records()) == 2


@pytest.mark.parametrize(
    ("settings", "flag"),
    [
        ({"method": "erm", "lr": 1e6, "epochs": 3}, "diverged"),
        ({"method": "erm", "weight_decay": 5, "epochs": 2}, "one-class"),
        ({"method": "separability", "zeta": 0.999, "batch_size": 32, "epochs": 1}, "term-skipped"),
        ({"method": "logistic", "zeta": 0.99999}, "rounded-zeta"),
    ],
)
def test_a_doubtful_run_is_flagged_in_its_record_and_in_tables(settings, flag, tmp_path, cli):
    record = run(RunSpec(dataset="gaussian", **settings), tmp_path / "store")
    assert flag in record["flags"]
    if flag == "term-skipped":
        assert record["diagnostics"]["applied_share"] < 0.01
    (tmp_path / "one.yaml").write_text(json.dumps({"grids": [record["spec"]]}))
    assert f"{flag} (1)" in cli("table", tmp_path / "one.yaml", "--store", tmp_path / "store")[1]


def test_a_failed_run_or_missing_data_does_not_stop_the_others(tmp_path):
    specs = [
        *expand(dataset="gaussian", method="erm", model="small-cnn"),
        *expand(dataset=["celeba-hair", "gaussian"], method="logistic"),
    ]
    outcome = sweep(specs, tmp_path / "store")
    assert [record["spec"] for record in outcome.records] == [specs[2].as_dict()]
    with pytest.raises(ValueError, match=r"(?s)2 runs failed.*needs images.*CelebA"):
        outcome.check()
