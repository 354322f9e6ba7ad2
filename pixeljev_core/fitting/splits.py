"""Disjoint fit, development and calibration splits that keep near-duplicates together."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from pixeljev_core.errors import InvalidRequest
from pixeljev_core.evaluation.duplicates import groups_of
from pixeljev_core.io.datasets import Case, Question, as_question

PAPER_SHARES = (64, 12, 12)

SomeCase = TypeVar("SomeCase", bound=Case)


@dataclass(frozen=True)
class Splits(Generic[SomeCase]):
    fit: list[SomeCase]
    development: list[SomeCase]
    calibration: list[SomeCase]

    def as_questions(self) -> "Splits[Question]":
        return Splits(*(list(map(as_question, part)) for part in vars(self).values()))


def split(
    cases: Sequence[Case], shares: tuple[int, int, int], seed: int, by_answer: bool
) -> Splits[Case]:
    """Deal whole groups to the split that is furthest below its share of their class."""
    groups = defaultdict(list)
    for case, group in zip(cases, groups_of(cases), strict=True):
        groups[group].append(case)
    order = list(groups.values())
    random.Random(seed).shuffle(order)
    parts: list[list[Case]] = [[], [], []]
    dealt: dict[object, list[int]] = defaultdict(lambda: [0, 0, 0])
    for members in sorted(order, key=len, reverse=True):
        counts = dealt[members[0].answer if by_answer else None]
        part = min((i for i in range(3) if shares[i]), key=lambda i: counts[i] / shares[i])
        counts[part] += len(members)
        parts[part] += members
    if not all(part or not share for part, share in zip(parts, shares, strict=True)):
        raise InvalidRequest("data: has too few different images to hold any out; add more")
    return Splits(*parts)
