"""Runs the backbone up to its first answer token and reads the letters' log-probabilities."""

import copy
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor
from transformers import AutoConfig, AutoModelForImageTextToText, AutoProcessor

from pixeljev_core import limits
from pixeljev_core.errors import InvalidRequest, PixelJevError
from pixeljev_core.images import Picture
from pixeljev_core.language.families import GENERIC, PIXEL_BUDGET, family_of
from pixeljev_core.language.prompt import Prompter
from pixeljev_core.language.question import Question
from pixeljev_core.runtime.buckets import in_buckets
from pixeljev_core.runtime.cache import Cache
from pixeljev_core.runtime.hardware import best_dtype, load_model
from pixeljev_core.runtime.hub import Checkpoint
from pixeljev_core.runtime.kernels import pack

LogProbabilities = NDArray[np.float32]


@dataclass(frozen=True)
class Prefix:
    """The model's state after the image, from which any question about it continues."""

    state: Any
    next_position: int


class LanguageModel:
    def __init__(
        self, source: Checkpoint, device: torch.device, dtype: torch.dtype | None = None
    ) -> None:
        self.source, self.device = source, device
        try:
            self.family = family_of(AutoConfig.from_pretrained(source.folder).model_type)
            self.processor = AutoProcessor.from_pretrained(source.folder)
        except (OSError, ValueError, ImportError) as error:
            raise PixelJevError(f"could not load the model {source.name}: {error}") from error
        self.model = load_model(
            AutoModelForImageTextToText,
            source,
            device,
            dtype or best_dtype(device),
            tuned=self.family is not GENERIC,
        )
        self.prompter = Prompter(self.processor, self.family)
        self.cache: Cache[Prefix] = Cache(128 * 2**20, _bytes_of)

    def prepare_to_serve(self, adapter: Path | None = None) -> None:
        """Merge a LoRA adapter, if there is one, and give up being trainable for speed."""
        if adapter:
            from peft import PeftModel

            self.model = PeftModel.from_pretrained(self.model, adapter).merge_and_unload()
        if self.family.image_end:
            pack(self.model)

    @torch.inference_mode()
    def read(self, questions: Sequence[Question]) -> list[LogProbabilities]:
        """For each question, its letters' log-probabilities over the whole vocabulary."""
        by_picture = defaultdict(list)
        for index, question in enumerate(questions):
            by_picture[question.picture and question.picture.sha256].append(index)
        answers = {}
        for indices in by_picture.values():
            picture = questions[indices[0]].picture
            prompts = [self.write(questions[index]) for index in indices]
            ask = self._ask_sharing if self.family.image_end else self._ask_plainly
            for index, logits in zip(indices, ask(picture, prompts), strict=True):
                slots = self.prompter.slots[: len(questions[index].options)]
                answers[index] = logits.float().log_softmax(-1)[slots].cpu().numpy()
        return [answers[index] for index in range(len(questions))]

    @torch.inference_mode()
    def generate(self, question: Question) -> str:
        """An ordinary greedy reply: the baseline that the readout is compared with."""
        inputs = self.inputs(question.picture, self.write(question))
        tokens = self.model.generate(**inputs, max_new_tokens=128, do_sample=False)
        return str(
            self.processor.decode(
                tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True
            )
        )

    def write(self, question: Question) -> str:
        prompt = self.prompter.write(question.instruction, question.options, bool(question.picture))
        if len(prompt.encode()) > limits.PROMPT_TOKENS < len(self.prompter.tokens(prompt)):
            raise InvalidRequest(
                f"instruction and candidates: are over {limits.PROMPT_TOKENS} tokens; shorten them"
            )
        return prompt

    def inputs(self, picture: Picture | None, text: str) -> Any:
        """The processor's tensors for a prompt, within the pixel budget."""
        options: dict[str, Any] = {"add_special_tokens": False, "return_tensors": "pt"}
        if picture:
            options |= {"images": [[self._framed(picture)]], **self.family.image_options}
        return self.processor(text=[text], **options).to(self.device, self.model.dtype)

    def split(self, prompt: str) -> tuple[str, list[int]]:
        """A prompt's text up to the end of its image, and the tokens after that."""
        head, end, tail = prompt.rpartition(str(self.family.image_end))
        return head + end, self.prompter.tokens(tail)

    def embed(self, picture: Picture, head: str) -> tuple[Tensor, Tensor]:
        """The embeddings and positions of a prompt's head, with the image encoded in place."""
        inputs, core = self.inputs(picture, head), self.model.model
        ids = inputs["input_ids"]
        is_image = ids == self.model.config.image_token_id
        if int(is_image.sum()) * (self.family.pixels_per_token or 0) > PIXEL_BUDGET:
            raise PixelJevError("model: its processor ignored the pixel budget")
        pixels = {k: v for k, v in inputs.items() if k.startswith(("pixel_", "image_"))}
        embeddings = core.get_input_embeddings()(ids)
        embeddings[is_image] = core.get_image_features(**pixels, return_dict=True).pooler_output[0]
        if hasattr(core, "get_rope_index"):  # An image spans fewer positions than it has tokens.
            return embeddings, core.get_rope_index(**inputs)[0]
        return embeddings, torch.arange(ids.shape[1], device=self.device)[None]

    def _ask_sharing(self, picture: Picture | None, prompts: list[str]) -> list[Tensor]:
        heads, rows = zip(*map(self.split, prompts), strict=True)
        prefix = Prefix(None, 0)
        if picture:
            prefix = self.cache.get(picture.sha256, lambda: self._prefill(picture, heads[0]))
        # Each row holds a copy of the state, so a row counts as at least 64 tokens.
        return in_buckets(
            rows,
            lambda row: max(64, -(-len(row) // 32) * 32),
            lambda batch, _: self._continue(prefix, batch),
            budget=1024,
        )

    def _prefill(self, picture: Picture, head: str) -> Prefix:
        embeddings, positions = self.embed(picture, head)
        decoder = self.model.get_decoder()
        output = decoder(inputs_embeds=embeddings, position_ids=positions, use_cache=True)
        return Prefix(output.cache, int(positions.max()) + 1)

    def _continue(self, prefix: Prefix, rows: list[list[int]]) -> Tensor:
        # Recurrent layers overwrite their state, and would take padding on the left for text.
        state = copy.deepcopy(prefix.state)
        if state is not None and len(rows) > 1:
            state.reorder_cache(torch.zeros(len(rows), dtype=torch.long, device=self.device))
        width = max(map(len, rows))
        ids = torch.tensor([row + [0] * (width - len(row)) for row in rows], device=self.device)
        positions = torch.arange(width, device=self.device).expand_as(ids) + prefix.next_position
        hidden = self.model.get_decoder()(
            input_ids=ids, position_ids=positions, cache=state, use_cache=state is not None
        ).last_hidden_state
        last = hidden[range(len(rows)), [len(row) - 1 for row in rows]]
        logits: Tensor = self.model.get_output_embeddings()(last)
        return logits

    def _ask_plainly(self, picture: Picture | None, prompts: list[str]) -> list[Tensor]:
        return [
            self.model(**self.inputs(picture, prompt), logits_to_keep=1, use_cache=False).logits[
                0, -1
            ]
            for prompt in prompts
        ]

    def _framed(self, picture: Picture) -> Image.Image:
        image = picture.to_pil(detail=512)
        if (least := max(image.size) // 100) > min(image.size):  # Processors refuse slivers.
            image = image.resize((max(image.width, least), max(image.height, least)))
        excess = (image.width * image.height / PIXEL_BUDGET) ** 0.5
        if excess > 1 and not self.family.image_options:
            image = image.resize((int(image.width / excess), int(image.height / excess)))
        return image


def _bytes_of(prefix: Prefix) -> int:
    fields = [value for layer in prefix.state.layers for value in vars(layer).values()]
    fields += [value for field in fields if isinstance(field, dict) for value in field.values()]
    return sum(field.nbytes for field in fields if isinstance(field, Tensor))
