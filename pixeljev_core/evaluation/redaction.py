"""Hides the text that an instruction says to type, which may be a password."""

import re
from collections.abc import Iterable

from pixeljev_core.text import STOP_WORDS, words

MASK = "•••"

_STARTS_WITH_TYPING = re.compile(r"\s*(?:please )?(?:type|enter|input|fill|paste)\b", re.I)
_QUOTED_OR_WORD = re.compile(r""""[^"]*"|“[^”]*”|(?<!\w)'[^']*'(?!\w)|\S+""")
_MAY_GIVE_VALUE = re.compile(
    r"\b(?:typ(?:e|ing)|enter|input|fill|write|put|set|change|paste|search|key in|pass\w*|pin"
    r"|(?:log|sign) ?(?:in|on))\b|=",
    re.I,
)
_HARMLESS = STOP_WORDS | {
    *"first second third next beside near under above below inside named row card item".split(),  # noqa: SIM905
    *"type enter input fill write put set change paste search click tap select as log sign".split(),  # noqa: SIM905
    *"field box bar text area button where i can left right top bottom last empty".split(),  # noqa: SIM905
}


def says_to_type(instruction: str) -> bool:
    return bool(_STARTS_WITH_TYPING.match(instruction))


def may_give_value(instruction: str) -> bool:
    return bool(_MAY_GIVE_VALUE.search(instruction))


def redacted(instruction: str, labels: Iterable[str]) -> str:
    """A value need not be quoted, so only words that are known not to be one are kept.

    Those are the commonest words of instructions, and those of `labels`. A quotation stays only
    if it is a whole label.
    """
    names = {words(label) for label in labels}
    known = _HARMLESS.union(*names)

    def shown(found: re.Match[str]) -> str:
        parts = words(found[0])
        is_quoted = found[0][0] in "\"“'"
        is_known = parts in names if is_quoted else known.issuperset(parts)
        return found[0] if is_known else MASK

    return re.sub(rf"{MASK}(?: {MASK})+", MASK, _QUOTED_OR_WORD.sub(shown, instruction))
