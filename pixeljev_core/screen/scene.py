"""A screen once its pixels have been looked at: all that an instruction is resolved against."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import cached_property

import numpy as np

from pixeljev_core.screen.appearance import PixelReader
from pixeljev_core.screen.colours import Colours
from pixeljev_core.screen.layout import look_alikes, needs_caption, surroundings
from pixeljev_core.screen.runs import runs
from pixeljev_core.screen.structure import Flags, Indices, Numbers, Structure
from pixeljev_core.screen.table import Row, Screen
from pixeljev_core.screen.visibility import seems_hidden

SEEN_LISTS = ("lineage", "line", "stack")
"""Those of `Scene.lists` that a person would call a list."""

_MOST_CONTEXT_LINES = 24
_ADDRESS = re.compile(r"(https?://|\.*/)[^#\s]+")  # One with a fragment may only start a script.


class Scene:
    def __init__(self, screen: Screen, reader: PixelReader, reads_all: bool = True) -> None:
        """Without `reads_all`, the text around the elements of a list is not read."""
        self.screen = screen
        rows = _looked_at(screen, list(screen.rows if screen.is_tree else screen.available), reader)
        self.rows = (
            rows if screen.is_tree else _as_tree(screen, rows, reader if reads_all else None)
        )
        self.structure = Structure(screen, self.rows)
        places = {row.id: place for place, row in enumerate(self.rows)}
        self.choices = np.array([places[row.id] for row in screen.available])
        """The place of each row that may be chosen."""
        self.is_choice = np.isin(self.structure.places, self.choices)
        self.is_target = self.is_choice | [row.is_target for row in self.rows]
        self.is_control = np.array([row.is_control for row in self.rows])
        self.is_shown = np.array(
            [row.unavailable in (None, "disabled", "nested") for row in self.rows]
        )
        self.is_pictured = np.array([row.pixel_box is not None for row in self.rows])
        self.colours = None
        if screen.picture and screen.view and self.structure.is_placed:
            self.colours = Colours(screen.picture, self.structure.boxes)

    @cached_property
    def is_hidden(self) -> Flags:
        if not (self.colours and self.screen.is_tree):
            return np.zeros(len(self.rows), bool)
        is_blank = self.colours.is_blank.tolist()
        return np.logical_or(list(map(seems_hidden, self.rows, is_blank)), self.is_dimmed)

    @cached_property
    def shades(self) -> Numbers:
        """The darkest and the lightest shade of each target that is on the screenshot."""
        found, places = (
            np.zeros((len(self.rows), 2)),
            np.flatnonzero(self.is_target & self.is_pictured),
        )
        if self.colours:
            found[places] = self.colours.ranges(places)
        return found

    @cached_property
    def contrasts(self) -> Numbers:
        """Each target's contrast, against the strongest ones. What is greyed out has little."""
        found = np.ones(len(self.rows))
        is_seen = self.is_target & self.is_pictured
        if self.colours and is_seen.any():
            spans = self.shades[is_seen, 1] - self.shades[is_seen, 0]
            found[is_seen] = (spans / max(np.quantile(spans, 0.9), 1)).clip(0, 1)
        return found

    @cached_property
    def is_dimmed(self) -> Flags:
        """On a light page, a backdrop that the tree does not list turns white to grey."""
        found = np.zeros(len(self.rows), bool)
        places = np.flatnonzero(self.is_target & [bool(r.pixel_box and r.name) for r in self.rows])
        if self.colours and len(places):
            lightest = self.shades[places, 1]
            grounds = self.colours.means[1][places] * 255
            is_grey = (np.ptp(grounds, axis=1) < 25) & (grounds.max(axis=1) > lightest - 25)
            is_grey &= (lightest > 70) & (lightest < 195)
            found[places] = is_grey & (is_grey.mean() > 0.2) & (lightest > 245).any()
        return found

    @cached_property
    def twins(self) -> Indices:
        """Targets with one name, or one icon, share a number."""
        targets = np.flatnonzero(self.is_target)
        numbers = np.arange(len(self.rows))
        for group in look_alikes([self.rows[place] for place in targets]):
            numbers[targets[group]] = targets[group[0]]
        return numbers

    @cached_property
    def is_counted(self) -> Flags:
        """What a person would count: of the targets in sight, one for each job."""
        is_seen = self.is_target & self.is_shown & ~self.is_hidden
        found, order = np.zeros(len(is_seen), bool), np.lexsort((~self.is_control, ~is_seen))
        found[order[np.unique(self.structure.groups[order], return_index=True)[1]]] = True
        return np.asarray(found & is_seen)

    @cached_property
    def lists(self) -> dict[str, Indices]:
        """The ways in which rows may make a list. Under each, those of one list share a number."""
        structure, is_control = self.structure, self.is_control
        controls = structure.counts(self.is_counted & is_control)
        kinds = np.unique(structure.kinds, return_inverse=True)[1]
        is_icon = np.array([row.is_icon for row in self.rows])
        return {
            "lineage": structure.lineages,
            "line": runs(structure, self.is_counted, is_control, 0),
            "stack": runs(structure, self.is_counted, is_control, 1),
            "kind": 2 * kinds + is_control,
            "sort": 2 * is_icon + is_control,
            "twins": self.twins,
            "group": 2 * structure.nearest(controls > 1) + is_control,
            "block": 4 * structure.nearest(controls > 5) + 2 * is_icon + is_control,
        }

    @cached_property
    def jobs(self) -> Indices:
        """The groups, and also the few links that lead to one address from different lists."""
        jobs, by_address = self.structure.groups.copy(), defaultdict(list)
        for place in self.choices:
            row = self.rows[place]
            if row.kind == "link" and _ADDRESS.fullmatch(row.hint):
                by_address[row.hint].append(place)
        for places in by_address.values():
            if len(set(self.structure.lineages[places])) == len(places) in (2, 3):
                jobs[np.isin(jobs, jobs[places])] = jobs[places[0]]
        return jobs

    @cached_property
    def twin_counts(self) -> Indices:
        return np.bincount(self.twins)[self.twins]


