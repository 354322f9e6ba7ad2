"""The paper's adaptation: LoRA on the language side, by candidate-conditioned cross-entropy."""

import hashlib
import json
import random
import time
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from pixeljev_core.classification.letters import letters_task, question_for
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.fitting.draft import STATE_FILE
from pixeljev_core.fitting.lda_init import groups_in, lda_init
from pixeljev_core.fitting.sampling import CASES_A_STEP, Example, epoch_of
from pixeljev_core.fitting.splits import Splits
from pixeljev_core.io.datasets import Question
from pixeljev_core.models.vlm.backbone import Backbone, Head
from pixeljev_core.models.vlm.families import GENERIC
from pixeljev_core.profile import ADAPTER_FOLDER
from pixeljev_core.runtime.progress import in_chunks, tracked

PROJECTIONS = (
    *("q_proj", "k_proj", "v_proj", "o_proj"),
    *("in_proj_qkv", "in_proj_z", "in_proj_b", "in_proj_a", "out_proj"),
)
EPOCHS, LEARNING_RATE = 3, 1e-4
_DROPOUT = 0.05
_SAVE_SECONDS = 60
_TOKENS_A_PASS = 1024
_MOST_FOR_LDA = 1000


def with_adapter(model: Any) -> Any:
    """Vision towers have layers of the same names, so only the decoder's own are taken."""
    decoder = set(model.get_decoder().modules())
    path = next(name for name, module in model.named_modules() if module is model.get_decoder())
    names = {n.rpartition(".")[2] for n, m in model.named_modules() if m in decoder} & set(
        PROJECTIONS
    )
    targets = rf"{path}\..*\.({'|'.join(sorted(names))})"
    settings = LoraConfig(r=16, lora_alpha=32, lora_dropout=_DROPOUT, target_modules=targets)
    adapted: Any = get_peft_model(model, settings)
    for layer in adapted.modules():
        if hasattr(layer, "lora_dropout"):
            layer.lora_dropout["default"] = _Dropout()
    return adapted


