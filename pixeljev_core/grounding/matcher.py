"""The features that say how well each row, by itself, fits a description."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pixeljev_core.grounding.features.look import by_look
from pixeljev_core.grounding.features.meaning import by_meaning
from pixeljev_core.grounding.features.wording import by_wording
from pixeljev_core.grounding.index import Index
from pixeljev_core.grounding.lexical import Overlap
from pixeljev_core.grounding.query import Description
from pixeljev_core.screen.structure import Numbers
from pixeljev_core.screen.table import TAKES_VALUE, TOGGLES
from pixeljev_core.text import words

# For each word for a kind: the roles that it means, and then those that people also call so.
# "clickable" is a control with no telling role.
_KINDS = {
    "button": ("button", "link clickable tab option radio checkbox dropdown text image"),
    "link": ("link", "button clickable tab option text"),
    "field": ("field", "dropdown slider checkbox clickable"),
    "checkbox": ("checkbox", "radio button clickable"),
    "radio": ("radio", "checkbox option clickable"),
    "tab": ("tab", "link button clickable radio option text"),
    "dropdown": ("dropdown", "button clickable field link option menu"),
    "menu": ("dropdown option button", "link clickable tab text"),
    "slider": ("slider", "field clickable"),
    "icon": ("", "button link clickable image option tab checkbox radio"),
    "image": ("image", "link button clickable"),
    "text": ("text heading", "link cell clickable button option column tab"),
    "cell": ("cell", "text clickable button field link"),
    "column": ("column", "button link clickable text cell"),
    "option": ("option radio link clickable row", "checkbox button tab text cell"),
    "row": ("row", "link clickable option cell text button heading"),
}
_EVIDENCE = (
    *("all_matched", "hint_matched", "content_matched", "has_option", "under_header"),
    *("name_best", "phrase_best", "photo", "unread"),
)


@dataclass(frozen=True)
class Match:
    columns: dict[str, ArrayLike]
    overlap: Overlap
    """Of the name with each row's own words and caption."""
    used_meaning: bool


def match(index: Index, asked: Description, verb: str, value: str) -> Match:
    columns, overlap = by_wording(index, asked, value)
    scene, kinds, fits = index.scene, index.structure.kinds, kind_fit(index, asked.kind)
    is_named = np.maximum(columns["exact"], columns["caption_exact"]) >= 0.9
    # Once a control bears the very name, meaning has nothing to add.
    is_settled = bool((is_named & scene.is_control & scene.is_shown & (fits >= 0)).any())
    columns |= by_meaning(index, Description() if is_settled else asked, overlap)
    columns |= {
        **index.fixed,
        **by_look(index, asked),
        "evidence": np.max([np.asarray(columns[name], float) for name in _EVIDENCE], axis=0),
        "is_settled": is_settled,
        "has_name": bool(asked.name),
        "asked_length": np.log1p(len(words(asked.name))).clip(0, 2.5) / 2,
        "is_quoted": asked.is_quoted,
        "is_pointed_at": verb == "do",
        "kind_fit": fits,
        "kind_is_exact": fits == 1,
        "kind_misfit": fits < 0,
        "asks_icon": (asked.kind == "icon") * (2 * index.fixed["is_icon"] - 1),
        "asks_value": (verb == "type" or bool(value)) * (2.0 * np.isin(kinds, TAKES_VALUE) - 1),
        "asks_toggle": (verb in ("on", "off")) * (2.0 * np.isin(kinds, TOGGLES) - 1),
        **{f"asks_{kind}_kind": asked.kind == kind for kind in _KINDS},
        "asks_place": bool(asked.ordinal or asked.regions),
    }
    return Match(columns, overlap, not is_settled)


def kind_fit(index: Index, kind: str) -> Numbers:
    """1 for the kind that is asked for, 0.3 for one that may be called so, and -1 for others."""
    if kind not in _KINDS:
        return np.zeros(len(index.rows))
    kinds = index.structure.kinds
    kinds = np.where(kinds == "", np.where(index.scene.is_control, "clickable", "text"), kinds)
    meant, also = (np.isin(kinds, names.split()) for names in _KINDS[kind])
    if kind == "icon":
        meant = also & (index.fixed["is_icon"] > 0)
    if kind == "image":
        meant |= index.fixed["is_photo"] > 0
    is_unknown = np.array([row.is_control and not row.role for row in index.rows])
    return np.where(meant, 1, np.where(also | is_unknown, 0.3, -1))
