"""Trains the matcher: python -m training.grounding.matcher SCREENS --out DIR

It learns from training/wireframes, training/instructions and training/commands. SCREENS is what
training.screens rendered of training/apps/train. That is only the dev set, so that the ranker is
fitted on the matcher's real mistakes.
"""

import argparse
from pathlib import Path

import torch
from torch import Tensor, nn

from pixeljev_core.models.bert import Bert
from pixeljev_core.models.matcher import token_features
from pixeljev_core.models.registry import ModelRegistry
from pixeljev_core.models.sentences import read_tokenizer
from pixeljev_core.models.tags import HEADS
from training.grounding import choices
from training.grounding.batches import IGNORED, Batch, Batches, Texts, end_to_end
from training.markup import Line, spans_of, text_of
from training.run import TRAINING, Run, optimise, start, surprise
from training.screens.cases import read_written

_SCALE, _NONE = 20, 0.5  # for cosines


class Lora(nn.Module):
    def __init__(self, frozen: nn.Linear, rank: int, dtype: torch.dtype) -> None:
        super().__init__()
        self.frozen = frozen.to(dtype)
        self.lora_A = nn.Linear(frozen.in_features, rank, bias=False)
        self.lora_B = nn.Linear(rank, frozen.out_features, bias=False)
        nn.init.zeros_(self.lora_B.weight)

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = inputs.to(self.frozen.weight.dtype)
        return torch.add(self.frozen(inputs), self.lora_B(self.lora_A(inputs)))


class Net(nn.Module):
    def __init__(self, folder: Path, run: Run) -> None:
        super().__init__()
        self.run, self.tokenizer, self.bert = run, read_tokenizer(folder), Bert(folder)
        self.tagger = nn.Linear(2 * self.bert.width, sum(HEADS))
        for layer in self.bert.layers:
            for name, part in list(layer.named_children()):
                if isinstance(part, nn.Linear):
                    setattr(layer, name, Lora(part, run.config["rank"], run.dtype))
        self.to(run.given.device)

    def forward(self, texts: Texts) -> tuple[Tensor, tuple[Tensor, ...]]:
        """A unit vector for each text, and the three heads' logits for each token."""
        tokens = texts.tokens.to(self.run.given.device)
        with self.run.autocast():
            states = self.bert(tokens)
        vectors = nn.functional.normalize(texts.is_own.to(states) @ states.flatten(0, 1))
        logits = self.tagger(token_features(self.bert, tokens, states).flatten(0, 1))
        return vectors.cpu(), logits.cpu().split(HEADS, -1)

    def loss(self, batch: Batch) -> Tensor:
        vectors, heads = self(batch.texts)
        pairs = zip(heads, batch.texts.labels.unbind(-1), strict=True)
        tagging = torch.stack([nn.functional.cross_entropy(*pair) for pair in pairs]).sum()
        logits = _SCALE * (vectors[batch.asked] @ vectors[: batch.is_shown.shape[1]].T - _NONE)
        has_answer = batch.is_right.any(1, True)
        is_right = torch.cat([batch.is_right, ~has_answer], 1)
        # Among a screen's own phrases, and among all the batch's, of which a few may also fit.
        own, all_ = (
            surprise(logits.masked_fill(~is_shown, -1e4), is_right)
            for is_shown in (batch.is_shown, batch.is_shown | has_answer)
        )
        return torch.add((own + all_) / 2, tagging, alpha=self.run.config["tagging"])


def score_tags(net: Net, lines: list[Line]) -> str:
    whole = 0
    for begin in range(0, len(lines), 64):
        texts = end_to_end(net.tokenizer, lines[begin : begin + 64])
        found = torch.stack([head.argmax(-1) for head in net(texts)[1][:2]], -1)
        is_wrong = ((found != texts.labels[:, :2]) & (texts.labels[:, :2] != IGNORED)).any(1)
        whole += int((~(texts.is_own & is_wrong).any(1)).sum())
    return f"{whole / len(lines):.1%} of {len(lines)} lines are tagged as their writers did"


def score_purposes(net: Net, screens: list[choices.Choices]) -> str:
    hits = []
    for screen in screens:
        texts = [*screen.phrases, *(text_of(asked.line) for asked in screen.asked)]
        phrases, wishes = net(end_to_end(net.tokenizer, texts))[0].tensor_split(
            [len(screen.phrases)]
        )
        for asked, best in zip(screen.asked, (wishes @ phrases.T).argmax(1), strict=True):
            hits.append(screen.phrases[best] in asked.right)
    return f"{sum(hits) / len(hits):.1%} of {len(hits)} purposes are nearest to their own label"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("screens", type=Path)
    run = start("matcher", parser)
    config, net = run.config, Net(ModelRegistry(device="cpu").locate("matcher").folder, run)
    batches = run.batches(Batches(choices.of_wireframes(), net.tokenizer, config).draw)
    for _ in optimise(net, lambda: net.loss(next(batches)), config["steps"], config["rate"], 10):
        run.save(
            "matcher", {k: value for k, value in net.named_parameters() if value.requires_grad}
        )

    files = sorted(TRAINING.glob("apps/train/*/*.cases"))
    lines = [spans_of(case.tagged) for file in files for case in read_written(file)]
    with torch.no_grad():
        print(score_tags(net, lines))
        print(score_purposes(net, choices.of_purposes(run.given.screens)))


if __name__ == "__main__":
    main()
