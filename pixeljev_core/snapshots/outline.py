"""What the indented listings share: a node on each line, nested by its indentation."""

import re
from collections.abc import Callable

from pixeljev_core.snapshots.nodes import Node, Snapshot, check_depth
from pixeljev_core.snapshots.roles import FIELDS, without_values

QUOTED_NAME = re.compile(r'"(.*?)"(?= [a-z]+(?:=|\s|$)|$| \[)')

Line = tuple[Node, str]
"""A node, and the value typed into it."""


def nest(text: str, read: Callable[[str], Line | None]) -> Snapshot:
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
