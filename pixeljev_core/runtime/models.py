"""Every model that an engine may need, each loaded when it is first asked for."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pixeljev_core.runtime.hub import Checkpoint, Pin, locate

if TYPE_CHECKING:
    import torch

    from pixeljev_core.encoders.features import FeatureEncoder
    from pixeljev_core.encoders.glyphs import GlyphEncoder
    from pixeljev_core.encoders.reader import Reader
    from pixeljev_core.encoders.sentences import SentenceEncoder
    from pixeljev_core.encoders.siglip import Siglip
    from pixeljev_core.language.model import LanguageModel

GPU_LANGUAGE_MODEL = "Qwen/Qwen3.5-2B"
CPU_LANGUAGE_MODEL = "HuggingFaceTB/SmolVLM-500M-Instruct"
ENCODERS = {
    "english": Pin("sentence-transformers/all-MiniLM-L12-v2"),
    "multilingual": Pin("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"),
    "siglip": Pin("google/siglip-base-patch16-224"),
    "dinov2": Pin("facebook/dinov2-small"),
}

Model = TypeVar("Model")

# transformers changes process-wide state while it builds a model.
_loading = threading.RLock()


def _once(load: Callable[[Models], Model]) -> Callable[[Models], Model]:
    @wraps(load)
    def get(self: Models) -> Model:
        if load.__name__ not in self.loaded:
            with _loading:
                if load.__name__ not in self.loaded:
                    self.loaded[load.__name__] = load(self)
        model: Model = self.loaded[load.__name__]
        return model

    return get


class Models:
    def __init__(
        self,
        chosen: Mapping[str, Pin] | None = None,
        device: str | None = None,
        adapter: Callable[[], Path] | None = None,
    ) -> None:
        """`chosen` replaces the default model of a role: "language", or a key of `ENCODERS`."""
        self.chosen, self._device, self._adapter = dict(chosen or {}), device, adapter
        self.loaded: dict[str, Any] = {}
        self._located: dict[str, Checkpoint] = {}

    def locate(self, role: str) -> Checkpoint:
        pin = self.chosen.get(role) or ENCODERS.get(role)
        pin = pin or Pin(CPU_LANGUAGE_MODEL if self.device.type == "cpu" else GPU_LANGUAGE_MODEL)
        self._located[role] = locate(pin)
        return self._located[role]

    def pins(self) -> dict[str, Pin]:
        """The exact models that have been used since `unload`."""
        return {role: checkpoint.pin for role, checkpoint in self._located.items()}

    def load_all(self) -> None:
        """What selecting needs comes first, as it is small."""
        for name in ("sentences", "reader", "glyphs", "siglip", "language"):
            getattr(self, name)

    def unload(self) -> None:
        self.loaded.clear()
        self._located.clear()

    @property
    @_once
    def device(self) -> torch.device:
        from pixeljev_core.runtime.hardware import pick_device

        return pick_device(self._device)

    @property
    @_once
    def precision(self) -> str:
        from pixeljev_core.runtime.hardware import best_dtype

        return str(best_dtype(self.device)).removeprefix("torch.")

    @property
    @_once
    def language(self) -> LanguageModel:
        from pixeljev_core.language.model import LanguageModel

        model = LanguageModel(self.locate("language"), self.device)
        model.prepare_to_serve(self._adapter() if self._adapter else None)
        return model

    @property
    @_once
    def siglip(self) -> Siglip:
        from pixeljev_core.encoders.siglip import Siglip

        return Siglip(self.locate("siglip"), self.device)

    @property
    @_once
    def dinov2(self) -> FeatureEncoder:
        from pixeljev_core.encoders.features import FeatureEncoder

        return FeatureEncoder(self.locate("dinov2"), self.device)

    @property
    @_once
    def sentences(self) -> dict[str, SentenceEncoder]:
        from pixeljev_core.encoders.sentences import SentenceEncoder

        return {
            role: SentenceEncoder(self.locate(role), self.device)
            for role in ("english", "multilingual")
        }

    @property
    @_once
    def reader(self) -> Reader:
        from pixeljev_core.encoders.reader import Reader

        return Reader(self.device)

    @property
    @_once
    def glyphs(self) -> GlyphEncoder:
        from pixeljev_core.encoders.glyphs import GlyphEncoder

        return GlyphEncoder(self.device)
