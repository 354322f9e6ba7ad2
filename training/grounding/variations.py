"""Tagged lines for the tagger, with names, values and clauses swapped about."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from pixeljev_core.models.tags import COLOURS, KINDS, ORDINALS, REGIONS, STARTS, STATES, STYLES
from training.grounding.commands import read_commands
from training.markup import Line, Span, spans_of
from training.run import TRAINING

_NOT_ENGLISH = "languages"


class Variations:
    """Makes new lines of the written ones, so that the frame is learnt and not the names."""

    def __init__(self, more: Sequence[Line]) -> None:
        """`more` may be in any language."""
        self._lines: list[tuple[Line, bool]] = []
        for file in sorted(TRAINING.glob("instructions/*.txt")):
            lines = filter(None, file.read_text("utf-8").splitlines())
            self._lines += [(spans_of(line), _NOT_ENGLISH not in file.stem) for line in lines]
        self._texts: dict[tuple[str | None, bool], list[str]] = defaultdict(list)
        self._clauses: list[Line] = []
        for line in (line for line, is_english in self._lines if is_english):
            for span in line:
                if len(span.text.split()) < 5:
                    self._texts[span.tag, bool(span.relation)].append(span.text)
            if line[-1].relation and not line[0].relation:
                self._clauses.append([span for span in line if span.clause == line[-1].clause])
        self._lines += [(line, False) for line in more]
        # "Second to last" and "never" are rare, and are what a confident mistake comes of.
        counts = Counter(mark for line, _ in self._lines for mark in _marks(line))
        rarities = (min(counts[mark] for mark in _marks(line)) ** -0.5 for line, _ in self._lines)
        self._chances = list(accumulate(rarities))
        self._labels = [text for each in read_commands() for text in (*each.labels, *each.looks)]

    def draw(self, rng: random.Random) -> Line:
        [(line, is_english)] = rng.choices(self._lines, cum_weights=self._chances)
        if rng.random() < 0.14:
            line, is_english = self._composed(rng), True
        line = [self._swapped(span, is_english, rng) for span in line]
        has_kind = any(span.tag in KINDS for span in line[-1:])
        if is_english and has_kind and not line[-1].relation and rng.random() < 0.25:
            clause = [replace(span, clause=99) for span in rng.choice(self._clauses)]
            line = [*line, Span(" ", None, None, 98), *clause]
        return as_typed(line, rng)

    def _composed(self, rng: random.Random) -> Line:
        """The shortest forms, in which a word has no neighbours to tell what it is."""
        groups: list[list[Sequence[str | None]]] = [
            [("do", "do", "do", "on", "off"), ("n",)],
            [rng.choice([ORDINALS[:5], ORDINALS[-3:], REGIONS, COLOURS, STYLES, STATES]), KINDS],
            [rng.choice([ORDINALS[:5], ORDINALS[-3:], COLOURS]), ("n",), KINDS],
            [ORDINALS[:5], KINDS, (None,), STARTS],
        ]
        line = []
        for tag in map(rng.choice, rng.choices(groups, [3, 4, 2, 1])[0]):
            pool = {"n": self._labels, None: ["from the"]}.get(tag) or self._texts[tag, False]
            line += [Span(rng.choice(pool), tag, None, 0), Span(" ", None, None, 0)]
        return line[:-1]

    def _swapped(self, span: Span, is_english: bool, rng: random.Random) -> Span:
        text = span.text
        if span.tag in ("n", "v") and len(text.split()) < 5:
            if rng.random() < (0.35 if is_english else 0.1):
                is_label = span.tag == "n" and rng.random() < (0.15 if span.relation else 0.5)
                pool = self._labels if is_label else self._texts[span.tag, bool(span.relation)]
                text = rng.choice(pool or [text])
        elif span.tag and span.tag not in ("n", "v") and is_english and rng.random() < 0.15:
            text = rng.choice(self._texts[span.tag, bool(span.relation)] or [text])
        return replace(span, text=text)


def _marks(line: Line) -> set[str | None]:
    return {span.tag for span in line} | {f"[{span.relation}]" for span in line}


def as_typed(line: Line, rng: random.Random) -> Line:
    """At times in another case, with a full stop, or with a letter left out."""
    line = list(line)
    if rng.random() < 0.2:
        line = [replace(span, text=span.text.lower()) for span in line]
    elif rng.random() < 0.2:
        line[0] = replace(line[0], text=line[0].text[:1].upper() + line[0].text[1:])
    place = rng.randrange(len(line))
    if len(text := line[place].text) > 4 and rng.random() < 0.05:
        gap = rng.randrange(1, len(text))
        if text[gap].isalpha():
            line[place] = replace(line[place], text=text[:gap] + text[gap + 1 :])
    return [*line, Span(".", None, None, 100)] if rng.random() < 0.06 else line
