"""Takes an instruction apart by its tags. The screen may suggest a second reading."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from pixeljev_core.grounding.alternatives import alternatives
from pixeljev_core.grounding.lexical import Lexicon
from pixeljev_core.grounding.query import Clause, Description, Query
from pixeljev_core.grounding.words import OBSTACLES, Word, tagged_words
from pixeljev_core.models import tags
from pixeljev_core.models.tags import Tagging
from pixeljev_core.text import words

_QUOTES = "\"“”„«»「」『』‘’'"
_CLICK_ON_QUOTED = re.compile(r'(?:click|tap|press)(?: on)? "([^"]+)"\.?', re.I)
_LEADING_FILLER = re.compile(r"^(?:(?:the|of|to|for|in|on|an?|and|with|from|at)\b ?)+")
_LAST_ARTICLE = re.compile(r" the$")


def literal(instruction: str, names: Lexicon) -> Query | None:
    """The reading of an instruction that is nothing but a name, which needs no model."""
    if quoted := _CLICK_ON_QUOTED.fullmatch(instruction):
        return Query(Description(quoted[1], quoted[1], True), verb="do", source="literal")
    if names.has(instruction):
        return Query(Description(instruction, instruction), source="literal")
    return None


def parse(text: str, tagging: Tagging, names: Lexicon) -> list[Query]:
    """The tagger's own reading comes first."""
    tagged = tagged_words(text, tagging)
    queries = [_query(text, tagged)]
    for other in alternatives(text, tagged, tagging, names):
        query = replace(_query(text, other.tagged), source=other.source, odds=other.odds)
        if all((query.target, query.clauses) != (each.target, each.clauses) for each in queries):
            queries.append(replace(query, risk=1) if other.is_risky else query)
    queries = [replace(q, target=replace(q.target, gist=tagging.vector)) for q in queries]
    unread = text[tagged[-1].end if tagged else 0 :]
    if any(map(str.isalnum, unread)):
        return [replace(query, obstacle="unread") for query in queries]
    return queries


def _query(text: str, tagged: list[Word]) -> Query:
    obstacle = next((tag for tag in OBSTACLES if any(word.tag == tag for word in tagged)), "")
    tagged = [word for word in tagged if word.tag not in OBSTACLES]
    own = [word for word in tagged if not word.relation]
    clauses = []
    for (relation, _), group in groupby(tagged, lambda word: (word.relation, word.clause)):
        members = list(group)
        anchor = _description(text, members) if relation else Description()
        if anchor.regions and anchor == Description(regions=anchor.regions):  # "on the left"
            own += [word for word in members if word.tag in tags.REGIONS]
        elif anchor != Description():
            clauses.append(Clause(relation, anchor))
    is_repeated = len(clauses) > 1 and clauses[0].relation == clauses[1].relation
    if is_repeated and replace(clauses[0].anchor, phrase="") == Description(kind="row"):
        del clauses[0]  # "In the row below Ana" is one clause.
    # "The button to the left" has a relation, and nothing that it is to the left of.
    unplaced = {word.relation for word in tagged if word not in own} - {c.relation for c in clauses}
    if unplaced - {"in", "by"} and not any(word.relation for word in own):
        obstacle = obstacle or "x"
    target = _description(text, own)
    is_empty = replace(target, phrase="") == Description() and not any(w.tag == "v" for w in own)
    if is_empty and clauses and clauses[0].relation == "in":  # "On" said what, and not where.
        target = clauses.pop(0).anchor
    verbs = [word.tag for word in tagged if word.tag in tags.VERBS]
    used = {term for word in tagged if word.tag for term in words(text[word.begin : word.end])}
    filler = [text[word.begin : word.end] for word in tagged if not word.tag]
    return Query(
        target=target,
        clauses=tuple(clauses),
        verb=next((verb for verb in verbs if verb != "do"), "do" if verbs else ""),
        value=_text_of(text, tagged, ("v",)),
        obstacle=obstacle,
        risk=max((word.risk for word in tagged), default=0),
        stray=tuple(w for w in filler if re.search(r"\d", w) and not used.issuperset(words(w))),
    )


def _description(text: str, tagged: list[Word]) -> Description:
    def last(group: Sequence[str]) -> str:
        return next((word.tag for word in reversed(tagged) if word.tag in group), "")

    name = _LAST_ARTICLE.sub("", _text_of(text, tagged, ("n",)))
    kind = last(tags.KINDS) or last(tags.PARTS)
    if is_anchor := bool(tagged) and all(word.relation for word in tagged):
        name = _LEADING_FILLER.sub("", name)
        # "The status column of the table" is in the column.
        kind = next((word.tag for word in tagged if word.tag in (*tags.KINDS, *tags.PARTS)), "")
    ordinal = last(tags.ORDINALS).removeprefix("#")
    if digits := re.search(r"[0-9]{1,6}", _text_of(text, tagged, ("#",))):
        ordinal = digits[0]
    before = text[: next((word.begin for word in tagged if word.tag == "n"), 0)]
    said = ("n", *tags.VERBS[1:], *tags.KINDS, *tags.PARTS, *tags.COLOURS, *tags.STATES)
    has_verb = not is_anchor and not _is_only_pointing(text, tagged)
    return Description(
        name=name,
        phrase=_text_of(text, tagged, (*said, "do") if has_verb else said),
        is_quoted=bool(name) and before[-1:] in set(_QUOTES),
        kind=kind,
        ordinal=int(ordinal or 0),
        counted_from=last(tags.STARTS).removeprefix("from"),
        regions=tuple(dict.fromkeys(word.tag for word in tagged if word.tag in tags.REGIONS)),
        colour=last(tags.COLOURS),
        style=last(tags.STYLES),
        state=last(tags.STATES),
    )


def _is_only_pointing(text: str, tagged: list[Word]) -> bool:
    """A label may start with "open" or "select", and does not with "click"."""
    return bool({"click", "tap", "press", "hit"} & set(words(_text_of(text, tagged, ("do",)))))


def _text_of(text: str, tagged: list[Word], wanted: Sequence[str]) -> str:
    """The words with these tags. A hyphen or a sign that is written on to one belongs to it."""
    parts: list[list[int]] = []
    for place, word in enumerate(tagged):
        is_joined = bool(parts) and parts[-1][1] == word.begin
        shown = text[word.begin : word.end]
        touches_next = any(w.begin == word.end and w.tag in wanted for w in tagged[place + 1 :][:1])
        is_sign = not word.tag and shown in "+-#$€£%_" and (is_joined or touches_next)
        if word.tag in wanted or is_sign:
            if is_joined:
                parts[-1][1] = word.end
            else:
                parts.append([word.begin, word.end])
    return " ".join(text[begin:end] for begin, end in parts).strip("- ")
