"""Lays a snapshot's nodes over the screenshot."""

from functools import partial

from pixeljev_core import limits
from pixeljev_core.contract import Candidate
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.geometry import clipped, overlap, relative_to
from pixeljev_core.io.images import Picture
from pixeljev_core.screen import visibility
from pixeljev_core.screen.captions import add_captions_and_groups
from pixeljev_core.screen.labels import rows_of
from pixeljev_core.screen.scale import scale_of, view_of, viewport_of
from pixeljev_core.screen.table import TOGGLES, Row, Screen
from pixeljev_core.snapshots.nodes import Snapshot

_SPECK = 3  # Inputs that a styled label stands in for are shrunk to less than this.


def from_nodes(
    picture: Picture | None, snapshot: Snapshot, scale: float | None, offscreen: bool
) -> Screen:
    rows, box_format = rows_of(snapshot.root), snapshot.box_format
    _check(rows)
    has_boxes = any(row.box for row in rows)
    scale = scale_of(snapshot, picture, scale) if picture and has_boxes else None
    view = viewport = None
    if picture and scale:
        view = view_of(picture, box_format, scale, snapshot.find_origin(picture.size, scale))
        viewport = viewport_of(snapshot, view)
        visibility.cover_with_dialogs(rows, partial(visibility.dims_the_rest, picture, view))
        visibility.mark_overlaps(rows, view)
    else:
        visibility.cover_with_dialogs(rows, lambda _: False)

    for row in rows:
        if box_format != "fraction":
            _mark_if_empty(row, rows)
        shown = overlap(row.box, view) if row.box and view else None
        if picture and view and scale and shown and row.unavailable in (None, "disabled"):
            row.pixel_box = clipped(relative_to(shown, view[:2]), box_format, scale, picture.size)
        elif row.box and view and not shown:
            row.unavailable = row.unavailable or "off screen"
        # What is parked to the left of the page cannot be scrolled to.
        if offscreen and row.unavailable == "off screen" and row.box and row.box[2] > 0:
            row.unavailable = None
        if not row.box and not row.is_control and row.parent >= 0:
            row.unavailable = row.unavailable or rows[row.parent].unavailable
    add_captions_and_groups(rows)
    return Screen(picture, tuple(rows), view, viewport, is_tree=True)


def _mark_if_empty(row: Row, rows: list[Row]) -> None:
    if not row.box or row.unavailable:
        return
    x0, y0, x1, y1 = row.box
    if row.box == (0, 0, 0, 0) and row.is_control and row.name and rows[row.parent].box:
        row.box = None  # With `display: contents`, it is drawn but has no box of its own.
    elif x1 <= x0 or y1 <= y0 or max(x1 - x0, y1 - y0) < _SPECK:
        row.unavailable = "hidden" if row.kind in TOGGLES and x1 > x0 else "empty"


def _check(rows: list[Row]) -> None:
    if (count := sum(row.is_control for row in rows)) > limits.CANDIDATES:
        raise InvalidRequest(
            f"snapshot: has {count} controls, over the limit of {limits.CANDIDATES}"
        )
    if all(row.id == "" for row in rows):
        raise InvalidRequest("snapshot: has no element that can be acted on, or referred to")
    for row in rows:
        if row.id != "" or row.box:
            Candidate(id="-" if row.id == "" else row.id, box=row.box, description=row.description)
