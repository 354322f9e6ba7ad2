"""Measures the scale on the screenshot, for a tree that does not give the size of its viewport."""

import numpy as np

from pixeljev_core.images import Picture
from pixeljev_core.screen.ink import find_lines
from pixeljev_core.snapshots.tree import DEVICE_SCALES, Node

_FEWEST_LABELS, _MOST_LABELS = 3, 200


def measured_scale(root: Node, picture: Picture) -> float | None:
    """The one scale at which most named elements frame a line of text, if there is just one."""
    boxes = np.array(
        [node.box for node in root.walk() if node.box and node.name and node.box[1] >= 0]
    )
    lines = np.array(find_lines(picture.pixels), float).reshape(-1, 4)
    framed = {}
    for scale in DEVICE_SCALES:
        shown = [box for box in boxes[:_MOST_LABELS] * scale if box[3] <= picture.size[1]]
        hits = sum(
            bool(
                np.any((lines[:, :2] >= box[:2] - 3).all(1) & (lines[:, 2:] <= box[2:] + 3).all(1))
            )
            for box in shown
        )
        framed[scale] = hits, len(shown)
    best, second = sorted(framed, key=lambda scale: -framed[scale][0])[:2]
    (hits, count), rival = framed[best], framed[second][0]
    return best if hits >= max(_FEWEST_LABELS, 0.7 * count, 1.5 * rival) else None
