"""The exact bottleneck distance between two diagrams of finite bars.

If each diagram's bars taller than δ can be given partners within δ, one matching serves both at once
(Mendelsohn and Dulmage). So the two sides are solved apart, and the many short bars are never matched.
"""

import numpy as np

from palace_core.arrays import Floats, Ints, plain
from palace_core.compiled import compiled
from palace_core.landmarks.metric import heights


def bottleneck(first: Floats, second: Floats) -> float:
    """The least δ such that a matching moves no bar, to a partner or to the diagonal, by more than δ."""
    distance = 0.0
    for seekers, partners in ((first, second), (second, first)):
        tallest_first = plain(seekers[np.argsort(-heights(seekers))])
        links = np.full((2, len(partners)), -1, dtype=np.int64)
        distance = _match(tallest_first, plain(partners), distance, links, np.empty(len(partners)))
    return distance


@compiled
def _match(seekers: Floats, partners: Floats, limit: float, links: Ints, reach: Floats) -> float:
    """Raise `limit` until every seeker has a partner, or the diagonal, within it. By augmenting paths."""
    owner, previous = links[0], links[1]
    for root in range(len(seekers)):
        if (seekers[root, 1] - seekers[root, 0]) / 2 <= limit:
            break
        for j in range(len(reach)):
            reach[j] = np.inf
        seeker, held, lowest, released = root, -1, np.inf, -1
        while seeker >= 0:
            birth, death = seekers[seeker, 0], seekers[seeker, 1]
            if (death - birth) / 2 < lowest:
                lowest, released = (death - birth) / 2, held
            best, cost = -1, np.inf
            for j in range(len(reach)):
                if reach[j] < 0:  # already on a path
                    continue
                apart = max(abs(partners[j, 0] - birth), abs(partners[j, 1] - death), limit)
                if apart < reach[j]:
                    reach[j], previous[j] = apart, held
                if reach[j] < cost or (reach[j] <= limit and owner[j] < 0):
                    best, cost = j, reach[j]
                    if cost <= limit and owner[j] < 0:
                        break
            limit = max(limit, min(lowest, cost))
            if lowest <= limit:  # the shortest seeker on the paths goes to the diagonal
                seeker, held = -1, released
            else:
                seeker, held, reach[best] = owner[best], best, -1.0
        while held >= 0:
            owner[held] = owner[previous[held]] if previous[held] >= 0 else root
            held = previous[held]
    return limit
