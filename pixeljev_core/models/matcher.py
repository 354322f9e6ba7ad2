"""The text model for screens: it tags an instruction, and compares it with labels."""

import re

import numpy as np
import torch
from torch import Tensor

from pixeljev_core.calibration import softmax
from pixeljev_core.models.bert import Bert, packed
from pixeljev_core.models.hub import Checkpoint
from pixeljev_core.models.packaged import read_weights
from pixeljev_core.models.sentences import SentenceEncoder, load_bert
from pixeljev_core.models.tags import HEADS, Tagging
from pixeljev_core.models.vectors import unit_rows
from pixeljev_core.runtime.device import Hardware
from pixeljev_core.runtime.kernels import memory
from pixeljev_core.text import CJK

_LETTERS = rf"[^\W{CJK}]+"
_JOINT = r"[.@/:,]|-(?=v?\d)"
# An address or a number is one word. Korean joins particles on, so it goes by the syllable.
_WORD = re.compile(rf"[\uac00-\ud7af]|{_LETTERS}(?:(?:{_JOINT}){_LETTERS})*|\S")


def token_features(bert: Bert, batch: Tensor, states: Tensor) -> Tensor:
    """A sentence encoder makes its tokens alike, so the tagger also sees the word itself."""
    words = bert.words[batch[0].to(bert.words.device)].to(states)
    return torch.nn.functional.layer_norm(torch.stack([states, words], -2), [bert.width]).flatten(
        -2
    )


class Matcher(SentenceEncoder):
    def __init__(self, source: Checkpoint, hardware: Hardware) -> None:
        weights = read_weights("matcher")
        bert, learnt = load_bert(source), weights.tensors
        for name, layer in bert.named_modules(prefix="bert"):
            if isinstance(layer, torch.nn.Linear):
                up, down = (torch.from_numpy(learnt[f"{name}.lora_{part}.weight"]) for part in "BA")
                stored, layer.weight.data = layer.weight.data, torch.addmm(layer.weight, up, down)
                memory.discard(stored)
        super().__init__(source, hardware, bert)
        self.revision = weights.revision
        self._head = learnt["tagger.weight"], learnt["tagger.bias"]

    @torch.inference_mode()
    def tag(self, text: str) -> Tagging:
        encoding = self._tokenizer.encode(text)
        batch = packed([[encoding.ids]], len(encoding)).to(self._device)
        states = self._bert(batch)
        [features] = token_features(self._bert, batch, states).cpu().numpy()
        logits = np.einsum("td,cd->tc", features, self._head[0]) + self._head[1]
        begins, ends = np.array(encoding.offsets).T
        spans, rows = [], []
        for word in _WORD.finditer(text[: ends.max()]):
            if (covers := (begins < word.end()) & (ends > word.start())).any():
                spans.append(word.span())
                rows.append((logits[covers].mean(axis=0), logits[covers][0]))
        means, firsts = np.reshape(rows, (-1, 2, sum(HEADS))).transpose(1, 0, 2)
        tags, relations, _ = np.split(means, np.cumsum(HEADS[:2]), axis=1)
        [vector] = unit_rows(states.sum(1))
        starts = softmax(firsts[:, -2:])[:, 1]
        return Tagging(spans, softmax(tags), softmax(relations), starts, vector)
