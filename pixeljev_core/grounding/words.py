"""An instruction's words, each with the tag that the tagger gives it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pixeljev_core.models import tags
from pixeljev_core.models.tags import Tagging

OBSTACLES = ("no", "then", "x")
BELOW = tags.RELATIONS.index("below")

_QUOTED = re.compile(
    r"""(?<![A-Za-z\d])(?:"(.+?)"|“(.+?)”|„(.+?)“|«(.+?)»|「(.+?)」|‘(.+?)’|'(.+?)')(?![A-Za-z\d])"""
)
_POSSESSIVE = re.compile(r"(?<=\w)['’]s\b")
_CONDITIONS = [tags.TAGS.index(tag) for tag in OBSTACLES]
_DIRECTIONS = [i for i, name in enumerate(tags.RELATIONS) if name not in ("", "in", "by")]


@dataclass(frozen=True)
class Word:
    begin: int
    end: int
    tag: str
    relation: str
    clause: int
    risk: float = 0
    other_tag: str = ""
    other_odds: float = 0
    """The tagger's second choice, and its odds against the first."""


def tagged_words(text: str, tagging: Tagging) -> list[Word]:
    possessives = {place for found in _POSSESSIVE.finditer(text) for place in range(*found.span())}
    tagged = list(_words(tagging))
    for place, word in enumerate(tagged):
        # It stays in "What's new", and is no part of the name in "the second row's trash can".
        is_named = (
            place and tagged[place - 1].tag == "n" and tagged[place - 1].clause == word.clause
        )
        if word.begin in possessives and not is_named:
            tagged[place] = replace(word, tag="")
    return _with_quotations_whole(text, _with_names_whole(text, tagged))


def _with_names_whole(text: str, tagged: list[Word]) -> list[Word]:
    """One word of filler inside a name is part of it, as in "Save and close"."""
    inner = [
        word
        for before, word, after in zip(tagged, tagged[1:], tagged[2:], strict=False)
        if (before.tag, word.tag, after.tag) == ("n", "", "n")
        and before.clause == word.clause == after.clause
        and text[word.begin].isalpha()
    ]
    return [replace(word, tag="n") if word in inner else word for word in tagged]


def retagged(tagged: list[Word], changed: Sequence[Word], like: Word) -> list[Word]:
    begins = {word.begin for word in changed}
    return [replace(like, begin=w.begin, end=w.end) if w.begin in begins else w for w in tagged]


def _words(tagging: Tagging) -> Iterator[Word]:
    clause, previous = 0, ""
    taken = set(tagging.relations.argmax(axis=1).tolist())
    if tags.RELATIONS.index("in") in taken:
        taken.add(BELOW)  # which a second reading tries
    missed = [relation for relation in _DIRECTIONS if relation not in taken]
    for place, span in enumerate(tagging.spans):
        tag = tags.TAGS[tagging.tags[place].argmax()]
        relation = tags.RELATIONS[tagging.relations[place].argmax()]
        clause += relation != previous or tagging.starts_clause[place] > 0.5
        previous = relation
        risk = 0 if tag in OBSTACLES else tagging.tags[place, _CONDITIONS].sum()
        if relation in ("", "in", "by"):
            risk = max(risk, tagging.relations[place, missed].sum())
        other, first = tagging.tags[place].argsort()[-2:]
        odds = float(tagging.tags[place, other] / tagging.tags[place, first])
        part = clause if relation else 0
        yield Word(*span, tag, relation, part, float(risk), tags.TAGS[other], odds)


def _with_quotations_whole(text: str, tagged: list[Word]) -> list[Word]:
    """What is quoted is one name or one value, whatever its words are."""
    for found in _QUOTED.finditer(text):
        begin, end = found.span(found.lastindex or 0)
        inside = [word for word in tagged if begin <= word.begin < end]
        if inside and inside[0].tag != "then":
            is_value = 2 * sum(word.tag == "v" for word in inside) >= len(inside)
            like = replace(inside[0], tag="v" if is_value else "n", risk=0, other_odds=0)
            tagged = retagged(tagged, inside, like)
    return tagged
