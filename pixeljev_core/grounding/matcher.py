"""How far an element's label and its context account for the words of an instruction."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from rapidfuzz.distance import Levenshtein

from pixeljev_core.grounding.glossary import in_english
from pixeljev_core.grounding.parser import SIDES, Query, rank
from pixeljev_core.screen.table import Row
from pixeljev_core.text import FILLER, likeness, spelling, without_shortcut, words

_MOST_SURPLUS = 3
_ASIDE = re.compile(r" \([^()]{1,16}\)$")


@dataclass(frozen=True)
class Match:
    exact: float
    """1 if the instruction names the label, and a little less if it names a later line of it."""
    near: float
    """The same for a label that is spelt almost, but not quite, as asked."""
    headed: float
    """The same for the head of a longer command."""
    placed: float
    """The share of the instruction that only the context accounts for."""
    fit: tuple[float, int]
    """Ranks look-alikes: words found in the context, and then lines of it named in full."""
    phrase: str
    """What is left of the instruction for the element itself to mean."""
    place_words: list[str]
    doubt: str | None
    """A sign that something else is meant, however well the rest fits."""


def compare(query: Query, row: Row, context: Sequence[str], context_was_read: bool) -> Match:
    label, lines = words(row.label), [words(line) for line in context]
    nearby = {word for line in lines for word in line}
    in_label = {word: likeness(word, label, row.was_read) for word in query.words}
    in_context = {
        word: found
        for word in query.words
        if not in_label[word] and (found := likeness(word, nearby, context_was_read))
    }
    rest = [word for word in query.words if not in_label[word] and word not in in_context]
    place_words = [word for word in rest if word in SIDES or rank([word]) is not None]
    unfound = [word for word in rest if word not in place_words]
    own = [word for word in query.words if in_label[word] or word in unfound]
    is_narrowed = 0 < len(own) < len(query.words)

    # "Type in the search box" does not name the Search button.
    is_no_field = row.kind != "field" and (row.role or row.pixel_box)
    is_no_checkbox = query.kind == "checkbox" and row.kind in ("link", "field", "tab")
    is_other_kind = is_no_checkbox or (query.kind == "field" and is_no_field)
    exact, near = _spelt_as(query.full_names if is_other_kind else query.names, row)
    named_in_full = sum(all(word in query.words for word in line) for line in lines if line)
    doubt = None
    if not exact:
        doubt = _doubt(query, row, unfound, _contradicted(query.words, in_context, unfound, lines))
        if not named_in_full and (longer := _longer_name(query, in_context, context)):
            doubt = f'the best element belongs to a longer name that starts with "{longer}"'
        doubt = "the best element is not a checkbox" if is_no_checkbox else doubt
    # "Delete the invoice for Harbor Books": the label, its row, and a word or two to spare.
    spare_words = 2 if in_context else 0
    if (
        is_narrowed
        and not is_no_checkbox
        and len(unfound) <= spare_words
        and _covered(label, query, row.was_read) == 1
    ):
        exact = max(exact, 1 - 0.2 * len(unfound))
    can_be_placed = own or not label or row.needs_caption
    return Match(
        exact=exact,
        near=0 if exact else near,
        headed=0 if exact or not query.head else _spelt_as([words(query.head)], row)[0],
        placed=sum(in_context.values()) / len(query.words) if can_be_placed else 0,
        fit=(sum(in_context.values()), named_in_full if in_context else 0),
        phrase=" ".join(own) if is_narrowed and (in_context or label) else query.target,
        place_words=place_words,
        doubt=doubt,
    )


def _doubt(query: Query, row: Row, unfound: list[str], contradicted: list[str]) -> str | None:
    if missing := [word for word in unfound if word in query.specific] + contradicted:
        if query.may_give_value or row.kind == "field":
            return "nothing on or near the best element says a name or number of the instruction"
        return f'nothing on or near the best element says "{missing[0]}"'
    # Text that repeats an instruction among much else may be a page's attempt to get clicked.
    surplus = set(words(without_shortcut(row.label))) - FILLER - set(query.names[0])
    if len(surplus) > _MOST_SURPLUS:
        return "the best element says much that the instruction does not"
    return None


def named_lines(query: Query, context: Sequence[str], was_read: bool) -> list[str]:
    """The lines that an instruction clearly refers to. A word in common could be chance."""
    if query.is_quotation:
        return []
    return [
        line
        for line in context
        if all(likeness(word, query.names[0], was_read) for word in words(line))
        or any(likeness(word, query.specific, was_read) for word in words(line))
    ]


def _spelt_as(names: Sequence[Sequence[str]], row: Row) -> tuple[float, float]:
    if not row.lines:
        return 0.0, 0.0
    forms = [(words(row.label), 1.0), (words(without_shortcut(row.label)), 0.95)]
    forms.append((words(_ASIDE.sub("", row.label)), 0.7))
    if len(meanings := in_english(row.label)) == 1:
        forms.append((words(meanings[0]), 0.7))
    if row.shown_part:
        forms.append((row.shown_part, 0.8))
    for count in (1, 2):  # A title may wrap, and have a summary beneath it.
        forms.append((words(" ".join(row.lines[:count])), 0.9))
    forms += [(words(line), 0.7) for line in row.lines[1:]]
    for parts, worth in list(forms):  # A count on a badge, or an icon read as a letter.
        if len(parts) > 1 and parts[-1].isdigit():
            forms.append((parts[:-1], worth * 0.7))
        if len(parts) > 1 and len(parts[0]) == 1 and row.was_read:
            forms.append((parts[1:], worth * 0.9))
    title = "".join(words(row.lines[0]))
    if row.was_read and len(title) > 10:  # The same, with no space left between.
        if title[0].isalpha():
            forms.append(((title[1:],), 0.8))
        if title[-1] in "il":
            forms.append(((title[:-1],), 0.8))
    exact = near = 0.0
    for name in names:
        asked = spelling(name, row.was_read)
        for parts, worth in forms:
            alike = Levenshtein.normalized_similarity(asked, spelling(parts, row.was_read))
            exact = max(exact, worth * (alike == 1))
            near = max(near, worth * (alike - 0.6) / 0.4 * row.was_read)
    return exact, near


def _covered(line: Sequence[str], query: Query, was_read: bool) -> float:
    content = [word for word in line if word not in FILLER] or line
    found = sum(likeness(word, query.names[0], was_read) for word in content)
    return found / len(content) if content else 0.0


def _contradicted(
    asked: Sequence[str], found: dict[str, float], unfound: list[str], lines: list[tuple[str, ...]]
) -> list[str]:
    """Words for which the context has another: "Alice Jones" where the row says "Alice Smith"."""
    pairs = [pair for line in lines for pair in pairwise(line)]
    followed = {first for first, second in pairs if second not in asked and second.isalpha()}
    preceded = {second for first, second in pairs if first not in asked and first.isalpha()}
    return [
        word
        for first, second in pairwise(asked)
        for word, neighbour, rivals in ((second, first, followed), (first, second, preceded))
        if word in unfound and neighbour in found and neighbour in rivals and word != asked[0]
    ]


def _longer_name(query: Query, found: dict[str, float], context: Sequence[str]) -> str | None:
    """Notices "api-gateway" being asked for where the row says "api-gateway-2"."""
    for token in " ".join(context).split() if found else ():
        parts = words(token)
        asked = [*takewhile(found.__contains__, parts)]
        if 1 < len(asked) < len(parts) and asked[-1] in query.specific:
            return "-".join(asked)
    return None
