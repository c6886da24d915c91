"""Certificates, sets and probabilities from given scores."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from palace_core import PalaceError
from palace_core.certificates import (
    ABSENT,
    Certificate,
    Evidence,
    Guarantee,
    fit_temperature,
    probabilities,
    split_calibration,
)
from palace_core.certificates.sampling import draw_mix
from palace_core.certificates.sets import fit_allowances

USUAL = Guarantee(0.1, 0.95)


def evidence(predicted, labels, leads=None, n_classes=2):
    leads = np.linspace(2, 1, len(labels)) if leads is None else leads
    scores = np.eye(n_classes)[np.asarray(predicted, int)] * leads[:, None]
    return Evidence(scores, np.asarray(labels, int), np.zeros(len(labels), bool))


def flawless(count):
    return evidence(np.arange(count) % 2, np.arange(count) % 2)


def certified(certificate, found):
    return certificate.apply(found.scores, found.novel)


@pytest.mark.parametrize(("risk", "least", "total"), [(0.1, 29, 65), (0.05, 59, 132), (0.01, 299, 665)])
def test_the_stated_least_number_of_samples_is_the_least(risk, least, total):
    guarantee, held_out = Guarantee(risk, 0.95), flawless(1000)
    assert certified(Certificate.calibrate(guarantee, held_out, flawless(least)), held_out).all()
    short = Certificate.calibrate(guarantee, held_out, flawless(least - 1))
    assert not certified(short, held_out).any()
    assert f"at least {least} calibration samples" in short.shortfall("ab")
    assert f"at least {total} training samples" in short.shortfall("ab")
    assert len(split_calibration(total, None, guarantee, np.random.default_rng(0))[1]) == least


def test_the_risk_that_little_data_is_said_to_support_does_certify():
    message = Certificate.calibrate(USUAL, flawless(30), flawless(15)).shortfall("ab")
    assert message.startswith("Too little data")
    assert "a risk of about 0.19" in message  # 1 - 0.05^(1/15) = 0.181
    assert Certificate.calibrate(Guarantee(0.19, 0.95), flawless(30), flawless(15)).shortfall("ab") is None


def test_a_weak_model_is_not_blamed_on_the_amount_of_data():
    guesses = evidence(np.zeros(400), np.arange(400) % 2)
    assert "both confident and right" in Certificate.calibrate(USUAL, guesses, guesses).shortfall("ab")


def test_without_calibration_samples_nothing_is_certified_or_ruled_out():
    certificate = Certificate.calibrate(USUAL, flawless(12), flawless(0))
    assert not certified(certificate, flawless(12)).any()
    assert certificate.sets(flawless(12).scores).all()


def test_novel_and_tied_samples_are_never_certified():
    certificate = Certificate.calibrate(USUAL, flawless(100), flawless(100))
    scores = np.array([[5.0, 0], [5, 0], [1, 1]])
    assert certificate.apply(scores, np.array([False, True, False])).tolist() == [True, False, False]


def test_toss_ups_are_not_certified_although_the_average_could_bear_them():
    leads = np.random.default_rng(0).uniform(0, 30, 4000)
    found = evidence(np.ones(4000), leads + np.random.default_rng(1).logistic(size=4000) > 0, leads)
    assert found.wrong().mean() < 0.03
    assert Certificate.calibrate(USUAL, found, found).thresholds == pytest.approx(np.log(2), rel=0.2)


def test_a_guarantee_for_each_class_refuses_the_class_that_the_overall_one_hides():
    predicted = np.arange(1000) % 20 == 0
    found = evidence(predicted, np.arange(1000) % 40 == 0)  # half of the rare predictions are wrong
    assert certified(Certificate.calibrate(USUAL, found, found), found).all()
    each = Certificate.calibrate(Guarantee(0.1, 0.95, per_class=True), found, found)
    assert np.array_equal(certified(each, found), ~predicted)
    assert "rare (50)" in each.shortfall(["common", "rare"])
    assert "of each class" in each.statement()


def test_class_conditional_sets_cover_a_rare_class_that_plain_sets_miss():
    def draw(seed):
        rng = np.random.default_rng(seed)
        labels = rng.random(8000) < 0.05
        return evidence(np.ones(8000), labels, leads=rng.normal(labels - 2.0))

    def coverage(per_class):
        sets = Certificate.calibrate(Guarantee(0.1, 0.95, per_class), draw(0), draw(1)).sets(new.scores)
        return sets[new.labels == 1, 1].mean()

    new = draw(2)
    assert coverage(per_class=False) < 0.3
    assert coverage(per_class=True) == pytest.approx(0.9, abs=0.05)


@given(st.integers(2, 60), st.sampled_from([0.05, 0.1, 0.3]), st.integers(0, 99))
def test_sets_cover_all_but_the_allowed_share_of_exchangeable_samples(count, risk, seed):
    rng = np.random.default_rng(seed)
    found = Evidence(rng.normal(size=(count, 4)), rng.integers(4, size=count), np.zeros(count, bool))
    covered = 0
    for row, label in enumerate(found.labels):
        allowances = fit_allowances(Guarantee(risk, 0.95), found.take(np.arange(count) != row), None)
        covered += found.scores[row].max() - found.scores[row, label] <= allowances[label]
    assert covered >= (1 - risk) * count - 1e-9


def test_sets_under_a_mix_of_many_small_classes_cover_and_still_rule_classes_out():
    rng, classes = np.random.default_rng(0), np.arange(40)
    labels, mix = np.repeat(classes, 2 + classes % 6), np.full(40, 1 / 40)
    scales = 1 / (2 + classes % 6)  # the scarce classes are the hard ones
    misses = []
    for _ in range(300):
        found = evidence((labels + 1) % 40, labels, rng.exponential(scales[labels]), n_classes=40)
        misses.append(mix @ np.exp(-fit_allowances(USUAL, found, mix) / scales))
    assert 0.07 < np.mean(misses) <= 0.1


def test_a_draw_from_a_mix_reuses_no_row_and_follows_the_mix():
    labels, mix = np.repeat([0, 1, 2], [500, 300, 40]), np.array([0.5, 0.25, 0.25])
    draws = [draw_mix(labels, mix, np.random.default_rng(seed)) for seed in range(100)]
    assert all(len(np.unique(rows)) == len(rows) > 100 for rows in draws)
    counts = np.array([np.bincount(labels[rows]) for rows in draws])
    assert counts.sum(axis=0) / counts.sum() == pytest.approx(mix, abs=0.02)
    assert counts[:, 0].std() > 4, "fixed counts would not be a sample of the mix"


def test_a_certificate_states_its_mix_or_that_it_is_withdrawn():
    stated = Certificate.calibrate(USUAL, flawless(99), flawless(400), np.array([3.0, 1]))
    assert stated.statement(["cat", "dog"]).endswith("cat: 75%, dog: 25%.")
    assert stated.shortfall(["cat", "dog"]) is None
    lacking = Certificate.calibrate(USUAL, flawless(99), evidence([0] * 99, [0] * 99), np.ones(2))
    assert "equally common" in lacking.statement()
    assert not certified(lacking, flawless(10)).any()
    assert "withdrawn" in lacking.shortfall(["cat", "dog"])
    assert "samples of dog run out" in lacking.shortfall(["cat", "dog"])


@given(st.lists(st.integers(1, 6), min_size=30, max_size=120), st.integers(0, 99))
def test_a_calibration_group_gives_one_row_and_none_to_the_fit_part(sizes, seed):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    fit, calibration = split_calibration(len(groups), groups, USUAL, np.random.default_rng(seed))
    assert len(set(groups[calibration])) == len(calibration) >= 9
    assert np.array_equal(fit, np.flatnonzero(~np.isin(groups, groups[calibration])))


def test_large_groups_and_first_rows_calibrate_no_more_often_than_others():
    groups = np.repeat(np.arange(90), np.tile([1, 5], 45))
    rows = [split_calibration(len(groups), groups, USUAL, np.random.default_rng(s))[1] for s in range(200)]
    assert np.bincount(np.concatenate(rows) % 6) / np.size(rows) == pytest.approx([0.5] + [0.1] * 5, abs=0.02)


@pytest.mark.parametrize("risk", [0, 1, 10, -0.1, float("nan"), "low"])
def test_a_risk_that_is_no_share_is_refused(risk):
    with pytest.raises(PalaceError, match="risk must be above 0 and below 1"):
        Guarantee(risk, 0.95)


def test_the_temperature_of_simulated_labels_is_recovered():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(20000, 3))
    labels = (scores / 0.4 + rng.gumbel(size=scores.shape)).argmax(axis=1)
    assert fit_temperature(scores, labels) == pytest.approx(0.4, rel=0.03)
    assert probabilities(scores, 0.4) == pytest.approx(softmax(scores / 0.4, axis=1))


def test_flawless_scores_claim_no_certainty_and_an_absent_class_has_no_chance():
    scores = np.column_stack([flawless(20).scores, np.full(20, ABSENT)])
    chances = probabilities(scores, fit_temperature(scores, flawless(20).labels))
    assert 0.9 < chances.max(axis=1).mean() < 0.99
    assert not chances[:, 2].any()
