"""The matcher's examples: what a screen's elements say and show, and what is asked on it."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pixeljev_core import Engine, read_screen
from pixeljev_core.evaluation.answers import right_ids
from pixeljev_core.grounding.labels import icons_of, label_of, plain
from pixeljev_core.screen.scene import Scene
from training.grounding.commands import Command
from training.grounding.examples import cases_by_screen
from training.markup import Line, Span, spans_of
from training.outlines import Wireframe, read_wireframes
from training.run import TRAINING

_CARRIERS = ("{}", "{}", "{}", "i want to {}", "open {}", "go to {}", "click {}", "{} please")
_NEIGHBOURS = 20  # Like commands stand together in a file, and make hard negatives.


@dataclass(frozen=True)
class Asked:
    line: Line
    right: frozenset[str]
    """The phrases that stand for its answer."""
    is_tagged: bool = True


@dataclass(frozen=True)
class Choices:
    phrases: list[str]
    """Labels, and the names of icons."""
    asked: list[Asked]


def of_wireframes() -> list[Choices]:
    files = sorted(TRAINING.glob("wireframes/*.txt"))
    return [_of_wireframe(each) for file in files for each in read_wireframes(file)]


def _of_wireframe(wireframe: Wireframe) -> Choices:
    phrases, asked = set[str](), [Asked(spans_of(line), frozenset()) for line in wireframe.absent]
    for element in wireframe.elements:
        if own := frozenset({plain(element.label), plain(element.icon)} - {""}):
            phrases |= own
            asked += [Asked(spans_of(line), own) for line in element.instructions]
    return Choices(sorted(phrases), asked)


def of_commands(commands: Sequence[Command], rng: random.Random) -> Choices:
    first = rng.randrange(len(commands) - _NEIGHBOURS)
    near = commands[first : first + _NEIGHBOURS]
    shown, asked = [], []
    for command in near:
        is_drawn = rng.random() < 0.3 and command.looks
        shown.append(plain(rng.choice(command.looks if is_drawn else command.labels)))
    for command in near:
        names = [rng.choice(_CARRIERS).format(name) for name in command.labels]
        pools = [command.purposes, command.purposes, command.looks, names, names]
        text = rng.choice(rng.choice([pool for pool in pools if pool]))
        pairs = zip(shown, near, strict=True)
        right = frozenset(phrase for phrase, other in pairs if {*other.labels} & {*command.labels})
        asked.append(Asked([Span(text, "n", None, 0)], right, is_tagged=False))
    return Choices(sorted(set(shown)), asked)


def of_purposes(data: Path) -> list[Choices]:
    """The cases of that kind, on the screens that training.screens rendered."""
    reader, found = Engine(device="cpu").grounder.pixels, []
    for cases in cases_by_screen(data):
        scene = Scene(read_screen(cases[0].request.image, cases[0].request.elements), reader)
        phrases = {}
        for row in (scene.rows[place] for place in scene.choices):
            icons = [name for name, _ in icons_of(row)[:1]]
            phrases[str(row.id)] = {label_of(row), plain(row.caption), *icons} - {""}
        asked = []
        for case in (case for case in cases if case.kind == "purpose"):
            right = (phrases.get(id, ()) for id in right_ids(case, scene.screen))
            line = [Span(case.request.instruction, None, None, 0)]
            asked.append(Asked(line, frozenset[str]().union(*right), is_tagged=False))
        found.append(Choices(sorted(set[str]().union(*phrases.values())), asked))
    return found
