"""Ordinals, regions and the parts of a screen."""

import numpy as np

from pixeljev_core.geometry import reading_order
from pixeljev_core.grounding.query import Description
from pixeljev_core.screen.scene import Scene
from pixeljev_core.screen.structure import Flags, Indices, Numbers, Structure

DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "top": (0, -1), "bottom": (0, 1)}


def region_fit(structure: Structure, regions: tuple[str, ...]) -> Numbers:
    """From 1 at the named edge or middle of the screen, to -1 furthest from it."""
    if not (regions and structure.is_placed):
        return np.zeros(len(structure.places))
    spots = np.nan_to_num(2 * structure.centres / structure.size - 1).clip(-1, 1)
    fits = [spots @ DIRECTIONS[region] for region in regions if region != "middle"]
    if "middle" in regions:
        is_free = ~np.any([DIRECTIONS[r] for r in regions if r != "middle"] or [(0, 0)], axis=0)
        fits.append(1 - 2 * np.abs(spots[:, is_free]).max(axis=1, initial=0))
    return np.asarray(np.min(fits, axis=0), float)


def part_fit(scene: Scene, part: Description) -> Numbers:
    """1 inside such a part by the tree, 0.5 by its usual place, and -1 outside of one."""
    structure = scene.structure
    kinds = {"sidebar": ["sidebar", "navbar"], "menu": ["menu", "navbar"], "pager": ["navbar"]}
    is_part = np.isin(structure.kinds, kinds.get(part.kind, [part.kind])) & scene.is_shown
    width, height = np.nan_to_num(structure.extents / structure.size).T
    if part.kind == "sidebar" and structure.is_placed:
        is_part = (is_part | (height > 0.5)) & (width < 0.4) & (height > width)
    x, y = np.nan_to_num(structure.centres / structure.size, nan=0.5).T
    is_floating = np.array([bool(row.overlap) for row in scene.rows]) & ~scene.is_hidden
    is_usual = {
        "sidebar": (x < 0.25) | (x > 0.75),
        "navbar": (y < 0.15) | (y > 0.88),
        "toolbar": y < 0.25,
        "footer": y > 0.8,
        "menu": is_floating,
        "dialog": is_floating,
    }.get(part.kind, np.zeros(len(x), bool))
    is_known = (is_part & (structure.kinds == part.kind)).any()
    return np.where(structure.within(is_part), 1, np.where(is_usual, 0.5, -1.0 * is_known))


def in_nth_item(structure: Structure, asked: Description) -> Flags:
    """The rows inside the third row, or the last column, of any list."""
    is_item = structure.kinds == "cell" if asked.kind == "column" else structure.is_item
    if asked.kind == "row" and (is_item & (structure.kinds == "row")).sum() > 1:
        is_item = is_item & (structure.kinds == "row")
    return structure.within(is_item & nth_in_series(structure, asked))


def nth_in_series(structure: Structure, asked: Description) -> Flags:
    ordinal = -asked.ordinal if asked.counted_from in ("bottom", "right") else asked.ordinal
    return np.asarray((structure.positions == ordinal).any(axis=1))


def narrowed(structure: Structure, places: Indices, asked: Description) -> Indices:
    """Those of some rows that the description's ordinal, region or size picks out."""
    if not len(places) or not (structure.is_placed or structure.has_order):
        return places[:0] if asked.ordinal or asked.regions else places
    if asked.ordinal:
        fit = region_fit(structure, asked.regions)[places]
        ordered = _in_order(structure, places[fit > 0] if (fit > 0).any() else places, asked)
        index = asked.ordinal - (asked.ordinal > 0)
        return ordered[index:][:1] if -len(ordered) <= index else ordered[:0]
    if asked.regions == ("middle",) and len(places) % 2 and 1 < len(places) < 8:
        return _in_order(structure, places, asked)[len(places) // 2 :][:1]
    if asked.regions and structure.is_placed:
        spots = np.nan_to_num(structure.centres[places] / structure.size)
        sides = [DIRECTIONS[region] for region in asked.regions if region != "middle"]
        reach = spots @ np.sum(sides or [(0, 0)], axis=0)
        if "middle" in asked.regions:
            reach = region_fit(structure, asked.regions)[places]
        return np.extract(
            reach >= reach.max() - 0.4 * structure.line / structure.size.max(), places
        )
    if asked.regions:
        return places[:1] if {"left", "top"} & set(asked.regions) else places[-1:]
    if asked.style in ("big", "small") and structure.is_placed:
        sizes = np.log(structure.extents[places].prod(axis=1).clip(1e-9))
        sizes = np.nan_to_num(sizes if asked.style == "big" else -sizes, nan=-np.inf)
        return np.extract(sizes >= sizes.max() - 0.2, places)
    return places


def in_reading_order(structure: Structure, places: Indices) -> Indices:
    boxes = np.nan_to_num(structure.boxes[places]).tolist()
    placed = [(*box, place) for box, place in zip(boxes, places, strict=True)]
    return np.array([box[-1] for box in reading_order(placed)], np.intp)


def _in_order(structure: Structure, places: Indices, asked: Description) -> Indices:
    if structure.is_placed and not np.isnan(structure.boxes[places]).any():
        places = in_reading_order(structure, places)
        if asked.counted_from:
            reach = structure.centres[places] @ DIRECTIONS[asked.counted_from]
            return places[np.argsort(-reach.round(), kind="stable")]
    return places[::-1] if asked.counted_from in ("bottom", "right") else places
