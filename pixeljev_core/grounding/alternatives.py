"""Other ways to tag an instruction, which the screen or the tagger's doubts suggest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

from pixeljev_core.grounding.lexical import Lexicon
from pixeljev_core.grounding.query import Source
from pixeljev_core.grounding.words import BELOW, OBSTACLES, Word, retagged
from pixeljev_core.models import tags
from pixeljev_core.models.tags import Tagging
from pixeljev_core.text import STOP_WORDS, words

_LEAST_ODDS, _SAFE_ODDS = 0.08, 0.5
_LONGEST_LABEL = 16  # words
_NAME, _ANCHOR = Word(0, 0, "n", "", 0), Word(0, 0, "n", "in", -1)


@dataclass(frozen=True)
class Alternative:
    tagged: list[Word]
    source: Source
    odds: float = 1
    is_risky: bool = False


def alternatives(
    text: str, tagged: list[Word], tagging: Tagging, names: Lexicon
) -> Iterator[Alternative]:
    if found := _label_as_name(text, tagged, names):
        is_typed = {"type", "v"} <= {word.tag for word in tagged} and any(
            w.tag == "type" for w in found
        )
        yield Alternative(found, "label", is_risky=is_typed or _takes_an_anchor(tagged, found))
    elif found := _value_as_anchor(text, tagged, names) or _name_as_anchor(text, tagged, names):
        yield Alternative(found, "split")
    second = _trimmed_to_label(text, tagged, names) or _with_second_relation(tagged, tagging)
    if second := second or _with_second_tag(tagged):
        found, odds = second
        yield Alternative(
            found, "second", odds, odds < _SAFE_ODDS and _drops_a_word(text, tagged, found)
        )


def _label_as_name(text: str, tagged: list[Word], names: Lexicon) -> list[Word] | None:
    """Where the screen has them, "Next", "Align left" and "Save and close" are labels."""
    named = [place for place, word in enumerate(tagged) if word.tag == "n" and not word.relation]
    for length in range(min(len(tagged), _LONGEST_LABEL), 0, -1):
        for begin in range(len(tagged) - length + 1):
            run, rest = tagged[begin : begin + length], tagged[:begin] + tagged[begin + length :]
            if named and not begin <= named[0] <= named[-1] < begin + length:
                continue
            if not names.has(text[run[0].begin : run[-1].end]):
                continue
            # A label may take in a whole clause or a whole value, but no part of one.
            parts = {_part_of(word) for word in run} - {None}
            is_new = any(word.tag != "n" or word.relation for word in run if _is_word(text, word))
            if is_new and not parts & set(map(_part_of, rest)) and _is_content(run, named):
                return retagged(tagged, run, _NAME)
            if not is_new:
                return None
    return None


def _part_of(word: Word) -> object:
    return word.clause or (word.tag if word.tag in ("v", *OBSTACLES) else None)


def _is_word(text: str, word: Word) -> bool:
    return text[word.begin].isalnum()


def _is_content(run: list[Word], named: list[int]) -> bool:
    return bool(named) or any(word.tag not in ("", "do") for word in run)


def _takes_an_anchor(first: list[Word], second: list[Word]) -> bool:
    """A label may hold a relation's words, as "Insert above" does, but not just its anchor."""
    taken = [old for old, new in zip(first, second, strict=True) if old.relation != new.relation]
    return bool(taken) and all(word.tag == "n" and word.relation != "in" for word in taken)


def _drops_a_word(text: str, first: list[Word], second: list[Word]) -> bool:
    """Without "paw", a paw print would be the Print button."""
    for old, new in zip(first, second, strict=True):
        is_lost = old.tag != new.tag and new.tag not in (*tags.VERBS, "n", "v")
        is_lost &= bool(old.relation) or new.tag not in tags.KINDS
        if is_lost and _is_word(text, old) and text[old.begin : old.end].lower() not in STOP_WORDS:
            return True
    return False