def _looked_at(screen: Screen, rows: list[Row], reader: PixelReader) -> list[Row]:
    """Plain text is known from the tree, and is read only to see whether it is covered."""
    boxes = {
        place: row.pixel_box
        for place, row in enumerate(rows)
        if row.pixel_box
        and row.is_target
        and (row.is_control or row.overlap or row.kind == "image" or _is_empty_cell(row))
    }
    looks = reader.appearances(screen.picture, list(boxes.values())) if screen.picture else []
    for place, look in zip(boxes, looks, strict=True):
        row = rows[place] = replace(rows[place], appearance=look)
        is_stray = screen.is_tree and (row.is_icon or row.kind == "field")
        if not row.name and look.lines and not is_stray:
            row.name, row.was_read = "\n".join(look.lines), True
        if look.is_field and not row.role and not row.description:
            row.kind = "field"
    return rows


def _is_empty_cell(row: Row) -> bool:
    """It may hold an icon that the tree does not list."""
    return row.kind == "cell" and not row.name


def _as_tree(screen: Screen, rows: list[Row], reader: PixelReader | None) -> list[Row]:
    """Puts the text around each of a list's elements under it, from the caller or the image."""
    read = {}
    if reader and screen.picture and any(row.pixel_box and row.context is None for row in rows):
        read = surroundings(rows, look_alikes(rows), reader.all_lines(screen.picture))
    tree = [Row()]
    for index, row in enumerate(rows):
        place = len(tree)
        if row.context is not None:
            around = [Row(name=line, parent=place) for line in row.context.splitlines()]
        else:
            around = []
            for line in read.get(index, ()):
                box = (*screen.in_units(line.rect[:2]), *screen.in_units(line.rect[2:]))
                around.append(Row(name=line.text, box=box, was_read=True, parent=place))
        caption = around[0].name if around and needs_caption(row) else ""
        tree += [replace(row, parent=0, caption=caption), *around[:_MOST_CONTEXT_LINES]]
    return tree
