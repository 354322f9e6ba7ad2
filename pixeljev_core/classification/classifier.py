"""Gives each question the profile's answer if it is one of its tasks, and else the default one."""

from collections.abc import Sequence

from pixeljev_core.calibration import Scored
from pixeljev_core.classification.fusion import Fusion
from pixeljev_core.classification.scope import ScopeCheck
from pixeljev_core.classification.task import ClassificationTask
from pixeljev_core.models.registry import ModelRegistry
from pixeljev_core.profile import Profile


class Classifier:
    def __init__(self, models: ModelRegistry, profile: Profile | None) -> None:
        self._default, self._fitted = Fusion(models, None), Fusion(models, profile)
        self._scope = None
        if profile and (adapter := profile.settings.adapter) and adapter.scope:
            self._scope = ScopeCheck(models, profile, adapter.scope)

    def score(self, tasks: Sequence[ClassificationTask]) -> list[Scored]:
        covered = [self._scope is None or self._scope.covers(task) for task in tasks]
        pairs = list(zip(tasks, covered, strict=True))
        fitted = iter(self._fitted.score([task for task, is_covered in pairs if is_covered]))
        default = iter(self._default.score([task for task, is_covered in pairs if not is_covered]))
        return [next(fitted if is_covered else default) for is_covered in covered]