def _with_second_relation(tagged: list[Word], tagging: Tagging) -> tuple[list[Word], float] | None:
    """What is "under" something may be in it or below it."""
    inside = tags.RELATIONS.index("in")
    for clause in {word.clause: None for word in tagged if word.relation in ("in", "below")}:
        places = [place for place, word in enumerate(tagged) if word.clause == clause]
        shares = tagging.relations[places][:, [inside, BELOW]].mean(axis=0)
        if (odds := float(shares.min() / shares.max())) > _LEAST_ODDS:
            other = "below" if tagged[places[0]].relation == "in" else "in"
            return [replace(w, relation=other) if w.clause == clause else w for w in tagged], odds
    return None


def _with_second_tag(tagged: list[Word]) -> tuple[list[Word], float] | None:
    """The tagger's next best reading. One that would drop a condition is not risked."""
    open_words = [w for w in tagged if not {w.tag, w.other_tag} & set(OBSTACLES)]
    word = max(open_words, key=lambda word: word.other_odds, default=None)
    if not word or word.other_odds < _LEAST_ODDS:
        return None
    return retagged(tagged, [word], replace(word, tag=word.other_tag)), word.other_odds


def _trimmed_to_label(
    text: str, tagged: list[Word], names: Lexicon
) -> tuple[list[Word], float] | None:
    """The first and last words of a name may be a verb and a kind: "Open Archive folder"."""
    named = [word for word in tagged if word.tag == "n" and not word.relation]
    if not named or names.has(text[named[0].begin : named[-1].end]):
        return None
    for front, back in sorted(product(range(4), range(2)), key=sum)[1:]:
        kept = named[front : len(named) - back]
        dropped = [word for word in named if word not in kept]
        is_harmless = all(word.other_tag in ("", *tags.VERBS, *tags.KINDS) for word in dropped)
        if kept and is_harmless and names.has(text[kept[0].begin : kept[-1].end]):
            odds = min(word.other_odds for word in dropped)
            if odds > _LEAST_ODDS / 20:
                return [replace(w, tag=w.other_tag) if w in dropped else w for w in tagged], odds
    return None


def _value_as_anchor(text: str, tagged: list[Word], names: Lexicon) -> list[Word] | None:
    """What follows the colon is a value in "Quantity: 3", and a row in "Delete: billing-db"."""
    value = [word for word in tagged if word.tag == "v"]
    if not value or any(word.tag == "type" for word in tagged):
        return None
    is_shown = names.containing(text[value[0].begin : value[-1].end]).any()
    return retagged(tagged, value, _ANCHOR) if is_shown else None


def _name_as_anchor(text: str, tagged: list[Word], names: Lexicon) -> list[Word] | None:
    """In "Delete Ana Silva", the end or the start of the name is the row's."""
    named = [word for word in tagged if word.tag == "n" and not word.relation]
    if not 1 < len(named) <= _LONGEST_LABEL or names.has(text[named[0].begin : named[-1].end]):
        return None
    for length in range(len(named) - 1, 0, -1):
        for run, rest in ((named[-length:], named[:-length]), (named[:length], named[length:])):
            anchor = text[run[0].begin : run[-1].end]
            left = set(words(text[rest[0].begin : rest[-1].end])) - STOP_WORDS
            cut = run[0].begin if run[0] is not named[0] else run[-1].end
            is_clean = not re.fullmatch(r"[\w-]{2}", text[cut - 1 : cut + 1], re.A)
            is_particle = re.fullmatch("[a-z]{1,3}", anchor)  # as in "sign out"
            is_content = set(words(anchor)) - STOP_WORDS and not is_particle
            is_clean &= not {"and", "then"} & set(words(text[named[0].begin : named[-1].end]))
            if left and is_clean and is_content and names.containing(anchor).any():
                return retagged(tagged, run, _ANCHOR)
    return None
