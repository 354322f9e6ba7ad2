"""Chooses the device and the precision."""

import os
from dataclasses import dataclass

import torch

from pixeljev_core.contract import Precision
from pixeljev_core.errors import PixelJevError
from pixeljev_core.runtime.forking import after_fork

# oneDNN and torch each keep a kernel for each of 1,024 shapes, which grows to half a gigabyte.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "256")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")

# A fork does not copy OpenMP's threads, and a child that shared out work would wait for them.
after_fork(lambda: torch.set_num_threads(1))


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


def is_x86(device: torch.device) -> bool:
    return device.type == "cpu" and bool(torch.backends.mkl.is_available())
