"""iOS's XCUITest XML."""

from functools import partial
from xml.etree.ElementTree import Element

from pixeljev_core.geometry import Box, Size
from pixeljev_core.snapshots.nodes import Node, Snapshot, check_depth

_FIELDS = ("TextField", "SecureTextField", "SearchField", "TextView")
_CONTROLS = (
    *_FIELDS,
    *("Button", "Cell", "Link", "Switch", "Toggle", "Slider", "Key", "Tab", "Icon", "MenuItem"),
    *("PickerWheel", "CheckBox", "RadioButton"),
)


def read(top: Element) -> Snapshot:
    root = _node(top, 1)
    screen = next((node.box for node in root.walk() if node.box), None)
    return Snapshot(root, partial(_scale, screen))


def _node(element: Element, depth: int) -> Node:
    check_depth(depth)
    get = element.attrib.get
    role = element.tag.removeprefix("XCUIElementType")
    text = get("value") if role == "StaticText" else None
    name = get("label") or get("placeholderValue") or text or get("name", "")
    node = Node(role, name, actionable=role in _CONTROLS, is_target=bool(get("width")))
    node.id = (node.actionable and get("name")) or None
    if role in ("Switch", "Toggle", "CheckBox") and get("value") in ("0", "1"):
        node.state.add("checked" if get("value") == "1" else "unchecked")
    if get("selected") == "true":
        node.state.add("selected")
    if role in ("Image", "Other", "Application") and get("accessible") != "true":
        node.name = ""  # Decoration is named after its asset.
    if get("width"):
        x, y, width, height = (float(element.attrib[k]) for k in ("x", "y", "width", "height"))
        node.box = x, y, x + width, y + height
    if get("visible") == "false":
        node.left_out = "hidden"
    elif get("enabled") == "false":
        node.left_out = "disabled"
    if role not in _FIELDS:
        node.children = [_node(child, depth + 1) for child in element]
    elif get("value") != get("placeholderValue"):
        node.value = get("value", "")
    return node


def _scale(screen: Box | None, size: Size) -> float | None:
    if not screen or min(screen[2:]) <= 0:
        return None
    across, down = size[0] / screen[2], size[1] / screen[3]
    return across if abs(across - down) < 0.02 * across else None
