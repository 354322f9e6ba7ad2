"""Chooses the device and the precision, and loads a transformers model onto them."""

from dataclasses import dataclass
from typing import Any

import torch
import transformers

from pixeljev_core.contract import Precision
from pixeljev_core.errors import PixelJevError
from pixeljev_core.runtime.attention import ATTENTION
from pixeljev_core.runtime.hub import Checkpoint
from pixeljev_core.runtime.layers import is_x86
from pixeljev_core.runtime.turns import checkpoint


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype
    int8: bool = False
    """Whether most linear layers run in integers."""

    @property
    def float_name(self) -> str:
        return str(self.dtype).removeprefix("torch.")

    @property
    def precision(self) -> str:
        return "int8" if self.int8 else self.float_name

    @property
    def batch_size(self) -> int:
        """One image fills a CPU, and alone it gets the same result whatever else is asked."""
        return 1 if self.device.type == "cpu" else 32


def pick_hardware(name: str | None, precision: Precision | None) -> Hardware:
    device = _pick_device(name)
    if precision == "int8" and not is_x86(device):
        raise PixelJevError("precision: int8 needs an x86 CPU")
    if precision in ("float32", "bfloat16"):
        return Hardware(device, getattr(torch, precision))
    dtype = torch.bfloat16 if _has_bfloat16(device) else torch.float32
    return Hardware(device, dtype, int8=is_x86(device))


def _pick_device(name: str | None) -> torch.device:
    best = torch.accelerator.current_accelerator(check_available=True)
    if name is None:
        return best or torch.device("cpu")
    try:
        device = torch.device(name)
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError, ImportError):
        here = f"cpu or {best}" if best else "cpu"
        raise PixelJevError(f"device: {name!r} is not available; use {here}") from None
    return device


def _has_bfloat16(device: torch.device) -> bool:
    """In hardware, that is: emulated, it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    if device.type == "mps":
        return bool(torch.backends.mps.is_macos_or_newer(14, 0))
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def load_model(kind: Any, source: Checkpoint, hardware: Hardware, tuned: bool = True) -> Any:
    """`kind` is a transformers class. `tuned` asks for our attention, where the device gains."""
    transformers.logging.disable_progress_bar()
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    attention = ATTENTION if tuned and hardware.device.type == "cpu" else None
    try:
        model, report = kind.from_pretrained(
            source.folder,
            dtype="auto" if hardware.int8 else hardware.dtype,  # `quantise` goes a layer at a time.
            attn_implementation=attention,
            output_loading_info=True,
        )
    except Exception as error:  # A damaged or foreign folder fails in many libraries' ways.
        raise PixelJevError(f"could not load the model {source.name}: {error}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
    if missing := sorted(report["missing_keys"]):  # transformers would fill them at random.
        raise PixelJevError(f"the model {source.name} lacks weights such as {missing[0]}")
    for stack in model.modules():
        if isinstance(stack, torch.nn.ModuleList):
            for layer in stack[::4]:
                layer.register_forward_pre_hook(lambda *_: checkpoint())
    return model.to(hardware.device).eval().requires_grad_(False)
