"""Draws the matcher's batches, and puts them into tokens."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor

from pixeljev_core.models.bert import Tokens, packed
from pixeljev_core.models.tags import RELATIONS, TAGS
from training.grounding.choices import Asked, Choices, of_commands
from training.grounding.commands import read_commands, read_conventions, read_translations
from training.grounding.variations import Variations, as_typed
from training.markup import Line, text_of

IGNORED = -100
_UNTAGGED = IGNORED, IGNORED, IGNORED
_ROW_TOKENS = 96


@dataclass(frozen=True)
class Texts:
    """Short texts end to end in rows, which spares the padding."""

    tokens: Tensor
    labels: Tensor
    """For each token: its tag, its relation, and whether it starts a clause."""
    is_own: Tensor
    """For each text, which tokens it has."""


@dataclass(frozen=True)
class Batch:
    texts: Texts
    """The phrases to choose from come first."""
    asked: list[int]
    is_shown: Tensor
    """For each text that asks, the phrases of its own screen."""
    is_right: Tensor


class Batches:
    def __init__(
        self, screens: list[Choices], tokenizer: Tokenizer, config: dict[str, Any]
    ) -> None:
        self._screens, self._tokenizer, self._config = screens, tokenizer, config
        self._variations = Variations([asked.line for each in screens for asked in each.asked])
        self._commands = read_commands(), read_conventions(), read_translations()

    def draw(self, rng: random.Random) -> Batch:
        screens = [self._screen(rng) for _ in range(self._config["screens"])]
        phrases = sorted({phrase for screen in screens for phrase in screen.phrases})
        texts: list[str | Line] = [*phrases]
        places, is_shown, is_right = [], [], []
        for screen in screens:
            usable = list(filter(_names_something, screen.asked))
            for asked in rng.sample(usable, min(len(usable), self._config["instructions"])):
                for form in _forms(as_typed(asked.line, rng), asked.is_tagged):
                    places.append(len(texts))
                    texts.append(form)
                    is_shown.append([phrase in screen.phrases for phrase in phrases])
                    is_right.append([phrase in asked.right for phrase in phrases])
        texts += [self._variations.draw(rng) for _ in range(self._config["lines"])]
        masks = torch.tensor(is_shown), torch.tensor(is_right)
        return Batch(end_to_end(self._tokenizer, texts), places, *masks)

    def _screen(self, rng: random.Random) -> Choices:
        if rng.random() < self._config["commands"]:
            return of_commands(rng.choices(self._commands, [5, 2, 2])[0], rng)
        return rng.choice(self._screens)


def _name_in(line: Line) -> str:
    return " ".join(span.text for span in line if span.tag == "n" and not span.relation)


def _names_something(asked: Asked) -> bool:
    """Where only a row, a state or a second step is at fault, the name itself may well fit."""
    has_more = any(span.relation or span.tag not in (None, "n", "do") for span in asked.line)
    return bool(_name_in(asked.line)) and (bool(asked.right) or not has_more)


def _forms(line: Line, is_tagged: bool) -> list[str | Line]:
    """The whole instruction, and its target's name if that is less."""
    whole, name = text_of(line), _name_in(line)
    return [line if is_tagged else whole, *([name.lower()] if name != whole else [])]


def end_to_end(tokenizer: Tokenizer, texts: Sequence[str | Line]) -> Texts:
    """Lines bring their tags."""
    rows: list[list[Tokens]] = [[]]
    places = []
    for text in texts:
        encoding = tokenizer.encode(text if isinstance(text, str) else text_of(text))
        encoding.truncate(_ROW_TOKENS)
        if sum(map(len, rows[-1])) + len(encoding) > _ROW_TOKENS:
            rows.append([])
        start = (len(rows) - 1) * _ROW_TOKENS + sum(map(len, rows[-1]))
        places.append((slice(start, start + len(encoding)), encoding))
        rows[-1].append(encoding.ids)
    labels = np.full((len(rows) * _ROW_TOKENS, 3), IGNORED)
    is_own = np.zeros((len(texts), len(labels)), bool)
    for number, (text, (cells, encoding)) in enumerate(zip(texts, places, strict=True)):
        is_own[number, cells] = True
        if not isinstance(text, str):
            labels[cells] = list(_labels(text, encoding))
    return Texts(packed(rows, _ROW_TOKENS), torch.from_numpy(labels), torch.from_numpy(is_own))


def _labels(line: Line, encoding: Encoding) -> Iterator[tuple[int, int, int]]:
    owners = [span for span in line for _ in span.text]
    clause = None
    for begin, end in encoding.offsets:
        if begin == end:
            yield _UNTAGGED
        else:
            span = owners[end - 1]
            starts = bool(span.relation) and span.clause != clause
            yield TAGS.index(span.tag or ""), RELATIONS.index(span.relation or ""), starts
            clause = span.clause
