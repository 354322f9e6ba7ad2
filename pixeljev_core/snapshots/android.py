"""Android's uiautomator and Appium XML."""

import re
from functools import partial
from xml.etree.ElementTree import Element

from pixeljev_core.geometry import Box, Size
from pixeljev_core.snapshots.nodes import Node, Snapshot, check_depth

_FIELDS = ("EditText", "AutoCompleteTextView", "SearchAutoComplete")
_LISTS = ("ListView", "GridView", "ExpandableListView")


def read(top: Element) -> Snapshot:
    root = _node(top, 1)
    return Snapshot(root, partial(_scale, _screen(top, root)))


def _node(element: Element, depth: int, is_row: bool = False) -> Node:
    check_depth(depth)
    get = element.attrib.get
    role = get("class", element.tag).rpartition(".")[2]
    is_secret = get("password") == "true"
    is_field = is_secret or role.endswith(_FIELDS) or get("editable") == "true"
    is_list = role in _LISTS
    text, hint, described = get("text", ""), get("hint", ""), get("content-desc", "")
    if role in ("Switch", "SwitchCompat", "ToggleButton") and text.upper() in ("ON", "OFF"):
        text = ""
    node = Node("EditText" if is_field else role, _lines(hint or text, described))
    node.hint = get("resource-id", "").rpartition("/")[2]
    if is_field and text != hint:
        # An empty field shows its hint as its text, and older dumps do not say which this is.
        node.value, node.raw_name = text, "" if hint or is_secret else node.name
        node.name = _lines(hint, "" if described == text else described)
    if is_secret and not node.name:
        node.name = "Password"
    if bounds := get("bounds"):
        x0, y0, x1, y1 = map(float, re.findall(r"-?\d+", bounds))
        node.box = x0, y0, x1, y1
    responds = "true" in (get("clickable"), get("long-clickable"), get("checkable"))
    node.actionable = (responds or is_field or is_row) and not is_list
    node.id, node.is_target = (node.actionable and get("resource-id")) or None, bool(bounds)
    if get("checkable") == "true":
        node.state.add("checked" if get("checked") == "true" else "unchecked")
    if get("selected") == "true":
        node.state.add("selected")
    if get("enabled") == "false":
        node.left_out = "disabled"
    elif "false" in (get("displayed"), get("visible-to-user")):
        node.left_out = "hidden"
    node.children = [_node(child, depth + 1, is_list) for child in element]
    return node


def _lines(*names: str) -> str:
    return "\n".join(dict.fromkeys(filter(None, names)))


def _screen(top: Element, root: Node) -> Box | None:
    if top.get("width") and top.get("height"):
        return 0, 0, float(top.attrib["width"]), float(top.attrib["height"])
    return next((node.box for node in root.walk() if node.box), None)


def _scale(window: Box | None, size: Size) -> float | None:
    """Bounds are screen pixels, so only a resized screenshot has a scale other than 1."""
    if not window or min(window[2:]) <= 0:
        return None
    across, down = size[0] / window[2], size[1] / window[3]
    if window[:2] != (0, 0):  # A dialog or a menu, which does not tell the size of the screen.
        return 1 if min(across, down) >= 1 else None
    if 1 in (across, down) and min(across, down) >= 1:
        return 1
    # The system bars are in the screenshot but not in the window.
    return min(across, down) if max(across, down) < 1.35 * min(across, down) else None
