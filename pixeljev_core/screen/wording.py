"""How far an element's label and its context account for the words of an instruction."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from rapidfuzz.distance import Levenshtein

from pixeljev_core.screen.query import SIDES, Query, rank
from pixeljev_core.screen.sight import Seen
from pixeljev_core.screen.words import FILLER, likeness, spelling, words


@dataclass(frozen=True)
class Wording:
    exact: float
    """1 if the instruction names the label, and a little less if it names a later line of it."""
    near: float
    """The same for a label that is spelt almost, but not quite, as asked."""
    headed: float
    """The same for the head of a longer command."""
    recall: float
    precision: float
    placed: float
    """The share of the instruction that only the context accounts for."""
    fit: tuple[float, int]
    """Ranks look-alikes: words found in the context, and then lines of it named in full."""
    phrase: str
    """What is left of the instruction for the element itself to mean."""
    place_words: list[str]
    mismatch: str | None
    """A word which shows that something else is meant, such as another row's name."""


def compare(query: Query, element: Seen, context: Sequence[str], context_was_read: bool) -> Wording:
    label, was_read = words(element.label), element.was_read
    context_lines = [words(line) for line in context]
    nearby = {word for line in context_lines for word in line}
    in_label = {word: likeness(word, label, was_read) for word in query.words}
    in_context = {
        word: found
        for word in query.words
        if not in_label[word] and (found := likeness(word, nearby, context_was_read))
    }
    unfound = [word for word in query.words if not in_label[word] and word not in in_context]
    place_words = [word for word in unfound if word in SIDES or rank([word]) is not None]
    own = [word for word in query.words if word not in in_context and word not in place_words]

    is_narrowed = bool(own) and len(own) < len(query.words)
    exact, near = _spelt_as(query.names, element)
    if is_narrowed and own == [word for word in label if word not in FILLER]:
        exact = 1.0
    named_in_full = sum(all(word in query.words for word in line) for line in context_lines if line)
    mismatches = [word for word in unfound if word in query.specific]
    mismatches += _contradicted(query.words, in_context, unfound, context_lines)
    return Wording(
        exact,
        0.0 if exact else near,
        0.0 if exact or not query.head else _spelt_as([words(query.head)], element)[0],
        sum(in_label[word] for word in own) / len(own) if own else 0.0,
        max((_covered(words(line), query, was_read) for line in element.lines[:3]), default=0.0),
        sum(in_context.values()) / len(query.words) if own or not label else 0.0,
        (sum(in_context.values()), named_in_full if in_context else 0),
        " ".join(own) if is_narrowed and (in_context or element.label) else query.target,
        place_words,
        next((word for word in mismatches if word not in place_words), None)
        if not exact or is_narrowed
        else None,
    )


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


def _spelt_as(names: Sequence[Sequence[str]], element: Seen) -> tuple[float, float]:
    if not element.lines:
        return 0.0, 0.0
    forms = [(words(element.label), 1.0)]
    for count in (1, 2):  # A title may wrap, and have a summary beneath it.
        forms.append((words(" ".join(element.lines[:count])), 0.9))
    forms += [(words(line), 0.7) for line in element.lines[1:]]
    for parts, worth in list(forms):  # A count on a badge, or an icon read as a letter.
        if len(parts) > 1 and parts[-1].isdigit():
            forms.append((parts[:-1], worth * 0.7))
        if len(parts) > 1 and len(parts[0]) == 1 and element.was_read:
            forms.append((parts[1:], worth * 0.9))
    exact = near = 0.0
    for name in names:
        asked = spelling(name, element.was_read)
        for parts, worth in forms:
            alike = Levenshtein.normalized_similarity(asked, spelling(parts, element.was_read))
            exact = max(exact, worth * (alike == 1))
            near = max(near, worth * (alike - 0.6) / 0.4 * element.was_read)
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
