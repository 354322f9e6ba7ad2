"""Instructions whose answers the tree gives for free: names, slips, synonyms, rows and cells."""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from pixeljev_core.grounding.index import Index
from pixeljev_core.screen.table import Row
from training.grounding.commands import read_commands, read_translations

_NAMING = ('Click "{}"', 'Tap "{}"', "{}", "click {}", "Click on {}", "open {}")
_GREYED = 0.35  # Below this contrast, the tree may be wrong that it can be clicked.
_CALLED = {
    "button": ("button", "button", "menu"),
    "link": ("link", "link", "tab"),
    "tab": ("tab",),
    "option": ("item", "menu", "option"),
    "radio": ("radio button",),
    "checkbox": ("checkbox",),
}
_STATED = {"selected": ("selected", "active", "current"), "checked": ("checked", "ticked")}
_IN_ROW = ("{label} for {row}", "{label}: {row}", "{label} {row}", "click {label} in the {row} row")
_IN_CELL = ("the {label} cell for {row}", "{label} cell in the {row} row", "{label} of {row}")


@dataclass(frozen=True)
class Derived:
    instruction: str
    rows: list[Row]
    kind: str
    is_exact: bool = False
    """It has the screen's own words."""


def derived(index: Index, rng: random.Random) -> Iterator[Derived]:
    by_name = defaultdict(list)
    for place in index.scene.choices:
        row = index.rows[place]
        is_seen = row.pixel_box and not (row.was_read or index.scene.is_hidden[place])
        if (
            is_seen
            and index.scene.contrasts[place] > _GREYED
            and 1 < len(row.name) < 40
            and "\n" not in row.name
        ):
            by_name[row.name].append(row)
    controls = [name for name, rows in by_name.items() if all(row.is_control for row in rows)]
    texts = [name for name, rows in by_name.items() if len(rows) == 1 and rows[0].group < 0]

    def some(names: list[str], count: int) -> list[str]:
        return rng.sample(names, min(len(names), count))

    for name in some(controls, 13) + some([name for name in texts if name not in controls], 3):
        yield Derived(rng.choice(_NAMING).format(name), by_name[name], "name", True)
    for name in some([name for name in controls if name.isalpha() and len(name) > 5], 2):
        at = rng.randrange(1, len(name) - 1)
        slip = name[:at] + rng.choice([name[at + 1] + name[at], name[at + 1]]) + name[at + 2 :]
        yield Derived(rng.choice(_NAMING[2:]).format(slip.lower()), by_name[name], "name")
    for name in some([name for name in controls if name.lower() in _other_names()], 5):
        other = rng.choice(rng.choice(_other_names()[name.lower()]))
        if not index.names.containing(other).any():
            yield Derived(rng.choice(_NAMING[2:]).format(other), by_name[name], "name")
    for name in some([name for name in controls if by_name[name][0].kind in _CALLED], 3):
        called = rng.choice(_CALLED[by_name[name][0].kind])
        yield Derived(f"the {name} {called}", by_name[name], "name", True)
    yield from _by_state(index, rng)
    in_rows = list(_in_rows(index, rng))
    yield from rng.sample(in_rows, min(len(in_rows), 16))


def _by_state(index: Index, rng: random.Random) -> Iterator[Derived]:
    rows = [index.rows[place] for place in np.flatnonzero(index.scene.is_counted)]
    for kind, state in (("tab", "selected"), ("radio", "checked"), ("checkbox", "checked")):
        found = [row for row in rows if row.kind == kind and state in row.state]
        for word in rng.sample(_STATED[state], 2) if len(found) == 1 else ():
            yield Derived(f"the {word} {rng.choice(_CALLED[kind])}", found, "look")


def _in_rows(index: Index, rng: random.Random) -> Iterator[Derived]:
    structure, scene, rows = index.structure, index.scene, index.rows
    counts = scene.twin_counts
    headers = {
        structure.columns[p]: rows[p].name for p in np.flatnonzero(structure.kinds == "column")
    }
    for item in np.flatnonzero(structure.is_item & scene.is_shown):
        inside = [p for p in scene.choices if structure.items[p] == item and rows[p].name]
        titles = [rows[p].name for p in inside if counts[p] == 1 and 4 < len(rows[p].name) < 24]
        for place in inside if titles else ():
            row, header = rows[place], headers.get(structure.columns[place])
            is_only = sum(scene.twins[other] == scene.twins[place] for other in inside) == 1
            if row.is_control and counts[place] > 1 and is_only and not row.was_read:
                yield Derived(
                    rng.choice(_IN_ROW).format(label=row.name, row=titles[0]), [row], "anchor", True
                )
            elif row.kind == "cell" and header and row.name != titles[0] and rng.random() < 0.3:
                yield Derived(
                    rng.choice(_IN_CELL).format(label=header, row=titles[0]), [row], "anchor"
                )


@cache
def _other_names() -> dict[str, list[list[str]]]:
    """For a label, its synonyms and its translations."""
    found = defaultdict(list)
    for command in read_commands():
        for label in command.labels[:2]:
            if others := [other for other in command.labels if other != label]:
                found[label.lower()].append(others)
    for command in read_translations():
        english = command.labels[0]
        others = [label for label in command.labels if label != english]
        found[english.lower()].append(others)
        for other in others:
            found[other.lower()].append([english])
    return dict(found)
