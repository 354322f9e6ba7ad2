"""Finds the label beside each field, and the rows that do one job between them."""

from pixeljev_core.geometry import Box, area, overlap
from pixeljev_core.screen.table import TAKES_VALUE, TOGGLES, Row
from pixeljev_core.text import spelling

_MOST_LEVELS = 5
_MOST_CONTROLS = 10  # that one caption may stand for, as it does for a set of radio buttons
_LONGEST_CAPTION = 12  # rows


def add_captions_and_groups(rows: list[Row]) -> None:
    tree = _Tree(rows)
    for place, row in enumerate(rows):
        if len(tree.controls[place]) == 1 and tree.controls[place][0] != place and row.is_target:
            _join_wrapper(rows, place, tree.controls[place][0])
    for place, row in enumerate(rows):
        is_field = row.is_control and row.kind in (*TAKES_VALUE, *TOGGLES)
        if is_field and (found := tree.caption_of(place)) is not None:
            label = rows[found]
            if spelling(label.name) == spelling(row.name):
                _join(rows, place, found)
            elif not label.is_control or not row.name:
                row.caption = label.name
                # A heading, or the cell beside a tick box, describes it and does not click it.
                is_apart = row.kind in TOGGLES and (row.name or label.kind == "cell")
                if not (is_apart or label.kind == "heading"):
                    _join(rows, place, found)


def _join_wrapper(rows: list[Row], place: int, inside: int) -> None:
    outer, inner = rows[place], rows[inside]
    is_twin = bool(inner.name) and spelling(outer.name) == spelling(inner.name)
    is_label = outer.is_control and inner.kind in (*TAKES_VALUE, *TOGGLES)
    is_filled_by_it = bool(outer.box and inner.box and area(inner.box) > 0.4 * area(outer.box))
    if is_twin or is_label or (not outer.name and (outer.is_control or is_filled_by_it)):
        _join(rows, inside, place)
        outer.state |= inner.state
        if is_label and not inner.name:
            inner.caption = outer.name
        if is_twin and not inner.unavailable and outer.is_control:
            outer.unavailable = outer.unavailable or "nested"
        elif is_label and not outer.kind:
            outer.kind = inner.kind


def _join(rows: list[Row], control: int, other: int) -> None:
    if rows[other].group >= 0:
        return  # One caption for several fields does not make them one.
    if rows[control].group < 0:
        rows[control].group = control
    rows[other].group = rows[control].group
    rows[other].state |= rows[control].state - {"filled"}
    if rows[control].unavailable == "disabled":
        rows[other].unavailable = "disabled"


class _Tree:
    def __init__(self, rows: list[Row]) -> None:
        self._rows = rows
        self._children: list[list[int]] = [[] for _ in rows]
        self._places = [0] * len(rows)
        self._sizes = [1] * len(rows)
        self.controls: list[list[int]] = [[] for _ in rows]
        """The first few controls below each row."""
        for place, row in enumerate(rows[1:], 1):
            self._places[place] = len(self._children[row.parent])
            self._children[row.parent].append(place)
        for place in range(len(rows) - 1, 0, -1):
            row = rows[place]
            self._sizes[row.parent] += self._sizes[place]
            if len(above := self.controls[row.parent]) <= _MOST_CONTROLS:
                above += [place, *self.controls[place]] if row.is_control else self.controls[place]

    def caption_of(self, place: int) -> int | None:
        field, branch = self._rows[place], place
        if field.caption:
            return None
        for _ in range(_MOST_LEVELS):
            parent = self._rows[branch].parent
            if parent < 0 or len(self.controls[branch]) > _MOST_CONTROLS:
                break
            siblings, index = self._children[parent], self._places[branch]
            sides = (1, -1) if field.kind in TOGGLES and branch == place else (-1, 1)
            for side in sides:
                if not 0 <= index + side < len(siblings):
                    continue
                text = self._text_in(siblings[index + side])
                is_own = text is not None and self._is_own_wrapper(parent, field)
                if text is not None and not is_own:
                    label = self._rows[text]
                    if _labels(label.box, field) if label.box and field.box else side == sides[0]:
                        return text
            branch = parent
        return None

    def _is_own_wrapper(self, parent: int, field: Row) -> bool:
        return field.group >= 0 and self._rows[parent].group == field.group

    def _text_in(self, place: int) -> int | None:
        """The first words of a small subtree without controls, or those of a clickable label."""
        top = self._rows[place]
        is_label = top.is_control and not top.kind
        if self.controls[place] or (top.is_control and not is_label):
            return None
        end = place + self._sizes[place] if self._sizes[place] <= _LONGEST_CAPTION else place
        worded = (i for i in range(place, end) if any(map(str.isalnum, self._rows[i].name)))
        return next(worded, None)


def _labels(text: Box, field: Row) -> bool:
    """Fields are labelled from the left, from above or from inside, and tick boxes from a side."""
    assert field.box
    x0, y0, x1, y1 = field.box
    line = min(text[3] - text[1], 40)
    is_level = text[1] - line / 2 < (y0 + y1) / 2 < text[3] + line or y0 <= text[1] <= y1
    if is_level and (text[0] <= x0 or field.kind in TOGGLES or overlap(text, field.box)):
        return True
    is_above = -line < y0 - text[3] < 1.5 * line and text[0] < x1 and x0 - 40 < text[2]
    return is_above or (field.kind in TOGGLES and x1 < 0)  # An unseen input is moved far left.
