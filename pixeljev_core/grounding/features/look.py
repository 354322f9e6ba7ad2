"""Colour, style, size and state."""

import numpy as np
from numpy.typing import ArrayLike

from pixeljev_core.grounding.index import Index
from pixeljev_core.grounding.query import Description


def by_look(index: Index, asked: Description) -> dict[str, ArrayLike]:
    colours, zeros = index.scene.colours, np.zeros(len(index.rows))
    fill = tint = contrast = zeros
    if colours and asked.colour:
        inside, around = colours.shares(asked.colour)
        fill = inside * (1 - around)
        tint = np.sqrt((inside - around).clip(0) / 0.15).clip(0, 1)
    if colours and (asked.style in ("solid", "outlined") or asked.state):
        inside, around = colours.means
        contrast = (np.abs(inside - around).max(axis=1) / 0.3).clip(0, 1)
    state = index.in_state(asked.state) if asked.state else zeros
    is_on = asked.state in ("selected", "checked", "expanded")
    stands_out, stands_out_by = index.prominence if is_on else (zeros, zeros)
    return {
        "asks_colour": bool(colours and asked.colour),
        "colour_fill": fill,
        "colour_tint": tint,
        "colour_behind": index.behind(np.maximum(fill, tint / 2)),
        "style_fit": (contrast - 0.5) * {"solid": 1, "outlined": -1}.get(asked.style, 0),
        "size_fit": (index.fixed["size"] - 0.5) * {"big": 1, "small": -1}.get(asked.style, 0),
        "asks_state": bool(asked.state),
        "state_fit": state,
        "asks_on": is_on,
        "stands_out": stands_out,
        "stands_out_by": stands_out_by,
        "paleness": (1 - index.scene.contrasts)
        * (asked.state == "disabled" or asked.colour == "grey"),
        "asks_plain_colour": asked.colour in ("black", "white", "grey"),
    }
