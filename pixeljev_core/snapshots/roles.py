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
