"""What a row looks like and where it stands. A tree's roles often do not say "tab" or "card"."""

import numpy as np

from pixeljev_core.screen.scene import SEEN_LISTS, Scene
from pixeljev_core.screen.structure import Numbers
from pixeljev_core.screen.visibility import is_legible

_PARTS = ("dialog", "menu", "toolbar", "sidebar", "navbar", "footer", "table")


def by_shape(scene: Scene) -> dict[str, Numbers]:
    rows, structure = scene.rows, scene.structure
    is_title = scene.is_counted & (scene.twin_counts == 1) & [bool(row.name) for row in rows]
    titles = np.cumsum(is_title & scene.is_control)
    in_item = structure.is_item[structure.items]
    held = structure.counts(scene.is_control) - scene.is_control
    is_read = np.array(list(map(is_legible, rows)))
    overlaps = np.array([bool(row.overlap) for row in rows])
    columns = {
        "is_placed": structure.has_box,
        "is_counted_row": scene.is_counted,
        "is_item": structure.is_item,
        "is_in_item": in_item,
        "is_title": is_title & in_item & (titles - titles[structure.items] == 1),
        "held_controls": np.log1p(held).clip(0, 2) / 2,
        "is_on": [bool(row.state & {"selected", "checked"}) for row in rows],
        "is_off": ["unchecked" in row.state for row in rows],
        "is_open": ["expanded" in row.state for row in rows],
        "is_floating": overlaps & ~scene.is_hidden,
        "is_legible": is_read,
        "is_overlapped": overlaps & ~is_read,
        "is_disabled": [row.unavailable == "disabled" for row in rows],
        "is_unseen": ~scene.is_shown,
        "is_hidden": scene.is_hidden,
        **{f"in_{part}": structure.within(structure.kinds == part) for part in _PARTS},
        **_by_shade(scene),
    }
    for name in SEEN_LISTS:
        lists = scene.lists[name]
        sizes = np.bincount(lists, scene.is_counted)[lists].clip(1)
        contrasts = np.bincount(lists, scene.contrasts * scene.is_counted)[lists] / sizes
        columns[f"{name}_length"] = np.log(sizes).clip(0, 3) / 2
        columns[f"{name}_fainter"] = 2 * (contrasts - scene.contrasts).clip(0)
    return {name: np.asarray(column, float) for name, column in columns.items()}


def _by_shade(scene: Scene) -> dict[str, Numbers]:
    """What is disabled is pale, and what a backdrop covers is neither light nor dark."""
    darkest, lightest, ground = np.zeros((3, len(scene.rows)))
    if scene.colours and len(places := np.flatnonzero(scene.is_target & scene.is_pictured)):
        ground = scene.colours.means[1].mean(axis=1)
        darkest[places], lightest[places] = scene.shades[places].T / 255
        darkest[places] -= np.quantile(darkest[places], 0.1)
        lightest[places] -= np.quantile(lightest[places], 0.9)
    return {
        "is_faint": (0.6 - scene.contrasts).clip(0) * 2.5,
        "lacks_dark": 2 * darkest * ground,
        "lacks_light": -2 * lightest,
        "is_dimmed": scene.is_dimmed.astype(float),
    }
