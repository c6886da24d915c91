"""The search for the ridge penalty. Each trial factorises every pair, so it makes few."""

from collections.abc import Callable
from functools import cache
from typing import TypeVar

import numpy as np

from palace_core.arrays import Floats
from palace_core.errors import PalaceError

Outcome = TypeVar("Outcome")

SMALLEST, LARGEST = 1e-7, 100.0
STEP = 10**0.5
LEAST_GAIN = 0.005
"""A step that lowers the loss by less than this share ends the search."""


def kernel_scale(gram: Floats) -> float:
    """The mean diagonal, to which the penalty and the intercept's variance are relative."""
    return float(gram.diagonal().mean()) or 1.0


def kernel_variance(gram: Floats) -> float:
    """The rows' variance in the kernel's feature space, from a few hundred of them."""
    step = 1 + len(gram) // 256
    return float(gram.diagonal()[::step].mean() - gram[::step].mean())


def first_guess(gram: Floats) -> float:
    """A nearly constant kernel varies by a small part of its diagonal, and needs a penalty to match."""
    return float(np.clip(0.2 * kernel_variance(gram) / kernel_scale(gram), SMALLEST, LARGEST))


def shortfall(margins: Floats, weights: Floats) -> float:
    """The squared hinge loss of margins in favour of the true class: smoother than a count of errors.

    It is summed over every block. Taking each row's worst would, on hard data, favour blocks that say nothing.
    """
    return float((weights * np.maximum(1 - margins, 0) ** 2).sum())


def search(loss: Callable[[float], float], guess: float) -> float:
    """Walk downhill from `guess` in steps of √10, while that pays."""

    @cache
    def at(steps: int) -> float:
        penalty = guess * STEP**steps
        try:
            return loss(penalty) if SMALLEST <= penalty <= LARGEST else np.inf
        except np.linalg.LinAlgError:
            return np.inf

    best = 0
    for direction in (1, -1):
        while at(best) == np.inf or at(best + direction) < (1 - LEAST_GAIN) * at(best):
            best += direction
            if guess * STEP**best > LARGEST:
                return LARGEST
        if best:
            break
    return guess * STEP**best


def solvable(attempt: Callable[[float], Outcome], penalty: float) -> tuple[float, Outcome]:
    """The outcome at `penalty`, raised as far as a kernel that is only nearly semi-definite needs."""
    while True:
        try:
            return penalty, attempt(penalty)
        except np.linalg.LinAlgError:
            if penalty >= LARGEST:
                raise PalaceError("the kernel matrix is not positive semi-definite") from None
            penalty *= 10
