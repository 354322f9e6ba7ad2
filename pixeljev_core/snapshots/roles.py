"""The roles that the readers know, and the kind of control that each source's role stands for."""

FIELDS = frozenset({"textbox", "searchbox", "combobox", "spinbutton", "slider"})
CONTROLS = FIELDS | {
    *("button", "link", "checkbox", "radio", "switch", "tab", "option", "treeitem"),
    *("menuitem", "menuitemcheckbox", "menuitemradio"),
}
ARIA = CONTROLS | frozenset(
    """
    alert alertdialog application article banner blockquote caption cell code columnheader
    complementary contentinfo definition deletion dialog directory document emphasis feed figure
    form generic grid gridcell group heading iframe image img insertion list listbox listitem log
    main mark marquee math menu menubar meter navigation none note paragraph presentation
    progressbar radiogroup region row rowgroup rowheader scrollbar search separator status strong
    subscript superscript table tablist tabpanel term text time timer toolbar tooltip tree treegrid
    """.split()  # noqa: SIM905
)

TOGGLES = frozenset({"checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio"})

# The canonical roles, each with what ARIA, HTML, Android and iOS call it.
_KINDS = {
    "field": "textbox searchbox spinbutton textfield securetextfield searchfield edittext "
    "autocompletetextview input textarea date datetime inputtime colorwell",
    "dropdown": "combobox select spinner picker pickerwheel",
    "slider": "slider seekbar",
    "checkbox": "checkbox switch switchcompat toggle togglebutton checkedtextview menuitemcheckbox",
    "radio": "radio radiobutton menuitemradio",
    "button": "button imagebutton key summary disclosuretriangle",
    "link": "link a",
    "tab": "tab",
    "option": "menuitem option treeitem",
    "image": "img image imageview icon figure",
    "text": "text paragraph statictext textview label",
    "heading": "heading caption legend",
    "cell": "cell gridcell rowheader td",
    "column": "columnheader th",
    "row": "row listitem article tr li",
    "dialog": "dialog alertdialog sheet",
    "menu": "menu listbox",
    "toolbar": "toolbar",
    "sidebar": "complementary",
    "navbar": "banner navigation menubar tablist navigationbar tabbar",
    "footer": "contentinfo",
    "table": "table grid treegrid list tree listview recyclerview gridview collectionview",
}
_KIND_OF_ROLE = {role: kind for kind, roles in _KINDS.items() for role in roles.split()}


def kind_of(role: str | None) -> str:
    """Empty for a role that says nothing of what an element is."""
    if role == "Cell":  # On iOS, that is a list's row.
        return "row"
    return _KIND_OF_ROLE.get((role or "").lower().replace(" ", ""), "")
