"""The paper's adaptation: LoRA on the language side, by candidate-conditioned cross-entropy."""

import hashlib
import json
import random
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from pixeljev_core.cases import Case
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.fitting.splits import Splits
from pixeljev_core.language.model import LanguageModel
from pixeljev_core.language.question import Question
from pixeljev_core.profile import ADAPTER_FOLDER
from pixeljev_core.progress import tracked
from pixeljev_core.scorers.letters import question_for
from pixeljev_core.task import prepare

PROJECTIONS = (
    *("q_proj", "k_proj", "v_proj", "o_proj"),
    *("in_proj_qkv", "in_proj_z", "in_proj_b", "in_proj_a", "out_proj"),
)
EPOCHS, LEARNING_RATE, BATCH = 3, 1e-4, 4
STATE_FILE = "training.safetensors"
_SAVE_SECONDS = 60


@dataclass(frozen=True)
class Example:
    question: Question
    """Without its picture, which `head` stands for."""
    head: tuple[Tensor, Tensor] | None
    answer: int


def with_adapter(model: Any) -> Any:
    """Vision towers have layers of the same names, so only the decoder's own are taken."""
    decoder = set(model.get_decoder().modules())
    path = next(name for name, module in model.named_modules() if module is model.get_decoder())
    names = {n.rpartition(".")[2] for n, m in model.named_modules() if m in decoder} & set(
        PROJECTIONS
    )
    targets = rf"{path}\..*\.({'|'.join(sorted(names))})"
    return get_peft_model(
        model, LoraConfig(r=16, lora_alpha=32, lora_dropout=0.05, target_modules=targets)
    )


def fit_lora(language: LanguageModel, splits: Splits, folder: Path, seed: int) -> None:
    """Train and save an adapter. A run that was stopped goes on from its state in `folder`."""
    if not language.family.image_end:
        raise InvalidRequest("model: LoRA needs a Qwen3.5 or SmolVLM backbone; fit a probe instead")
    heads: dict[str, tuple[Tensor, Tensor]] = {}
    fit, development = (
        _examples(language, cases, heads) for cases in (splits.fit, splits.development)
    )
    identity = [
        language.source.revision,
        seed,
        list(heads),
        [(e.question, e.answer) for e in fit + development],
    ]
    torch.manual_seed(seed)
    adapted = with_adapter(language.model)
    run = _Run(adapted, folder / STATE_FILE, hashlib.sha256(repr(identity).encode()).hexdigest())

    steps = -(-len(fit) // BATCH)
    for step in tracked(range(run.step, EPOCHS * steps), "Training"):
        epoch, place = divmod(step, steps)
        order = random.Random(f"{seed} {epoch}").sample(fit, len(fit))
        rng = random.Random(f"{seed} step {step}")
        torch.manual_seed(rng.getrandbits(32))
        adapted.train()
        for example in order[place * BATCH : (place + 1) * BATCH]:
            example = _permuted(example, rng)
            (-_log_probabilities(language, example)[example.answer] / BATCH).backward()
        run.advance()
        if place == steps - 1:
            adapted.eval()
            run.keep_if_best(_rating(language, development))
        run.save_now_and_then()

    adapted.load_state_dict(run.best, strict=False)
    adapted.peft_config["default"].base_model_name_or_path = language.source.name
    adapted.save_pretrained(folder / ADAPTER_FOLDER, save_embedding_layers=False)
    (folder / ADAPTER_FOLDER / "README.md").unlink(missing_ok=True)


def _examples(
    language: LanguageModel, cases: list[Case], heads: dict[str, tuple[Tensor, Tensor]]
) -> list[Example]:
    """The vision tower is frozen, so each image is encoded once, into `heads`."""
    examples = []
    for case in tracked([case for case in cases if case.answer is not None], "Encoding images"):
        task = prepare(case.asked_by("letters"))
        question, head = question_for(task), None
        if picture := task.picture:
            if picture.sha256 not in heads:
                with torch.no_grad():
                    encoded = language.embed(picture, language.split(language.write(question))[0])
                heads[picture.sha256] = encoded[0].cpu(), encoded[1].cpu()
            head = heads[picture.sha256]
        answer = [candidate.id for candidate in task.candidates].index(case.answer)  # type: ignore[arg-type]
        examples.append(Example(replace(question, picture=None), head, answer))
    if not examples:
        raise InvalidRequest("data: has too few cases with an answer to train on; add more")
    return examples


def _permuted(example: Example, rng: random.Random) -> Example:
    options = example.question.options
    order = rng.sample(range(len(options)), len(options))
    question = replace(example.question, options=[options[index] for index in order])
    return Example(question, example.head, order.index(example.answer))


def _log_probabilities(language: LanguageModel, example: Example) -> Tensor:
    """The paper's equation 2, with gradients."""
    model, question = language.model, example.question
    prompt = language.prompter.write(
        question.instruction, question.options, example.head is not None
    )
    ids = torch.tensor([language.split(prompt)[1]], device=language.device)
    embeddings, positions = (
        model.get_input_embeddings()(ids),
        torch.arange(ids.shape[1]).to(ids)[None],
    )
    if example.head:
        head, head_positions = (tensor.to(language.device) for tensor in example.head)
        positions = (positions + head_positions.max() + 1).expand(*head_positions.shape[:-1], -1)
        embeddings, positions = (
            torch.cat([head, embeddings], 1),
            torch.cat([head_positions, positions], -1),
        )
    hidden = model.get_decoder()(inputs_embeds=embeddings, position_ids=positions, use_cache=False)[
        0
    ]
    letters = model.get_output_embeddings().weight[language.prompter.slots[: len(question.options)]]
    logits: Tensor = letters.float() @ hidden[0, -1].float()
    return logits.log_softmax(-1)


@torch.no_grad()
def _rating(language: LanguageModel, examples: list[Example]) -> list[float]:
    """Higher is better: the right answers, and then the log-likelihood."""
    rows = [(_log_probabilities(language, e), e.answer) for e in tracked(examples, "Checking")]
    return [sum(int(row.argmax()) == a for row, a in rows), sum(float(row[a]) for row, a in rows)]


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

    def advance(self) -> None:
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
