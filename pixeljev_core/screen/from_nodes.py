"""Lays a snapshot's nodes over the screenshot."""

from functools import partial

from pixeljev_core.contract import CandidateList
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.geometry import Box, in_pixels, overlap, relative_to
from pixeljev_core.io.images import Picture
from pixeljev_core.screen import visibility
from pixeljev_core.screen.labels import labelled_rows
from pixeljev_core.screen.scale import scale_of, view_of
from pixeljev_core.screen.table import Row, Screen
from pixeljev_core.snapshots.nodes import Node, Snapshot


def from_nodes(picture: Picture | None, snapshot: Snapshot, scale: float | None) -> Screen:
    root, box_format = snapshot.root, snapshot.box_format
    view, doubtful = None, set[Node]()
    if picture and any(node.actionable and node.box for node in root.walk()):
        scale = scale_of(snapshot, picture, scale)
        view = view_of(picture, box_format, scale, snapshot.find_origin(picture.size, scale))
        visibility.cover_with_dialogs(root, partial(visibility.dims_the_rest, picture, view))
        doubtful = visibility.may_be_hidden(root, view)
    else:
        visibility.cover_with_dialogs(root, lambda _: False)

    rows = []
    for node, row in labelled_rows(root).items():
        unavailable, pixel_box = row.unavailable or _out_of_view(row, view), None
        if picture and view and scale and row.box and not unavailable:
            shown = relative_to(overlap(row.box, view) or row.box, view[:2])
            pixel_box = in_pixels(shown, box_format, scale, picture.size, "snapshot")
        placed = {
            "unavailable": unavailable,
            "pixel_box": pixel_box,
            "may_be_hidden": node in doubtful and not unavailable,
        }
        rows.append(row.model_copy(update=placed))

    screen = Screen(picture, tuple(rows), view)
    if not screen.available:
        counts = ", ".join(f"{n} {why}" for why, n in screen.left_out.items()) or "none at all"
        raise InvalidRequest(f"snapshot: has no element that can be acted on ({counts})")
    CandidateList(candidates=tuple(screen.available), scale=scale or 1)  # for its limits
    return screen


def _out_of_view(row: Row, view: Box | None) -> str | None:
    if row.box and not overlap(row.box, row.box):
        return "empty"
    if row.box and view and not overlap(row.box, view):
        return "off screen"
    return None
