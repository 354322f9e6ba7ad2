"""Whether a row is the nth, the outermost or the nearest, under each way to make a list."""

import numpy as np
from numpy.typing import ArrayLike

from pixeljev_core.grounding.places import DIRECTIONS, nth_in_series
from pixeljev_core.grounding.query import Description
from pixeljev_core.screen.scene import Scene
from pixeljev_core.screen.structure import Flags, Indices, Numbers, Structure


def by_counting(
    scene: Scene, asked: Description, holds: Flags, cost: Numbers, scores: Numbers
) -> dict[str, ArrayLike]:
    """`cost` orders the rows where the description has no ordinal or region of its own."""
    structure, columns = scene.structure, dict[str, ArrayLike]()
    is_member = scene.is_counted & holds
    is_narrowed = bool(asked.ordinal or asked.regions or cost.any())
    for name, lists in scene.lists.items():
        is_picked, (sizes, means) = np.zeros(len(holds), bool), np.zeros((2, len(holds)))
        if is_narrowed:
            sizes = np.bincount(lists, is_member)[lists].astype(float)
            means = np.bincount(lists, is_member * scores)[lists] / sizes.clip(1)
            ranks = _ranks(lists, is_member, _keys(structure, lists, is_member, asked, cost))
            wanted = sizes + asked.ordinal if asked.ordinal < 0 else max(asked.ordinal - 1, 0)
            if asked.regions == ("middle",) and not asked.ordinal:
                wanted = (sizes - 1) / 2
            is_picked = np.isin(structure.groups, structure.groups[is_member & (ranks == wanted)])
        columns |= {
            f"picked_in_{name}": is_picked,
            f"picked_of_{name}": is_picked * np.log(sizes.clip(1)).clip(0, 2) / 2,
            f"score_of_{name}": (means / 5).clip(-2, 2),
        }
    is_nth = structure.is_item & nth_in_series(structure, asked) & bool(asked.ordinal)
    return columns | {
        "item_is_nth": is_nth[structure.items],
        "in_nth_item": structure.within(is_nth),
    }


def _keys(
    structure: Structure, lists: Indices, is_member: Flags, asked: Description, cost: Numbers
) -> Numbers:
    """What each list is sorted by."""
    if not (asked.ordinal or asked.regions):
        return cost
    sides = [asked.counted_from] if asked.ordinal else list(asked.regions)
    if not structure.is_placed:
        return np.asarray(structure.places * (-1 if {"bottom", "right"} & set(sides) else 1), float)
    spots = np.nan_to_num(structure.centres) / structure.line
    if directions := [DIRECTIONS[side] for side in sides if side in DIRECTIONS]:
        return np.asarray(-np.round(2 * spots * np.sum(directions, axis=0)).sum(axis=1))
    tops = np.full(lists.max() + 1, spots[:, 1].max())
    np.minimum.at(tops, lists[is_member], spots[is_member, 1])
    return np.asarray(np.round(1.5 * (spots[:, 1] - tops[lists])) * 1e4 + spots[:, 0])


def _ranks(lists: Indices, is_member: Flags, keys: Numbers) -> Indices:
    order = np.lexsort((keys, ~is_member, lists))
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(lists[order], lists[order])
    return ranks
