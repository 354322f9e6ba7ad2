"""Loads a transformers model. Importing this takes seconds, which the small networks are spared."""

from typing import Any

import torch
import transformers

from pixeljev_core.errors import PixelJevError
from pixeljev_core.models.hub import Checkpoint
from pixeljev_core.runtime.cancellation import raise_if_cancelled
from pixeljev_core.runtime.device import Hardware
from pixeljev_core.runtime.kernels.attention import ATTENTION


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
                layer.register_forward_pre_hook(lambda *_: raise_if_cancelled())
    return model.to(hardware.device).eval().requires_grad_(False)
