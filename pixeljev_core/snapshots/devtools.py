"""The listings of chrome-devtools-mcp, which have names but no boxes.

It escapes neither quotes nor line breaks, so an element may take several lines, and those may
hold anything that the page shows or that was typed into it.
"""

import re
from dataclasses import dataclass

from pixeljev_core.errors import InvalidRequest
from pixeljev_core.snapshots.nodes import Node, Snapshot
from pixeljev_core.snapshots.outline import QUOTED_NAME, indentation, nest
from pixeljev_core.snapshots.roles import CONTROLS, TOGGLES

ELEMENT = re.compile(r'^[ \t]*uid=(\S+) ([^\s"]*) ?(.*)$', re.M)

_CLOSED = re.compile(r'(?<!=)"(?: [a-z]+)*+(?: \[selected in [\w ]+\])? *$')
_CHROME_CONTROLS = ("Date", "DateTime", "InputTime", "ColorWell", "DisclosureTriangle")
_NUMBER = re.compile(r"\s*uid=\d+_(\d{1,9}) ")


@dataclass
class _Entry:
    lines: list[str]
    quotes: int

    def add(self, line: str) -> None:
        self.lines.append(line)
        self.quotes += line.count('"')

    def ends_before(self, line: str) -> bool:
        """Whether `line` is outside this element's quoted text."""
        first, last = self.lines[0], self.lines[-1]
        if not self.quotes:
            return True
        if not _CLOSED.search(last.rstrip()) and not last.rstrip().endswith('=""'):
            return False
        # A name may hold a lone quote, as in 5" disk. A value is given no such benefit.
        is_plain = len(self.lines) == 1 and ' value="' not in first
        return self.quotes % 2 == 0 or is_plain or _follows(first, line)


def split(text: str) -> tuple[list[str], list[str]]:
    """Each element on one line, and the lines that belong to no element."""
    entries: list[_Entry] = []
    others: list[str] = []
    lines = iter(text.split("\n"))
    for line in lines:
        if entries and not entries[-1].ends_before(line):
            entries[-1].add(line)
        elif entries and line.startswith("## "):  # the reply's next section
            others += [line, *lines]
        elif ELEMENT.match(line):
            entries.append(_Entry([line], line.count('"')))
        elif line.strip():
            others.append(line)
            if entries:
                entries[-1].add(line)
    return [" ".join(entry.lines).rstrip() for entry in entries], others


def read(elements: list[str], others: list[str]) -> Snapshot:
    roots = [line for line in elements if not indentation(line) and " RootWebArea" in line]
    if len(roots) > 1 or "# Open dialog" in others:
        raise InvalidRequest(
            "snapshot: holds text that the page wrote outside of its tree; handle any dialog, "
            "and send the reply of take_snapshot"
        )
    return nest(elements, _node)


def _follows(line: str, next_line: str) -> bool:
    one, other = _NUMBER.match(line), _NUMBER.match(next_line)
    return bool(one and other and int(other[1]) == int(one[1]) + 1)


def _node(line: str) -> Node:
    uid, role, rest = ELEMENT.findall(line)[0]
    # The value comes last, and is parted off first so that its quotes cannot end the name.
    rest, _, value = f" {rest}".partition(' value="')
    rest = rest.strip()
    name = QUOTED_NAME.match(rest)
    flags = rest[name.end() :] if name else rest
    role = "text" if role in ("", "StaticText") else role
    node = Node(role, name[1] if name and role != "RootWebArea" else "")
    node.value, *after = re.split(r'"(?= value(?:max|min|text)=|(?: [a-z]+)*+(?: \[.*)?$)', value)
    node.actionable = role in CONTROLS or role in _CHROME_CONTROLS
    node.is_target = bool(_NUMBER.match(f"{line} "))  # Other files have lines that start with uid=.
    node.id = uid if node.actionable or node.is_target else None
    set_flags = set(re.sub(r'"[^"]*"', "", " ".join([flags, *after])).split())
    node.state = set_flags & {"checked", "selected", "expanded"}
    if "pressed" in set_flags:
        node.state.add("selected")
    if role in TOGGLES and not set_flags & {"checked", "checked="}:
        node.state.add("unchecked")
    if "disabled" in set_flags:
        node.left_out = "disabled"
    return node
