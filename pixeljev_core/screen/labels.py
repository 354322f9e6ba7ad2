"""Gives each node of a tree its row: its name, its state and an id."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from pixeljev_core.geometry import Box
from pixeljev_core.screen.table import Row
from pixeljev_core.snapshots.nodes import Node
from pixeljev_core.snapshots.roles import kind_of

_LONGEST_LABEL = 500
_MOST_PARTS = 8
_PRIVATE_USE = re.compile("[\ue000-\uf8ff\U000f0000-\U0010ffff]")  # which icon fonts put in names
_TARGETS_WITHOUT_WORDS = ("row", "image", "cell")
_PARTS = ("dialog", "menu", "toolbar", "sidebar", "navbar", "footer", "table")


def rows_of(root: Node) -> list[Row]:
    """In the tree's order, so that each row's descendants follow it."""
    nodes: list[Node] = []
    rows: list[Row] = []

    def add(node: Node, parent: int, is_in_control: bool) -> None:
        place, row = len(rows), _row(node, is_in_control)
        row.parent = parent
        nodes.append(node)
        rows.append(row)
        only = node.children[0] if len(node.children) == 1 else None
        if only and _is_bare_text(only) and _clean(_name(only)) == row.name:
            return  # It says no more than its parent.
        for child in node.children:
            add(child, place, is_in_control or node.actionable or _stands_for_all(node))

    add(root, -1, False)
    _give_ids(nodes, rows)
    return rows


def _row(node: Node, is_in_control: bool) -> Row:
    kind = kind_of(node.role)
    row = Row(role=node.role or "element", kind=kind, box=node.box, unavailable=node.left_out)
    row.is_control, row.hint, row.options = node.actionable, node.hint, node.options
    state = node.state | ({"filled"} if node.value else set())
    if node.actionable:
        inner = _clean("\n".join(dict.fromkeys(map(_name, _parts(node)))))
        row.name = _clean(_name(node)) or inner
        returnable = node.name or "\n".join(dict.fromkeys(part.name for part in _parts(node)))
        row.description, row.is_target = _clean(returnable) or None, True
        row.content = node.value[:_LONGEST_LABEL] or (inner if inner != row.name else "")
        if node.role == "generic" and not row.name and _is_switch_shaped(node.box):
            row.kind = "checkbox"
        for part in _parts(node):  # A styled tick box is a label around an input without a ref.
            state |= part.state
            if not kind and part.state & {"checked", "unchecked"}:
                row.kind = kind_of(part.role)
    else:
        own = [_name(child) for child in node.children if _is_bare_text(child)]
        if kind == "column" or _stands_for_all(node):
            own = list(map(_name, node.walk()))
        row.name = _clean(_name(node) or " ".join(filter(None, own)))
        is_empty_cell = kind == "cell" and bool(node.children)
        if not (kind or row.name) and _stands_for_all(node) and _is_icon_sized(node.box):
            row.kind = kind = "image"
        is_something = bool(row.name) or (kind in _TARGETS_WITHOUT_WORDS and not is_empty_cell)
        row.is_target = is_something and not is_in_control and kind not in _PARTS
        if not (node.is_target or is_in_control) and node.box:
            row.unavailable = row.unavailable or "hidden"
        row.is_target &= node.is_target or bool(node.box)
    if node.state & {"checked", "unchecked"} and row.kind not in ("checkbox", "radio"):
        row.kind = "checkbox"
    row.state = frozenset(state | ({"disabled"} if node.left_out == "disabled" else set()))
    return row


def _give_ids(nodes: list[Node], rows: list[Row]) -> None:
    """The source's own if it is unique, and else one that stays the same in each capture."""
    own = Counter(node.id for node in nodes)
    alike = Counter((row.role, row.description) for row in rows if row.is_control)
    made: Counter[str] = Counter()
    for node, row in zip(nodes, rows, strict=True):
        if node.id is not None and own[node.id] == 1:
            row.id = node.id
        elif row.is_control or (row.is_target and node.is_target):
            # A summary line may change, and a place in a list changes with scrolling.
            title = (row.description or node.name).partition("\n")[0]
            owner = _owner(row, nodes, rows) if alike[row.role, row.description] > 1 else ""
            digest = hashlib.sha256(repr((node.role, node.id, title, owner)).encode()).hexdigest()
            row.id = f"{node.role.lower()}-{digest[:6]}"
            made[row.id] += 1
            if made[row.id] > 1:
                row.id += f"-{made[row.id]}"


def _owner(row: Row, nodes: list[Node], rows: list[Row]) -> str:
    """The first other words of the row or card that a repeated control is in."""
    place = row.parent
    while place > 0:
        names = (node.name for node in nodes[place].walk())
        if found := next((name for name in names if name and name != row.description), ""):
            return found
        place = rows[place].parent
    return ""


def _parts(control: Node) -> Iterator[Node]:
    """What is inside it and belongs to no other control."""
    for child in control.children:
        if not child.actionable:
            yield child
            yield from _parts(child)


def _stands_for_all(node: Node) -> bool:
    """Nothing inside it can be pointed at by itself."""
    if not node.is_target or len(node.children) > _MOST_PARTS:
        return False
    inside = list(islice(node.walk(), 1, _MOST_PARTS + 2))
    return len(inside) <= _MOST_PARTS and not any(n.is_target or n.actionable for n in inside)


def _is_switch_shaped(box: Box | None) -> bool:
    width, height = (box[2] - box[0], box[3] - box[1]) if box else (0, 0)
    return 12 <= height <= 36 and 1.5 <= width / height <= 2.6


def _is_icon_sized(box: Box | None) -> bool:
    return bool(box and 8 <= box[2] - box[0] <= 72 and 8 <= box[3] - box[1] <= 72)


def _is_bare_text(node: Node) -> bool:
    return node.role == "text" and not (node.actionable or node.is_target)


def _name(node: Node) -> str:
    return node.raw_name or node.name


def _clean(name: str) -> str:
    lines = _PRIVATE_USE.sub("", name[:_LONGEST_LABEL]).splitlines()
    return "\n".join(filter(None, map(str.strip, lines)))
