"""Reads training/wireframes, and checks files of it: python -m training.outlines FILE..."""

import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

from training.markup import spans_of

_ELEMENT = re.compile(
    r"(?P<indent>(?:  )*)(?P<role>[a-z]+|-)(?: (?P<label>.*?))??(?: <(?P<icon>[^<>]+)>)?"
    r"(?: \((?P<state>checked|unchecked|selected|expanded|disabled)\))?"
)


@dataclass(frozen=True)
class Element:
    depth: int
    role: str
    label: str
    icon: str
    state: str
    instructions: list[str]


@dataclass(frozen=True)
class Wireframe:
    title: str
    elements: list[Element] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)


def read_wireframes(file: Path) -> list[Wireframe]:
    found: list[Wireframe] = []
    for number, line in enumerate(file.read_text("utf-8").splitlines(), 1):
        try:
            if line.startswith("#"):
                found.append(Wireframe(line.lstrip("# ")))
            elif line.strip():
                element = _element(line.rstrip())
                if element.role == "-":
                    found[-1].absent.extend(element.instructions)
                else:
                    found[-1].elements.append(element)
        except ValueError as error:
            raise ValueError(f"{file}:{number}: {error}: {line}") from None
    return found


def _element(line: str) -> Element:
    head, *instructions = line.split(" | ")
    if not (parts := _ELEMENT.fullmatch(head.rstrip())):
        raise ValueError("is not a role, a label, an <icon> and a (state)")
    for instruction in instructions:
        spans_of(instruction)
    indent, role, label, icon, state = parts.groups("")
    return Element(len(indent) // 2, role, label, icon, state, instructions)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        screens = read_wireframes(Path(name))
        count = sum(len(e.instructions) for screen in screens for e in screen.elements)
        print(f"{name}: {len(screens)} screens, {count} instructions with an answer")
