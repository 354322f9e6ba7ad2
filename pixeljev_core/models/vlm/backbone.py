"""A vision-language model, and how a question becomes its input."""

from dataclasses import dataclass
from typing import Any

import torch
from PIL import Image
from torch import Tensor
from transformers import AutoConfig, AutoModelForImageTextToText, AutoProcessor

from pixeljev_core import limits
from pixeljev_core.errors import InvalidRequest, PixelJevError
from pixeljev_core.io.images import Picture
from pixeljev_core.models.hub import Checkpoint
from pixeljev_core.models.loading import load_model
from pixeljev_core.models.vlm.families import GENERIC, PIXEL_BUDGET, family_of
from pixeljev_core.models.vlm.prompt import OPENING, Prompter
from pixeljev_core.models.vlm.question import Question
from pixeljev_core.models.vlm.towers import tower_of
from pixeljev_core.runtime.device import Hardware
from pixeljev_core.runtime.kernels.layers import quantise


@dataclass(frozen=True)
class Head:
    """The start of every prompt about one image, with the image encoded in its place."""

    embeddings: Tensor
    positions: Tensor

    def to(self, device: torch.device | str) -> "Head":
        return Head(self.embeddings.to(device), self.positions.to(device))


class Backbone:
    def __init__(self, source: Checkpoint, hardware: Hardware, training: bool = False) -> None:
        self.source, self.device, self.hardware = source, hardware.device, hardware
        try:
            self.family = family_of(AutoConfig.from_pretrained(source.folder).model_type)
            self.processor = AutoProcessor.from_pretrained(source.folder)
        except (OSError, ValueError, ImportError) as error:
            raise PixelJevError(f"could not load the model {source.name}: {error}") from error
        is_known = self.family is not GENERIC
        if hardware.int8 and not is_known:
            raise PixelJevError("precision: int8 needs a Qwen3.5 or SmolVLM backbone")
        self.model = load_model(AutoModelForImageTextToText, source, hardware, tuned=is_known)
        if hardware.int8:
            # The decoder's attention is too sensitive to rounding, and is where adapters go.
            parts = [layer.mlp for layer in self.model.get_decoder().layers]
            parts.append(self.model.get_encoder("image"))
            quantise(self.model, parts, hardware.dtype, training)
        self.prompter = Prompter(self.processor, self.family)
        self._tower = tower_of(self.model.model) if is_known else None

    def write(self, question: Question) -> str:
        prompt = self.prompter.write(question.instruction, question.options, bool(question.picture))
        if len(prompt.encode()) > limits.PROMPT_TOKENS < len(self.prompter.tokens(prompt)):
            raise InvalidRequest(
                f"instruction and candidates: are over {limits.PROMPT_TOKENS} tokens; shorten them"
            )
        return prompt

    def inputs(self, picture: Picture | None, text: str) -> Any:
        """The processor's tensors for a prompt, within the pixel budget and still on the CPU."""
        options: dict[str, Any] = {"add_special_tokens": False, "return_tensors": "pt"}
        if picture:
            options |= {"images": [[self._framed(picture)]], **self.family.image_options}
        return self.processor(text=[text], **options)

    def head(self, picture: Picture) -> Head:
        assert self._tower
        inputs, core = self.inputs(picture, self.prompter.head), self.model.model
        ids = inputs["input_ids"]
        is_image = ids == self.model.config.image_token_id
        if int(is_image.sum()) * (self.family.pixels_per_token or 0) > PIXEL_BUDGET:
            raise PixelJevError("model: its processor ignored the pixel budget")
        positions = torch.arange(ids.shape[1])[None]
        if hasattr(core, "get_rope_index"):  # An image spans fewer positions than it has tokens.
            positions = core.get_rope_index(**inputs)[0]
        embeddings = core.get_input_embeddings()(ids.to(self.device))
        embeddings[is_image] = self._tower(inputs)
        return Head(embeddings, positions.to(self.device))

    def tail(self, prompt: str, after_head: bool) -> list[int]:
        return self.prompter.tokens(prompt.partition(OPENING)[2] if after_head else prompt)

    def joined(self, head: Head | None, ids: Tensor) -> tuple[Tensor, Tensor]:
        """The embeddings and positions of whole prompts: the head, and then each row of `ids`."""
        embeddings = self.model.get_input_embeddings()(ids)
        positions = torch.arange(ids.shape[1], device=self.device).expand_as(ids)
        if head is None:
            return embeddings, positions
        axes = (*head.positions.shape[:-2], len(ids), -1)
        positions = positions + head.positions.max() + 1
        return (
            torch.cat([head.embeddings.expand(len(ids), -1, -1), embeddings], 1),
            torch.cat([head.positions.expand(axes), positions.expand(axes)], -1),
        )

    def _framed(self, picture: Picture) -> Image.Image:
        image = picture.to_pil(detail=512)
        if (least := max(image.size) // 100) > min(image.size):  # Processors refuse slivers.
            image = image.resize((max(image.width, least), max(image.height, least)))
        excess = (image.width * image.height / PIXEL_BUDGET) ** 0.5
        if excess > 1 and not self.family.image_options:
            image = image.resize((int(image.width / excess), int(image.height / excess)))
        return image
