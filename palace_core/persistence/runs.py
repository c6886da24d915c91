"""Sums of numbered cycles modulo 2, for compiled reductions.

A sum is a *run* in a pool: its length, then its cycles in descending order. It is known by where it starts,
and 0 is the empty sum. Runs never change, so they can be shared. A full pool sets `pool[OVERFLOW]`, and
everything computed from it is then void.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from palace_core.arrays import Array, Ints
from palace_core.compiled import compiled
from palace_core.persistence.casts import as_int

USED, OVERFLOW = 1, 2
LARGEST_POOL = 2**31 - 1

Outcome = TypeVar("Outcome")


def new_pool(capacity: int) -> Array:
    if capacity > LARGEST_POOL:
        raise MemoryError("the complex has too many cycles")
    pool = np.empty(capacity, np.int32)
    pool[:3] = 0, 3, 0
    return pool


def in_pool(work: Callable[[Array], Outcome], capacity: int) -> Outcome:
    """`work(pool)`, started again with a larger pool until that does not overflow."""
    while True:
        pool = new_pool(capacity + 1024)
        outcome = work(pool)
        if not pool[OVERFLOW]:
            return outcome
        capacity *= 4


@compiled
def single(pool: Array, cycle: int) -> int:
    start = as_int(pool[USED])
    if start + 2 > len(pool):
        pool[OVERFLOW] = 1
        return 0
    pool[start], pool[start + 1], pool[USED] = 1, cycle, start + 2
    return start


@compiled
def add(pool: Array, one: int, other: int) -> int:
    if not one or not other:
        return one + other
    start, one_end, other_end = as_int(pool[USED]), one + pool[one], other + pool[other]
    if start + pool[one] + pool[other] >= len(pool):
        pool[OVERFLOW] = 1
        return 0
    end = start
    while one < one_end or other < other_end:
        mine = pool[one + 1] if one < one_end else -1
        theirs = pool[other + 1] if other < other_end else -1
        pool[end + 1] = max(mine, theirs)
        end += mine != theirs
        one += mine >= theirs
        other += theirs >= mine
    if end == start:
        return 0
    pool[start], pool[USED] = end - start, end + 1
    return start


@compiled
def reduced(pool: Array, relations: Ints, run: int) -> int:
    """The same class without the cycles that have ended. Each of those leads its run in `relations`."""
    start, at = as_int(pool[USED]), 1
    while at <= pool[run]:
        relation = relations[pool[run + at]]
        if not relation:
            at += 1
            continue
        run = add(pool, run, relation)
        if run > start:  # over the step before, which nothing else refers to
            for index in range(pool[run] + 1):
                pool[start + index] = pool[run + index]
            run = start
        pool[USED] = start + pool[run] + 1 if run else start
    return run
