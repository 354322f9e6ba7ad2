"""Android's uiautomator and Appium XML, and iOS's XCUITest XML."""

import re
from functools import partial
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from pixeljev_core.contract import Box
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.snapshots.tree import Node, Size, Snapshot, check_depth

START = re.compile(r"<(hierarchy|AppiumAUT|XCUIElementTypeApplication)\b")

_ANDROID_LISTS = ("ListView", "GridView", "ExpandableListView")
_IOS_FIELDS = ("TextField", "SecureTextField", "SearchField", "TextView")
_IOS_CONTROLS = (
    *_IOS_FIELDS,
    *("Button", "Cell", "Link", "Switch", "Toggle", "Slider", "Key", "Tab", "Icon", "MenuItem"),
    *("PickerWheel", "CheckBox", "RadioButton"),
)


def from_xml(text: str, start: re.Match[str]) -> Snapshot:
    # Shells and adb put lines before and after the document.
    end = text.rfind(f"</{start[1]}>")
    try:
        top = fromstring(text[start.start() : end + len(start[1]) + 3 if end > 0 else None])
    except (ParseError, DefusedXmlException) as error:
        raise InvalidRequest(f"snapshot: is not whole, valid XML ({error})") from None
    if start[1] == "hierarchy":
        root = _android(top, 1)
        return Snapshot(root, partial(_android_scale, _android_screen(top, root)))
    root = _ios(top, 1)
    return Snapshot(root, partial(_ios_scale, next((n.box for n in root.walk() if n.box), None)))


def _android(element: Element, depth: int, is_row: bool = False) -> Node:
    check_depth(depth)
    get = element.attrib.get
    role = get("class", element.tag).rpartition(".")[2]
    is_secret = get("password") == "true"
    is_field = is_secret or role.endswith(("EditText", "AutoCompleteTextView"))
    is_list = role in _ANDROID_LISTS
    # An empty field shows its hint as its text. A filled one's text says nothing of its purpose.
    text = get("hint") or ("" if is_secret else get("text", ""))
    if role in ("Switch", "SwitchCompat", "ToggleButton") and text.upper() in ("ON", "OFF"):
        text = ""
    names = dict.fromkeys(filter(None, [text, get("content-desc")]))
    node = Node("EditText" if is_field else role, "\n".join(names), id=get("resource-id") or None)
    if is_secret and not node.name:
        node.name = "Password"
    if bounds := get("bounds"):
        x0, y0, x1, y1 = map(float, re.findall(r"-?\d+", bounds))
        node.box = x0, y0, x1, y1
    responds = "true" in (get("clickable"), get("long-clickable"), get("checkable"))
    node.actionable = (responds or is_field or is_row) and not is_list
    if get("enabled") == "false":
        node.left_out = "disabled"
    elif "false" in (get("displayed"), get("visible-to-user")):
        node.left_out = "hidden"
    node.children = [_android(child, depth + 1, is_list) for child in element]
    return node


def _android_screen(top: Element, root: Node) -> Box | None:
    if top.get("width") and top.get("height"):
        return 0, 0, float(top.attrib["width"]), float(top.attrib["height"])
    return next((node.box for node in root.walk() if node.box), None)


def _android_scale(window: Box | None, size: Size) -> float | None:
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


def _ios(element: Element, depth: int) -> Node:
    check_depth(depth)
    get = element.attrib.get
    role = element.tag.removeprefix("XCUIElementType")
    text = get("value") if role == "StaticText" else None
    name = get("label") or get("placeholderValue") or text or get("name", "")
    node = Node(role, name, id=get("name") or None, actionable=role in _IOS_CONTROLS)
    if role in ("Image", "Other", "Application") and get("accessible") != "true":
        node.name = ""  # Decoration is named after its asset.
    if get("width"):
        x, y, width, height = (float(element.attrib[k]) for k in ("x", "y", "width", "height"))
        node.box = x, y, x + width, y + height
    if get("visible") == "false":
        node.left_out = "hidden"
    elif get("enabled") == "false":
        node.left_out = "disabled"
    if role not in _IOS_FIELDS:
        node.children = [_ios(child, depth + 1) for child in element]
    return node


def _ios_scale(screen: Box | None, size: Size) -> float | None:
    if not screen or min(screen[2:]) <= 0:
        return None
    across, down = size[0] / screen[2], size[1] / screen[3]
    return across if abs(across - down) < 0.02 * across else None
