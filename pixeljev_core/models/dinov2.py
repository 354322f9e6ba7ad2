"""DINOv2 features for a probe: what an image shows, and its textures at several depths."""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import AutoModel

from pixeljev_core.io.images import Picture
from pixeljev_core.models.hub import Checkpoint
from pixeljev_core.models.loading import load_model
from pixeljev_core.models.vectors import Vectors
from pixeljev_core.runtime.batching import in_buckets
from pixeljev_core.runtime.device import Hardware
from pixeljev_core.runtime.kernels.layers import pack

_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)


class Dinov2:
    def __init__(self, source: Checkpoint, hardware: Hardware) -> None:
        self.source, self._hardware = source, hardware
        self._model = load_model(AutoModel, source, hardware)
        pack(self._model)

    def embed(self, pictures: Sequence[Picture], side: int) -> Vectors:
        return np.stack(
            in_buckets(pictures, lambda _: side, self._run, side * self._hardware.batch_size)
        )

    @torch.inference_mode()
    def _run(self, pictures: list[Picture], side: int) -> Vectors:
        squares = [picture.as_square(side) for picture in pictures]
        pixels = torch.from_numpy((np.stack(squares) / np.float32(255) - _MEAN) / _SPREAD)
        pixels = pixels.permute(0, 3, 1, 2).to(self._hardware.device, self._hardware.dtype)
        output = self._model(pixels, output_hidden_states=True)
        textures = [layer[:, 1:].float().mean(1) for layer in output.hidden_states[3::3]]
        return torch.cat([output.pooler_output.float(), *textures], dim=1).cpu().numpy()
