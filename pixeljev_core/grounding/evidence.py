"""From the rows' scores to the evidence for each choice, for nothing, and against confidence."""

import re
from collections.abc import Sequence

import numpy as np

from pixeljev_core.calibration import Evidence
from pixeljev_core.grounding.doubts import OBSTACLES, Doubts
from pixeljev_core.grounding.index import Index
from pixeljev_core.grounding.reading import Reading
from pixeljev_core.models.language_id import READABLE, foreign_language
from pixeljev_core.screen.scene import Scene
from pixeljev_core.screen.structure import Numbers
from pixeljev_core.text import CJK

_NEVER, _AS_GOOD = 30.0, 1.5  # log-odds


def as_evidence(
    index: Index,
    instruction: str,
    readings: Sequence[Reading],
    scores: Sequence[Numbers],
    used: dict[str, str],
    absent: float,
) -> Evidence:
    """A row has the odds of all the readings, and is judged by one that suits it."""
    scene = index.scene
    pooled = _pooled(scene, np.where(scene.is_target, np.logaddexp.reduce(scores), -np.inf))
    choices, others = pooled[scene.choices], np.where(scene.is_choice, -np.inf, pooled)
    nothing = float(np.logaddexp.reduce(np.append(others, 0)))
    place = int(scene.choices[choices.argmax()])
    own = [each[scene.jobs == scene.jobs[place]].max() for each in scores]
    reading = readings[0 if own[0] > max(own) - _AS_GOOD else int(np.argmax(own))]

    if index.rows[place].unavailable or not index.rows[place].is_target:
        absence = "no element on the screen can be acted on"
        return Evidence(choices, used, choices.max() + _NEVER, absence=absence)
    if reason := OBSTACLES.get(reading.query.obstacle) or _unreadable(reading, instruction):
        return Evidence(choices, used, nothing, reason)
    reason = Doubts(index, reading, place, instruction).first()
    is_nothing = 1 / (1 + np.exp(min(np.logaddexp.reduce(choices) - nothing, _NEVER)))
    if is_nothing < 0.5:
        return Evidence(choices, used, nothing, reason)
    if others.max() > 0 and (row := index.rows[int(others.argmax())]).unavailable:
        name = f"{row.id}, which is" if row.id != "" else "one that is"
        absence = f"the element that fits best is {name} {row.unavailable}"
        return Evidence(choices, used, nothing, absence=absence)
    labels = " ".join(row.name for row in index.rows if row.is_control and not row.was_read)
    if foreign_language(labels[:2000]) not in (None, foreign_language(instruction)):
        reason = reason or "the screen seems to be in another language; give the label as it stands"
        return Evidence(choices, used, nothing, reason)
    if is_nothing < absent:
        return Evidence(choices, used, nothing, reason or "no element fits well; give its label")
    return Evidence(choices, used, nothing, absence=reason)


def _pooled(scene: Scene, scores: Numbers) -> Numbers:
    """Of rows that do one job, the control itself takes the odds of them all."""
    structure, pooled = scene.structure, scores.copy()
    is_outer = structure.groups != structure.places
    order = np.lexsort((-scores, is_outer, ~scene.is_control, scene.is_hidden, ~scene.is_choice))
    leaders: dict[int, int] = {}
    for place in order[np.bincount(scene.jobs)[scene.jobs[order]] > 1].tolist():
        leader = leaders.setdefault(int(scene.jobs[place]), place)
        if leader != place:
            pooled[leader] = np.logaddexp(pooled[leader], scores[place])
            pooled[place] = min(scores[place], 0) - _NEVER if scene.is_choice[place] else -np.inf
    return pooled


def _unreadable(reading: Reading, instruction: str) -> str | None:
    """The language of a few Latin or Chinese words cannot be told, but the encoders know most."""
    if np.max(reading.match.columns["exact"]) or re.search(f"[A-Za-z{CJK}]", instruction):
        return None
    if foreign_language(instruction) in (None, *READABLE):
        return None
    return "the instruction is in a language that the models cannot read"
