"""Takes what was typed into fields out of a tree's names.

Browsers build names from content and from labels, and both may hold a field: the radio button in
`<label><input type=radio> Other: <input></label>` is named "Other: " and the field's value.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

from pixeljev_core.snapshots.nodes import Node
from pixeljev_core.snapshots.roles import kind_of

_NAMED_BY_CONTENT = frozenset({"row", "cell", "gridcell", "columnheader", "rowheader"})
_OWN_CONTROLS = ("field", "dropdown", "button", "option")
_NEAR = 3  # places in the tree's order, as from a radio button over its label to a field
_DISTINCTIVE = 4  # A shorter value in the name of a distant control is a coincidence.


def drop_typed_text(root: Node) -> None:
    _drop_from_ancestors(root)
    nodes = list(root.walk())
    distinctive = _ValueIndex(node.value for node in nodes if len(node.value) >= _DISTINCTIVE)
    for place, node in enumerate(nodes):
        kind = kind_of(node.role)
        if kind not in ("field", "dropdown", "slider", "checkbox", "radio", "button"):
            continue
        values = distinctive.found_in(node.name)
        values += [other.value for other in nodes[max(0, place - _NEAR) : place + _NEAR + 1]]
        for value in sorted(filter(None, values), key=len, reverse=True):
            # Someone who types "Save" has not renamed the Save button.
            if value != node.name or kind in ("checkbox", "radio"):
                _rename(node, _without(node.name, value))


def withhold_names(node: Node) -> None:
    """Treat all the text inside an editor as typed, except that of the editor's own controls."""
    for child in node.children:
        if not child.actionable or kind_of(child.role) not in _OWN_CONTROLS:
            _rename(child, "")
            withhold_names(child)


class _ValueIndex:
    """Finds values in a name without trying each, as a table may have thousands of fields."""

    def __init__(self, values: Iterable[str]) -> None:
        self._values = set(values)
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for value in self._values:
            self._lengths[value[:_DISTINCTIVE]].add(len(value))

    def found_in(self, name: str) -> list[str]:
        plain = " ".join(name.split()) if self._values else ""
        spans = (
            plain[start : start + length]
            for start in range(len(plain))
            for length in self._lengths.get(plain[start : start + _DISTINCTIVE], ())
        )
        return [span for span in spans if span in self._values]


def _drop_from_ancestors(node: Node) -> list[str]:
    """Returns the values in the subtree."""
    inner = [value for child in node.children for value in _drop_from_ancestors(child)]
    if node.role in _NAMED_BY_CONTENT and node.children:
        node.name = ""
    for value in inner if node.name else ():
        _replace_name(node, _without(node.name, value))
    node.value = " ".join(node.value.split())
    return [node.value, *inner] if node.value else inner


def _rename(node: Node, name: str) -> None:
    if name != node.name:
        node.raw_name = node.raw_name or node.name
        _replace_name(node, name)


def _replace_name(node: Node, name: str) -> None:
    if node.id == node.name != name:  # iOS uses the label where there is no identifier.
        node.id = None
    node.name = name


def _without(name: str, value: str) -> str:
    plain = " ".join(name.split())
    if value not in plain:
        return name
    rest, count = re.subn(rf"(?<![A-Za-z0-9]){re.escape(value)}(?![A-Za-z0-9])", "", plain)
    return " ".join(rest.split()) if count else name
