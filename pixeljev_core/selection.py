"""Lays the caller's elements over the screenshot, and gives the choice back in their terms."""

import math
import os
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Any

from pixeljev_core import snapshots
from pixeljev_core.contract import Box, BoxFormat, Decision, Element, Request, Selection
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.images import ImageSource, Picture, load_image
from pixeljev_core.snapshots import layers
from pixeljev_core.snapshots.alignment import measured_scale
from pixeljev_core.snapshots.harvest import harvest
from pixeljev_core.snapshots.tree import Point, Snapshot, area, centre, contains, overlap
from pixeljev_core.sources import ANYWHERE, Access
from pixeljev_core.task import Task, corners, pixels_per_unit, prepare

_RUNNERS_UP = 3
# Places to click in a box, from its middle outwards.
_SPOTS = sorted(
    product([n / 10 for n in range(1, 10)], repeat=2), key=partial(math.dist, (0.5, 0.5))
)


@dataclass(frozen=True)
class Screen:
    task: Task
    boxes: dict[str | int, Box]
    """Corners in the caller's units."""
    origin: Point = (0, 0)
    """Where the screenshot's corner lies among those boxes."""
    left_out: dict[str, int] = field(default_factory=dict)

    def selection(self, decision: Decision) -> Selection:
        best = [
            Element(
                id=c.id,
                description=c.description,
                role=c.role,
                box=self.boxes.get(c.id),
                point=self._point(c.id),
                probability=decision.probabilities[c.id],
            )
            for c in self.task.ranked_by(decision)[: _RUNNERS_UP + 1]
        ]
        element = best.pop(0) if decision.status == "confident" else None
        runners_up = tuple(best[:_RUNNERS_UP])
        return Selection(
            **vars(decision), element=element, runners_up=runners_up, left_out=self.left_out
        )

    def _point(self, id: str | int) -> Point | None:
        """The middle of what can be seen of the element, or as near as is clear of others."""
        if (box := self.boxes.get(id)) is None:
            return None
        if picture := self.task.picture:
            unit = pixels_per_unit(self.task.request, picture)
            box = overlap(box, _view(picture, unit, self.origin)) or box
        (x0, y0, x1, y1), others = box, self.boxes.values()
        crossing = [b for b in others if overlap(b, box) not in (None, box)]
        nested = [b for b in crossing if area(b) < area(box) and contains(box, centre(b))]
        for avoided, (across, down) in product([crossing, nested], _SPOTS):
            point = round(x0 + across * (x1 - x0), 6), round(y0 + down * (y1 - y0), 6)
            if not any(contains(b, point) for b in avoided):
                return point
        return centre(box)


def read_screen(
    image: ImageSource | None,
    instruction: str,
    elements: Any,
    box_format: BoxFormat = "xyxy",
    scale: float | None = None,
    access: Access = ANYWHERE,
) -> Screen:
    picture = None if image is None else load_image(image, access)
    if isinstance(elements, str | os.PathLike):
        elements = snapshots.parse(snapshots.snapshot_text(elements, access))
    if isinstance(elements, Snapshot):
        return _from_snapshot(picture, instruction, elements, scale)
    request = Request(
        image=picture,
        instruction=instruction,
        candidates=elements,
        box_format=box_format,
        scale=1 if scale is None else scale,
    )
    boxes = {c.id: corners(c.box, box_format) for c in request.candidates if c.box}
    return Screen(prepare(request, on_screen=True), boxes)


def _from_snapshot(
    picture: Picture | None, instruction: str, snapshot: Snapshot, scale: float | None
) -> Screen:
    root, view, origin, suspects = snapshot.root, None, (0.0, 0.0), set()
    if picture and any(node.actionable and node.box for node in root.walk()):
        scale = _scale_of(snapshot, picture, scale)
        origin = snapshot.find_origin(picture.size, scale)
        unit = picture.size if snapshot.box_format == "fraction" else (scale, scale)
        view = _view(picture, unit, origin)
        layers.cover_with_dialogs(root, partial(layers.dims_the_rest, picture, view))
        suspects = layers.may_be_hidden(root, view)
    else:
        layers.cover_with_dialogs(root, lambda _: False)

    found = harvest(root)
    kept, decoys, boxes, left_out = [], [], {}, Counter[str]()
    for node, candidate in found.items():
        box, why = candidate.box, node.left_out
        seen = box and view and overlap(box, view)
        if box and not why:
            why = "empty" if not overlap(box, box) else "off screen" if view and not seen else None
        if why:
            left_out[why] += 1
            if why != "nested" and candidate.description:
                name = f"{candidate.id}, which is {why}"
                decoys.append(candidate.model_copy(update={"box": None, "id": name}))
            continue
        if box:
            boxes[candidate.id] = box
        kept.append(candidate.model_copy(update={"box": seen and _moved(seen, origin)}))
    if not kept:
        counts = ", ".join(f"{count} {why}" for why, count in left_out.items()) or "none at all"
        raise InvalidRequest(f"snapshot: has no element that can be acted on ({counts})")
    request = Request(
        image=picture,
        instruction=instruction,
        candidates=tuple(kept),
        box_format=snapshot.box_format,
        scale=scale or 1,
    )
    task = replace(
        prepare(request, on_screen=True),
        decoys=tuple(decoys),
        may_be_hidden=frozenset(found[node].id for node in suspects if node in found),
    )
    return Screen(task, boxes, origin, dict(left_out))


def _scale_of(snapshot: Snapshot, picture: Picture, given: float | None) -> float:
    if given is None:
        given = snapshot.find_scale(picture.size) or measured_scale(snapshot.root, picture)
    if not given or given < 0:
        raise InvalidRequest(
            f"scale: the snapshot does not tell how it maps to the {picture.size[0]}x"
            f"{picture.size[1]} image; give the image pixels in one of its units (the device "
            "pixel ratio, such as 1, 2 or 3), and check that the two show the same screen"
        )
    return given


def _view(picture: Picture, unit: tuple[float, float], origin: Point) -> Box:
    """The screenshot's extent in the caller's units."""
    return *origin, origin[0] + picture.size[0] / unit[0], origin[1] + picture.size[1] / unit[1]


def _moved(box: Box, origin: Point) -> Box:
    return box[0] - origin[0], box[1] - origin[1], box[2] - origin[0], box[3] - origin[1]
