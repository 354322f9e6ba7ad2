"""Which elements do a selection's job."""

from pixeljev_core.contract import SelectRequest
from pixeljev_core.geometry import Point, contains, overlap
from pixeljev_core.io.datasets import ScreenCase
from pixeljev_core.screen.click_point import click_point
from pixeljev_core.screen.reading import read_screen
from pixeljev_core.screen.table import Row, Screen


def screen_of(request: SelectRequest) -> Screen:
    return read_screen(request.image, request.elements, request.box_format, request.scale)


def right_ids(case: ScreenCase, screen: Screen, by_point: bool = False) -> set[str]:
    """Those that are listed, and those whose point is in a target. `by_point` takes only these."""
    hits = {str(row.id) for row in screen.available if is_on_target(case, screen, row)}
    return hits if by_point and case.targets else hits | set(map(str, case.answers))


def is_on_target(case: ScreenCase, screen: Screen, row: Row) -> bool:
    near = [t for t in case.targets if not row.box or (row.pixel_box and overlap(row.pixel_box, t))]
    point = pixel_point(screen, row) if near else None
    return point is not None and any(contains(target, point) for target in near)


def pixel_point(screen: Screen, row: Row) -> Point | None:
    point = click_point(screen, row) if screen.view else None
    return screen.in_pixels(point) if point else None
