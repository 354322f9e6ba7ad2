"""The ranker's examples: each written case, and the same as callers with less would send it."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from pixeljev_core import Engine, Screen, read_screen
from pixeljev_core.evaluation.answers import right_ids
from pixeljev_core.grounding.grounder import tidied
from pixeljev_core.grounding.index import Index
from pixeljev_core.grounding.query import Query
from pixeljev_core.grounding.reading import queries_of
from pixeljev_core.io.datasets import ScreenCase, read_cases
from pixeljev_core.runtime.progress import tracked
from pixeljev_core.screen.scene import Scene
from pixeljev_core.screen.structure import Flags
from training.grounding.derived import derived


@dataclass(frozen=True)
class Example:
    index: Index
    instruction: str
    queries: list[Query]
    right: set[str]
    """The ids that do the job."""
    form: str
    """What the caller sends. A star marks an instruction that was made from the tree."""
    kind: str
    fold: int

    @property
    def answers(self) -> tuple[int, ...]:
        available = self.index.scene.screen.available
        return tuple(place for place, row in enumerate(available) if str(row.id) in self.right)

    @property
    def is_absent(self) -> bool:
        return not self.right

    @property
    def is_missing(self) -> bool:
        """Nothing is right because nothing fits, and not because of a state or a second step."""
        return self.kind != "logic"

    @property
    def teaches_status(self) -> bool:
        return not self.queries[0].obstacle and (not self.is_absent or self.is_missing)

    @cached_property
    def is_right(self) -> Flags:
        """Where nothing is right, a row that cannot be chosen is as good as none."""
        rows, structure = self.index.rows, self.index.structure
        if self.is_absent:
            is_choice = np.isin(structure.groups, structure.groups[self.index.scene.choices])
            return np.asarray(self.index.scene.is_target & ~is_choice)
        is_right = np.array([str(row.id) in self.right for row in rows])
        is_right = np.isin(self.index.scene.jobs, self.index.scene.jobs[is_right])
        return np.asarray(is_right & self.index.scene.is_target)


def cases_by_screen(data: Path) -> list[list[ScreenCase]]:
    by_screen = defaultdict(list)
    for case in read_cases(data, "train"):
        assert isinstance(case, ScreenCase)
        by_screen[case.request.image].append(case)
    return list(by_screen.values())


def examples(engine: Engine, data: Path, folds: int, rng: random.Random) -> Iterator[Example]:
    screens = cases_by_screen(data)
    apps = sorted({cases[0].app or "" for cases in screens})
    for cases in tracked(screens, "Reading screens"):
        yield from _of_screen(engine, cases, apps.index(cases[0].app or "") % folds, rng)


def _of_screen(
    engine: Engine, cases: Sequence[ScreenCase], fold: int, rng: random.Random
) -> Iterator[Example]:
    image, snapshot = cases[0].request.image, cases[0].request.elements
    whole = read_screen(image, snapshot)
    controls = [row for row in whole.available if row.is_control and row.pixel_box]
    boxes = [{"id": row.id, "box": row.pixel_box} for row in controls]
    named = [
        box | {"description": row.description} for box, row in zip(boxes, controls, strict=True)
    ]
    screens = {"written": whole, "no image": read_screen(None, snapshot)}
    if controls:
        screens |= {"boxes": read_screen(image, boxes), "named boxes": read_screen(image, named)}
        screens["names"] = read_screen(None, {r.id: r.description or "" for r in controls})
    indexes = {
        form: Index(engine.models, Scene(s, engine.grounder.pixels)) for form, s in screens.items()
    }

    def example(form: str, instruction: str, right: set[str], kind: str) -> Iterator[Example]:
        index, instruction = indexes[form], tidied(instruction)
        made = Example(index, instruction, [], right, form, kind, fold)
        if made.answers or not right:
            yield replace(made, queries=queries_of(index, instruction))

    for case in cases:
        right, kind = right_ids(case, whole), case.kind or ""
        if case.answer is not None and not right & {str(row.id) for row in whole.available}:
            continue
        yield from example("written", case.request.instruction, right, kind)
        form = rng.choice(list(screens)[1:])
        is_told = kind in ("name", "purpose", "field", "absent") or form != "names"
        if is_told and (kind != "look" or form != "no image") and rng.random() < 0.6:
            yield from example(form, case.request.instruction, right, kind)
        if right and kind in ("name", "purpose", "icon") and rng.random() < 0.25:
            indexes["removed"] = Index(
                engine.models, Scene(_without(indexes["written"], right), engine.grounder.pixels)
            )
            yield from example("removed", case.request.instruction, set(), "absent")

    for made in derived(indexes["written"], rng):
        forms = ["written", "no image"]
        is_listed = all(row.id in {control.id for control in controls} for row in made.rows)
        if is_listed and made.kind != "look":
            forms += ["boxes", "named boxes", *["names"] * (made.kind == "name")]
        for form in rng.sample(forms, 2 if made.is_exact and len(forms) > 2 else 1):
            indexes[f"{form}*"] = indexes[form]
            yield from example(
                f"{form}*", made.instruction, {str(r.id) for r in made.rows}, made.kind
            )


def _without(index: Index, right: set[str]) -> Screen:
    """The screen with the answer, its twins and whatever is inside them struck out."""
    structure, twins = index.structure, index.scene.twins
    is_gone = np.array([str(row.id) in right for row in index.rows])
    is_gone = np.isin(twins, twins[is_gone]) | np.isin(structure.groups, structure.groups[is_gone])
    rows = [
        replace(row, name="", caption="", content="", hint="", is_target=False) if gone else row
        for row, gone in zip(index.scene.screen.rows, structure.within(is_gone), strict=True)
    ]
    return replace(index.scene.screen, rows=tuple(rows))
