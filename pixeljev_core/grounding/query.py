"""What an instruction asks for, once it has been taken apart."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Source = Literal["tagged", "literal", "label", "split", "second"]
"""Where a reading comes from: the tagger, no model at all, or one of the alternatives."""


@dataclass(frozen=True)
class Description:
    """What is said of one thing on the screen. The values are the tagger's tags."""

    name: str = ""
    """Its label, its picture or its purpose, copied from the instruction."""
    phrase: str = ""
    """The same with the words around it, which may be part of a label: "Open file", "New tab"."""
    is_quoted: bool = False
    kind: str = ""
    ordinal: int = 0
    """From 1, or from -1 for the last."""
    counted_from: str = ""
    regions: tuple[str, ...] = ()
    colour: str = ""
    style: str = ""
    state: str = ""
    gist: NDArray[np.float32] | None = field(default=None, compare=False)
    """For a target, the embedding of the whole instruction, which no wrong parse can harm."""


@dataclass(frozen=True)
class Clause:
    relation: str
    anchor: Description


@dataclass(frozen=True)
class Query:
    target: Description
    clauses: tuple[Clause, ...] = ()
    verb: str = ""
    value: str = ""
    obstacle: str = ""
    """What no choice can satisfy: "no", "then", "x", or "unread" past the tagger's limit."""
    source: Source = "tagged"
    odds: float = 1
    """The tagger's for this reading, against those for its own."""
    risk: float = 0
    """The chance that a word which is taken for filler or a name is really a condition."""
    stray: tuple[str, ...] = ()
    """Numbers and identifiers that were given no part."""
