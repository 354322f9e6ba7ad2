"""Cuts text into what is compared: words, which may match loosely, and terms, which may not."""

import re
import unicodedata
from functools import lru_cache

CJK = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{CJK}]|[^\W_{CJK}]+")
_TERM = re.compile(rf"[{CJK}]|[^\s{CJK}]+")
_PUNCTUATION = "\"'“”„‘’«»「」『』()[]{}<>,;:.!?¿¡…、。*|·•–—"
_ACCENT = re.compile("[\u0300-\u036f]")
_JOINER = re.compile(r"(?<=[^\W\d])[-_'’](?=[^\W\d])")
_SHORTCUT = re.compile(r"(?<=\S) \(?(?:(?:Ctrl|Strg|Alt|Shift|Cmd|Meta) ?\+ ?|[⌘⌥⇧⌃] ?)+\S+$", re.I)
_LOOK_ALIKE = str.maketrans("i1|0", "lllo")
_LATIN = str.maketrans("łıø−", "lio-")

STOP_WORDS = frozenset(
    """
    a an the of for to in on at by with from into and or is are be it its this that these those
    my me i you your please s
    """.split()  # noqa: SIM905
)


def spaced(text: str) -> str:
    """A class name such as SeaLake or sea_lake as words."""
    return text if " " in text else re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|_", " ", text)


def without_shortcut(label: str) -> str:
    """Menus and tooltips add the keys to a name: "Close Tab Alt+W", "Save (Ctrl+S)"."""
    return label[:-60] + _SHORTCUT.sub("", label[-60:])


def parted(text: str) -> str:
    """Playwright drops line breaks, so "JonesUpdated" may be the ends of two lines."""
    return re.sub(r"(?<=[a-z\d])(?=[A-Z][a-z])", "\n", text)


def symbol_names(text: str) -> list[str]:
    """What Unicode calls its emoji, arrows and other signs: "rocket", "vertical ellipsis"."""
    signs = [] if text.isascii() else [c for c in text if unicodedata.category(c) in ("So", "Sm")]
    return [unicodedata.name(sign, "").lower().removeprefix("black ") for sign in signs]


def _folded(text: str) -> str:
    """Without case and Latin accents. The marks of other scripts make other letters, and stay."""
    if text.isascii():
        return text.lower()
    apart = unicodedata.normalize("NFKD", text.casefold().translate(_LATIN))
    return unicodedata.normalize("NFC", _ACCENT.sub("", apart))


@lru_cache(2**15)
def words(text: str) -> tuple[str, ...]:
    """Runs of letters and digits, or the symbols of a text that has none."""
    plain = _folded(text)
    return tuple(_WORD.findall(plain) or plain.split())


@lru_cache(2**15)
def terms(text: str) -> tuple[str, ...]:
    """What stands between spaces, with its symbols: "10.0.0.1", "c++", "billing-db"."""
    found = [re.sub(r"['’]s$", "", t.strip(_PUNCTUATION)) for t in _TERM.findall(_folded(text))]
    return tuple(filter(None, found)) or words(text)


@lru_cache(2**15)
def spelling(text: str, was_read: bool = False) -> str:
    """Equal for two ways to write one name. In text read off pixels, I, l and 1 are one letter."""
    if was_read:
        return "".join(words(text)).translate(_LOOK_ALIKE)
    text = text.replace(" & ", " and ")
    parts = [term for term in terms(text) if len(term) > 1 or term.isalnum()] or terms(text)
    # Spaces count only between digits: "1 5" is not "15".
    return re.sub(r"(?<!\d) | (?!\d)", "", _JOINER.sub("", " ".join(parts)))
