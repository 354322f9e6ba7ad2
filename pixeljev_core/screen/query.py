"""Takes an instruction apart: what is named, what kind of element it is, and where."""

import re
from dataclasses import dataclass

from pixeljev_core.screen.words import FILLER, words

_QUOTED = re.compile(
    r"""(?<!\w)(?:"(.+?)"|“(.+?)”|„(.+?)“|«(.+?)»|「(.+?)」|‘(.+?)’|'(.+?)')(?!\w)"""
)
_POINTING = re.compile(
    r"^(?:please )?(?:(?:(?:double|right|left|mouse|long)[- ])?(?:click|tap|press)|hit|select|choose"
    r"|pick|locate|tick|toggle|focus|hover over|go to|navigate to|switch to|open)"
    r"(?: on)?(?: (?:the|a|an))?[: ]+",
    re.I,
)
_TYPING = re.compile(r"\b(?:type|enter|input|fill(?: in| out)?|search for)\b(?! *$)", re.I)
_KINDS = {
    "field": "field|input|text ?box|text ?area|(?:search|address) (?:bar|box)",
    "checkbox": "check ?box|switch|toggle|radio(?: button)?",
    "button": "button|icon",
    "link": "link",
    "tab": "tab",
    "menu": "drop-?down|menu(?: item)?|option",
}
_KIND_AT_END = re.compile(rf" (?:{'|'.join(_KINDS.values())})$", re.I)
_CLAUSE = re.compile(r" (?:to|and|for|by|(?:in|on|from|at|of) the) .*|, .*", re.I)
_OWNER = re.compile(r"(?<!search)(?<!look)(?: for | next to | beside |: )(?:the |an? )?(\w+)", re.I)
ORDINALS = [
    "first",
    "second",
    "third",
    "fourth",
    "fifth",
    "sixth",
    "seventh",
    "eighth",
    "ninth",
    "tenth",
]
SIDES = {
    **dict.fromkeys(["left", "leftmost"], (-1, 0)),
    **dict.fromkeys(["right", "rightmost"], (1, 0)),
    **dict.fromkeys(["top", "topmost", "upper"], (0, -1)),
    **dict.fromkeys(["bottom", "bottommost", "lower"], (0, 1)),
}


@dataclass(frozen=True)
class Query:
    target: str
    """The instruction without its verb of pointing, and without any text that is to be typed."""
    names: tuple[tuple[str, ...], ...]
    """Ways in which the whole instruction may be nothing but the element's name."""
    head: str | None
    """The name in a longer command: Shape, in "Select 'Shape' from the drop-down menu"."""
    words: tuple[str, ...]
    """The words of the target that carry meaning, in order."""
    specific: frozenset[str]
    """Words that single something out: numbers, proper names, and parts of identifiers."""
    kind: str | None
    is_command: bool
    """It says what to point at, and so in the screen's own words, and not what to achieve."""
    is_quotation: bool
    """It gives nothing but a name in quotation marks."""


def parse(instruction: str) -> Query:
    text = " ".join(instruction.split()).rstrip(".!")
    wants_text = bool(_TYPING.search(_QUOTED.sub("…", text))) and not _POINTING.match(text)
    if wants_text and (value := _QUOTED.search(text)):
        is_value = re.search(rf"(?:{_TYPING.pattern})(?: in)? ?$", text[: value.start()], re.I)
        text = f"{text[: value.start()].rstrip()}{text[value.end() :]}" if is_value else text
    pointed = _POINTING.sub("", text) or text
    unquoted = _QUOTED.sub(lambda found: found[found.lastindex or 0], pointed)
    outside = _QUOTED.sub("", pointed)
    kind = next(
        (k for k, nouns in _KINDS.items() if re.search(rf"\b({nouns})\b", outside, re.I)), None
    )
    target = _KIND_AT_END.sub("", unquoted) if outside.strip() else unquoted
    bare = (
        re.sub(rf"(?<=.) (?:{'|'.join(_KINDS.values())})\b", "", target, flags=re.I)
        if kind
        else target
    )
    if wants_text:
        bare = re.sub(r"^(?:type|enter|input|fill)\b", "", bare, flags=re.I)
    content = tuple(w for w in words(bare) if w not in FILLER) or words(target)
    identifiers = re.findall(r"\w+(?:[-_.@]\w+)+|\w*\d\w*", bare)
    is_command = pointed != text or outside != pointed
    if outside.strip():
        identifiers += re.findall(r"(?<= )[A-Z]\w+", outside.strip()) + _OWNER.findall(bare)
    head = _head(text)
    return Query(
        target,
        tuple(dict.fromkeys(words(name) for name in (text, unquoted, target))),
        head if is_command and words(head) not in ((), words(target)) else None,
        content,
        frozenset(w for name in identifiers for w in words(name) if rank([w]) is None) - FILLER,
        "field" if wants_text else kind,
        is_command,
        not outside.strip(),
    )


def _head(text: str) -> str:
    command = _POINTING.sub("", re.sub(r"^(?:in|on|from|at|once) [^,]*, ", "", text, flags=re.I))
    quoted, clause = _QUOTED.search(command), _CLAUSE.search(command)
    if quoted and not (clause and clause.start() < quoted.start()):
        return quoted[quoted.lastindex or 0]
    return _KIND_AT_END.sub("", _CLAUSE.sub("", command))


def rank(asked: list[str]) -> int | None:
    """The index that an ordinal among these words points to: "second last" is -2."""
    numbers = [ORDINALS.index(word) + 1 for word in asked if word in ORDINALS]
    numbers += [
        int(word[:-2]) for word in asked if re.fullmatch(r"[1-9][0-9]{0,3}(st|nd|rd|th)", word)
    ]
    if "last" in asked or (numbers and {"bottom", "right"} & set(asked)):
        return -(numbers or [1])[0]
    return numbers[0] - 1 if numbers else None
