"""Every model that an engine may need, each loaded when it is first asked for."""

from __future__ import annotations

import gc
import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from pixeljev_core.contract import Precision
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.models.hub import Checkpoint, Pin, locate
from pixeljev_core.runtime.forking import at_work
from pixeljev_core.runtime.scheduler import outside_turn

if TYPE_CHECKING:
    from pixeljev_core.models.dinov2 import Dinov2
    from pixeljev_core.models.icons.encoder import IconEncoder
    from pixeljev_core.models.matcher import Matcher
    from pixeljev_core.models.ocr.reader import TextReader
    from pixeljev_core.models.sentences import SentenceEncoder
    from pixeljev_core.models.siglip import Siglip
    from pixeljev_core.models.vlm.model import VisionLanguageModel
    from pixeljev_core.runtime.device import Hardware

GPU_VLM = "Qwen/Qwen3.5-2B"
CPU_VLM = "HuggingFaceTB/SmolVLM-500M-Instruct"
ENCODERS = {
    "english": "sentence-transformers/all-MiniLM-L12-v2",
    "matcher": "sentence-transformers/paraphrase-multilingual-mpnet-base-v2",
    "siglip": "google/siglip-base-patch16-224",
    "dinov2": "facebook/dinov2-small",
}
# The thresholds and the matcher's adapter hold only for the weights that they were fitted on.
REVISIONS = {
    GPU_VLM: "15852e8c16360a2fea060d615a32b45270f8a8fc",
    CPU_VLM: "753c1752602b5e739af7a7fa6947a635051897a3",
    ENCODERS["english"]: "a50ef00143b4d5391434df20ae11632588ac25be",
    ENCODERS["matcher"]: "4328cf26390c98c5e3c738b4460a05b95f4911f5",
    ENCODERS["siglip"]: "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    ENCODERS["dinov2"]: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
}
ROLES = (*ENCODERS, "language")

_BEAR_INT8 = {CPU_VLM, ENCODERS["siglip"]}
_COARSEST_FIRST = ("int8", "bfloat16", "float32")

Model = TypeVar("Model")
Build = Callable[["ModelRegistry"], Model]

# transformers changes process-wide state while it builds a model.
_building = threading.Lock()


def _lazy(*roles: str) -> Callable[[Build[Model]], Build[Model]]:
    """Build a model once, from the checkpoints of these roles."""

    def decorate(build: Build[Model]) -> Build[Model]:
        def load(self: ModelRegistry) -> None:
            with at_work():
                for role in roles:  # A download holds up only those who need this model.
                    self.locate(role)
                with _building:
                    if build.__name__ not in self.loaded:
                        self.loaded[build.__name__] = build(self)

        @wraps(build)
        def get(self: ModelRegistry) -> Model:
            if build.__name__ not in self.loaded:
                outside_turn(lambda: load(self))
            model: Model = self.loaded[build.__name__]
            return model

        return get

    return decorate


class ModelRegistry:
    def __init__(
        self,
        chosen: Mapping[str, Pin] | None = None,
        device: str | None = None,
        precision: Precision | None = None,
        adapter: Callable[[], Path] | None = None,
    ) -> None:
        """`chosen` replaces the default model of any of the `ROLES`."""
        if precision not in (None, *get_args(Precision)):
            raise InvalidRequest('precision: must be "float32", "bfloat16" or "int8"')
        self._chosen, self._adapter = dict(chosen or {}), adapter
        self._device, self._precision = device, precision
        self.loaded: dict[str, Any] = {}
        self._located: dict[str, Checkpoint] = {}

    @cached_property
    def hardware(self) -> Hardware:
        from pixeljev_core.runtime.device import pick_hardware

        return pick_hardware(self._device, self._precision)

    def hardware_for(self, role: str) -> Hardware:
        """Only the large models gain from int8, and unasked only the measured ones get it."""
        is_asked = self._precision == "int8" and role in ("language", "siglip")
        bears_int8 = is_asked or self.pin(role).name in _BEAR_INT8
        return self.hardware if bears_int8 else replace(self.hardware, int8=False)

    def pin(self, role: str) -> Pin:
        vlm = CPU_VLM if self.hardware.device.type == "cpu" else GPU_VLM
        pin = self._chosen.get(role) or Pin(ENCODERS.get(role, vlm))
        if pin.revision or Path(pin.name).is_dir():
            return pin
        return Pin(pin.name, REVISIONS.get(pin.name))

    def locate(self, role: str) -> Checkpoint:
        if role not in self._located:
            self._located[role] = locate(self.pin(role))
        return self._located[role]

    def pins(self) -> dict[str, Pin]:
        """The exact models that have been used since `unload`."""
        return {role: checkpoint.pin for role, checkpoint in self._located.items()}

    def precision_of(self, names: Collection[str]) -> str:
        """The coarsest precision that these models run in."""
        roles = {found.name: role for role, found in list(self._located.items())}
        # The networks that ship in the package have no role, and always run in float32.
        used = {self.hardware_for(roles[n]).precision if n in roles else "float32" for n in names}
        return min(used, key=_COARSEST_FIRST.index)

    @property
    def serving(self) -> list[str]:
        """The models that a server loads. What selecting needs comes first, as it is small."""
        selecting = ["ocr", "icons", "english_words", "matcher", "siglip"]
        return [*selecting, "sentences", "adapted_vlm" if self._adapter else "vlm"]

    def unload(self) -> None:
        self.loaded.clear()
        self._located.clear()
        gc.collect()

    def _placed(self, role: str) -> tuple[Checkpoint, Hardware]:
        return self.locate(role), self.hardware_for(role)

    @property
    @_lazy("language")
    def vlm(self) -> VisionLanguageModel:
        from pixeljev_core.models.vlm.model import VisionLanguageModel

        return VisionLanguageModel(*self._placed("language"))

    @property
    @_lazy("language")
    def adapted_vlm(self) -> VisionLanguageModel:
        """A second copy, with the profile's adapter merged into its weights."""
        from pixeljev_core.models.vlm.model import VisionLanguageModel

        assert self._adapter
        return VisionLanguageModel(*self._placed("language"), self._adapter())

    @property
    @_lazy("siglip")
    def siglip(self) -> Siglip:
        from pixeljev_core.models.siglip import Siglip

        return Siglip(*self._placed("siglip"))

    @property
    @_lazy("dinov2")
    def dinov2(self) -> Dinov2:
        from pixeljev_core.models.dinov2 import Dinov2

        return Dinov2(*self._placed("dinov2"))

    @property
    @_lazy("english")
    def sentences(self) -> SentenceEncoder:
        from pixeljev_core.models.sentences import SentenceEncoder

        return SentenceEncoder(*self._placed("english"))

    @property
    @_lazy("english")
    def english_words(self) -> frozenset[str]:
        return frozenset((self.locate("english").folder / "vocab.txt").read_text("utf-8").split())

    @property
    @_lazy("matcher")
    def matcher(self) -> Matcher:
        from pixeljev_core.models.matcher import Matcher

        return Matcher(*self._placed("matcher"))

    @property
    @_lazy()
    def ocr(self) -> TextReader:
        from pixeljev_core.models.ocr.reader import TextReader

        return TextReader(self.hardware.device)

    @property
    @_lazy()
    def icons(self) -> IconEncoder:
        from pixeljev_core.models.icons.encoder import IconEncoder

        return IconEncoder(self.hardware.device)
