"""How a row stands to the anchors, beyond whether the relation holds."""

import numpy as np
from numpy.typing import ArrayLike

from pixeljev_core.grounding import relations
from pixeljev_core.screen.scene import Scene
from pixeljev_core.screen.structure import Flags


def by_anchoring(scene: Scene, anchors: Flags) -> dict[str, ArrayLike]:
    structure = scene.structure
    is_anchor = np.isin(structure.groups, structure.groups[anchors])
    has_anchor = structure.holds(anchors)
    columns: dict[str, ArrayLike] = {
        "is_anchor": is_anchor,
        "holds_anchor": has_anchor,
        "is_in_anchor": structure.within(anchors),
        "in_anchors_item": has_anchor[structure.items],
        "in_anchors_section": relations.sections(scene, anchors),
        "anchor_closeness": structure.closeness(anchors),
        "anchor_count": np.log(max(len(set(structure.groups[anchors].tolist())), 1)) / 2,
        "anchor_is_control": bool(scene.is_control[is_anchor].any()),
        **{f"in_anchors_{name}": np.isin(ids, ids[is_anchor]) for name, ids in scene.lists.items()},
    }
    across, down, unlikeness = np.zeros((3, len(anchors)))
    if anchors.any() and structure.is_placed:
        sideways, upright, _ = np.nan_to_num(relations.gaps(structure, anchors), nan=50)
        nearest = np.hypot(sideways.clip(0), upright.clip(0)).argmin(axis=0)
        across, down = (
            np.arcsinh(each[nearest, structure.places]) / 2 for each in (sideways, upright)
        )
        sizes = np.log(np.nan_to_num(structure.extents).clip(1e-6))
        unlikeness = (
            np.abs(sizes - sizes[np.flatnonzero(anchors)[nearest]]).sum(axis=1).clip(0, 3) / 2
        )
    return columns | {"gap_across": across, "gap_down": down, "unlike_anchor": unlikeness}
