"""The listings of browser-use, which have names but no boxes."""

import re

from pixeljev_core.snapshots.nodes import Node, Snapshot
from pixeljev_core.snapshots.outline import QUOTED_NAME, nest
from pixeljev_core.snapshots.roles import ARIA, FIELDS

_INDEX = r"^[ \t]*(?:\|[^|\n]*\|)?\*?(?:\|SCROLL)?\[(\d+)\]:? ?"
_ROLE = rf"(?:{'|'.join(sorted(ARIA))})"
# What tells a listing from a log or a list of references, whose lines start with numbers too.
TAG = re.compile(rf"{_INDEX}<[a-z][^\n]*(?:/>|</\w+>)", re.M)
NAMED = re.compile(rf'{_INDEX}{_ROLE} "', re.M)

_ELEMENT = re.compile(rf"{_INDEX}(<[A-Za-z].*|{_ROLE}(?: .*)?)$")
_ATTRIBUTE = re.compile(r" ([\w-]+)=")
_INPUTS = {"checkbox": "checkbox", "radio": "radio", "submit": "button", "button": "button"}
_TAGS = {"a": "link", "input": "textbox", "textarea": "textbox", "select": "combobox"}


def read(text: str) -> Snapshot:
    return nest(text.splitlines(), _node)


def _node(line: str) -> Node:
    if not (parts := _ELEMENT.match(line)):
        return Node("text", line.strip())
    index, rest = parts.groups()
    if not rest.startswith("<"):
        role, _, rest = rest.partition(" ")
        name = QUOTED_NAME.match(rest)
        return Node(role, name[1] if name else "", id=index, actionable=True)
    tag, _, inner = rest[1:].partition(">")
    tag, *pairs = _ATTRIBUTE.split(tag.removesuffix("/").strip())
    attributes = {k: v.strip("'\" ") for k, v in zip(pairs[::2], pairs[1::2], strict=True)}
    tag, *flags = tag.split()
    role = _TAGS.get(tag, tag)
    if "contenteditable" in flags or attributes.get("contenteditable", "false") != "false":
        role = "textbox"
    role = attributes.get("role") or _INPUTS.get(attributes.get("type", "")) or role

    node = Node(role, id=index, actionable=True)
    shown = re.sub(r"</\w+>$|/>$", "", inner).strip()
    names = [attributes.get(key, "") for key in ("aria-label", "title", "alt", "placeholder")]
    if role in FIELDS:
        node.value = attributes.get("value", shown)
    else:
        names = [shown, *names, attributes.get("value", "") if role == "button" else ""]
    node.name = next(filter(None, names), attributes.get("name", ""))
    if (checked := attributes.get("checked", attributes.get("aria-checked"))) in ("true", "false"):
        node.state.add("checked" if checked == "true" else "unchecked")
    if attributes.get("disabled") == "true":
        node.left_out = "disabled"
    return node
