"""Hashing and bit counting for compiled loops."""

from typing import Any

import numpy as np

from palace_core.compiled import inlined


@inlined
def scrambled(number: Any) -> Any:
    """A well-mixed int64 for each int64, by the SplitMix64 step. Saved models hold its values."""
    word = np.uint64(number) + np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(word ^ (word >> np.uint64(31)))


@inlined
def ones_in(number: Any) -> Any:
    """The number of set bits of an int64. The compiler turns this idiom into one instruction."""
    word = np.uint64(number)
    word = word - ((word >> np.uint64(1)) & np.uint64(0x5555555555555555))
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))
