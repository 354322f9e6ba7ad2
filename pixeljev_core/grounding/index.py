"""A scene with its words indexed and its labels embedded, kept for the next instruction."""

import re
from functools import cached_property

import numpy as np

from pixeljev_core.grounding.lexical import Lexicon
from pixeljev_core.screen.scene import Scene
from pixeljev_core.screen.structure import Numbers
from pixeljev_core.text import spaced, without_shortcut

_BADGE = re.compile(r"(?<=[^\W\d]{3}) \d{1,3}$")
_MOST_EMBEDDED_TEXTS = 150
_LONGEST_EMBEDDED = 80  # characters


class Index:
    def __init__(self, scene: Scene) -> None:
        self.scene, self.rows, self.structure = scene, scene.rows, scene.structure
        rows = self.rows
        self.names = Lexicon([row.name for row in rows], [row.was_read for row in rows])
        is_read = [bool(row.caption) and not scene.screen.is_tree for row in rows]
        self.captions = Lexicon([row.caption for row in rows], is_read)
        self.contents = Lexicon([row.content for row in rows])
        self.options = Lexicon(["\n".join(row.options) for row in rows])
        self.hints = Lexicon([_hint(row.hint) for row in rows])
        shown = ["" if row.was_read else "\n".join(row.appearance.lines) for row in rows]
        self.shown = Lexicon(shown, [True] * len(rows))

    @cached_property
    def labels(self) -> list[str]:
        """What is embedded of each row: all controls, and the first of the short texts in view."""
        labels, texts = [], set[str]()
        for place, row in enumerate(self.rows):
            label = without_shortcut(row.name) or (
                self.hints.texts[place] if row.is_control else ""
            )
            label = _BADGE.sub("", " ".join(label.lower().replace("_", " ").split()))
            if not row.is_control:
                is_worded = bool(re.search(r"[^\W\d]{2}", label)) and len(label) < _LONGEST_EMBEDDED
                has_room = len(texts) < _MOST_EMBEDDED_TEXTS or label in texts
                if not (row.is_target and self.scene.is_shown[place] and is_worded and has_room):
                    label = ""
                texts.add(label)
            labels.append(label[:_LONGEST_EMBEDDED])
        return labels

    @cached_property
    def fixed(self) -> dict[str, Numbers]:
        """The features that no instruction changes."""
        rows, structure, twins = self.rows, self.structure, self.scene.twins
        kinds = ("button", "link", "field", "dropdown", "checkbox", "radio", "tab", "option")
        columns = {f"is_{kind}": structure.kinds == kind for kind in (*kinds, "row", "image")}
        side = np.sqrt(np.nan_to_num(structure.extents.prod(axis=1)).clip(0)) / structure.line
        columns |= {
            "is_control": self.scene.is_control,
            "is_heading": structure.kinds == "heading",
            "is_cell": np.isin(structure.kinds, ["cell", "column"]),
            "is_icon": [row.is_icon for row in rows],
            "is_photo": [row.is_photo for row in rows],
            "is_unread": [row.is_unread for row in rows],
            "is_seen": [row.pixel_box is not None for row in rows],
            "was_read": [row.was_read for row in rows],
            "is_nameless": [not row.name for row in rows],
            "has_caption": [bool(row.caption) for row in rows],
            "name_length": np.log1p(self.names.lengths) / 2,
            "twins": np.log(np.bincount(twins)[twins]).clip(0, 2) / 2,
            "size": np.log1p(side).clip(0, 3) / 2,
            "is_listed": [not self.scene.screen.is_tree] * len(rows),
        }
        return {name: np.asarray(column, float) for name, column in columns.items()}

    def behind(self, scores: Numbers) -> Numbers:
        """How far each row is behind the best that can be seen."""
        best = scores[self.scene.is_target & self.scene.is_shown].max(initial=0)
        return np.asarray(scores - best).clip(-1, 0)

    def in_state(self, state: str) -> Numbers:
        """1 where the tree says so, -1 where it says otherwise, and 0 where it does not say."""
        has, lacks = _STATES[state]
        if state in ("empty", "enabled", "collapsed"):
            return np.array([-1.0 if row.state & lacks else 1.0 for row in self.rows])
        return np.array([bool(r.state & has) - bool(r.state & lacks) for r in self.rows], float)


_STATES: dict[str, tuple[set[str], set[str]]] = {
    "checked": ({"checked", "selected"}, {"unchecked"}),
    "unchecked": ({"unchecked"}, {"checked", "selected"}),
    "selected": ({"selected", "checked"}, {"unchecked"}),
    "disabled": ({"disabled"}, set()),
    "enabled": (set(), {"disabled", "unchecked"}),
    "expanded": ({"expanded"}, set()),
    "collapsed": (set(), {"expanded"}),
    "filled": ({"filled"}, set()),
    "empty": (set(), {"filled"}),
}


def _hint(hint: str) -> str:
    """The words of a placeholder, a resource's id or the end of an address."""
    if " " in hint:
        return hint[:_LONGEST_EMBEDDED]
    tail = re.sub(r"\?.*|\.html?$|^javascript:.*", "", hint).strip("/#").rpartition("/")[2]
    return " ".join(re.findall(r"[^\W\d]{2,}", spaced(tail[:_LONGEST_EMBEDDED])))
