"""Making diagrams fit for embedding: above the diagonal, few enough, and finite."""

import numpy as np

from palace_core.arrays import Floats, Ints, plain
from palace_core.compiled import compiled
from palace_core.data import Bars, Diagrams
from palace_core.record import Record

TIE = 1e-7
"""Lengths this close, relative to their size, are equal, so that rounding does not decide what is kept."""
ESSENTIAL_MARGIN = 0.5


def prepare(diagrams: Diagrams, limit: int, pool: bool) -> Diagrams:
    """Reflect bars above the diagonal, drop those on it, and keep the `limit` longest of each diagram."""
    parts = {"pooled": Bars.pool(list(diagrams.parts.values()))} if pool else diagrams.parts
    prepared = {}
    for name, bars in parts.items():
        values = plain(bars.values)
        kept, offsets = _longest(values, plain(bars.offsets, np.int64), limit or len(values))
        prepared[name] = Bars(kept[: offsets[-1]].copy(), offsets)
    return Diagrams(prepared)


class Cap(Record):
    """Where essential bars die: past every finite training value by half of their range."""

    highest: float
    margin: float

    @classmethod
    def learn(cls, bars: Bars) -> "Cap":
        lowest, highest = _finite_range(bars.values)
        if lowest > highest:
            return cls(0.0, 1.0)
        spread = highest - lowest if highest - lowest > TIE * abs(highest) else abs(highest)
        return cls(highest, ESSENTIAL_MARGIN * spread or 1.0)

    def apply(self, bars: Bars) -> Bars:
        if bars.values.max(initial=0) < np.inf:
            return bars
        return Bars(_capped(bars.values, self.highest, self.margin), bars.offsets)


@compiled
def _finite_range(values: Floats) -> tuple[float, float]:
    lowest, highest = np.inf, -np.inf
    for bar in range(len(values)):
        lowest = min(lowest, values[bar, 0])
        highest = max(highest, values[bar, 1] if values[bar, 1] < np.inf else values[bar, 0])
    return lowest, highest


@compiled
def _capped(values: Floats, highest: float, margin: float) -> Floats:
    capped = np.empty((len(values), 2))
    for bar in range(len(values)):
        birth, death = values[bar, 0], values[bar, 1]
        capped[bar, 0] = birth
        capped[bar, 1] = death if death < np.inf else max(highest, birth) + margin
    return capped


@compiled
def _select(keys: Floats, count: int, rank: int) -> float:
    """The value of this rank among the first `count` keys, which it reorders."""
    low, high = 0, count
    while True:
        pivot = keys[(low + high) // 2]
        below = low
        for i in range(low, high):  # without branches, which random keys would mispredict
            key = keys[i]
            keys[i] = keys[below]
            keys[below] = key
            below += key < pivot
        if rank < below:
            high = below
            continue
        low = below
        for i in range(below, high):
            key = keys[i]
            keys[i] = keys[low]
            keys[low] = key
            low += key == pivot
        if rank < low:
            return pivot


@compiled
def _longest(values: Floats, offsets: Ints, limit: int) -> tuple[Floats, Ints]:
    kept = np.empty((len(values), 2))
    keys = np.empty(len(values))
    ends = np.empty(len(offsets), np.int64)
    ends[0] = total = 0
    for sample in range(len(offsets) - 1):
        start, stop = offsets[sample], offsets[sample + 1]
        # Bars longer than `longer` are kept. Of those down to `shortest`, the earliest born fill the room.
        longer = shortest = 0.0
        latest, room = np.inf, 0
        if stop - start > limit:
            for bar in range(start, stop):
                keys[bar - start] = -abs(values[bar, 1] - values[bar, 0])
            edge = -_select(keys, stop - start, limit - 1)
            shortest, longer = edge * (1 - TIE), edge * (1 + TIE)
            room, tied = limit, 0
            for bar in range(start, stop):
                length = abs(values[bar, 1] - values[bar, 0])
                if length > longer:
                    room -= 1
                elif length >= shortest:
                    keys[tied] = min(values[bar, 0], values[bar, 1])
                    tied += 1
            latest = _select(keys, tied, room - 1)
            for i in range(tied):
                room -= keys[i] < latest
        for bar in range(start, stop):
            birth, death = min(values[bar, 0], values[bar, 1]), max(values[bar, 0], values[bar, 1])
            length = death - birth
            keep = length > longer
            if not keep and length >= shortest and length > 0:
                keep = birth < latest or (birth == latest and room > 0)
                room -= birth == latest
            kept[total, 0], kept[total, 1] = birth, death
            total += keep
        ends[sample + 1] = total
    return kept, ends
