"""Names icons as the open icon sets would."""

from collections.abc import Sequence

import numpy as np
import torch

from pixeljev_core.models.imaging import Pixels
from pixeljev_core.models.networks import IconNet, load_network
from pixeljev_core.models.packaged import WEIGHTS
from pixeljev_core.models.vectors import Vectors
from pixeljev_core.runtime.batching import in_buckets

Named = tuple[Vectors, tuple[tuple[str, float], ...]]
"""An icon's unit vector, and its likeliest names with their probabilities."""

_MOST_NAMES, _LEAST_LIKELY = 3, 0.05


class IconEncoder:
    def __init__(self, device: torch.device) -> None:
        self._names = (WEIGHTS / "glyphs.txt").read_text("utf-8").splitlines()
        self._net, self._device = IconNet(len(self._names)), device
        self.revision = load_network(self._net, "glyphs", device)

    def name(self, images: Sequence[Pixels]) -> list[Named]:
        return in_buckets(images, lambda _: 1, self._run, budget=128)

    @torch.inference_mode()
    def _run(self, images: list[Pixels], _: int) -> list[Named]:
        vectors = self._net(torch.from_numpy(np.stack(images)).to(self._device)[:, None] / 255)
        shares, numbers = self._net.name_logits(vectors).softmax(1).topk(_MOST_NAMES)
        names = map(self._likely, numbers.tolist(), shares.tolist())
        return list(zip(vectors.cpu().numpy(), names, strict=True))

    def _likely(self, numbers: list[int], shares: list[float]) -> tuple[tuple[str, float], ...]:
        pairs = zip(numbers, shares, strict=True)
        return tuple(
            (self._names[n], round(share, 2)) for n, share in pairs if share > _LEAST_LIKELY
        )
