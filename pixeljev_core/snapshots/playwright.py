"""Playwright's aria snapshots, as YAML or JSON."""

import json
import re
from functools import partial
from typing import Any

import yaml

from pixeljev_core.errors import InvalidRequest
from pixeljev_core.geometry import Box, Point, Size, overlap
from pixeljev_core.snapshots.nodes import DEVICE_SCALES, Node, Snapshot, check_depth
from pixeljev_core.snapshots.roles import ARIA, CONTROLS, FIELDS
from pixeljev_core.snapshots.typed_text import withhold_names

_KEY = re.compile(r'([\w-]+)(?: ("(?:[^"\\]|\\.)*"|/.*/))?((?: \[[^\]]*\])*)', re.S)
_SCROLL_BAR = 17
_NARROWEST_VIEWPORT = 280


def from_yaml(text: str) -> Snapshot:
    try:
        depth = 0
        for event in yaml.parse(text, yaml.CBaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            check_depth(depth // 2)
            if isinstance(event, yaml.AliasEvent):
                raise InvalidRequest("snapshot: has a YAML alias, which Playwright never writes")
        items = yaml.load(text, yaml.CBaseLoader)  # noqa: S506 (this loader builds only strings)
    except yaml.YAMLError as error:  # Its own message would quote the page.
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
        raise InvalidRequest(
            f"snapshot: is not valid YAML at line {line}; send it unchanged"
        ) from None
    return from_json([_entry(item) for item in items])


def from_json(entries: list[Any]) -> Snapshot:
    root = Node("page", children=[_node(entry, (0, 0), None, 1) for entry in entries])
    nodes = list(root.walk())
    if not all(isinstance(node.name, str) and isinstance(node.role, str) for node in nodes):
        raise TypeError
    if not any(node.id for node in nodes):
        if not all(node.role in ARIA for node in nodes if node is not root):
            raise InvalidRequest("snapshot: has an item whose role is not one of ARIA's")
        for node in nodes:  # Without refs this is not the "ai" mode, and ids are made up later.
            node.actionable = node.role in CONTROLS
    return Snapshot(root, partial(_scale, root), partial(_origin, root))


def _entry(item: Any) -> dict[str, Any]:
    """One YAML item in the JSON form."""
    [(key, content)] = item.items() if isinstance(item, dict) else [(item, "")]
    if not (parts := _KEY.fullmatch(key)):
        raise InvalidRequest('snapshot: has an item that is not like `button "Save" [ref=e2]`')
    role, name, flags = parts.groups("")
    entry: dict[str, Any] = {k: v or True for k, v in re.findall(r"\[(\w+)=?([^\]]*)\]", flags)}
    entry |= {
        "role": role,
        "name": json.loads(name, strict=False) if name.startswith('"') else name,
    }
    if "box" in entry:
        entry["box"] = dict(
            zip(("x", "y", "width", "height"), entry["box"].split(","), strict=True)
        )
    if isinstance(content, str):
        return entry | {"text": content}
    entry["children"] = []
    for child in content:
        if isinstance(child, dict) and (first := next(iter(child))).startswith("/"):
            entry[first[1:]] = child[first]
        else:
            entry["children"].append(_entry(child))
    return entry


def _node(entry: Any, shift: Point, frame: Box | None, depth: int) -> Node:
    """`shift` and `frame` place an iframe's content."""
    check_depth(depth)
    if isinstance(entry, str) or entry["role"] == "text":
        return Node("text", entry if isinstance(entry, str) else entry.get("text", ""))
    role, ref = entry["role"], entry.get("ref")
    node = Node(role, entry.get("name") or entry.get("placeholder", ""), id=ref)
    # A list item has a name only if its author gave it one, as file lists do.
    is_entry = role == "listitem" and bool(node.name)
    node.actionable = role in CONTROLS or is_entry or entry.get("cursor") == "pointer"
    if box := entry.get("box"):
        x, y = float(box["x"]) + shift[0], float(box["y"]) + shift[1]
        node.box = (x, y, x + float(box["width"]), y + float(box["height"]))
        if frame and not overlap(node.box, frame):
            node.left_out = "off screen"
        elif frame:
            node.box = overlap(node.box, frame)
        if role == "iframe":
            shift, frame = (x, y), node.box
    if entry.get("disabled"):
        node.left_out = "disabled"
    node.actionable &= ref is not None or node.left_out is not None

    content = [*entry.get("children", ()), *filter(None, [entry.get("text")])]
    node.children = [_node(child, shift, frame, depth + 1) for child in content]
    _cut_names_at_fields(node.children)
    if role in FIELDS:
        node.value = " ".join(
            each.name for each in node.walk() if each is not node and _is_text(each)
        )
        node.children = [child for child in node.children if child.role != "text"]
        withhold_names(node)
    elif (
        entry.get("active")
        and role in ("generic", "paragraph")
        and depth > 1
        and all(map(_is_text, node.walk()))
    ):
        withhold_names(node)  # An editor without a role is not marked, except by having the focus.
    return node


def _is_text(node: Node) -> bool:
    return node.role not in CONTROLS


def _cut_names_at_fields(siblings: list[Node]) -> None:
    """A tick box's name goes on with the value of a field in its label, which may not be listed."""
    for box, text, field in zip(siblings, siblings[1:], siblings[2:], strict=False):
        is_label = box.role in ("checkbox", "radio", "switch") and text.role == "text"
        if is_label and field.role in FIELDS and box.name.startswith(f"{text.name} "):
            box.name = text.name


def _page(root: Node) -> Box | None:
    """The box around the top-level elements, which is usually the body's."""
    boxes = [node.box for node in root.children if node.box]
    if not boxes:
        return None
    x0s, y0s, x1s, y1s = zip(*boxes, strict=True)
    return min(x0s), min(y0s), max(x1s), max(y1s)


def _scale(root: Node, size: Size) -> float | None:
    """A page has equal margins, so its two edges add up to the width of the viewport."""
    if (page := _page(root)) and (viewport := page[2] + abs(page[0])) >= _NARROWEST_VIEWPORT:
        for scale in DEVICE_SCALES:
            if -2 <= size[0] / scale - viewport <= _SCROLL_BAR + 1:
                return scale
    return None


def _origin(root: Node, size: Size, scale: float) -> Point:
    """Boxes start at the viewport. A full-page capture of a scrolled page starts above it."""
    page = _page(root)
    if not page or page[1] >= 0:
        return 0, 0
    content = max(node.box[3] for node in root.walk() if node.box) - page[1]
    spare = size[1] / scale - content
    return (0, page[1] - max(0, spare) / 2) if spare > -2 else (0, 0)
