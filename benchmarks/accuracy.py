"""Prints the manual's accuracy tables, and writes nothing: python -m benchmarks.accuracy DATA

DATA holds screens, the ui-* sets and the image sets. Every case runs as `pixeljev eval` runs it.
"""

import argparse
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pixeljev_core import Engine, Method
from pixeljev_core.evaluation import evaluate
from pixeljev_core.evaluation.duplicates import groups_of
from pixeljev_core.evaluation.metrics import Summary, summarise
from pixeljev_core.evaluation.records import Record, record_cases
from pixeljev_core.evaluation.tables import breakdown_rows
from pixeljev_core.io.datasets import Question, ScreenCase, read_cases, read_questions
from training.fusion_weights import IMAGE_SETS, IMAGES_A_SET, fitting_cases

SCREENS = ("web", "android", "traps", "logic", "refexp", "desktop", "labeldroid")
METHODS: tuple[Method, ...] = ("letters", "match", "auto")


def sealed(engine: Engine, folder: Path) -> None:
    run, cases = evaluate(engine, folder), read_cases(folder, "test")
    blind = [
        replace(case, request=case.request.model_copy(update={"image": None}))
        for case in cases
        if isinstance(case, ScreenCase)
    ]
    alone = summarise(record_cases(engine, blind, "auto", [r.group for r in run.records]))
    summaries = {"all": run.summary, **run.by_kind, "all, from the snapshot alone": alone}
    print_table(breakdown_rows("Kind", summaries))


def screens(engine: Engine, data: Path) -> None:
    runs = {
        name: evaluate(engine, data / "screens" / name, by_point=name == "traps")
        for name in SCREENS
    }
    print_table(breakdown_rows("Set", {name: run.summary for name, run in runs.items()}))


def design_sets(engine: Engine, data: Path) -> None:
    files = sorted(data.glob("ui-*/*.jsonl"))
    summaries = {f"{f.parent.name}/{f.stem}": evaluate(engine, f).summary for f in files}
    print_table(breakdown_rows("Set", summaries))


def images(engine: Engine, data: Path) -> None:
    """On cases that the defaults were not fitted on."""
    fitted_on = {(case.request.image, case.id) for case, _ in fitting_cases(data)}

    def unseen(path: Path) -> list[Question]:
        cases = read_questions(path, "test")
        return [case for case in cases if (case.request.image, case.id) not in fitted_on]

    sets = {"scienceqa": unseen(data / "scienceqa/test.jsonl")}
    for name in IMAGE_SETS:
        cases = unseen(data / name)
        sets[name] = random.Random(0).sample(cases, min(len(cases), IMAGES_A_SET))
    sets["screens/web/decide"] = unseen(data / "screens/web/decide.jsonl")
    summaries: dict[str, Summary] = {}
    for name, cases in sets.items():
        records: dict[Method, list[Record]] = {method: [] for method in METHODS}
        for case, group in zip(cases, groups_of(cases), strict=True):
            for method in METHODS:  # in turn, while the image is still cached
                records[method] += record_cases(engine, [case], method, [group])
        summaries |= {f"{name}, `{method}`": summarise(records[method]) for method in METHODS}
    print_table([row[:5] for row in breakdown_rows("Set and method", summaries)])


def print_table(rows: Sequence[Sequence[str]]) -> None:
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print(f"| {' | '.join(row)} |")
    print(flush=True)


TABLES = {"screens": screens, "design-sets": design_sets, "images": images}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--sealed", type=Path, help="the rendering of training/apps/sealed")
    given = parser.parse_args()
    default_engine = Engine()
    if given.sealed:
        sealed(default_engine, given.sealed)
    for table in given.only:
        TABLES[table](default_engine, given.data)
