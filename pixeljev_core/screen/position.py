"""Tells look-alikes apart by their context, their kind, and words such as "second" and "left"."""

from collections.abc import Sequence

import numpy as np

from pixeljev_core.screen.ink import reading_order
from pixeljev_core.screen.query import SIDES, Query, rank
from pixeljev_core.screen.sight import Seen
from pixeljev_core.screen.wording import Wording


def meant(query: Query, group: list[int], elements: Sequence[Seen], wordings: Sequence[Wording]) -> list[int]:
    """The members of a group of look-alikes that the instruction may mean. Possibly none."""
    best = max(wordings[index].fit for index in group)
    group = [index for index in group if wordings[index].fit == best]
    group = [i for i in group if query.kind and elements[i].kind == query.kind] or group
    asked = wordings[group[0]].place_words
    boxes = {i: (int(b[0]), int(b[1]), int(b[2]), int(b[3])) for i in group if (b := elements[i].candidate.box)}
    if not asked or len(boxes) < len(group):  # Without boxes, only the caller's order could tell.
        return group
    if (index := rank(asked)) is not None:
        ordered = reading_order(list(boxes.values()))
        is_there = -len(ordered) <= index < len(ordered)
        return [i for i in group if is_there and boxes[i] == ordered[index]]
    direction = np.sum([SIDES[word] for word in asked], axis=0)
    reach = {i: np.add(box[:2], box[2:]) @ direction / 2 for i, box in boxes.items()}
    furthest = max(reach.values())
    return [i for i in group if furthest - reach[i] < (boxes[i][3] - boxes[i][1]) / 2]
