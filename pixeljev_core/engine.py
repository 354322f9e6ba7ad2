"""The engine: request -> task -> grounding or classification -> status -> decision."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

from pixeljev_core.calibration import Scored, weigh
from pixeljev_core.classification.classifier import Classifier
from pixeljev_core.classification.task import ClassificationTask, classification_task
from pixeljev_core.contract import (
    Candidate,
    Decision,
    Method,
    Precision,
    Provenance,
    Request,
    Selection,
)
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.geometry import BoxFormat
from pixeljev_core.grounding.grounder import Grounder
from pixeljev_core.grounding.selection import as_selection
from pixeljev_core.grounding.task import GroundingTask
from pixeljev_core.io.images import ImageSource, load_image
from pixeljev_core.models.registry import ROLES, ModelRegistry
from pixeljev_core.models.vlm import prompt
from pixeljev_core.models.vlm.families import PIXEL_BUDGET
from pixeljev_core.profile import ADAPTER_FOLDER, Settings, load_profile
from pixeljev_core.runtime.scheduler import Scheduler
from pixeljev_core.screen.reading import from_candidates, read_screen
from pixeljev_core.screen.table import Screen

Task = GroundingTask | ClassificationTask
Candidates = Sequence[Candidate | Mapping[str, Any] | str] | Mapping[str, str]

_TASKS_AT_ONCE = 16


class Engine:
    """Makes decisions. Cheap to create, and safe to share between threads.

    `model` is the hub name or the folder of a vision-language model, `profile` a folder that
    `pixeljev fit` wrote, `device` a torch device, and `precision` the arithmetic, if not the
    fastest that is safe there. Each model loads when it is first needed.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        profile: str | os.PathLike[str] | None = None,
        device: str | None = None,
        precision: Precision | None = None,
    ) -> None:
        self.profile = load_profile(Path(profile)) if profile else None
        settings = self.profile.settings if self.profile else Settings(models={})
        adapter = None
        if self.profile and settings.adapter:
            adapter = partial(self.profile.file, ADAPTER_FOLDER)
        chosen = settings.models_with(os.fspath(model) if model else None)
        self.models = ModelRegistry(chosen, device, precision, adapter)
        self.grounder = Grounder(self.models, settings)
        self.classifier = Classifier(self.models, self.profile)
        self._scheduler = Scheduler(self._run_pipelines, alike=_share_work)

    def decide(
        self,
        image: ImageSource | None,
        instruction: str,
        candidates: Candidates,
        method: Method = "auto",
        *,
        box_format: BoxFormat = "xyxy",
        scale: float = 1,
    ) -> Decision:
        """Choose one candidate."""
        request = {"image": image, "instruction": instruction, "candidates": candidates}
        options = {"method": method, "box_format": box_format, "scale": scale}
        return self.decide_many([request | options])[0]

    def decide_many(self, requests: Iterable[Request | Mapping[str, Any]]) -> list[Decision]:
        """A decision for each request, in order. Requests about one image share its work."""
        checked = iter([_as_request(request) for request in requests])
        decisions = []
        while tasks := [prepare(request) for request in islice(checked, _TASKS_AT_ONCE)]:
            decisions += self._decide(tasks)
        return decisions

    def select(
        self,
        image: ImageSource | None,
        instruction: str,
        elements: Candidates | str | os.PathLike[str],
        *,
        box_format: BoxFormat = "xyxy",
        scale: float | None = None,
        offscreen: bool = False,
    ) -> Selection:
        """Choose a UI element from candidates, or from the text or path of a snapshot.

        `scale` is the number of image pixels in one unit of the boxes. A snapshot usually tells.
        With `offscreen`, an element that needs scrolling may be chosen. It has no point.
        """
        screen = read_screen(image, elements, box_format, scale, offscreen=offscreen)
        return self.select_on(screen, instruction)

    def select_on(self, screen: Screen, instruction: str) -> Selection:
        """`select`, for a caller that has read the screen itself."""
        [decision] = self._decide([GroundingTask(screen=screen, instruction=instruction)])
        return as_selection(screen, decision)

    def download(self) -> dict[str, str]:
        """Fetch every model without loading it. Returns each one's name and revision."""
        found = map(self.models.locate, ROLES)
        return {checkpoint.name: checkpoint.revision for checkpoint in found}

    def load(self) -> None:
        """Load the models now, so that no call has to wait for them."""
        for name in self.models.serving:
            getattr(self.models, name)

    @property
    def is_loaded(self) -> bool:
        return all(name in self.models.loaded for name in self.models.serving)

    def fingerprint(self) -> str:
        """Changes with whatever can change an answer: the code, models, device and profile."""
        models = self.models
        parts = [version("pixeljev"), self.profile and self.profile.name]
        for role in ROLES:
            hardware = models.hardware_for(role)
            revision = models.pin(role).revision or models.locate(role).revision
            parts += [revision, hardware.device.type, hardware.float_name, hardware.precision]
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def score(self, tasks: Sequence[Task]) -> list[Scored]:
        """The evidence behind each task's decision, which is what fitting works on."""
        return self._scheduler.run(tasks)

    def _run_pipelines(self, tasks: list[Task]) -> list[Scored]:
        questions = [task for task in tasks if isinstance(task, ClassificationTask)]
        answers = iter(self.classifier.score(questions))
        return [
            self.grounder.score(task) if isinstance(task, GroundingTask) else next(answers)
            for task in tasks
        ]

    def _decide(self, tasks: Sequence[Task]) -> list[Decision]:
        return list(map(self._decision, tasks, self.score(tasks)))

    def _decision(self, task: Task, scored: Scored) -> Decision:
        evidence, calibration = scored.evidence, scored.calibration
        verdict = weigh(evidence, calibration)
        ids = [candidate.id for candidate in task.candidates]
        by_id = dict(zip(ids, verdict.probabilities.tolist(), strict=True))
        choice, chance = max(by_id, key=by_id.__getitem__), 1 / len(by_id)
        mass = next((part.mass for part in evidence.values() if part.mass is not None), None)
        models = {k: v for part in evidence.values() for k, v in part.models.items()}
        return Decision(
            choice=choice,
            status=verdict.status,
            reason=verdict.reason,
            confidence=max(0, (by_id[choice] - chance) / (1 - chance)) if chance < 1 else 1,
            probabilities={id: by_id[id] for id in task.ids},
            provenance=Provenance(
                method=task.method,
                models=models,
                weights=calibration.weights,
                prompt_version=prompt.VERSION,
                pixel_budget=None if mass is None else PIXEL_BUDGET,
                precision=self.models.precision_of(models),
                profile=self.profile.name if self.profile else None,
                temperature=calibration.temperature,
                image_sha256=task.picture.sha256 if task.picture else None,
                schema_sha256=task.schema_sha256,
                candidate_mass=mass,
            ),
        )


def prepare(request: Request) -> Task:
    """Decode the request's image, and choose its pipeline."""
    picture = None if request.image is None else load_image(request.image)
    if not request.is_selection:
        return classification_task(picture, request)
    screen = from_candidates(picture, request)
    return GroundingTask(screen=screen, instruction=request.instruction, method=request.method)


def _as_request(request: Request | Mapping[str, Any]) -> Request:
    if isinstance(request, Mapping):
        return Request(**request)
    if not isinstance(request, Request):
        raise InvalidRequest("requests: each must be a Request, or a dict of its fields")
    return request


def _share_work(one: Task, other: Task) -> bool:
    """Only questions about one image gain from a common batch; other callers would just wait."""
    if isinstance(one, GroundingTask) or isinstance(other, GroundingTask):
        return False
    return one.route == other.route and one.picture is other.picture
