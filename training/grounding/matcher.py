"""Teaches an encoder what labels are for: python -m training.grounding.matcher ROLE --out DIR

ROLE is english or multilingual. It learns from training/commands, of which one in twenty is the
dev set: each of their purposes must find its own label among theirs.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations

import torch
from torch import Tensor, nn

from training.grounding.commands import Command, read_commands, read_conventions, read_translations
from training.grounding.run import AdaptedEncoder, optimise, start

_SCALE = 20
_CARRIERS = ("i want to {}", "open {}", "go to {}", "show {}", "the {}", "{} please", "{} page")
_NEIGHBOURS = 4  # Like commands stand together in a file, and make hard negatives.


class Pairs:
    """Draws ways to ask for a command, each with one of its labels."""

    def __init__(
        self, commands: list[Command], with_translations: bool, rng: random.Random
    ) -> None:
        self._commands, self._rng = commands, rng
        self._translations = read_translations() if with_translations else []
        self._foreign = {e.lower(): others for names, others in self._translations for e in names}
        self._meanings: dict[str, set[str]] = defaultdict(set)
        for command in commands:
            labels = {label.lower() for label in command.labels}
            for text in (*command.labels, *command.looks, *command.purposes):
                self._meanings[text.lower()] |= labels
        for names, others in self._translations:
            texts = {text.lower() for text in (*names, *others)}
            texts |= {text for name in names for text in self._meanings[name.lower()]}
            for text in (*names, *others):
                self._meanings[text.lower()] |= texts
        self._minimal_pairs = [] if with_translations else _minimal_pairs(commands)

    def draw(self, count: int) -> list[tuple[str, str]]:
        rng, pairs = self._rng, []
        for names, others in rng.sample(self._translations, count * 5 // 8 if self._foreign else 0):
            pairs.append((rng.choice(others), rng.choice(rng.choice([names, names, others]))))
        for rivals in rng.sample(self._minimal_pairs, count // 6 if self._minimal_pairs else 0):
            pairs += [(label, rng.choice(command.labels)) for label, command in rivals]
            pairs[-1] = pairs[-1][::-1]  # so that one label is asked, and the other is a negative
        while len(pairs) < count:
            first = rng.randrange(len(self._commands))
            pairs += map(self._pair, self._commands[first : first + _NEIGHBOURS])
        return [(asked.lower(), label.lower()) for asked, label in pairs[:count]]

    def fits(self, asked: str, label: str) -> bool:
        return asked == label or label in self._meanings.get(asked, ())

    def _pair(self, command: Command) -> tuple[str, str]:
        rng, label = self._rng, self._rng.choice(command.labels)
        other = rng.choice(command.labels)
        pools = [command.purposes] * 5 + [command.looks] * 2 + [[other] * (other != label)] * 2
        pools.append([rng.choice(_CARRIERS).format(other)])
        asked = rng.choice(rng.choice([pool for pool in pools if pool]))
        if rng.random() < 0.25:
            label = rng.choice(self._foreign.get(label.lower(), [label]))
        return asked, label


def _minimal_pairs(commands: list[Command]) -> list[tuple[tuple[str, Command], ...]]:
    """Labels of neighbouring commands that differ in one word, as opposites do."""
    frames = defaultdict(list)
    for place, command in enumerate(commands):
        for label in command.labels:
            words = label.lower().split()
            for gap in range(len(words) if len(words) > 1 else 0):
                frames[*words[:gap], "", *words[gap + 1 :]].append((place, label))
    return [
        ((one, commands[first]), (other, commands[second]))
        for entries in frames.values()
        for (first, one), (second, other) in permutations(entries, 2)
        if 0 < abs(first - second) <= _NEIGHBOURS and one != other
    ]


def embed(encoder: AdaptedEncoder, texts: Sequence[str]) -> Tensor:
    """In two batches by length, which spares most of the padding."""
    encodings = encoder.tokenizer.encode_batch(list(texts))
    order = torch.tensor([len(each) for each in encodings]).argsort()
    vectors = []
    for part in order.tensor_split([len(order) * 5 // 8]):
        states, real = encoder([encodings[index] for index in part])
        vectors.append((states * real[..., None]).sum(1))
    return nn.functional.normalize(torch.cat(vectors))[order.argsort()]


@torch.no_grad()
def score(encoder: AdaptedEncoder, dev: list[Command]) -> str:
    asked = [(text.lower(), place) for place, each in enumerate(dev) for text in each.purposes]
    labels = embed(encoder, [each.labels[0].lower() for each in dev])
    chosen = (embed(encoder, [text for text, _ in asked]) @ labels.T).argmax(1)
    share = (chosen == torch.tensor([place for _, place in asked])).float().mean()
    return f"{share:.1%} of {len(asked)} purposes among {len(dev)} labels"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("role", choices=["english", "multilingual"])
    run = start("matcher", parser)
    config, role, commands = run.config, run.given.role, read_commands()
    dev = commands[19::20]
    learnt = [command for command in commands if command not in dev]
    learnt += read_conventions() * 2 if role == "english" else []
    pairs = Pairs(learnt, role == "multilingual", run.rng)
    encoder = AdaptedEncoder(role, config["rank"])

    def loss() -> Tensor:
        asked, labels = zip(*pairs.draw(config["batch"]), strict=True)
        logits = _SCALE * embed(encoder, asked) @ embed(encoder, labels).T
        is_own = torch.eye(len(asked), dtype=torch.bool)
        also_fits = torch.tensor([[pairs.fits(one, label) for label in labels] for one in asked])
        logits = logits.masked_fill(also_fits & ~is_own, -torch.inf)
        return -(logits.log_softmax(1)[is_own] + logits.log_softmax(0)[is_own]).mean()

    print(f"step 0: right on dev: {score(encoder, dev)}", flush=True)
    for step in optimise(encoder, loss, config["steps"][role], config["rate"], every=70):
        print(f"step {step}: right on dev: {score(encoder, dev)}", flush=True)
        run.save(f"matcher-{role}", encoder.adapter())


if __name__ == "__main__":
    main()
