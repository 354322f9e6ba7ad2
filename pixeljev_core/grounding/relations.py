"""Where each row stands to some anchors, by the tree and by the boxes."""

from dataclasses import dataclass

import numpy as np

from pixeljev_core.grounding.places import in_reading_order
from pixeljev_core.screen.scene import Scene
from pixeljev_core.screen.structure import Flags, Indices, Numbers, Structure
from pixeljev_core.screen.table import TAKES_VALUE, TOGGLES

_MOST_ANCHORS = 48
_FAR = 1000.0
_AXES = {"left": (0, -1), "right": (0, 1), "above": (1, -1), "below": (1, 1)}


@dataclass(frozen=True)
class Standing:
    holds: Flags
    cost: Numbers
    """Of the rows for which the relation holds, the one that is meant has the least."""
    is_tight: Flags
    """It holds beyond doubt: in the anchor's own row, or right in line with it."""


def standing(scene: Scene, relation: str, anchors: Flags) -> Standing:
    if relation == "not":
        return _apart(scene, anchors)
    if relation in ("in", "by"):
        return _together(scene, anchors, relation == "by")
    if relation in _AXES and scene.structure.is_placed:
        return _to_the_side(scene.structure, anchors, *_AXES[relation])
    return _in_order(scene, anchors, relation)


def between(scene: Scene, one: Flags, other: Flags) -> Standing:
    structure = scene.structure
    first, last = sorted((int(one.argmax()), int(other.argmax())))
    if structure.is_placed:
        ends = structure.centres[[first, last]]
        axis = int(np.abs(ends[1] - ends[0]).argmax())
        along = structure.centres[:, axis]
        margin = structure.extents[[first, last], axis].min() / 2
        holds = (along > ends[:, axis].min() + margin) & (along < ends[:, axis].max() - margin)
        aside = np.abs(structure.centres[:, 1 - axis] - ends[:, 1 - axis].mean()) / structure.line
        return Standing(holds, np.nan_to_num(aside, nan=_FAR).round(), holds & (aside < 1))
    holds = (structure.places >= structure.ends[first]) & (structure.ends <= last)
    holds &= structure.has_order
    return Standing(holds, np.zeros(len(holds)), holds)


def _apart(scene: Scene, anchors: Flags) -> Standing:
    """Neither the anchor, nor in its row, nor the nearest of its look-alikes to it."""
    structure = scene.structure
    is_out = structure.within(anchors) | np.isin(structure.groups, structure.groups[anchors])
    in_item = structure.holds(anchors)[structure.items]
    is_out |= in_item & (
        (structure.kinds[structure.items] == "row") | ~(anchors & scene.is_control).any()
    )
    closeness = structure.closeness(anchors)
    nearest, furthest = np.zeros(len(anchors)), np.ones(len(anchors))
    np.maximum.at(nearest, scene.twins, closeness)
    np.minimum.at(furthest, scene.twins, closeness)
    is_out |= (closeness == nearest[scene.twins]) & (closeness > furthest[scene.twins])
    return Standing(~is_out, np.zeros(len(anchors)), ~is_out)


def _together(scene: Scene, anchors: Flags, is_by: bool) -> Standing:
    structure = scene.structure
    has_anchor, is_inside = structure.holds(anchors), structure.within(anchors)
    common = structure.nearest(has_anchor)
    distance, is_level = _distances(structure, anchors, is_by)
    is_elsewhere = _in_another_item(scene, anchors, is_level)
    headers = anchors & structure.within(structure.kinds == "column")
    in_column = _under(structure, headers)

    is_small = structure.sizes[structure.items] < structure.sizes[0] / 1.5
    in_item = has_anchor[structure.items] & is_small & ~is_elsewhere
    is_tight = is_inside | has_anchor | in_column | in_item
    is_near = (common > 0) | is_level | (distance < 4)
    own_rows = structure.nearest(structure.kinds == "row")[anchors]
    if own_rows.all():  # What is for one row is in it, and not in the toolbar above.
        is_near = is_level | structure.within(np.isin(structure.places, own_rows))
        is_near |= (distance < 3) & (structure.sizes[own_rows].max() < 4)
    holds = is_tight | (is_near & ~is_elsewhere & ~headers.any())
    if not (is_by or headers.any()):
        holds |= sections(scene, anchors)
    spread = np.where(is_inside, 0, np.log2(structure.sizes[common]))
    if is_by:
        # "The box next to Newsletter" may be named Newsletter itself.
        is_itself = anchors & ~np.isin(structure.kinds, [*TAKES_VALUE, *TOGGLES])
        holds, cost = (holds | (distance < 2)) & ~is_itself, distance + spread / 4
    else:
        cost = np.where(in_column, 0, 10 * spread + distance.clip(0, 40) / 10)
    return Standing(holds, cost, holds & (is_tight | (distance < 1)))


def sections(scene: Scene, anchors: Flags) -> Flags:
    """What follows a title, up to the next one like it or to the end of their group."""
    structure, found = scene.structure, np.zeros(len(anchors), bool)
    has_others = structure.counts(scene.is_target) > 2
    holders = structure.nearest(has_others | structure.holds(scene.is_control))
    is_text = scene.is_target & ~scene.is_control & ~structure.holds(scene.is_control)
    for place in _first(anchors & is_text & (structure.columns == 0)):
        is_like = (
            is_text & (structure.kinds == structure.kinds[place]) & (holders == holders[place])
        )
        is_own_row = structure.is_item[holders[place]] and structure.kinds[place] != "heading"
        start, end = structure.ends[place], structure.ends[holders[place]]
        later = start + np.flatnonzero(is_like[start:end])
        found[start : later[0] if len(later) else end] |= not is_own_row
    return found


