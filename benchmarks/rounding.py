"""What int8 changes against floating point: python -m benchmarks.rounding DATA

DATA holds the sets of training/fusion_weights.py and the ui-* sets.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pixeljev_core import Decision, Engine, Method
from pixeljev_core.io.datasets import Question, read_questions
from pixeljev_core.runtime.progress import tracked
from training.fusion_weights import QUESTIONS, fitting_cases


def asked(data: Path) -> Iterator[tuple[str, Question, Method]]:
    """Each case with its row in the table and its method."""
    for case, methods in fitting_cases(data):
        yield from ((method, case, method) for method in methods)
    for case in read_questions(data / "scienceqa/test.jsonl", "test")[QUESTIONS:]:
        yield "letters", case, "letters"
    for file in sorted(data.glob("ui-*/*.jsonl")):
        yield from (("select", case, "auto") for case in read_questions(file, "test"))


def decided(engine: Engine, case: Question, method: Method) -> Decision:
    return engine.decide_many([case.asked_by(method)])[0]


def compare(data: Path) -> None:
    rounded = Engine(precision="int8")
    floats = rounded.models.hardware.float_name
    exact = Engine(precision="bfloat16" if floats == "bfloat16" else "float32")
    rows = defaultdict(list)
    for name, case, method in tracked(list(asked(data)), "Deciding"):
        old, new = decided(exact, case, method), decided(rounded, case, method)
        was, now, answer = old.choice, new.choice, case.answer
        shift = max(abs(share - new.probabilities[id]) for id, share in old.probabilities.items())
        was_sure, is_sure = old.status == "confident", new.status == "confident"
        flags = [1, was == answer, now == answer, was != now, was_sure, is_sure]
        flags += [(was_sure or is_sure) and was != now, was_sure and not is_sure]
        for row in (name, "all"):
            rows[row].append([*flags, shift])
    for name, values in rows.items():
        count, right, right_now, changed, sure, sure_now, turned, lost, moved = np.sum(values, 0)
        print(
            f"{name:8}{count:5.0f} cases: right {right:.0f} in {floats}, {right_now:.0f} in int8; "
            f"{changed:.0f} choices changed; confident {sure:.0f} and {sure_now:.0f}, of which "
            f"{turned:.0f} changed and {lost:.0f} became unsure; mean shift {moved / count:.3f}"
        )


if __name__ == "__main__":
    compare(Path(sys.argv[1]))
