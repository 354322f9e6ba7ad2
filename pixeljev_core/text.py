"""Compares words the way a reader would: blind to case, accents, endings and small slips."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from rapidfuzz.distance import Levenshtein

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
_SHORTCUT = re.compile(r"(?<=\S) \(?(?:(?:Ctrl|Strg|Alt|Shift|Cmd|Meta) ?\+ ?|[⌘⌥⇧⌃] ?)+\S+$", re.I)
_LOOK_ALIKE = str.maketrans("i1|0", "lllo")
_LATIN = str.maketrans("łıø", "lio")

FILLER = frozenset(
    """
    a an the of for to in on at by with from into and or is are be it its this that these those
    my me i you your please then next beside near under above below inside within named called
    labelled labeled row card entry item line
    """.split()  # noqa: SIM905
)
ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905


def spaced(text: str) -> str:
    """A class name such as SeaLake or sea_lake as words."""
    return text if " " in text else re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|_", " ", text)


def without_shortcut(label: str) -> str:
    """Menus and tooltips add the keys to a name: "Close Tab Alt+W", "Save (Ctrl+S)"."""
    return label[:-60] + _SHORTCUT.sub("", label[-60:])


def lines_of(text: str) -> list[str]:
    """Playwright drops line breaks, so "JonesUpdated" is also taken as the ends of two lines."""
    parted = re.sub(r"(?<=[a-z\d])(?=[A-Z][a-z])", "\n", text)
    return list(dict.fromkeys([*text.splitlines(), *parted.splitlines()]))


@lru_cache(2**14)
def words(text: str) -> tuple[str, ...]:
    """The words of a text, or its symbols if it has none."""
    plain = unicodedata.normalize("NFKD", text.casefold().translate(_LATIN))
    plain = "".join(character for character in plain if not unicodedata.combining(character))
    return tuple(_WORD.findall(plain) or plain.split())


def spelling(parts: Iterable[str], was_read: bool) -> str:
    """Words run together. In text that was read off pixels, I, l and 1 are one letter."""
    joined = "".join(parts)
    return joined.translate(_LOOK_ALIKE) if was_read else joined


def likeness(word: str, others: Iterable[str], was_read: bool) -> float:
    """1 if the word is among the others, less for another ending or a slip, and otherwise 0."""
    return max((_alike(word, other, was_read) for other in others), default=0.0)


@lru_cache(2**16)
def _alike(one: str, other: str, was_read: bool) -> float:
    if spelling([one], was_read) == spelling([other], was_read):
        return 1.0
    if min(len(one), len(other)) < 3 or not (one.isalpha() and other.isalpha()):
        return 0.0
    if _stem(one) == _stem(other):
        return 0.9
    is_slip = len(one) > (4 if was_read else 6) and Levenshtein.distance(one, other) == 1
    return 0.7 if is_slip else 0.0


def _stem(word: str) -> str:
    return re.sub(r"(?<=...)(ing|ed|es|e|s)$", "", word)
