"""What a row says and shows, in the words that the matcher compares."""

import re

from pixeljev_core.screen.table import Row
from pixeljev_core.text import spaced, symbol_names, without_shortcut

_LONGEST_LABEL = 80  # characters
_BADGE = re.compile(r"(?<=[^\W\d]{3}) \d{1,3}$")


def label_of(row: Row) -> str:
    """Its name, or for a control without one its placeholder or the end of its address."""
    is_stray = row.was_read and row.is_icon and len(row.name) < 2
    name = "" if is_stray else _BADGE.sub("", without_shortcut(row.name))
    return plain(name or (hint_of(row) if row.is_control else ""))


def hint_of(row: Row) -> str:
    """The words of a placeholder, a resource's id or the end of an address."""
    if " " in row.hint:
        return row.hint[:_LONGEST_LABEL]
    tail = re.sub(r"\?.*|\.html?$|^javascript:.*", "", row.hint).strip("/#").rpartition("/")[2]
    return " ".join(re.findall(r"[^\W\d]{2,}", spaced(tail[:_LONGEST_LABEL])))


def icons_of(row: Row) -> tuple[tuple[str, float], ...]:
    """An emoji or a sign in its name is an icon whose name is known."""
    named = symbol_names(row.name)[:1]
    return (*((name, 1.0) for name in named), *row.appearance.icon_names)[:3]


def plain(text: str) -> str:
    return " ".join(spaced(text[: 2 * _LONGEST_LABEL]).lower().split())[:_LONGEST_LABEL]
