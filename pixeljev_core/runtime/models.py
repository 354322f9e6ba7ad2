"""Every model that an engine may need, each loaded when it is first asked for."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pixeljev_core.runtime.hub import Checkpoint, locate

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
SIGLIP = "google/siglip-base-patch16-224"
DINOV2 = "facebook/dinov2-small"
SENTENCES = {
    "english": "sentence-transformers/all-MiniLM-L12-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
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
        language: str | None = None,
        device: str | None = None,
        revisions: Mapping[str, str] | None = None,
        adapter: Path | None = None,
    ) -> None:
        self._language, self._device, self._adapter = language, device, adapter
        self._revisions = revisions or {}
        self.loaded: dict[str, Any] = {}

    def locate(self, name: str) -> Checkpoint:
        return locate(name, self._revisions.get(name))

    @property
    def language_name(self) -> str:
        if self._language:
            return self._language
        return CPU_LANGUAGE_MODEL if self.device.type == "cpu" else GPU_LANGUAGE_MODEL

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

        model = LanguageModel(self.locate(self.language_name), self.device)
        model.prepare_to_serve(self._adapter)
        return model

    @property
    @_once
    def siglip(self) -> Siglip:
        from pixeljev_core.encoders.siglip import Siglip

        return Siglip(self.locate(SIGLIP), self.device)

    @property
    @_once
    def dinov2(self) -> FeatureEncoder:
        from pixeljev_core.encoders.features import FeatureEncoder

        return FeatureEncoder(self.locate(DINOV2), self.device)

    @property
    @_once
    def sentences(self) -> dict[str, SentenceEncoder]:
        from pixeljev_core.encoders.sentences import SentenceEncoder

        return {k: SentenceEncoder(self.locate(name), self.device) for k, name in SENTENCES.items()}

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
