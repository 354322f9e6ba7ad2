"""What the indented listings share: a node on each line, nested by its indentation."""

import re
from collections.abc import Callable, Iterable

from pixeljev_core.snapshots.nodes import Node, Snapshot, check_depth
from pixeljev_core.snapshots.roles import FIELDS
from pixeljev_core.snapshots.typed_text import withhold_names

QUOTED_NAME = re.compile(r'"(.*?)"(?= [a-z]+(?:=|\s|$)|$| \[)')


def nest(lines: Iterable[str], read: Callable[[str], Node]) -> Snapshot:
    root = Node("page")
    open_nodes = [(-1, root)]
    for line in filter(str.strip, lines):
        node, indent = read(line), indentation(line)
        while open_nodes[-1][0] >= indent:
            open_nodes.pop()
        parent = open_nodes[-1][1]
        if parent.role not in FIELDS or node.role != "text":  # which is the field's value again
            parent.children.append(node)
        open_nodes.append((indent, node))
        check_depth(len(open_nodes))
    for node in root.walk():
        if node.value or node.role in FIELDS:
            withhold_names(node)
    return Snapshot(root)


def indentation(line: str) -> int:
    return len(line) - len(line.lstrip())
