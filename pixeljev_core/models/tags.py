"""What the tagger can say of a word. training/instructions/README.md explains each."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

VERBS = ("do", "type", "on", "off")
KINDS = (
    *("button", "link", "field", "checkbox", "radio", "tab", "dropdown", "slider", "icon"),
    *("image", "text", "cell", "column", "option", "row"),
)
PARTS = ("dialog", "menu", "toolbar", "sidebar", "navbar", "footer", "table", "pager", "section")
REGIONS = ("top", "bottom", "left", "right", "middle")
STARTS = ("fromtop", "frombottom", "fromleft", "fromright")
ORDINALS = ("#", *(f"#{number}" for number in (*range(1, 11), -1, -2, -3)))
COLOURS = (
    *("red", "orange", "yellow", "green", "teal", "blue", "purple", "pink", "brown"),
    *("black", "white", "grey"),
)
STYLES = ("solid", "outlined", "big", "small")
STATES = (
    *("checked", "unchecked", "selected", "disabled", "enabled", "expanded", "collapsed"),
    *("empty", "filled"),
)
TAGS = (
    *("", "n", "v", "no", "then", "x", *VERBS, *KINDS, *PARTS, *REGIONS, *STARTS, *ORDINALS),
    *(*COLOURS, *STYLES, *STATES),
)
"""The first is filler."""

RELATIONS = ("", "in", "by", "left", "right", "above", "below", "before", "after", "between", "not")
"""The first is the target's own words."""

HEADS = (len(TAGS), len(RELATIONS), 2)
"""The logits of each token: for its tag, its relation, and whether it starts a clause."""


@dataclass(frozen=True)
class Tagging:
    """For each word that was read: its place in the text, and probabilities."""

    spans: list[tuple[int, int]]
    tags: NDArray[np.float64]
    relations: NDArray[np.float64]
    starts_clause: NDArray[np.float64]
    vector: NDArray[np.float32]
    """The embedding of the whole text, which the same pass gives."""
