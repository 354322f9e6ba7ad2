"""A tree does not say what lies over what, so this infers it from boxes and the screenshot."""

from collections.abc import Callable

import numpy as np

from pixeljev_core.geometry import Box, area, centre, contains, overlap
from pixeljev_core.io.images import Picture
from pixeljev_core.snapshots.nodes import Node
from pixeljev_core.snapshots.roles import FIELDS

_DIALOGS = ("dialog", "alertdialog")
_POPUPS = (*_DIALOGS, "menu", "listbox", "tooltip")
_PANEL_MARGIN, _SCROLL_BAR = 40, 24
_DIMMED = 0.75


def cover_with_dialogs(root: Node, has_backdrop: Callable[[Node], bool]) -> None:
    """Leave out what came before a dialog and lies under it, and all that its backdrop dims."""
    nodes = list(root.walk())
    dialogs = [(i, n, n.box) for i, n in enumerate(nodes) if n.role in _DIALOGS and n.box]
    for place, dialog, box in dialogs[-3:]:
        inside, is_modal = set(dialog.walk()), has_backdrop(dialog)
        # A dialog that opened later lies over this one, and so may the list of one of its fields.
        inside |= {n for popup in nodes[place:] if popup.role in _POPUPS for n in popup.walk()}
        for index, node in enumerate(nodes):
            if node.actionable and node.box and node not in inside:
                is_under = is_modal or (index < place and contains(box, centre(node.box)))
                if is_under and not (index < place and dialog in node.walk()):
                    node.left_out = node.left_out or "covered"


def dims_the_rest(picture: Picture, view: Box, dialog: Node) -> bool:
    """A backdrop of any colour takes the contrast out of the page."""
    seen = [overlap(node.box, view) for node in dialog.walk() if node.box]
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


def may_be_hidden(root: Node, view: Box) -> set[Node]:
    """Controls whose middle is in an unrelated control or a menu, or outside of what holds them.

    That is as true of a menu's items as of what they hide, so the pixels must tell them apart.
    """
    spans: dict[Node, tuple[int, int]] = {}
    found = set()

    def visit(node: Node, holder: Box, place: int, depth: int) -> int:
        end = place + 1
        if node.box and area(node.box) and depth > 1:  # A page's body need not hold its content.
            if (
                node.actionable
                and node.role not in FIELDS
                and not contains(holder, centre(node.box))
            ):
                found.add(node)
            holder = overlap(holder, node.box) or (0, 0, 0, 0)
        for child in node.children:
            end = visit(child, holder, end, depth + 1)
        is_shown = node.box and not node.left_out and contains(view, centre(node.box))
        if is_shown and (node.actionable or node.role in _POPUPS):
            spans[node] = place, end
        return end

    visit(root, view, 0, 0)
    x0, y0, x1, y1 = np.array([node.box for node in spans], float).reshape(-1, 4).T
    starts, ends = np.array([*spans.values()]).reshape(-1, 2).T
    for node, (start, end) in spans.items():
        x, y = centre(node.box or view)
        if ((x0 < x) & (x < x1) & (y0 < y) & (y < y1) & ((ends <= start) | (end <= starts))).any():
            found.add(node)
    return found
