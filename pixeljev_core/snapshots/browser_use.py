"""The listings of browser-use, which have names but no boxes."""

import re

from pixeljev_core.snapshots.nodes import Node, Snapshot
from pixeljev_core.snapshots.outline import QUOTED_NAME, Line, nest
from pixeljev_core.snapshots.roles import FIELDS

ELEMENT = re.compile(r"^[ \t]*(?:\|[^|\n]*\|)?\*?(?:\|SCROLL)?\[(\d+)\]:? ?(<?[A-Za-z].*)$", re.M)

_ATTRIBUTE = re.compile(r" ([\w-]+)=")
_INPUTS = {"checkbox": "checkbox", "radio": "radio", "submit": "button", "button": "button"}
_TAGS = {"a": "link", "input": "textbox", "textarea": "textbox", "select": "combobox"}


def read(text: str) -> Snapshot:
    return nest(text, _line)


def _line(line: str) -> Line:
    if not (parts := ELEMENT.match(line)):
        return Node("text", line.strip()), ""
    index, rest = parts.groups()
    if not rest.startswith("<"):
        role, _, rest = rest.partition(" ")
        name = QUOTED_NAME.match(rest)
        return Node(role, name[1] if name else "", id=index, actionable=True), ""
    tag, _, inner = rest[1:].partition(">")
    tag, *pairs = _ATTRIBUTE.split(tag.removesuffix("/").strip())
    attributes = {k: v.strip("'\"") for k, v in zip(pairs[::2], pairs[1::2], strict=True)}
    tag = tag.split()[0]
    role = attributes.get("role") or _INPUTS.get(attributes.get("type", "")) or _TAGS.get(tag, tag)
    shown = "" if role in FIELDS else re.sub(r"</\w+>$|/>$", "", inner).strip()
    keys = ["aria-label", "title", "alt", "placeholder", *["value"] * (role == "button"), "name"]
    node = Node(
        role, shown or next((attributes[k] for k in keys if attributes.get(k)), ""), id=index
    )
    node.actionable, node.left_out = (
        True,
        "disabled" if attributes.get("disabled") == "true" else None,
    )
    return node, ""
