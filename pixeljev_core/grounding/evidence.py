"""From the rows' scores to the evidence for each choice, for nothing, and against confidence."""

import re
from collections.abc import Sequence

import numpy as np

from pixeljev_core.calibration import Evidence
from pixeljev_core.grounding.doubts import OBSTACLES, Doubts
from pixeljev_core.grounding.features.meaning import SYNONYM
from pixeljev_core.grounding.index import Index
from pixeljev_core.grounding.reading import Reading
from pixeljev_core.models.language_id import READABLE, foreign_language
from pixeljev_core.screen.structure import Numbers
from pixeljev_core.text import CJK

_NEVER, _EXACT, _SYNONYMOUS = 30.0, 3.5, 2.0  # log-odds


def as_evidence(
    index: Index,
    instruction: str,
    readings: Sequence[Reading],
    scores: Sequence[Numbers],
    used: dict[str, str],
    absent: float,
) -> Evidence:
    """Each row has the score of the reading that suits it best."""
    scene = index.scene
    scores = [each + _head_start(index, r) for r, each in zip(readings, scores, strict=True)]
    pooled = _pooled(index, np.where(scene.is_target, np.max(scores, axis=0), -np.inf))
    is_choice = np.isin(index.structure.places, scene.choices)
    choices, others = pooled[scene.choices], np.where(is_choice, -np.inf, pooled)
    nothing = float(np.logaddexp.reduce(np.append(others, 0)))
    place = int(scene.choices[choices.argmax()])
    reading = readings[int(np.argmax([each[place] for each in scores]))]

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


def _head_start(index: Index, reading: Reading) -> Numbers:
    """Exact comes first: the very name or else a synonym, of the right kind, in the right place."""
    query, resolution = reading.query, reading.resolution

    def column(name: str) -> Numbers:
        return np.asarray(reading.match.columns[name], float)

    is_named = np.max([column("exact"), column("caption_exact"), column("shown_exact")], 0) >= 0.9
    is_synonym = (column("english_name") >= SYNONYM) & (column("substitution") == 0)
    fits = column("kind_fit")
    is_meant = np.where(index.scene.is_control, fits >= 0, (fits == 1) | query.target.is_quoted)
    is_placed = resolution.holds & resolution.is_picked & (resolution.sureness == 1)
    if query.value:
        is_meant &= column("asks_value") > 0
    is_plain = query.odds > 0.3 and not (query.target.colour or query.target.state)
    earned = np.where(is_named, _EXACT, _SYNONYMOUS * is_synonym)
    return np.asarray(earned * (is_meant & is_placed & is_plain))


def _pooled(index: Index, scores: Numbers) -> Numbers:
    """Of rows that do one job, the control itself takes the odds of them all."""
    structure, pooled = index.structure, scores.copy()
    is_choice = np.isin(structure.places, index.scene.choices)
    shared = np.flatnonzero(np.bincount(structure.groups)[structure.groups] > 1)
    is_outer = structure.groups != structure.places
    order = np.lexsort(
        (-scores, is_outer, ~index.scene.is_control, index.scene.is_hidden, ~is_choice)
    )
    order = order[np.isin(order, shared)]
    leaders: dict[int, int] = {}
    for place in order.tolist():
        leader = leaders.setdefault(int(structure.groups[place]), place)
        if leader != place:
            pooled[leader] = np.logaddexp(pooled[leader], scores[place])
            pooled[place] = min(scores[place], 0) - _NEVER if is_choice[place] else -np.inf
    return pooled


def _unreadable(reading: Reading, instruction: str) -> str | None:
    """The language of a few Latin or Chinese words cannot be told, but the encoders know most."""
    if np.max(reading.match.columns["exact"]) or re.search(f"[A-Za-z{CJK}]", instruction):
        return None
    if foreign_language(instruction) in (None, *READABLE):
        return None
    return "the instruction is in a language that the models cannot read"
