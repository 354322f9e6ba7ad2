"""The encoders alone: the whole image, or else the instruction, against each description."""

from collections.abc import Sequence

import numpy as np

from pixeljev_core.calibration import Evidence
from pixeljev_core.classification.task import ClassificationTask
from pixeljev_core.models.registry import ModelRegistry
from pixeljev_core.text import spaced

_CAPTION = "this is a photo of {}."
_NO_CAPTION = -12  # SigLIP's log-odds for a true caption are very seldom this low.
_SENTENCE_SCALE = 10


class Similarity:
    def __init__(self, models: ModelRegistry) -> None:
        self._models = models

    def score(self, tasks: Sequence[ClassificationTask]) -> list[Evidence]:
        if pictures := [task.picture for task in tasks if task.picture]:
            self._models.siglip.embed(pictures)  # in batches, for the cache
        return [self._score(task) for task in tasks]

    def _score(self, task: ClassificationTask) -> Evidence:
        texts = [spaced(candidate.text) for candidate in task.candidates]
        if task.picture:
            siglip = self._models.siglip
            scores = siglip.logits([task.picture], [_CAPTION.format(text) for text in texts])[0]
            source = siglip.source
        else:
            encoder = self._models.sentences
            vectors = encoder.embed([task.instruction, *texts])
            scores = _SENTENCE_SCALE * np.einsum("cd,d->c", vectors[1:], vectors[0])
            source = encoder.source
        # Mixed with the language model, options may be answers that no caption would resemble.
        nothing = _NO_CAPTION if task.picture and task.route == "match" else None
        return Evidence(scores.astype(float), {source.name: source.revision}, nothing)
