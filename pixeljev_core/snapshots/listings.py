"""The indented lists of chrome-devtools-mcp and browser-use, which have names but no boxes."""

import re
from collections.abc import Callable

from pixeljev_core.snapshots.aria import CONTROLS, FIELDS, without_values
from pixeljev_core.snapshots.tree import Node, Snapshot, check_depth

DEVTOOLS = re.compile(r'^[ \t]*uid=(\S+) ([^\s"]*) ?(.*)$', re.M)
BROWSER_USE = re.compile(
    r"^[ \t]*(?:\|[^|\n]*\|)?\*?(?:\|SCROLL)?\[(\d+)\]:? ?(<?[A-Za-z].*)$", re.M
)

_NAME = re.compile(r'"(.*?)"(?= [a-z]+(?:=|\s|$)|$| \[)')
_ATTRIBUTE = re.compile(r" ([\w-]+)=")
_INPUTS = {"checkbox": "checkbox", "radio": "radio", "submit": "button", "button": "button"}
_TAGS = {"a": "link", "input": "textbox", "textarea": "textbox", "select": "combobox"}

Line = tuple[Node, str]
"""A node, and the value typed into it."""


def from_devtools(text: str) -> Snapshot:
    return _nest(text, _devtools_line)


def from_browser_use(text: str) -> Snapshot:
    return _nest(text, _browser_use_line)


def _nest(text: str, read: Callable[[str], Line | None]) -> Snapshot:
    root = Node("page")
    open_nodes = [(-1, root)]
    for line in text.splitlines():
        if not line.strip() or not (found := read(line)):
            continue
        (node, value), indent = found, len(line) - len(line.lstrip())
        while open_nodes[-1][0] >= indent:
            open_nodes.pop()
        parent = open_nodes[-1][1]
        if parent.role in FIELDS and not node.actionable:
            continue  # the field's value again
        parent.children.append(node)
        for _, ancestor in open_nodes:
            without_values(ancestor, [value] if value else [])
        open_nodes.append((indent, node))
        check_depth(len(open_nodes))
    return Snapshot(root)


def _devtools_line(line: str) -> Line | None:
    if not (parts := DEVTOOLS.match(line)):
        return None
    uid, role, rest = parts.groups("")
    name = _NAME.match(rest)
    flags = rest[name.end() :] if name else rest
    value = re.search(r'\bvalue="(.*?)"(?= |$)', flags)
    is_disabled = "disabled" in re.sub(r'"[^"]*"', "", flags).split()
    node = Node(role or "text", name[1] if name and role != "RootWebArea" else "", id=uid)
    node.actionable, node.left_out = role in CONTROLS, "disabled" if is_disabled else None
    return node, value[1] if value else ""


def _browser_use_line(line: str) -> Line:
    if not (parts := BROWSER_USE.match(line)):
        return Node("text", line.strip()), ""
    index, rest = parts.groups()
    if not rest.startswith("<"):
        role, _, rest = rest.partition(" ")
        name = _NAME.match(rest)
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
