"""Chooses the device and the precision, and loads a transformers model onto them."""

from typing import Any

import torch
import transformers

from pixeljev_core.errors import PixelJevError
from pixeljev_core.runtime.hub import Checkpoint
from pixeljev_core.runtime.kernels import ATTENTION
from pixeljev_core.runtime.turns import checkpoint


def pick_device(name: str | None) -> torch.device:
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


def best_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 only where the hardware has it: emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    elif device.type == "mps":
        native = torch.backends.mps.is_macos_or_newer(14, 0)
    else:
        capabilities = torch.cpu.get_capabilities()
        native = device.type == "cpu" and bool(capabilities.get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32


def batch_size(device: torch.device) -> int:
    """One image fills a CPU, and alone it gets the same result whatever else is asked."""
    return 1 if device.type == "cpu" else 32


def load_model(
    kind: Any, source: Checkpoint, device: torch.device, dtype: torch.dtype, tuned: bool = True
) -> Any:
    """`kind` is a transformers class. `tuned` asks for our attention, where the device gains."""
    transformers.logging.disable_progress_bar()
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    attention = ATTENTION if tuned and device.type == "cpu" else None
    try:
        model, report = kind.from_pretrained(
            source.folder, dtype=dtype, attn_implementation=attention, output_loading_info=True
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
    return model.to(device).eval().requires_grad_(False)
