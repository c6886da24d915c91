"""The test of every threshold, against enumeration and the binomial test."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from palace_core.certificates.boundary import boundary, cuts, lowest_threshold, plan_boundary


def passing_chance(needed, risk, n):
    """That n tosses ever have enough right ones for their errors, by following every path's mass."""
    waiting, passed = {0: 1.0}, 0.0
    for tosses in range(1, n + 1):
        moved = dict.fromkeys(range(len(needed) + 1), 0.0)
        for errors, mass in waiting.items():
            moved[errors] += mass * (1 - risk)
            moved[errors + 1] += mass * risk
        waiting = {errors: moved[errors] for errors in range(len(needed))}
        for errors in waiting:
            if tosses - errors >= needed[errors]:
                passed, waiting[errors] = passed + waiting[errors], 0.0
    return passed


@given(st.integers(30, 300), st.floats(0.1, 0.4), st.floats(0.01, 0.3), st.floats(0, 0.5), st.integers(0, 99))
def test_a_planned_boundary_passes_a_coin_at_most_at_its_level(n, risk, level, error, seed):
    wrong = np.random.default_rng(seed).random(200) < np.linspace(0, error, 200)
    needed = plan_boundary(wrong, n, risk, level)
    assert np.all(np.diff(needed) >= 0)
    assert not len(needed) or passing_chance(needed, risk, n) <= level + 1e-12


def test_a_planned_boundary_uses_nearly_all_its_level():
    wrong = np.random.default_rng(0).random(2000) < np.linspace(0, 0.3, 2000)
    assert passing_chance(plan_boundary(wrong, 900, 0.1, 0.05), 0.1, 900) > 0.045


@pytest.mark.parametrize("errors", [0, 1, 5])
def test_spending_everything_on_one_count_is_the_binomial_test(errors):
    spending = np.append(np.zeros(errors), 0.05)
    size = next(n for n in itertools.count(errors + 1) if binom.cdf(errors, n, 0.1) <= 0.05)
    assert boundary(spending, 0.1, 200)[errors] == size - errors


@given(st.lists(st.floats(0, 1), min_size=3, max_size=3))
def test_no_error_curve_beats_the_level_over_every_possible_calibration_part(errors):
    """Three tied levels of confidence with any error rates, and all samples of five."""
    risk, level, n, leads = 0.4, 0.25, 5, np.array([3.0, 2.0, 1.0])
    needed = boundary(np.array([0.15, level]), risk, n)
    cells = list(itertools.product(range(3), (False, True)))
    violation = 0.0
    for drawn in itertools.combinations_with_replacement(cells, n):
        places, wrong = map(np.array, zip(*drawn, strict=True))
        kept = leads > lowest_threshold(leads[places], wrong, needed)
        if kept.any() and np.mean(np.array(errors)[kept]) > risk:
            chance = np.prod(np.where(wrong, np.take(errors, places), 1 - np.take(errors, places)) / 3)
            violation += chance * len(set(itertools.permutations(drawn)))
    assert violation <= level + 1e-12


def test_no_threshold_parts_tied_margins():
    thresholds, above, errors = cuts(np.array([1, 2, 2 + 1e-12, 3.0]), np.array([0, 1, 0, 0], bool))
    assert above.tolist() == [1, 3, 4]
    assert errors.tolist() == [0, 1, 1]
    assert thresholds == pytest.approx([2, 1, -np.inf])
