"""The listings of chrome-devtools-mcp, which have names but no boxes."""

import re

from pixeljev_core.snapshots.nodes import Node, Snapshot
from pixeljev_core.snapshots.outline import QUOTED_NAME, Line, nest
from pixeljev_core.snapshots.roles import CONTROLS

ELEMENT = re.compile(r'^[ \t]*uid=(\S+) ([^\s"]*) ?(.*)$', re.M)


def read(text: str) -> Snapshot:
    return nest(text, _line)


def _line(line: str) -> Line | None:
    if not (parts := ELEMENT.match(line)):
        return None
    uid, role, rest = parts.groups("")
    name = QUOTED_NAME.match(rest)
    flags = rest[name.end() :] if name else rest
    value = re.search(r'\bvalue="(.*?)"(?= |$)', flags)
    is_disabled = "disabled" in re.sub(r'"[^"]*"', "", flags).split()
    node = Node(role or "text", name[1] if name and role != "RootWebArea" else "", id=uid)
    node.actionable, node.left_out = role in CONTROLS, "disabled" if is_disabled else None
    return node, value[1] if value else ""
