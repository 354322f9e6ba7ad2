"""Says what each word of an instruction is: a name, a value, a colour, part of a relation."""

import re

import numpy as np

from pixeljev_core.models.hub import Checkpoint
from pixeljev_core.models.packaged import read_weights
from pixeljev_core.models.sentences import SentenceEncoder
from pixeljev_core.models.tags import RELATIONS, TAGS, Tagging
from pixeljev_core.models.vectors import Vectors
from pixeljev_core.runtime.device import Hardware
from pixeljev_core.text import CJK

_LETTERS = rf"[^\W{CJK}]+"
# An address or a number is one word. Korean joins particles on, so it goes by the syllable.
_WORD = re.compile(rf"[\uac00-\ud7af]|{_LETTERS}(?:[.@/:,]{_LETTERS})*|\S")


class Tagger:
    def __init__(self, source: Checkpoint, hardware: Hardware) -> None:
        weights = read_weights("tagger")
        self.source, self.revision = source, weights.revision
        self._encoder = SentenceEncoder(source, hardware, weights)
        self._head = weights.tensors["head.weight"], weights.tensors["head.bias"]

    def tag(self, text: str) -> Tagging:
        offsets, states = self._encoder.token_states(text)
        logits = np.einsum("td,cd->tc", states, self._head[0]) + self._head[1]
        begins, ends = np.array(offsets).T
        spans, rows = [], []
        for word in _WORD.finditer(text[: ends.max()]):
            if (covers := (begins < word.end()) & (ends > word.start())).any():
                spans.append(word.span())
                rows.append((logits[covers].mean(axis=0), logits[covers][0]))
        means, firsts = np.reshape(rows, (-1, 2, logits.shape[1])).transpose(1, 0, 2)
        tags, relations, _ = np.split(means, [len(TAGS), len(TAGS) + len(RELATIONS)], axis=1)
        return Tagging(spans, _softmax(tags), _softmax(relations), _softmax(firsts[:, -2:])[:, 1])


def _softmax(logits: Vectors) -> Vectors:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
