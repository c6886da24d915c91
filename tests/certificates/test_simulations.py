"""The benchmark's simulations, with few draws."""

import runpy
from pathlib import Path

import pytest

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "simulate_certificates.py"))
simulate = SCRIPT["simulate"]


@pytest.mark.parametrize("name", SCRIPT["SOUND"])
def test_the_promises_hold(name):
    verdict = simulate(*SCRIPT["SOUND"][name], draws=45)
    assert verdict.certificate_holds
    assert verdict.sets_hold
    assert verdict.certified > 0, "a certificate that never fires cannot be wrong"


@pytest.mark.parametrize("name", SCRIPT["FAULTY"])
def test_the_same_check_catches_a_faulty_procedure(name):
    verdict = simulate(*SCRIPT["FAULTY"][name], draws=12)
    assert not verdict.certificate_holds
    assert not verdict.sets_hold


@pytest.mark.parametrize("name", SCRIPT["PIPELINE"])
def test_the_promises_hold_through_the_classifier(name):
    verdict = simulate(*SCRIPT["PIPELINE"][name], draws=12)
    assert verdict.certificate_holds
    assert verdict.sets_hold
    assert verdict.certified > 0.1
