"""The arithmetic floor: how long a job's matrix products would take at the device's best rate."""

import math
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode, sdpa_flop_count

from pixeljev_core.runtime.device import Hardware
from pixeljev_core.runtime.kernels.int8 import Product

_SIDE = 2048


def _linear(inputs: list[int], *_: Any, out_shape: list[int], **__: Any) -> int:
    return 2 * math.prod(inputs) * out_shape[-1]


def _attention(*shapes: Any, **_: Any) -> int:
    return int(sdpa_flop_count(*shapes[:3]))


class Floor:
    def __init__(self, hardware: Hardware) -> None:
        square = torch.randn(_SIDE, _SIDE).to(hardware.device, hardware.dtype)
        self.float_rate = _rate(lambda: (square @ square)[0, 0].item())
        self.int8_rate = _rate(partial(Product(square), square)) if hardware.int8 else math.inf

    def __call__(self, job: Callable[[], object]) -> float:
        ops, in_integers = torch.ops, torch.ops.onednn.qlinear_pointwise
        formulas: dict[Any, Any] = {
            in_integers: _linear,
            ops.mkldnn._linear_pointwise: _linear,
            ops.aten._scaled_dot_product_flash_attention_for_cpu: _attention,
        }
        with FlopCounterMode(display=False, custom_mapping=formulas) as counter:
            job()
        counts = counter.get_flop_counts().get("Global", {})
        rates = {op: self.int8_rate if op is in_integers else self.float_rate for op in counts}
        return sum(count / rates[op] for op, count in counts.items())


def _rate(product: Callable[[], object]) -> float:
    return 2 * _SIDE**3 / min(timeit.repeat(product, number=1, repeat=60))
