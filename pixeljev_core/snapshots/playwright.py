"""Playwright's aria snapshots, as YAML or JSON."""

import json
import re
from dataclasses import dataclass
from functools import partial
from typing import Any

import yaml

from pixeljev_core.errors import InvalidRequest
from pixeljev_core.geometry import Box, Point, Size, overlap
from pixeljev_core.snapshots.nodes import DEVICE_SCALES, Node, Snapshot, check_depth
from pixeljev_core.snapshots.roles import ARIA, CONTROLS, FIELDS, TOGGLES
from pixeljev_core.snapshots.typed_text import withhold_names

_KEY = re.compile(r'([\w-]+)(?: ("(?:[^"\\]|\\.)*"|/.*/))?((?: \[[^\]]*\])*)', re.S)
_SCROLL_BAR = 17
_NARROWEST_VIEWPORT = 280
_WIDEST_BORDERS = 80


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
    root = Node("page", children=[_node(entry, _Frame(), 1) for entry in entries])
    nodes = list(root.walk())
    if not all(isinstance(node.name, str) and isinstance(node.role, str) for node in nodes):
        raise TypeError
    if not any(node.id for node in nodes):
        if not all(node.role in ARIA for node in nodes if node is not root):
            raise InvalidRequest("snapshot: has an item whose role is not one of ARIA's")
        for node in nodes:  # Without refs this is not the "ai" mode, and ids are made up later.
            node.actionable = node.role in CONTROLS
    return Snapshot(root, partial(_scale, root), partial(_origin, root), is_web=True)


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


@dataclass(frozen=True)
class _Frame:
    """Boxes in an iframe are relative to its content. This places them on the page."""

    origin: Point = (0, 0)
    zoom: float = 1
    clip: Box | None = None

    def place(self, box: dict[str, Any]) -> Box:
        x, y, width, height = (self.zoom * float(box[k]) for k in ("x", "y", "width", "height"))
        x, y = x + self.origin[0], y + self.origin[1]
        return x, y, x + width, y + height

    def inside(self, iframe: dict[str, Any], clip: Box) -> "_Frame":
        """A body that is wider than its frame was scaled, and a narrower one has a border."""
        x0, y0, x1, _ = self.place(iframe["box"])
        bodies = [
            c["box"] for c in iframe.get("children", ()) if isinstance(c, dict) and "box" in c
        ]
        if len(bodies) != 1 or float(bodies[0]["x"]) < 0 or float(bodies[0]["width"]) <= 0:
            return _Frame((x0, y0), self.zoom, clip)
        width = self.zoom * (2 * float(bodies[0]["x"]) + float(bodies[0]["width"]))
        if width > 1.1 * (x1 - x0):
            return _Frame((x0, y0), self.zoom * (x1 - x0) / width, clip)
        spare = x1 - x0 - width
        is_border = 0 < spare <= _WIDEST_BORDERS and not _SCROLL_BAR - 2 <= spare <= _SCROLL_BAR
        return _Frame((x0 + spare / 2, y0 + spare / 2) if is_border else (x0, y0), self.zoom, clip)


def _node(entry: Any, frame: _Frame, depth: int) -> Node:
    check_depth(depth)
    if isinstance(entry, str) or entry["role"] == "text":
        return Node("text", entry if isinstance(entry, str) else entry.get("text", ""))
    role, ref = entry["role"], entry.get("ref")
    node = Node(role, entry.get("name") or entry.get("placeholder", ""), id=ref)
    node.state, node.is_target = _state(entry), ref is not None
    node.hint = str(entry.get("placeholder") or entry.get("url", ""))
    # A list item has a name only if its author gave it one, as file lists do.
    is_entry = role == "listitem" and bool(node.name)
    node.actionable = role in CONTROLS or is_entry or entry.get("cursor") == "pointer"
    if box := entry.get("box"):
        node.box = frame.place(box)
        if frame.clip and not overlap(node.box, frame.clip):
            node.left_out = "off screen"
        elif frame.clip:
            node.box = overlap(node.box, frame.clip)
        if role == "iframe" and node.box:
            frame = frame.inside(entry, node.box)
    if entry.get("disabled"):
        node.left_out = "disabled"
    node.actionable &= ref is not None or node.left_out is not None

    content = [*entry.get("children", ()), *filter(None, [entry.get("text")])]
    node.children = [_node(child, frame, depth + 1) for child in content]
    if role == "combobox":
        options = [each for each in node.walk() if each.role == "option"]
        if options and not any(option.id for option in options):
            node.options, node.children = tuple(option.name for option in options), []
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


def _state(entry: dict[str, Any]) -> set[str]:
    flags = {"checked": "checked", "pressed": "selected", "selected": "selected"}
    flags["expanded"] = "expanded"
    state = {name for flag, name in flags.items() if entry.get(flag) in (True, "true")}
    if entry["role"] in TOGGLES and entry.get("checked") in (None, False, "false"):
        state.add("unchecked")
    return state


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
    # Where a child overflows, or the body is not listed, one of the top elements still may.
    wide = [n.box for n in root.children if n.box and n.box[2] > 4 * abs(n.box[0])]
    for page in filter(None, [_page(root), *wide]):
        if (viewport := page[2] + abs(page[0])) >= _NARROWEST_VIEWPORT:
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
