"""Tells look-alikes apart by their context, their kind, and words such as "second" and "left"."""

from collections.abc import Sequence

import numpy as np

from pixeljev_core.geometry import Rect, reading_order
from pixeljev_core.grounding.matcher import Match
from pixeljev_core.grounding.parser import SIDES, Query, rank
from pixeljev_core.screen.table import Row


def of_kind(query: Query, rows: Sequence[Row], matches: Sequence[Match]) -> list[int]:
    """For an instruction that gives only a place and a kind, the elements to count among."""
    if not query.kind or any(match.place_words != list(query.words) for match in matches):
        return []
    return [i for i, e in enumerate(rows) if e.kind == query.kind and e.pixel_box]


def ruled_out(
    query: Query, group: list[int], rows: Sequence[Row], matches: Sequence[Match]
) -> list[int]:
    """The members of a group of look-alikes that the instruction cannot mean. Possibly all."""
    best = max(matches[index].fit for index in group)
    left = [index for index in group if matches[index].fit == best]
    left = [i for i in left if query.kind and rows[i].kind == query.kind] or left
    boxes = {i: box for i in left if (box := rows[i].pixel_box)}
    asked = matches[left[0]].place_words
    if asked and boxes and (len(group) > 1 or matches[left[0]].exact):
        left = _placed(boxes, asked)
    return sorted(set(group) - set(left))


def _placed(boxes: dict[int, Rect], asked: list[str]) -> list[int]:
    if (index := rank(asked)) is not None:
        ordered = reading_order(list(boxes.values()))
        is_there = -len(ordered) <= index < len(ordered)
        return [i for i, box in boxes.items() if is_there and box == ordered[index]]
    direction = np.sum([SIDES[word] for word in asked], axis=0)
    reach = {i: np.add(box[:2], box[2:]) @ direction / 2 for i, box in boxes.items()}
    furthest = max(reach.values())
    return [i for i, box in boxes.items() if furthest - reach[i] < (box[3] - box[1]) / 2]
