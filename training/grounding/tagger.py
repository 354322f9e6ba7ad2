"""Trains the parser's tagger: python -m training.grounding.tagger --out DIR

It learns from training/instructions, with names, values and clauses swapped about. Its dev set
is the cases of training/apps/train, by other writers, so the ranker sees its real mistakes.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch
from tokenizers import Encoding
from torch import Tensor, nn

from pixeljev_core.models.tags import (
    COLOURS,
    KINDS,
    ORDINALS,
    REGIONS,
    RELATIONS,
    STATES,
    STYLES,
    TAGS,
    VERBS,
)
from training.grounding.commands import read_commands
from training.grounding.run import TRAINING, AdaptedEncoder, optimise, start
from training.markup import Span, spans_of
from training.screens.cases import read_written

Line = list[Span]

_NOT_ENGLISH = "languages"
_IGNORED = -100


class Variations:
    """Makes new lines of the written ones, so that the frame is learnt and not the names."""

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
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
        commands = read_commands()
        self._labels = [text for each in commands for text in (*each.labels, *each.looks)]
        # A purpose that starts like a command to point would be tagged otherwise by the writers.
        verbs = tuple(f"{verb.lower()} " for tag in VERBS for verb in self._texts[tag, False])
        purposes = (text for each in commands for text in each.purposes)
        self._purposes = [text for text in purposes if not text.startswith(verbs)]

    def draw(self) -> Line:
        rng = self._rng
        if rng.random() < 0.04:
            return [Span(rng.choice(self._purposes), "n", None, 0)]
        line, is_english = (
            (self._composed(), True) if rng.random() < 0.14 else rng.choice(self._lines)
        )
        line = [self._swapped(span, is_english) for span in line]
        has_kind = any(span.tag in KINDS for span in line[-1:])
        if is_english and has_kind and not line[-1].relation and rng.random() < 0.25:
            clause = [replace(span, clause=99) for span in rng.choice(self._clauses)]
            line = [*line, Span(" ", None, None, 98), *clause]
        if rng.random() < 0.2:
            line = [replace(span, text=span.text.lower()) for span in line]
        elif rng.random() < 0.2:
            line[0] = replace(line[0], text=line[0].text[:1].upper() + line[0].text[1:])
        if rng.random() < 0.06:
            line = [*line, Span(".", None, None, 100)]
        return line

    def _composed(self) -> Line:
        """The shortest forms, in which a word has no neighbours to tell what it is."""
        rng = self._rng
        groups = [
            [("do", "do", "do", "on", "off"), ("n",)],
            [rng.choice([ORDINALS[:5], ("#-1",), REGIONS, COLOURS, STYLES, STATES]), KINDS],
            [rng.choice([ORDINALS[:5], ("#-1",), COLOURS]), ("n",), KINDS],
        ]
        line = []
        for tag in map(rng.choice, rng.choices(groups, [3, 4, 1])[0]):
            pool = self._labels if tag == "n" else self._texts[tag, False]
            line += [Span(rng.choice(pool), tag, None, 0), Span(" ", None, None, 0)]
        return line[:-1]

    def _swapped(self, span: Span, is_english: bool) -> Span:
        rng, text = self._rng, span.text
        if span.tag in ("n", "v") and len(text.split()) < 5:
            if rng.random() < (0.35 if is_english else 0.1):
                is_label = span.tag == "n" and rng.random() < (0.15 if span.relation else 0.5)
                pool = self._labels if is_label else self._texts[span.tag, bool(span.relation)]
                text = rng.choice(pool or [text])
        elif span.tag and span.tag not in ("n", "v") and is_english and rng.random() < 0.15:
            text = rng.choice(self._texts[span.tag, bool(span.relation)] or [text])
        if len(text) > 4 and rng.random() < 0.02:
            place = rng.randrange(1, len(text))
            text = text[:place] + text[place + 1 :]
        return replace(span, text=text)


class Net(nn.Module):
    def __init__(self, rank: int, layers: int) -> None:
        super().__init__()
        self.encoder = AdaptedEncoder("multilingual", rank, layers)
        self.head = nn.Linear(384, len(TAGS) + len(RELATIONS) + 2)

    def encode(self, line: Line) -> Encoding:
        return self.encoder.tokenizer.encode("".join(span.text for span in line))

    def forward(self, lines: Sequence[Line]) -> list[tuple[Tensor, Tensor]]:
        """Logits and labels for each token: its tag, its relation, and if it starts a clause."""
        encodings = [self.encode(line) for line in lines]
        logits = self.head(self.encoder(encodings)[0])
        labels = torch.full((*logits.shape[:2], 3), _IGNORED)
        for row, (line, encoding) in enumerate(zip(lines, encodings, strict=True)):
            labels[row, : len(encoding)] = torch.tensor(list(_labels(line, encoding)))
        parts = logits.split([len(TAGS), len(RELATIONS), 2], -1)
        return list(zip(parts, labels.unbind(-1), strict=True))


def _labels(line: Line, encoding: Encoding) -> Iterator[tuple[int, int, int]]:
    owners = [span for span in line for _ in span.text]
    clause = None
    for begin, end in encoding.offsets:
        if begin == end:
            yield _IGNORED, _IGNORED, _IGNORED
        else:
            span = owners[end - 1]
            starts = bool(span.relation) and span.clause != clause
            yield TAGS.index(span.tag or ""), RELATIONS.index(span.relation or ""), starts
            clause = span.clause


@torch.no_grad()
def score(net: Net, lines: list[Line]) -> str:
    tokens, wrong, whole = 0, 0, 0
    for begin in range(0, len(lines), 64):
        heads = net(lines[begin : begin + 64])[:2]
        real = heads[0][1] != _IGNORED
        misses = real & torch.stack([logits.argmax(-1) != labels for logits, labels in heads]).any(
            0
        )
        tokens, wrong = tokens + int(real.sum()), wrong + int(misses.sum())
        whole += int((~misses.any(1)).sum())
    return f"{1 - wrong / tokens:.1%} of tokens and {whole / len(lines):.1%} of {len(lines)} lines"


def main() -> None:
    run = start("tagger", argparse.ArgumentParser(description=__doc__))
    config = run.config
    net = Net(config["rank"], config["layers"])
    variations = Variations(run.rng)

    def loss() -> Tensor:
        lines = [variations.draw() for _ in range(config["batch"])]
        lines.sort(key=lambda line: len(net.encode(line)))
        short = len(lines) * 5 // 8  # Two passes by length spare most of the padding.
        losses = [
            nn.functional.cross_entropy(logits.flatten(0, 1), labels.flatten(), reduction="sum")
            for logits, labels in net(lines[:short]) + net(lines[short:])
        ]
        return torch.stack(losses).sum() / int(config["batch"])

    for step in optimise(net, loss, config["steps"], config["rate"], every=400):
        files = sorted(TRAINING.glob("apps/train/*/*.cases"))
        dev = [spans_of(case.tagged) for file in files for case in read_written(file)]
        print(f"step {step}: right on dev: {score(net, dev)}", flush=True)
        run.save("tagger", net.encoder.adapter() | dict(net.head.named_parameters("head")))


if __name__ == "__main__":
    main()