class _Dropout(torch.nn.Module):
    """torch draws a random number for each value, on one core. Here a draw serves eight."""

    def forward(self, inputs: Tensor) -> Tensor:
        if not self.training:
            return inputs
        draws = inputs.new_empty(-(-inputs.numel() // 8), dtype=torch.long).random_(-(2**63), None)
        dropped = round(_DROPOUT * 256)
        is_kept = draws.view(torch.uint8)[: inputs.numel()].view(inputs.shape) >= dropped
        return inputs * is_kept.to(inputs.dtype).mul_(256 / (256 - dropped))


def fit_lora(language: Backbone, splits: Splits[Question], folder: Path, seed: int) -> None:
    """Train and save an adapter. A run that was stopped goes on from its state in `folder`."""
    if language.family is GENERIC:
        raise InvalidRequest("model: LoRA needs a Qwen3.5 or SmolVLM backbone; fit a probe instead")
    heads: dict[str, Head] = {}
    fit, development = (
        _examples(language, cases, heads) for cases in (splits.fit, splits.development)
    )
    identity = [
        language.source.revision,
        language.hardware.precision,
        seed,
        list(heads),
        [(e.question, e.answer) for e in fit + development],
    ]
    torch.manual_seed(seed)
    adapted = with_adapter(language.model)
    run = _Run(adapted, folder / STATE_FILE, hashlib.sha256(repr(identity).encode()).hexdigest())

    if not run.step:
        _start_on_discriminants(language, adapted, fit)

    epochs = [epoch_of(fit, random.Random(f"{seed} {n}"), n == 0) for n in range(EPOCHS)]
    steps = [(step, step is epoch[-1]) for epoch in epochs for step in epoch]
    for step, ends_epoch in tracked(steps[run.step :], "Training"):
        torch.manual_seed(random.Random(f"{seed} step {run.step}").getrandbits(32))
        adapted.train()
        for right, _ in _answer_scores(language, step):
            (-right.sum() / CASES_A_STEP).backward()
        run.advance(pace=min(1, 2 * (1 - run.step / len(steps))))  # slowing from halfway
        if ends_epoch:
            adapted.eval()
            run.keep_if_best(_rating(language, development))
        run.save_now_and_then()

    adapted.load_state_dict(run.best, strict=False)
    adapted.peft_config["default"].base_model_name_or_path = language.source.name
    adapted.save_pretrained(folder / ADAPTER_FOLDER, save_embedding_layers=False)
    (folder / ADAPTER_FOLDER / "README.md").unlink(missing_ok=True)


@torch.no_grad()
def _start_on_discriminants(language: Backbone, adapted: Any, examples: list[Example]) -> None:
    examples = random.Random(0).sample(examples, min(len(examples), _MOST_FOR_LDA))
    answers = [example.options[example.answer] for example in examples]
    if len(groups_in(answers)) > 1:
        with lda_init(adapted.eval(), answers):
            _rating(language, examples)


def _examples(language: Backbone, cases: list[Question], heads: dict[str, Head]) -> list[Example]:
    """The vision tower is frozen, so each image is encoded once, into `heads`."""
    examples = []
    for case in tracked([case for case in cases if case.answer is not None], "Encoding images"):
        task = letters_task(case.request)
        question, head = question_for(task), None
        language.write(question)  # refuses one that is too long
        if picture := task.picture:
            if picture.sha256 not in heads:
                with torch.no_grad():
                    heads[picture.sha256] = language.head(picture).to("cpu")
            head = heads[picture.sha256]
        answer = [candidate.id for candidate in task.candidates].index(case.answer)  # type: ignore[arg-type]
        examples.append(Example(head, task.instruction, tuple(question.options), answer))
    if not examples:
        raise InvalidRequest("data: has too few cases with an answer to train on; add more")
    return examples


def _answer_scores(
    language: Backbone, examples: Sequence[Example]
) -> Iterator[tuple[Tensor, Tensor]]:
    """Batch by batch: each answer's log-probability by the paper's equation 2, and if it led."""
    model, rows = language.model, []
    for example in examples:
        prompt = language.prompter.write(*example.question, with_image=bool(example.head))
        ids = torch.tensor([language.tail(prompt, bool(example.head))], device=language.device)
        rows.append((example, *language.joined(example.head and example.head.to(ids.device), ids)))
    letters = model.get_output_embeddings().weight[language.prompter.slots].float()
    for (shape, count), alike in groupby(rows, lambda row: (row[2].shape, len(row[0].options))):
        while batch := list(islice(alike, max(1, _TOKENS_A_PASS // shape[-1]))):
            cases, embeddings, positions = zip(*batch, strict=True)
            hidden = model.get_decoder()(
                inputs_embeds=torch.cat(embeddings),
                position_ids=torch.cat(positions, -2),
                use_cache=False,
            ).last_hidden_state
            shares = (hidden[:, -1].float() @ letters[:count].T).log_softmax(-1)
            right = shares[range(len(cases)), [case.answer for case in cases]]
            yield right, right == shares.amax(-1)


@torch.no_grad()
def _rating(language: Backbone, examples: list[Example]) -> list[float]:
    """Higher is better: the right answers, and then the log-likelihood."""
    parts = [
        p for chunk in in_chunks(examples, "Checking", 8) for p in _answer_scores(language, chunk)
    ]
    right, led = map(torch.cat, zip(*parts, strict=True))
    return [int(led.sum()), float(right.sum())]


class _Run:
    """The optimiser and the best weights so far, saved so that a stopped run can go on."""

    def __init__(self, adapted: Any, file: Path, identity: str) -> None:
        self._weights = {name: p for name, p in adapted.named_parameters() if p.requires_grad}
        self._optimiser = torch.optim.AdamW(self._weights.values(), LEARNING_RATE)
        self._file, self._identity, self._saved_at = file, identity, time.monotonic()
        self.step, self._rating = 0, [-1.0]
        self.best: dict[str, Tensor] = {}
        if file.exists():
            self._resume()

    def advance(self, pace: float) -> None:
        self._optimiser.param_groups[0]["lr"] = LEARNING_RATE * pace
        torch.nn.utils.clip_grad_norm_(self._weights.values(), 1.0)
        self._optimiser.step()
        self._optimiser.zero_grad()
        self.step += 1

    def keep_if_best(self, rating: list[float]) -> None:
        if rating > self._rating:
            self._rating, self.best = (
                rating,
                {k: p.detach().clone() for k, p in self._weights.items()},
            )

    def save_now_and_then(self) -> None:
        if time.monotonic() - self._saved_at < _SAVE_SECONDS:
            return
        tensors = {f"best {name}": tensor for name, tensor in self.best.items()}
        for name, weight in self._weights.items():
            parts = {"weight": weight.detach(), **self._optimiser.state[weight]}
            tensors |= {f"{part} {name}": tensor for part, tensor in parts.items()}
        draft = self._file.with_suffix(".draft")
        save_file(tensors, draft, {"run": json.dumps([self._identity, self.step, self._rating])})
        draft.replace(self._file)
        self._saved_at = time.monotonic()

    def _resume(self) -> None:
        with safe_open(self._file, "pt") as file:
            identity, step, rating = json.loads(file.metadata()["run"])
        if identity != self._identity:  # Other data, or another model or seed: start again.
            return
        self.step, self._rating = step, rating
        for key, tensor in load_file(self._file).items():
            part, name = key.split()
            weight = self._weights[name]
            if part == "best":
                self.best[name] = tensor.clone()
            elif part == "weight":
                weight.data.copy_(tensor)
            else:
                self._optimiser.state[weight][part] = tensor.to(
                    None if part == "step" else weight.device, copy=True
                )
