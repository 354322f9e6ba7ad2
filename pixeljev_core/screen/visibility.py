"""A tree does not say what lies over what, so this infers it from boxes and the screenshot."""

from collections.abc import Callable, Sequence

import numpy as np

from pixeljev_core.geometry import Box, area, centre, contains, overlap
from pixeljev_core.io.images import Picture
from pixeljev_core.screen.structure import subtree_ends
from pixeljev_core.screen.table import TAKES_VALUE, Row
from pixeljev_core.text import words

_DIALOGS = ("dialog", "alertdialog")
_POPUPS = (*_DIALOGS, "menu", "listbox", "tooltip")
_LAYERS = (*_POPUPS, "status", "alert", "banner", "contentinfo")
_PANEL_MARGIN, _SCROLL_BAR = 40, 24
_DIMMED = 0.75
_MOST_COMPARED = 2000


def cover_with_dialogs(rows: list[Row], has_backdrop: Callable[[Sequence[Row]], bool]) -> None:
    """Leave out what lies under a later dialog or a keyboard, and all that a backdrop dims."""
    ends = subtree_ends(rows)
    covers = [(i, r.box) for i, r in enumerate(rows) if r.role in (*_DIALOGS, "Keyboard") and r.box]
    for place, box in covers[-3:]:
        if rows[place].unavailable:
            continue
        is_modal = rows[place].role in _DIALOGS and has_backdrop(rows[place : ends[place]])
        # A dialog that opened later lies over this one, and so may the list of one of its fields.
        is_over = np.zeros(len(rows), bool)
        for index in range(place, len(rows)):
            if index == place or rows[index].role in _POPUPS:
                is_over[index : ends[index]] = True
        for index, row in enumerate(rows):
            holds_it = index < place < ends[index]
            is_under = row.box and (is_modal or (index < place and contains(box, centre(row.box))))
            if is_under and not is_over[index] and not holds_it:
                row.unavailable = row.unavailable or "covered"


def dims_the_rest(picture: Picture, view: Box, dialog: Sequence[Row]) -> bool:
    """A backdrop of any colour takes the contrast out of the page."""
    seen = [overlap(row.box, view) for row in dialog if row.box]
    if not (parts := [box for box in seen if box and area(box) < 0.9 * area(view)]):
        return False
    corners = np.reshape(parts, (-1, 2)) - view[:2]
    step = max(1, round(picture.size[0] / (view[2] - view[0])))  # about one unit of the boxes
    shades = picture.pixels[::step, ::step, 1]
    corners = (corners * shades.shape[1] / (view[2] - view[0])).astype(int)
    (x0, y0), (x1, y1) = corners.min(0), corners.max(0)
    is_rest = np.ones(shades.shape, bool)
    is_rest[:, -_SCROLL_BAR:] = False
    left, top = max(0, x0 - _PANEL_MARGIN), max(0, y0 - _PANEL_MARGIN)
    is_rest[top : y1 + _PANEL_MARGIN, left : x1 + _PANEL_MARGIN] = False
    panel, rest = shades[y0:y1, x0:x1], shades[is_rest]
    return bool(panel.size and rest.size and 0 < np.ptp(rest) < _DIMMED * np.ptp(panel))


def mark_overlaps(rows: list[Row], view: Box) -> None:
    """Notes what else is at each target's middle, and what lies outside of the pane that holds it.

    That is as true of a menu's items as of what they hide, so the pixels must tell them apart.
    """
    ends, holders = subtree_ends(rows), [view] * len(rows)
    placed = []
    for place, row in enumerate(rows[1:], 1):
        holders[place] = holders[row.parent]
        if not (row.box and area(row.box) > 0):
            continue
        is_shown = not row.unavailable and contains(view, centre(row.box))
        if is_shown and row.is_target and not contains(holders[place], centre(row.box)):
            row.overlap = "control"
        if row.parent > 0:  # A page's body need not hold its content.
            holders[place] = overlap(holders[place], row.box) or (0, 0, 0, 0)
        if is_shown and (row.is_target or row.role in _LAYERS):
            placed.append(place)

    starts = np.array(placed[:_MOST_COMPARED], int)
    x0, y0, x1, y1 = np.array([rows[i].box for i in starts], float).reshape(-1, 4).T
    is_layer = np.array([rows[i].role in _LAYERS for i in starts], bool)
    covers = is_layer | np.array([rows[i].is_control for i in starts], bool)
    for place, x, y in zip(starts, (x0 + x1) / 2, (y0 + y1) / 2, strict=True):
        is_unrelated = (ends[starts] <= place) | (ends[place] <= starts)
        left, top, right, bottom = box = rows[place].box or view
        across, down = (
            np.minimum(x1, right) - np.maximum(x0, left),
            np.minimum(y1, bottom) - np.maximum(y0, top),
        )
        shares = across.clip(0) * down.clip(0) / area(box) * is_unrelated
        there = ((x0 < x) & (x < x1) & (y0 < y) & (y < y1) & is_unrelated) | (shares > 0.4)
        # A custom picker is drawn over the native one that it stands in for.
        is_stand_in = rows[place].kind == "dropdown" and not rows[place].name
        if rows[rows[place].parent].kind == "image":  # A shape's box says little of its outline.
            rows[place].overlap = "layer" if shares[covers].any() else None
        elif (there & (covers & (starts > place) if is_stand_in else is_layer)).any():
            rows[place].overlap = "layer"
        elif (there & covers).any():
            rows[place].overlap = "control"


def seems_hidden(row: Row, is_blank: bool) -> bool:
    """Nothing is drawn in its place, or something else may be and its own words are not."""
    if not row.pixel_box or row.was_read:
        return False
    if is_blank:
        return row.kind not in TAKES_VALUE
    if not row.overlap or is_legible(row):
        return False
    name, shown = _own_words(row), words(" ".join(row.appearance.lines))
    says_else = any(len(word) > 2 for word in shown) and all(map(str.isascii, name))
    is_caption = bool(shown) and set(shown) <= set(words(row.caption))
    return row.overlap == "layer" or (says_else and not is_caption)


def is_legible(row: Row) -> bool:
    """Some of its own words can be read in its place."""
    starts = {word[:4] for word in _own_words(row)} if row.appearance.lines else ()
    return any(word[:4] in starts for word in words(" ".join(row.appearance.lines)))


def _own_words(row: Row) -> tuple[str, ...]:
    return words(" ".join([row.name, row.content, row.hint, *row.options[:200]]))
