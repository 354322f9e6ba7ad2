"""What an adapter is shown, and in what order."""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pixeljev_core.models.vlm.backbone import Head

CASES_A_STEP = 5


@dataclass(frozen=True, eq=False)
class Example:
    head: Head | None
    instruction: str
    options: tuple[str, ...]
    answer: int

    @property
    def question(self) -> tuple[str, tuple[str, ...]]:
        return self.instruction, self.options


def epoch_of(
    examples: Sequence[Example], rng: random.Random, is_first: bool
) -> list[list[Example]]:
    """Every example once, in steps, with the options permuted.

    A small model first learns that no letter is better than another, and can stay there for long.
    So cases with one question and different answers share a step and an order: whatever ignores
    the image then cancels out. In the first epoch their answers are the only options.
    """
    sets: dict[object, list[Example]] = defaultdict(list)
    seen: Counter[object] = Counter()
    for example in rng.sample(examples, len(examples)):
        seen[example.question, example.answer] += 1
        sets[example.question, seen[example.question, example.answer]].append(example)
    parts = []
    for distinct in sets.values():
        rng.shuffle(distinct)
        for start in range(0, len(distinct), CASES_A_STEP):
            parts.append(_in_one_order(distinct[start : start + CASES_A_STEP], rng, is_first))
    steps: list[list[Example]] = [[]]
    for part in rng.sample(parts, len(parts)):
        if len(steps[-1]) + len(part) > CASES_A_STEP:
            steps.append([])
        steps[-1] += part
    return steps


def _in_one_order(examples: list[Example], rng: random.Random, is_first: bool) -> list[Example]:
    options = examples[0].options
    shown = [e.answer for e in examples] if is_first and len(examples) > 1 else range(len(options))
    order = rng.sample(shown, len(shown))
    permuted = tuple(options[index] for index in order)
    return [replace(e, options=permuted, answer=order.index(e.answer)) for e in examples]
