"""Colour, style, size and state."""

import numpy as np
from numpy.typing import ArrayLike

from pixeljev_core.grounding.index import Index
from pixeljev_core.grounding.query import Description
from pixeljev_core.screen.structure import Numbers


def by_look(index: Index, asked: Description) -> dict[str, ArrayLike]:
    colours, zeros = index.scene.colours, np.zeros(len(index.rows))
    fill = tint = contrast = stands_out = zeros
    if colours and asked.colour:
        inside, around = colours.shares(asked.colour)
        fill = inside * (1 - around)
        tint = np.sqrt((inside - around).clip(0) / 0.15).clip(0, 1)
    if colours and (asked.style in ("solid", "outlined") or asked.state):
        inside, around = colours.means
        contrast = (np.abs(inside - around).max(axis=1) / 0.3).clip(0, 1)
        stands_out = _unlike_its_peers(index, inside)
    state = index.in_state(asked.state) if asked.state else zeros
    is_on = asked.state in ("selected", "checked", "expanded")
    return {
        "asks_colour": bool(colours and asked.colour),
        "colour_fill": fill,
        "colour_tint": tint,
        "colour_behind": index.behind(np.maximum(fill, tint / 2)),
        "style_fit": (contrast - 0.5) * {"solid": 1, "outlined": -1}.get(asked.style, 0),
        "size_fit": (index.fixed["size"] - 0.5) * {"big": 1, "small": -1}.get(asked.style, 0),
        "asks_state": bool(asked.state),
        "state_fit": state,
        "stands_out": stands_out * is_on,
    }


def _unlike_its_peers(index: Index, colours: Numbers) -> Numbers:
    """Many pages mark what is selected only by its colour."""
    found, lineages = np.zeros(len(colours)), index.structure.lineages
    is_seen = index.scene.is_target & (index.fixed["is_seen"] > 0)
    for lineage in np.flatnonzero(np.bincount(lineages[is_seen]) > 1):
        peers = is_seen & (lineages == lineage)
        distances = np.abs(colours[peers] - np.median(colours[peers], axis=0)).max(axis=1)
        found[peers] = distances / max(distances.max(), 0.08)
    return found
