"""Every model that an engine may need, each loaded when it is first asked for."""

from __future__ import annotations

import gc
import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from pixeljev_core.contract import Precision
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.models.hub import Checkpoint, Pin, locate

if TYPE_CHECKING:
    from pixeljev_core.models.dinov2 import Dinov2
    from pixeljev_core.models.icons.encoder import IconEncoder
    from pixeljev_core.models.ocr.reader import TextReader
    from pixeljev_core.models.sentences import SentenceEncoder
    from pixeljev_core.models.siglip import Siglip
    from pixeljev_core.models.vlm.model import VisionLanguageModel
    from pixeljev_core.runtime.device import Hardware

GPU_LANGUAGE_MODEL = Pin("Qwen/Qwen3.5-2B")
CPU_LANGUAGE_MODEL = Pin("HuggingFaceTB/SmolVLM-500M-Instruct")
ENCODERS = {
    "english": Pin("sentence-transformers/all-MiniLM-L12-v2"),
    "multilingual": Pin("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"),
    "siglip": Pin("google/siglip-base-patch16-224"),
    "dinov2": Pin("facebook/dinov2-small"),
}
_BEAR_INT8 = {CPU_LANGUAGE_MODEL.name, ENCODERS["siglip"].name}

Model = TypeVar("Model")

# transformers changes process-wide state while it builds a model.
_loading = threading.RLock()


def _once(load: Callable[[ModelRegistry], Model]) -> Callable[[ModelRegistry], Model]:
    @wraps(load)
    def get(self: ModelRegistry) -> Model:
        if load.__name__ not in self.loaded:
            with _loading:
                if load.__name__ not in self.loaded:
                    self.loaded[load.__name__] = load(self)
        model: Model = self.loaded[load.__name__]
        return model

    return get


class ModelRegistry:
    def __init__(
        self,
        chosen: Mapping[str, Pin] | None = None,
        device: str | None = None,
        precision: Precision | None = None,
        adapter: Callable[[], Path] | None = None,
    ) -> None:
        """`chosen` replaces the default model of a role: "language", or a key of `ENCODERS`."""
        if precision not in (None, *get_args(Precision)):
            raise InvalidRequest('precision: must be "float32", "bfloat16" or "int8"')
        self.chosen, self._adapter = dict(chosen or {}), adapter
        self._device, self.precision = device, precision
        self.loaded: dict[str, Any] = {}
        self._located: dict[str, Checkpoint] = {}

    def locate(self, role: str) -> Checkpoint:
        self._located[role] = locate(self._pin(role))
        return self._located[role]

    def pins(self) -> dict[str, Pin]:
        """The exact models that have been used since `unload`."""
        return {role: checkpoint.pin for role, checkpoint in self._located.items()}

    def load_all(self) -> None:
        """What selecting needs comes first, as it is small."""
        for name in ("sentences", "ocr", "icons", "siglip", "vlm"):
            getattr(self, name)

    def unload(self) -> None:
        self.loaded.clear()
        self._located.clear()
        gc.collect()

    @property
    @_once
    def hardware(self) -> Hardware:
        from pixeljev_core.runtime.device import pick_hardware

        return pick_hardware(self._device, self.precision)

    def hardware_for(self, role: str) -> Hardware:
        """Only the large models gain from int8, and unasked only the measured ones get it."""
        is_asked = self.precision == "int8" and role in ("language", "siglip")
        bears_int8 = is_asked or self._pin(role).name in _BEAR_INT8
        return self.hardware if bears_int8 else replace(self.hardware, int8=False)

    def precision_of(self, names: Collection[str]) -> str:
        """The coarsest precision among these models."""
        roles = [role for role, found in list(self._located.items()) if found.name in names]
        is_int8 = any(self.hardware_for(role).int8 for role in roles)
        return replace(self.hardware, int8=is_int8).precision

    def _placed(self, role: str) -> tuple[Checkpoint, Hardware]:
        return self.locate(role), self.hardware_for(role)

    def _pin(self, role: str) -> Pin:
        language = CPU_LANGUAGE_MODEL if self.hardware.device.type == "cpu" else GPU_LANGUAGE_MODEL
        return self.chosen.get(role) or ENCODERS.get(role) or language

    @property
    @_once
    def vlm(self) -> VisionLanguageModel:
        from pixeljev_core.models.vlm.model import VisionLanguageModel

        adapter = self._adapter() if self._adapter else None
        return VisionLanguageModel(*self._placed("language"), adapter)

    @property
    @_once
    def siglip(self) -> Siglip:
        from pixeljev_core.models.siglip import Siglip

        return Siglip(*self._placed("siglip"))

    @property
    @_once
    def dinov2(self) -> Dinov2:
        from pixeljev_core.models.dinov2 import Dinov2

        return Dinov2(*self._placed("dinov2"))

    @property
    @_once
    def sentences(self) -> dict[str, SentenceEncoder]:
        from pixeljev_core.models.sentences import SentenceEncoder

        return {role: SentenceEncoder(*self._placed(role)) for role in ("english", "multilingual")}

    @property
    @_once
    def ocr(self) -> TextReader:
        from pixeljev_core.models.ocr.reader import TextReader

        return TextReader(self.hardware.device)

    @property
    @_once
    def icons(self) -> IconEncoder:
        from pixeljev_core.models.icons.encoder import IconEncoder

        return IconEncoder(self.hardware.device)
