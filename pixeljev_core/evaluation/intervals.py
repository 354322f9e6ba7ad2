"""95% intervals that stay honest when cases are few, all right, or on the same few images."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.stats import beta, t

Interval = tuple[float, float]

_TAIL = 0.025


def share_interval(flags: Sequence[bool], groups: Sequence[int]) -> Interval:
    """Clopper and Pearson's exact interval, on Korn and Graubard's effective number of cases."""
    share = float(np.mean(flags))
    count = _effective_count(flags, groups)
    hits, misses = share * count, (1 - share) * count
    low = beta.ppf(_TAIL, hits, misses + 1) if hits else 0
    high = beta.ppf(1 - _TAIL, hits + 1, misses) if misses else 1
    return float(low), float(high)


def gain_interval(wins: Sequence[bool], losses: Sequence[bool], groups: Sequence[int]) -> Interval:
    """For the share of cases won less the share lost, from the interval of each (MOVER)."""
    won, lost = float(np.mean(wins)), float(np.mean(losses))
    won_low, won_high = share_interval(wins, groups)
    lost_low, lost_high = share_interval(losses, groups)
    # A case that is won cannot be lost, so the two shares move against each other.
    opposition = math.sqrt(won * lost / ((1 - won) * (1 - lost))) if won and lost else 0

    def margin(one: float, other: float) -> float:
        return math.sqrt(one**2 + other**2 + 2 * opposition * one * other)

    low = won - lost - margin(won - won_low, lost_high - lost)
    high = won - lost + margin(won_high - won, lost - lost_low)
    return max(low, -1), min(high, 1)


def _effective_count(flags: Sequence[bool], groups: Sequence[int]) -> float:
    """As many independent cases as would vary as much: between one a group and all of them."""
    members = np.unique(groups, return_inverse=True)[1]
    totals, sizes = np.bincount(members, flags), np.bincount(members)
    cases, count, share = len(flags), len(sizes), float(np.mean(flags))
    if count == 1 or share in (0, 1):  # Nothing shows that a group's cases can differ.
        return count
    variance = ((totals - share * sizes) ** 2).sum() / cases**2 * count / (count - 1)
    equivalent = min(cases, share * (1 - share) / variance) if variance else cases
    penalty = (t.ppf(_TAIL, cases - 1) / t.ppf(_TAIL, count - 1)) ** 2
    return float(max(count, equivalent * penalty))
