"""Gives each control of a tree its id, its label and the text that stands with it."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from itertools import islice, takewhile

from pixeljev_core import limits
from pixeljev_core.screen.table import Row
from pixeljev_core.snapshots.nodes import Node
from pixeljev_core.text import ORDINALS

_LONGEST_LABEL = 500
_CONTEXT_LINES = 12
_UNITS = frozenset({"row", "listitem", "article", "Cell", "tr", "li"})
_LABELLED_AFTER = frozenset({"checkbox", "radio", "switch", "CheckBox", "RadioButton"})


def labelled_rows(root: Node) -> dict[Node, Row]:
    tree = _Tree(root)
    own_ids = Counter(node.id for node in tree.labels)
    seen: Counter[tuple[str, str]] = Counter()
    made: Counter[str] = Counter()
    found = {}
    for node, label in tree.labels.items():
        context = tree.context(node)
        name, description = node.id, _label(node, may_be_typed=False)
        if name is None or own_ids[name] > 1:
            # A summary line may change, and a place in a list changes with scrolling.
            row = context[:1] if tree.counts[root][node.role, label] > 1 else []
            identity = node.role, node.id, description.partition("\n")[0], row
            digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:6]
            made[digest] += 1
            name = f"{node.role.lower()}-{digest}"
            if made[digest] > 1:
                name += f"-{made[digest]}"
        if node.box is None and (twins := tree.counts[root][node.role, label]) > 1:
            # With no boxes to go by, the order of the tree says which is "second" or "last".
            place = seen[node.role, label]
            seen[node.role, label] += 1
            context += ORDINALS[place : place + 1]
            if place == twins - 1:
                context.append("last")
        found[node] = Row(
            id=name,
            description=description or None,
            raw_description=label if label != description else None,
            is_filled=bool(node.value),
            box=node.box,
            role=node.role or "element",
            context="\n".join(context)[: limits.TEXT_CHARACTERS] or None,
            unavailable="nested" if node in tree.wrappers else node.left_out,
        )
    return found


class _Tree:
    def __init__(self, root: Node) -> None:
        nodes = list(root.walk())
        self.root = root
        self.places = {c: (node, i) for node in nodes for i, c in enumerate(node.children)}
        self.labels = {node: _label(node, may_be_typed=True) for node in nodes if node.actionable}
        self.wrappers = {
            outer
            for node, label in self.labels.items()
            for outer in self._ancestors(node)
            if not node.left_out and label and self.labels.get(outer) == label
        }
        # How many controls of each role and label there are in each subtree.
        self.counts: dict[Node, Counter[tuple[str, str]]] = {node: Counter() for node in nodes}
        for node, label in self.labels.items():
            for holder in (node, *self._ancestors(node)):
                self.counts[holder][node.role, label] += 1

    def context(self, node: Node) -> list[str]:
        """The text of the largest group that is this element's alone: its row or its card."""
        key = node.role, self.labels[node]
        has_twins = self.counts[self.root][key] > 1
        if not key[1] and (caption := self._caption(node)):
            return caption
        unit = node
        lines: list[str] = []
        for ancestor in self._ancestors(node):
            if self.counts[ancestor][key] > 1:
                return lines or self._run_before(unit, key)
            if len(ancestor.children) > 4 * _CONTEXT_LINES or (ancestor is self.root and key[1]):
                break
            unit, lines = ancestor, list(islice(self._texts(ancestor, node), _CONTEXT_LINES))
            if lines and (ancestor.role in _UNITS or not has_twins):
                break
        return lines

    def _caption(self, node: Node) -> list[str]:
        """The text right beside an element that has no name."""
        parent, index = self.places[node]
        index += 1 if node.role in _LABELLED_AFTER else -1
        if 0 <= index < len(parent.children) and not self.counts[parent.children[index]]:
            return list(islice(self._texts(parent.children[index], node), 2))
        return []

    def _run_before(self, unit: Node, key: tuple[str, str]) -> list[str]:
        """In a flat list, the text since the previous look-alike."""
        parent, index = self.places[unit]
        earlier = reversed(parent.children[max(0, index - _CONTEXT_LINES) : index])
        run = takewhile(lambda sibling: not self.counts[sibling][key], earlier)
        return list(islice((text for n in run for text in self._texts(n, unit)), _CONTEXT_LINES))

    def _texts(self, node: Node, skip: Node) -> Iterator[str]:
        """Repeated controls and the other items of a menu say nothing about `skip`."""
        label = self.labels.get(node, "")
        is_peer = label and node.role == skip.role and self.places[node][0] is self.places[skip][0]
        if node is skip or is_peer or (label and self.counts[self.root][node.role, label] > 1):
            return
        if node.name:
            yield node.name[:_LONGEST_LABEL]
        for child in node.children:
            yield from self._texts(child, skip)

    def _ancestors(self, node: Node) -> Iterator[Node]:
        while node in self.places:
            yield (node := self.places[node][0])


def _label(node: Node, may_be_typed: bool) -> str:
    """Its own name, or else the text inside it that belongs to no other control."""

    def name_of(each: Node) -> str:
        return each.raw_name if may_be_typed and each.raw_name else each.name

    def texts(parent: Node) -> Iterator[str]:
        for child in parent.children:
            if not child.actionable:
                yield from filter(None, [name_of(child)])
                yield from texts(child)

    label = name_of(node) or "\n".join(dict.fromkeys(texts(node)))
    # Icon fonts put private-use characters in names.
    return "".join(c for c in label[:_LONGEST_LABEL] if not "\ue000" <= c <= "\uf8ff").strip()
