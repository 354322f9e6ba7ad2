"""Says how well an icon fits a phrase."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from pixeljev_core.encoders.networks import GlyphNet, load_network
from pixeljev_core.encoders.vectors import Vectors, unit_rows
from pixeljev_core.runtime.buckets import in_buckets
from pixeljev_core.screen.ink import Pixels


class GlyphEncoder:
    def __init__(self, device: torch.device) -> None:
        self._net, self._device = GlyphNet(), device
        self.revision = load_network(self._net, "glyphs", device)

    def icons(self, glyphs: Sequence[Pixels]) -> list[Vectors]:
        return in_buckets(glyphs, lambda _: 1, self._run, budget=128)

    @torch.inference_mode()
    def phrases(self, embeddings: Mapping[str, Vectors]) -> dict[str, Vectors]:
        """Each sentence encoder's embeddings, moved into the icons' space."""
        return {
            key: self._net.phrases(key, torch.from_numpy(rows).to(self._device)).cpu().numpy()
            for key, rows in embeddings.items()
        }

    @torch.inference_mode()
    def _run(self, glyphs: list[Pixels], _: int) -> list[Vectors]:
        batch = torch.from_numpy(np.stack(glyphs)).to(self._device)[:, None] / 255
        return unit_rows(self._net.icons(batch))
