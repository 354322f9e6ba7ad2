"""The roles that the readers know, and the kind of control that each source's role stands for."""

from pixeljev_core.snapshots.nodes import Node

FIELDS = frozenset({"textbox", "searchbox", "combobox", "spinbutton", "slider"})
CONTROLS = FIELDS | {
    *("button", "link", "checkbox", "radio", "switch", "tab", "option", "treeitem"),
    *("menuitem", "menuitemcheckbox", "menuitemradio"),
}
_NAMED_BY_CONTENT = frozenset({"row", "cell", "gridcell", "columnheader", "rowheader"})
_KINDS = {
    "field": "textbox searchbox combobox spinbutton textfield securetextfield searchfield edittext "
    "autocompletetextview input textarea",
    "checkbox": "checkbox switch radio radiobutton togglebutton",
    "button": "button imagebutton",
    "link": "link a",
    "tab": "tab",
    "menu": "menuitem option select spinner",
}
KIND_OF_ROLE = {role: kind for kind, roles in _KINDS.items() for role in roles.split()}


def without_values(node: Node, values: list[str]) -> None:
    """Browsers build an element's name from its content, what was typed in its fields included."""
    if node.role in _NAMED_BY_CONTENT and node.children:
        node.name = ""
    if node.role not in FIELDS:
        for value in values:
            node.name = node.name.replace(value, "").strip()
