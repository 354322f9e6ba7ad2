"""Runs a backbone's vision tower on what its processor made of one image."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import torch
from torch import Tensor
from transformers import vision_utils

from pixeljev_core.runtime.kernels.cuda_graphs import Graphed

Tower = Callable[[Any], Tensor]


def tower_of(core: Any) -> Tower:
    return QwenTower(core.visual) if hasattr(core, "visual") else partial(_encode, core)


def _encode(core: Any, inputs: Any) -> Tensor:
    pixels = inputs.to(core.device, core.dtype)
    features: Tensor = core.get_image_features(
        pixels["pixel_values"], pixels["pixel_attention_mask"], return_dict=True
    ).pooler_output[0]
    return features


class QwenTower:
    """All that depends on the image's grid is worked out beforehand, so the rest is one graph."""

    def __init__(self, visual: Any) -> None:
        self._visual = visual
        self._layout = lru_cache(64)(self._lay_out)
        self.run = Graphed(self._run)

    def __call__(self, inputs: Any) -> Tensor:
        patches = inputs["pixel_values"].to(self._visual.device).to(self._visual.dtype)
        return self.run(patches, *self._layout(*inputs["image_grid_thw"][0].tolist()))

    def _lay_out(self, *sides: int) -> list[Tensor]:
        visual, grid = self._visual, torch.tensor([sides])
        corners, shares = vision_utils.get_vision_interpolation_indices_and_weights(
            grid,
            num_grid_per_side=visual.num_grid_per_side,
            mode=visual.interpolation_mode,
            align_corners=visual.interpolation_align_corners,
            spatial_merge_size=visual.spatial_merge_size,
        )
        positions = vision_utils.get_vision_position_ids(grid, visual.spatial_merge_size)
        return [tensor.to(visual.device) for tensor in (corners, shares, positions)]

    def _run(self, patches: Tensor, corners: Tensor, shares: Tensor, positions: Tensor) -> Tensor:
        features: Tensor = self._visual(
            patches,
            grid_thw=None,
            interp_indices=corners,
            interp_weights=shares,
            position_ids=positions,
            cu_seqlens=torch.tensor([0, len(patches)], dtype=torch.int32),  # stays on the CPU
        ).pooler_output
        return features