def _distances(structure: Structure, anchors: Flags, is_by: bool) -> tuple[Numbers, Flags]:
    """To the nearest anchor, and whether a row is level with one. Things follow their headings."""
    if not structure.is_placed:
        steps = structure.places - _first(anchors)[:, None]
        distance = np.where(steps > 0, steps, -3 * steps).min(axis=0) / 4
        return np.where(structure.has_order, distance, _FAR), np.zeros(len(anchors), bool)
    across, down, is_after = gaps(structure, anchors)
    if is_by:
        distances = np.hypot(across.clip(0), 2 * down.clip(0))
    else:
        on_another_line = 1 + down * np.where(is_after, 1, 3) + across.clip(0) / 2
        distances = np.where(down <= 0, across.clip(0) / 10, on_another_line)
    return np.nan_to_num(distances, nan=_FAR).min(axis=0), np.asarray((down <= 0).any(axis=0))


def _in_another_item(scene: Scene, anchors: Flags, is_level: Flags) -> Flags:
    """The rows in other rows or cards of a list that has the anchor in one."""
    structure = scene.structure
    has_anchor, is_row = structure.holds(anchors), structure.kinds == "row"
    # A section's title bar can be as large as its fields, and is still not one of them.
    is_title = structure.holds(anchors & (structure.kinds == "heading")) & (structure.sizes < 8)
    is_title |= ~structure.holds(scene.is_control)
    owners = has_anchor & structure.is_item & (is_row | ~is_title)
    # A row's branch is the largest subtree around it that has no anchor.
    branch = structure.nearest(has_anchor[structure.parents] & ~has_anchor)
    is_rival = structure.is_item & np.isin(structure.series, structure.series[owners])
    # Two groups side by side are more likely the halves of one row.
    is_pair = (np.bincount(structure.series)[structure.series] == 2) & ~is_row
    return np.asarray(~has_anchor & is_rival[branch] & ~(is_pair[branch] & is_level))


def _under(structure: Structure, headers: Flags) -> Flags:
    found = np.isin(structure.columns, structure.columns[headers]) & (structure.columns > 0)
    if headers.any() and structure.is_placed:  # A table's body may be another table.
        across, _, is_after = gaps(structure, headers)
        found |= ((across <= 0) & is_after).any(axis=0)
    return found


def _to_the_side(structure: Structure, anchors: Flags, axis: int, sign: int) -> Standing:
    places = _first(anchors)
    across, down, _ = gaps(structure, anchors)
    along, aside = (across, down) if axis == 0 else (down, across)
    shift = sign * (structure.centres[:, axis] - structure.centres[places, axis][:, None])
    reach = np.minimum(structure.extents[:, axis], structure.extents[places, axis][:, None])
    is_beyond = (shift > 0) & (along * structure.line > -0.4 * reach)
    # Text that is as wide as its row has things beside it that are inside its box.
    is_beyond |= (axis == 0) & (aside < 0) & (shift > 0) & ~structure.has_box[places][:, None]
    is_beyond &= (aside < 0.5) | (axis == 1)
    offset = np.abs(structure.centres[:, 1 - axis] - structure.centres[places, 1 - axis][:, None])
    costs = (
        along.clip(0) + (2 if axis == 0 else 0.5) * aside.clip(0) + 0.02 * offset / structure.line
    )
    cost = np.where(is_beyond, costs, _FAR).min(axis=0)
    holds = (cost < _FAR) & ~structure.within(anchors) & ~structure.holds(anchors)
    return Standing(holds, cost, holds & (is_beyond & (aside < 0)).any(axis=0))


def _in_order(scene: Scene, anchors: Flags, relation: str) -> Standing:
    structure, sign = scene.structure, -1 if relation in ("left", "above", "before") else 1
    order = structure.places
    if structure.is_placed and not structure.has_order:
        order = in_reading_order(structure, order).argsort()
    steps = sign * (order - order[_first(anchors)][:, None])
    cost = np.where(steps > 0, steps, np.inf).min(axis=0)
    holds = np.isfinite(cost) & ~structure.within(anchors) & ~structure.holds(anchors)
    holds &= structure.has_order or structure.is_placed
    shares_item = structure.holds(anchors)[structure.items] & structure.is_item[structure.items]
    if relation in ("left", "right"):
        holds &= shares_item | ~(structure.kinds[structure.items] == "row")
    else:  # The Delete after Ana is not the one in her own row.
        holds &= ~(shares_item & (scene.twin_counts > 1))
    return Standing(holds, np.where(holds, cost / 4, _FAR), holds)


def _first(anchors: Flags) -> Indices:
    return np.flatnonzero(anchors)[:_MOST_ANCHORS]


def gaps(structure: Structure, anchors: Flags) -> tuple[Numbers, Numbers, Flags]:
    """From each anchor to each row, in lines, across and down. An overlap is negative."""
    boxes, theirs = structure.boxes[None], structure.boxes[_first(anchors)][:, None]
    spaces = np.maximum(boxes[..., :2] - theirs[..., 2:], theirs[..., :2] - boxes[..., 2:])
    spaces = spaces / structure.line + 0.05  # Boxes that only touch are not in line.
    return spaces[..., 0], spaces[..., 1], boxes[..., 3] > theirs[..., 1]
