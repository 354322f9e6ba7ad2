"""Finds the lists that the eye sees, whatever the tree says: like things in a line or a stack."""

import numpy as np

from pixeljev_core.screen.structure import Flags, Indices, Structure, roots

_MOST_COMPARED = 1000
_WIDEST_GAPS = (3, 2.5)  # lines, across and down


def runs(structure: Structure, rows: Flags, sorts: Flags, axis: int) -> Indices:
    """Rows of one sort that follow each other along an axis share a number."""
    places = np.flatnonzero(rows & structure.has_box)[:_MOST_COMPARED]
    previous = structure.places.copy()
    if len(places):
        boxes, extents = structure.boxes[places], structure.extents[places].clip(1e-9)
        middles, aside = structure.centres[places, 1 - axis], extents[:, 1 - axis]
        gaps = (boxes[:, None, axis] - boxes[:, axis + 2]) / structure.line
        is_level = np.abs(middles[:, None] - middles) < 0.25 * np.minimum(aside[:, None], aside)
        if axis == 1:
            is_level |= np.abs(boxes[:, None, 0] - boxes[:, 0]) < 0.2 * structure.line
        is_alike = np.abs(np.log(extents[:, None, 1] / extents[:, 1])) < 0.45
        is_next = (
            (gaps > -0.2) & (gaps < _WIDEST_GAPS[axis]) & (boxes[:, None, axis] > boxes[:, axis])
        )
        is_next &= is_level & is_alike & (sorts[places, None] == sorts[places])
        nearest = places[np.where(is_next, gaps, np.inf).argmin(axis=1)]
        previous[places] = np.where(is_next.any(axis=1), nearest, places)
    return roots(previous)
