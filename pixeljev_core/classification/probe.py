"""A profile's logistic regression on frozen image features."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from safetensors.numpy import load_file

from pixeljev_core.calibration import Evidence, Scores
from pixeljev_core.classification.task import ClassificationTask
from pixeljev_core.models.registry import ModelRegistry
from pixeljev_core.profile import PROBE_FILE, Probe, Profile


class ProbeScorer:
    def __init__(self, models: ModelRegistry, profile: Profile, probe: Probe) -> None:
        self._models, self._profile, self._probe = models, profile, probe

    @cached_property
    def _tensors(self) -> dict[str, Scores]:
        return {k: v.astype(float) for k, v in load_file(self._profile.file(PROBE_FILE)).items()}

    def applies_to(self, task: ClassificationTask) -> bool:
        probe = self._probe
        texts = {str(candidate.id): candidate.text for candidate in task.candidates}
        return (
            task.route in ("few", "many", "match")
            and task.picture is not None
            and texts.keys() == set(probe.classes)
            and probe.instruction in (None, task.instruction)
            and probe.descriptions in (None, tuple(texts[name] for name in probe.classes))
        )

    def score(self, tasks: Sequence[ClassificationTask]) -> list[Evidence]:
        encoder, tensors = self._models.dinov2, self._tensors
        features = encoder.embed([task.picture for task in tasks if task.picture], self._probe.side)
        logits = np.einsum("if,cf->ic", features, tensors["weight"]) + tensors["bias"]
        distances = np.abs((features - tensors["mean"]) / tensors["spread"]).mean(axis=1)
        column = {name: index for index, name in enumerate(self._probe.classes)}
        return [
            Evidence(
                row[[column[str(candidate.id)] for candidate in task.candidates]],
                {encoder.source.name: encoder.source.revision},
                doubt="the image is unlike those that the profile was fitted on"
                if distance > tensors["reach"].item()
                else None,
            )
            for task, row, distance in zip(tasks, logits, distances, strict=True)
        ]
