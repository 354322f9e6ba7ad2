"""What the browser formats have in common: ARIA roles."""

from pixeljev_core.snapshots.tree import Node

FIELDS = frozenset({"textbox", "searchbox", "combobox", "spinbutton", "slider"})
CONTROLS = FIELDS | {
    *("button", "link", "checkbox", "radio", "switch", "tab", "option", "treeitem"),
    *("menuitem", "menuitemcheckbox", "menuitemradio"),
}
_NAMED_BY_CONTENT = frozenset({"row", "cell", "gridcell", "columnheader", "rowheader"})


def without_values(node: Node, values: list[str]) -> None:
    """Browsers build an element's name from its content, what was typed in its fields included."""
    if node.role in _NAMED_BY_CONTENT and node.children:
        node.name = ""
    if node.role not in FIELDS:
        for value in values:
            node.name = node.name.replace(value, "").strip()
