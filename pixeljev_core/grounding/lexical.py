"""Compares a name with every row's words. Ordinary words may match loosely, and others may not."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from pixeljev_core.screen.structure import Flags, Numbers
from pixeljev_core.text import STOP_WORDS, parted, spelling, terms, without_shortcut, words

MOST_WORDS = 24

_ASIDE = re.compile(r"\s*\([^()]{1,24}\)$")
_COUNT = re.compile(r"^\d+\+?\s+(?=[^\W\d]{3})|(?<=[^\W\d]{3})\s+\d+\+?$")
_STOP_WEIGHT = 0.1


@dataclass(frozen=True)
class Overlap:
    found: Numbers
    """For each word of the name and each row, how well the row has it."""
    weights: Numbers
    """What each word of the name counts. They sum to 1."""
    covered: Numbers
    """The share of each row's words that the name has."""

    @property
    def matched(self) -> Numbers:
        """The share of the name that each row has."""
        return np.asarray((self.weights[:, None] * self.found).sum(axis=0))


class Lexicon:
    """An index of one text for each row."""

    def __init__(self, texts: Sequence[str], were_read: Sequence[bool] | None = None) -> None:
        self.texts, self._count = texts, len(texts)
        self._were_read = were_read or [False] * len(texts)

    def has(self, name: str) -> bool:
        return any(worth >= 0.9 for _, worth in self._spelt_as(name))

    def exact(self, name: str) -> Numbers:
        """1 where the name is the text, and less where it is that without a count or an aside."""
        found = np.zeros(self._count)
        for place, worth in self._spelt_as(name):
            found[place] = max(found[place], worth)
        return found

    def containing(self, name: str) -> Flags:
        """The rows that have each of the name's terms whole."""
        found = np.full(self._count, bool(asked := content_terms(name)))
        for term in asked:
            found &= self.with_term(term)
        return found

    def with_term(self, term: str) -> Flags:
        found = np.zeros(self._count, bool)
        for form in {term, re.sub(r"^#|(?<=\d)(?:st|nd|rd|th)$", "", term)}:
            found[self._terms.get((form, False), [])] = True
            found[self._terms.get((spelling(form, True), True), [])] = True
        return found

    def overlap(self, name: str, is_word: Callable[[str], bool]) -> Overlap:
        """`is_word` tells a real word, which is no typo however like another it is."""
        asked = words(without_shortcut(name))[:MOST_WORDS]
        found, covered = np.zeros((len(asked), self._count)), np.zeros(self._count)
        best: dict[str, Numbers] = {}
        for index, word in enumerate(asked):
            for other, likeness, needs_reading in self._alike(word, is_word):
                places = self._words[other]
                worth = likeness * (self._read[places] if needs_reading else np.ones(len(places)))
                found[index, places] = np.maximum(found[index, places], worth)
                best[other] = np.maximum(best.get(other, 0), worth)
        for other, worth in best.items():
            covered[self._words[other]] += _weight(other) * worth
        weights = np.array([_weight(word) for word in asked])
        return Overlap(found, weights / max(weights.sum(), _STOP_WEIGHT), covered / self.lengths)

    @cached_property
    def lengths(self) -> Numbers:
        sums = [sum(map(_weight, _words_of(text))) for text in self.texts]
        return np.array(sums, float).clip(_STOP_WEIGHT)

    def _spelt_as(self, name: str) -> list[tuple[int, float]]:
        keys = [(spelling(name, was_read), was_read) for was_read in (False, True)]
        return [entry for key in keys if key[0] for entry in self._spellings.get(key, ())]

    def _alike(
        self, word: str, is_word: Callable[[str], bool]
    ) -> Iterator[tuple[str, float, bool]]:
        """Words of the screen, how like this one each is, and whether only as a misreading."""
        if word in self._words:
            yield word, 1, False
        if len(word) < 3 or not word.isalpha():
            return
        for other in self._by_start.get(word[:3], ()):
            shorter, longer = sorted((word, other), key=len)
            if other != word and _stem(word) == _stem(other):
                yield other, 0.9, False
            elif other != word and _is_short_for(shorter, longer):
                yield other, 0.6, False
        if len(word) > 3:
            slips = 1 + (len(word) > 8)
            near = extract(word, self._vocabulary, scorer=OSA.distance, score_cutoff=slips, limit=8)
            for other, distance, _ in near:
                if distance:
                    yield other, 0.8, not word.isascii() or is_word(word)

    @cached_property
    def _read(self) -> Numbers:
        return np.array(self._were_read, float)

    @cached_property
    def _spellings(self) -> dict[tuple[str, bool], list[tuple[int, float]]]:
        index = defaultdict(list)
        for place, (text, was_read) in enumerate(zip(self.texts, self._were_read, strict=True)):
            for form, worth in _forms(text, was_read).items() if text else ():
                index[spelling(form, was_read), was_read].append((place, worth))
        return dict(index)

    @cached_property
    def _words(self) -> dict[str, list[int]]:
        index = defaultdict(list)
        for place, text in enumerate(self.texts):
            for word in _words_of(text):
                index[word].append(place)
        return dict(index)

    @cached_property
    def _vocabulary(self) -> list[str]:
        return sorted(filter(str.isalpha, self._words))

    @cached_property
    def _by_start(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for word in self._vocabulary:
            index[word[:3]].append(word)
        return dict(index)

    @cached_property
    def _terms(self) -> dict[tuple[str, bool], list[int]]:
        index = defaultdict(list)
        for place, (text, was_read) in enumerate(zip(self.texts, self._were_read, strict=True)):
            for term in {*terms(text), *terms(parted(text))} if text else ():
                for form in _term_forms(term):
                    index[spelling(form, True) if was_read else form, was_read].append(place)
        return dict(index)


def content_terms(name: str) -> list[str]:
    found = terms(name)[:MOST_WORDS]
    return [term for term in found if term not in STOP_WORDS] or list(found)


def is_specific(word: str, instruction: str) -> bool:
    """A number, an identifier or a proper name, for which no other may stand."""
    if re.search(r"\d|\w[_.@/]\w|\w[+#]", word):
        return True
    return word[:1].isupper() and not instruction.startswith(word)


def _forms(text: str, was_read: bool) -> dict[str, float]:
    lines = text.splitlines()
    forms = dict.fromkeys(lines[1:6], 0.7)
    forms[_ASIDE.sub("", lines[0])] = forms[_COUNT.sub("", lines[0])] = 0.8
    forms[lines[0]] = forms[" ".join(lines[:2])] = 0.9  # A title may wrap, or have a summary.
    if was_read and len(lines[0]) > 4:  # An icon beside it may be read as a letter.
        forms[lines[0][1:]] = forms[lines[0][:-1]] = 0.7 if len(lines[0]) > 10 else 0.5
        forms[re.sub(r"^\S ", "", lines[0])] = 0.9
    forms[without_shortcut(text)] = 0.95
    forms[text] = 1
    return forms


def _term_forms(term: str) -> set[str]:
    """People leave out the sign of "#1044" and "$10.00", and the prefix of "EX-103"."""
    number = re.fullmatch(r"(?:[#$€£¥@]|[a-z]+[-#])(.*\d.*|(?<=[#@]).+)|(\d[\d.,]*)[%€]", term)
    pieces = re.split(r"[,:;/|()]+(?=\D)|(?<=\D)[,:;/|()]+", term)
    return {term, *filter(None, [*pieces, *(number.groups() if number else ())])}


def _words_of(text: str) -> set[str]:
    return {*words(without_shortcut(text))} | ({*words(parted(text))} - {*words(text)})


def _weight(word: str) -> float:
    return _STOP_WEIGHT if word in STOP_WORDS else 1


def _is_short_for(shorter: str, longer: str) -> bool:
    """Config is short for configuration, and sign is not for signature."""
    return longer.startswith(shorter) and len(shorter) > (3 if len(longer) < 8 else 4)


def _stem(word: str) -> str:
    return re.sub(r"(?<=...)(ing|ies|ed|es|e|s|y)$", "", word)
