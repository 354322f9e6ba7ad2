"""What int8 changes against floating point: python -m benchmarks.rounding DATA CACHES

DATA holds the sets of training/mixes.py and the UI sets. CACHES is a folder for the evidence.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pixeljev_core import Engine
from pixeljev_core.cases import read_cases
from pixeljev_core.fitting.calibration import place_of
from pixeljev_core.mixing import Verdict, defaults, weigh
from pixeljev_core.progress import tracked
from pixeljev_core.task import prepare
from training.mixes import investigate


def verdicts(engine: Engine, data: Path, cache: Path) -> Iterator[tuple[str, Verdict, int | None]]:
    """Each case's row in the table, its verdict under the default mixes, and its answer."""
    mixes = engine.mixes | defaults().families[engine.models.language.family.name]
    for trial in investigate(engine, data, cache):
        if trial.group != "scienceqa" or trial.method != "letters":  # These come twice.
            seen = trial.observation
            yield trial.method, weigh(seen.evidence, mixes[trial.route]), seen.answer
    cases = [
        case for file in sorted(data.glob("ui-*/*.jsonl")) for case in read_cases(file, "test")
    ]
    for case in tracked(cases, "Selecting"):
        task, mix = prepare(case.request, on_screen=True), mixes["elements"]
        yield "select", weigh(engine.gather([task], [mix])[0], mix), place_of(case, task)


def compare(data: Path, caches: Path) -> None:
    rounded = Engine(precision="int8")
    floats = rounded.models.hardware.float_name
    exact = Engine(precision="bfloat16" if floats == "bfloat16" else "float32")
    runs = list(verdicts(exact, data, caches / floats)), verdicts(rounded, data, caches / "int8")
    rows = defaultdict(list)
    for (name, old, answer), (_, new, _) in zip(*runs, strict=True):
        was, now = old.probabilities.argmax(), new.probabilities.argmax()
        was_sure, is_sure = old.status == "confident", new.status == "confident"
        flags = [1, was == answer, now == answer, was != now, was_sure, is_sure]
        flags += [(was_sure or is_sure) and was != now, was_sure and not is_sure]
        for row in (name, "all"):
            rows[row].append([*flags, np.abs(old.probabilities - new.probabilities).max()])
    for name, values in rows.items():
        count, right, right_now, changed, sure, sure_now, turned, lost, moved = np.sum(values, 0)
        print(
            f"{name:8}{count:5.0f} cases: right {right:.0f} in {floats}, {right_now:.0f} in int8; "
            f"{changed:.0f} choices changed; confident {sure:.0f} and {sure_now:.0f}, of which "
            f"{turned:.0f} changed and {lost:.0f} became unsure; mean shift {moved / count:.3f}"
        )


if __name__ == "__main__":
    compare(Path(sys.argv[1]), Path(sys.argv[2]))
