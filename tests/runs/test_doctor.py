import json

import pytest
import torch

from spurious.learn import agreement
from spurious.learn.hardware import choose
from spurious.learn.methods.erm import ERM
from spurious.runs import doctor
from spurious.runs.methods import METHODS, MODELS

QUICK = [doctor.Check("erm"), doctor.Check("irm")]


def test_the_checks_cover_every_network_and_every_method_that_trains_one():
    assert {check.model for check in doctor.CHECKS} == {*MODELS, "vae"}
    assert {check.method for check in doctor.CHECKS} == METHODS.keys() - {"logistic"}


@pytest.mark.slow
def test_every_check_passes_with_no_data_and_the_report_holds_no_path(cli, tmp_path):
    status, output, _ = cli("doctor", "--device", "cpu", "--precision", "float32")
    assert status == 0 and output.endswith(f"All {len(doctor.CHECKS)} checks passed.\n")
    assert "cifar10 missing" in output and f"torch {torch.__version__.split('+')[0]}" in output
    assert str(tmp_path) not in output


def test_a_method_that_fails_is_reported_and_the_others_still_run(cli, monkeypatch):
    def refused(self, output, batch):
        raise NotImplementedError("no such operator here\nand a long explanation")

    monkeypatch.setattr(doctor, "CHECKS", QUICK)
    monkeypatch.setattr(ERM, "loss", refused)
    status, output, _ = cli("doctor", "--json")
    results = [row["result"] for row in json.loads(output)["checks"]]
    assert (status, results) == (1, ["NotImplementedError: no such operator here", "ok"])


@pytest.mark.parametrize(("factor", "result"), [(1, "ok"), (100, "differs from the CPU")])
def test_wrong_arithmetic_is_noticed(factor, result, monkeypatch):
    """The CPU in bfloat16 stands in for a device."""
    fit = agreement.fit

    def faulty(network, method, splits, training, hardware):
        if hardware.precision == "bfloat16":
            network.classifier.register_forward_hook(lambda layer, x, y: factor * y)
        return fit(network, method, splits, training, hardware)

    monkeypatch.setattr(agreement, "fit", faulty)
    assert doctor.examine(QUICK[0], choose("cpu", "bfloat16"))["result"] == result
