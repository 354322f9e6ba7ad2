"""Takes an instruction apart: what is named, what kind of element it is, and where."""

import re
from dataclasses import dataclass

from pixeljev_core.text import FILLER, ORDINALS, words

_QUOTED = re.compile(
    r"""(?<!\w)(?:"(.+?)"|“(.+?)”|„(.+?)“|«(.+?)»|「(.+?)」|‘(.+?)’|'(.+?)')(?!\w)"""
)
_POINTING = re.compile(
    r"^(?:please )?(?:(?:(?:double|right|left|mouse|long)[- ])?(?:click|tap|press)|hit|select"
    r"|choose|pick|locate|tick|toggle|focus|hover over|go to|navigate to|switch to"
    r"|open|turn off|turn on"
    r"|klicke?(?:n sie)? auf|tippe auf|(?:clique|cliquez|cliquer|appuyez) sur|(?:haz|haga) clic en"
    r"|(?:clicca|fai clic) su|clique (?:em|n[oa])|klik op|нажми(?:те)?(?: на)?)"
    r"(?: on)?(?: (?:the|a|an))?[: ]+|^(?:点击|单击) ?",
    re.I,
)
_TYPING = re.compile(r"\b(?:type|enter|input|fill(?: in| out)?|search for)\b(?! *$)", re.I)
_TYPING_INTO = re.compile(r"^(?:type|enter|input|fill)(?: in| into| out)?(?: the)? ", re.I)
_MAY_GIVE_VALUE = re.compile(
    r"\b(?:typ(?:e|ing)|enter|input|fill|write|put|set|change|paste|search|key in|pass\w*|pin"
    r"|(?:log|sign) ?(?:in|on))\b|=",
    re.I,
)
_THE = re.compile(r"^the ", re.I)
_KINDS = {
    "field": "field|input|text ?box|text ?area|(?:(?<=search )|(?<=address ))(?:bar|box)",
    "checkbox": "check ?box|switch|toggle|radio(?: button)?",
    "button": "button|icon",
    "link": "link",
    "tab": "tab",
    "menu": "drop-?down|menu(?: item)?|option",
}
_KIND = re.compile(rf" (?:{'|'.join(_KINDS.values())})\b", re.I)
_KIND_AT_END = re.compile(f"{_KIND.pattern}$", re.I)
_CLAUSE = re.compile(r" (?:to|and|for|by|(?:in|on|from|at|of) the) .*|, .*", re.I)
_OWNER = re.compile(r"(?<!search)(?<!look)(?: for | next to | beside |: )(?:the |an? )?(\w+)", re.I)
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
    full_names: tuple[tuple[str, ...], ...]
    """Those of them that keep any word for a kind, which may be part of a name: Toggle sidebar."""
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
    may_give_value: bool
    """Any of its words could be text to type, so none may be repeated in a result."""


def parse(instruction: str) -> Query:
    text = " ".join(instruction.split()).rstrip(".! ") or instruction.strip()
    wants_text = bool(_TYPING.search(_QUOTED.sub("…", text))) and not _POINTING.match(text)
    if wants_text:
        text = _without_value(text)
    pointed = (_TYPING_INTO if wants_text else _POINTING).sub("", text) or text
    unquoted = _QUOTED.sub(lambda found: found[found.lastindex or 0], pointed)
    outside = _QUOTED.sub("", pointed).strip()
    kind = next(
        (k for k, nouns in _KINDS.items() if re.search(rf"\b({nouns})\b", outside, re.I)), None
    )
    target = _KIND_AT_END.sub("", unquoted) if outside else unquoted
    bare = _KIND.sub("", target) if kind else target
    is_command, head = pointed != text or outside != pointed, _head(text)
    return Query(
        target=target,
        names=tuple(dict.fromkeys(map(words, (text, unquoted, target, _THE.sub("", target))))),
        full_names=(words(text),) if wants_text else (words(text), words(unquoted)),
        head=head if is_command and words(head) not in ((), words(target)) else None,
        words=tuple(word for word in words(bare) if word not in FILLER) or words(target) or (text,),
        specific=_specific(bare, outside),
        kind="field" if wants_text else kind,
        is_command=is_command,
        is_quotation=not outside,
        may_give_value=may_give_value(instruction),
    )


def may_give_value(instruction: str) -> bool:
    return bool(_MAY_GIVE_VALUE.search(instruction))


def _without_value(text: str) -> str:
    """What is to be typed says nothing of where."""
    value = _QUOTED.search(text)
    if value and re.search(
        r"\b(?:type|enter|input|for|with)(?: in)? ?$", text[: value.start()], re.I
    ):
        return text[: value.start()].rstrip() + text[value.end() :]
    return text


def _specific(target: str, unquoted_part: str) -> frozenset[str]:
    names = [word for word in target.split() if re.search(r"\w[-_.@]\w|\d", word)]
    if unquoted_part:
        names += re.findall(r"(?<= )[A-Z]\w+", unquoted_part) + _OWNER.findall(target)
    return (
        frozenset(word for name in names for word in words(name) if rank([word]) is None) - FILLER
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
