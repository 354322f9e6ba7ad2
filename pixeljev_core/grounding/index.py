"""A scene with its words indexed and its labels embedded, kept for the next instruction."""

from functools import cached_property

import numpy as np

from pixeljev_core.grounding.features.shape import by_shape
from pixeljev_core.grounding.labels import hint_of, icons_of
from pixeljev_core.grounding.lexical import Lexicon
from pixeljev_core.grounding.semantic import Meanings
from pixeljev_core.models.registry import ModelRegistry
from pixeljev_core.screen.prominence import prominence
from pixeljev_core.screen.scene import Scene
from pixeljev_core.screen.structure import Numbers


class Index:
    def __init__(self, models: ModelRegistry, scene: Scene) -> None:
        self.models = models
        self.scene, self.rows, self.structure = scene, scene.rows, scene.structure
        rows = self.rows
        self.names = Lexicon([row.name for row in rows], [row.was_read for row in rows])
        is_read = [bool(row.caption) and not scene.screen.is_tree for row in rows]
        self.captions = Lexicon([row.caption for row in rows], is_read)
        self.contents = Lexicon([row.content for row in rows])
        self.options = Lexicon(["\n".join(row.options) for row in rows])
        self.hints = Lexicon([hint_of(row) for row in rows])
        shown = ["" if row.was_read else "\n".join(row.appearance.lines) for row in rows]
        self.shown = Lexicon(shown, [True] * len(rows))

    @cached_property
    def meanings(self) -> Meanings:
        return Meanings(self.models, self.scene)

    @cached_property
    def fixed(self) -> dict[str, Numbers]:
        """The features that no instruction changes."""
        rows, structure = self.rows, self.structure
        kinds = ("button", "link", "field", "dropdown", "checkbox", "radio", "tab", "option")
        columns = {f"is_{kind}": structure.kinds == kind for kind in (*kinds, "row", "image")}
        side = np.sqrt(np.nan_to_num(structure.extents.prod(axis=1)).clip(0)) / structure.line
        columns |= {
            "is_control": self.scene.is_control,
            "is_heading": structure.kinds == "heading",
            "is_cell": np.isin(structure.kinds, ["cell", "column"]),
            "is_icon": [row.is_icon for row in rows],
            "icon_sureness": [max(dict(icons_of(row)).values(), default=0) for row in rows],
            "is_photo": [row.is_photo for row in rows],
            "is_unread": [row.is_unread for row in rows],
            "is_seen": self.scene.is_pictured,
            "was_read": [row.was_read for row in rows],
            "is_nameless": [not row.name for row in rows],
            "has_caption": [bool(row.caption) for row in rows],
            "name_length": np.log1p(self.names.lengths) / 2,
            "twins": np.log(self.scene.twin_counts).clip(0, 2) / 2,
            "size": np.log1p(side).clip(0, 3) / 2,
            "is_listed": [not self.scene.screen.is_tree] * len(rows),
        }
        return {name: np.asarray(column, float) for name, column in columns.items()} | by_shape(
            self.scene
        )

    @cached_property
    def prominence(self) -> tuple[Numbers, Numbers]:
        return prominence(self.scene)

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
