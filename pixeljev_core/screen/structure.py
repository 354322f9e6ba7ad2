"""The table's shape as arrays: what holds what, what repeats, and where each row lies."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pixeljev_core.screen.table import Row, Screen

Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
Numbers = NDArray[np.float64]

_LARGEST_ITEM = 120  # rows


def subtree_ends(rows: Sequence[Row]) -> Indices:
    """A row's descendants are those after it and before its end."""
    ends = list(range(1, len(rows) + 1))
    for place in range(len(rows) - 1, 0, -1):
        parent = rows[place].parent
        ends[parent] = max(ends[parent], ends[place])
    return np.array(ends, np.intp)


def roots(pointers: Indices) -> Indices:
    """Where each chain of pointers ends, at a row that points to itself."""
    while ((further := pointers[pointers]) != pointers).any():
        pointers = further
    return pointers


class Structure:
    def __init__(self, screen: Screen, rows: Sequence[Row]) -> None:
        """`rows` start with their root."""
        self._rows = rows
        self.places = np.arange(len(rows))
        self.parents = np.array([max(row.parent, 0) for row in rows], np.intp)
        self.ends = subtree_ends(rows)
        self.sizes = self.ends - self.places
        self.kinds = np.array([row.kind for row in rows])
        self.groups = np.array([i if row.group < 0 else row.group for i, row in enumerate(rows)])
        self.has_order = screen.is_tree

        own = np.array([row.box or (np.nan,) * 4 for row in rows], float)
        if screen.picture and screen.view:
            origin = np.array(screen.view[:2])
            zoom = screen.picture.size / (screen.view[2:] - origin)
            own = (own - np.tile(origin, 2)) * np.tile(zoom, 2)
        self.has_box: Flags = ~np.isnan(own[:, 0])
        self.boxes: Numbers = own[self.nearest(self.has_box)]
        """In pixels if there is a screenshot. Bare text has its parent's. NaN if there is none."""
        self.centres: Numbers = (self.boxes[:, :2] + self.boxes[:, 2:]) / 2
        self.extents: Numbers = self.boxes[:, 2:] - self.boxes[:, :2]
        self.is_placed = bool(self.has_box.any())
        self.size = np.ones(2)
        self.line = 1.0
        """The height of a usual element, which distances are measured in."""
        if self.is_placed:
            leaves = self.has_box & (self.sizes <= 3)
            self.line = max(
                float(np.median(self.extents[leaves | ~leaves.any() & self.has_box, 1])), 1e-3
            )
            has_view = screen.picture and screen.view
            whole = screen.picture.size if screen.picture and has_view else np.nanmax(own[:, 2:], 0)
            self.size = np.maximum(whole, 1e-3)

    def counts(self, marked: Flags) -> Indices:
        """How many of each row and its descendants are marked."""
        before = np.concatenate([[0], np.cumsum(marked)])
        return np.asarray(before[self.ends] - before[self.places])

    def holds(self, marked: Flags) -> Flags:
        return self.counts(marked) > 0

    def nearest(self, marked: Flags) -> Indices:
        """For each row, itself if it is marked, or else its nearest marked ancestor or the root."""
        return roots(np.where(marked, self.places, self.parents))

    def closeness(self, marked: Flags) -> Numbers:
        """From 1 at a marked row, to 0 where only the whole screen holds both it and one."""
        sizes = self.sizes[self.nearest(self.holds(marked))]
        return np.asarray((1 - np.log(sizes) / np.log(max(self.sizes[0], 2))) * marked.any())

    def within(self, marked: Flags) -> Flags:
        return np.asarray(marked[self.nearest(marked)])

    @cached_property
    def series(self) -> Indices:
        """Siblings of one shape share a number."""
        numbers: dict[object, int] = {}
        steps = np.round(np.log(np.nan_to_num(self.extents).clip(1e-3)) * 4).tolist()
        shapes = []
        for place, row in enumerate(self._rows):
            shape: object = None
            if row.kind != "row" and self.sizes[place] > 1 and not row.is_control:
                shape = tuple(steps[place]) if row.box else self._rows[place + 1].role
            shapes.append(numbers.setdefault((row.parent, row.role, shape), len(numbers)))
        return np.array(shapes, np.intp)

    @cached_property
    def is_item(self) -> Flags:
        """A row, a card, or another of several small groups that are alike."""
        repeats = np.bincount(self.series)[self.series] > 1
        is_group = (self.sizes > 2) & (self.sizes <= _LARGEST_ITEM) & (self.kinds != "cell")
        is_item = (self.kinds == "row") | (repeats & is_group & self.has_order)
        return np.asarray(is_item & (self.places > 0))

    @cached_property
    def items(self) -> Indices:
        """The row or card that each row is in, or else the small group around it, or itself."""
        declared = self.nearest((self.kinds == "row") & (self.sizes > 1))
        found = np.where(declared > 0, declared, self.nearest(self.is_item))
        is_small = (self.sizes[self.parents] <= 8) & (self.parents > 0)
        return np.where(found > 0, found, np.where(is_small, self.parents, self.places))

    @cached_property
    def positions(self) -> Indices:
        """Each row's place in its series, from the first and from the last: 1, 2 and -2, -1."""
        is_header = self.holds(self.kinds == "column") & (self.kinds == "row")
        totals = Counter(self.series[~is_header].tolist())
        seen: Counter[int] = Counter()
        found = np.zeros((len(self.places), 2), np.intp)
        for place in np.flatnonzero(~is_header).tolist():
            series = int(self.series[place])
            seen[series] += 1
            found[place] = seen[series], seen[series] - totals[series] - 1
        return found

    @cached_property
    def lineages(self) -> Indices:
        """Rows at the same spot in the items of one list share a number, as do plain siblings."""
        numbers: dict[object, int] = {}
        found = [0] * len(self._rows)
        series, is_item = self.series.tolist(), self.is_item.tolist()
        seen: Counter[tuple[int, str | None]] = Counter()
        is_repeated = (np.bincount(self.series)[self.series] > 1).tolist()
        in_item = self.within(self.is_item).tolist()
        for place, row in enumerate(self._rows[1:], 1):
            seen[row.parent, row.role] += 1
            key: object = series[place]
            if in_item[row.parent] and not is_item[place]:
                key = found[row.parent], row.role, seen[row.parent, row.role]
            elif not is_repeated[place] and self.sizes[row.parent] <= 3:
                key = found[row.parent], row.role
            found[place] = numbers.setdefault(key, len(numbers) + 1)
        return np.array(found, np.intp)

    @cached_property
    def columns(self) -> Indices:
        """Rows in one column of one table share a number above 0."""
        is_cell = np.isin(self.kinds, ["cell", "column"])
        tables, counts = self.nearest(self.kinds == "table"), Counter[int]()
        numbers = np.zeros(len(self.places), np.intp)
        for place in np.flatnonzero(is_cell).tolist():
            counts[int(self.parents[place])] += 1
            numbers[place] = 1000 * tables[place] + counts[int(self.parents[place])]
        return numbers[self.nearest(is_cell)]
