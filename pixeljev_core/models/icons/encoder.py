"""Says how well an icon fits a phrase."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from pixeljev_core.models.imaging import Pixels
from pixeljev_core.models.networks import IconNet, load_network
from pixeljev_core.models.vectors import Vectors, unit_rows
from pixeljev_core.runtime.batching import in_buckets


class IconEncoder:
    def __init__(self, device: torch.device) -> None:
        self._net, self._device = IconNet(), device
        self.revision = load_network(self._net, "glyphs", device)

    def icons(self, images: Sequence[Pixels]) -> list[Vectors]:
        return in_buckets(images, lambda _: 1, self._run, budget=128)

    @torch.inference_mode()
    def phrases(self, embeddings: Mapping[str, Vectors]) -> dict[str, Vectors]:
        """Each sentence encoder's embeddings, moved into the icons' space."""
        return {
            key: self._net.phrases(key, torch.from_numpy(rows).to(self._device)).cpu().numpy()
            for key, rows in embeddings.items()
        }

    @torch.inference_mode()
    def _run(self, images: list[Pixels], _: int) -> list[Vectors]:
        batch = torch.from_numpy(np.stack(images)).to(self._device)[:, None] / 255
        return unit_rows(self._net.icons(batch))
