"""The engine: request -> task -> scorers -> mix -> decision."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from pixeljev_core.contract import (
    BoxFormat,
    Candidate,
    Decision,
    Method,
    Precision,
    Provenance,
    Request,
    Selection,
)
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.images import ImageSource
from pixeljev_core.language import prompt
from pixeljev_core.language.families import PIXEL_BUDGET
from pixeljev_core.mixing import Mix, defaults, weigh
from pixeljev_core.profile import ADAPTER_FOLDER, Settings, load_profile
from pixeljev_core.runtime.models import Models
from pixeljev_core.runtime.turns import Turns
from pixeljev_core.scorers import Evidence, Scorer
from pixeljev_core.scorers.elements import Elements
from pixeljev_core.scorers.judge import Judge
from pixeljev_core.scorers.letters import Letters
from pixeljev_core.scorers.match import Match
from pixeljev_core.scorers.probe import ProbeScorer
from pixeljev_core.selection import Screen, read_screen
from pixeljev_core.task import Task, prepare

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
        self._settings = settings = self.profile.settings if self.profile else Settings(models={})
        adapter = None
        if self.profile and settings.adapter_reads:
            adapter = partial(self.profile.file, ADAPTER_FOLDER)
        chosen = settings.models_with(os.fspath(model) if model else None)
        self.models = Models(chosen, device, precision, adapter)
        self.mixes = defaults().encoders | settings.mixes
        match = Match(self.models)
        self.scorers: dict[str, Scorer] = {
            "letters": Letters(self.models),
            "match": match,
            "judge": Judge(self.models, match, settings.adapter_reads),
            "elements": Elements(self.models, settings.clues or defaults().clues),
        }
        if self.profile and settings.probe:
            self.scorers["probe"] = ProbeScorer(self.models, self.profile, settings.probe)
        self._turns = Turns(self._decide, alike=_share_work)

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
            decisions += self._turns.run(tasks)
        return decisions

    def select(
        self,
        image: ImageSource | None,
        instruction: str,
        elements: Candidates | str | os.PathLike[str],
        *,
        box_format: BoxFormat = "xyxy",
        scale: float | None = None,
    ) -> Selection:
        """Choose a UI element from candidates, or from the text or path of a snapshot.

        `scale` is the number of image pixels in one unit of the boxes. A snapshot usually tells.
        """
        return self.select_on(read_screen(image, instruction, elements, box_format, scale))

    def select_on(self, screen: Screen) -> Selection:
        """`select`, for a caller that has read the screen itself in order to draw it."""
        return screen.selection(self.decide_on(screen.task))

    def decide_on(self, task: Task) -> Decision:
        """`decide`, for a caller that has prepared the task itself."""
        return self._turns.run([task])[0]

    def routed(self, task: Task) -> Task:
        """The task, sent to the profile's probe if that was fitted on it."""
        probe = self._settings.probe
        return replace(task, route="probe") if probe and probe.applies_to(task) else task

    def mix_for(self, task: Task) -> Mix:
        if task.route in self.mixes:
            return self.mixes[task.route]
        return defaults().families[self.models.language.family.name][task.route]

    def gather(self, tasks: Sequence[Task], mixes: Sequence[Mix]) -> list[dict[str, Evidence]]:
        """For each task, the evidence of each scorer in its mix."""
        evidence: list[dict[str, Evidence]] = [{} for _ in tasks]
        for name, scorer in self.scorers.items():
            if needed := [index for index, mix in enumerate(mixes) if name in mix.weights]:
                parts = scorer.score([tasks[index] for index in needed])
                for index, part in zip(needed, parts, strict=True):
                    evidence[index][name] = part
        return evidence

    def _decide(self, tasks: list[Task]) -> list[Decision]:
        tasks = [self.routed(task) for task in tasks]
        mixes = [self.mix_for(task) for task in tasks]
        return list(map(self._conclude, tasks, mixes, self.gather(tasks, mixes)))

    def _conclude(self, task: Task, mix: Mix, evidence: dict[str, Evidence]) -> Decision:
        verdict = weigh(evidence, mix)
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
            probabilities={c.id: by_id[c.id] for c in task.request.candidates},
            provenance=Provenance(
                method=task.request.method,
                models=models,
                weights=mix.weights,
                prompt_version=prompt.VERSION,
                pixel_budget=None if mass is None else PIXEL_BUDGET,
                precision=self.models.precision_of(models),
                profile=self.profile.name if self.profile else None,
                temperature=mix.temperature,
                image_sha256=task.picture.sha256 if task.picture else None,
                schema_sha256=task.schema_sha256,
                candidate_mass=mass,
            ),
        )


def _as_request(request: Request | Mapping[str, Any]) -> Request:
    if isinstance(request, Mapping):
        return Request(**request)
    if not isinstance(request, Request):
        raise InvalidRequest("requests: each must be a Request, or a dict of its fields")
    return request


def _share_work(one: Task, other: Task) -> bool:
    """Only questions about one image gain from a common batch; other callers would just wait."""
    return one.route == other.route != "elements" and one.picture is other.picture
