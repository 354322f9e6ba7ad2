"""Applies a query's anchors, relations, regions and ordinals to the rows that match it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pixeljev_core.grounding import places
from pixeljev_core.grounding.anchors import Scorer
from pixeljev_core.grounding.conditions import Conditions
from pixeljev_core.grounding.features.anchoring import by_anchoring
from pixeljev_core.grounding.features.counting import by_counting
from pixeljev_core.grounding.index import Index
from pixeljev_core.grounding.query import Description, Query
from pixeljev_core.screen.structure import Flags, Indices, Numbers

# How far behind the best match a row may be, and still be one of those that are counted.
_PEERS, _LOOSE_PEERS = 2.0, 6.0
_MOST_LISTS = 24
_EQUALLY_NEAR = 0.05


@dataclass(frozen=True)
class Resolution:
    columns: dict[str, ArrayLike]
    holds: Flags
    """Every relation holds for these rows."""
    is_excepted: Flags
    is_picked: Flags
    """These are the nearest, or the nth, of the best matches or of their own list."""
    is_contested: Flags
    """A row that might also be called so is nearer, or the named part cannot be made out."""
    sureness: float
    """That of the anchor that was found least well."""


def resolve(index: Index, query: Query, scores: Numbers, score: Scorer) -> Resolution:
    scene, structure = index.scene, index.structure
    found = Conditions(index, query, score)
    count = len(scores)
    standings = [standing for _, standing in found.standings]
    holds = np.all([np.ones(count, bool), *(s.holds for s in standings)], axis=0)
    is_tight = np.all([holds, *(s.is_tight for s in standings)], axis=0)
    cost = np.sum([np.zeros(count), *(s.cost for s in standings)], axis=0)

    is_seen = scene.is_target & scene.is_shown & ~scene.is_hidden
    allowed = is_seen & holds
    for preferred in (found.region > 0, found.part > 0, found.part >= 1, found.region > 0.5):
        is_good = (
            allowed & preferred & (scores >= scores[allowed].max(initial=0) - _LOOSE_PEERS / 2)
        )
        allowed = allowed & preferred if is_good.any() else allowed
    best = scores[allowed].max(initial=scores[scene.is_target].min())
    peers = allowed & (scores >= best - _PEERS)
    picked = _picked(index, peers, cost, found)
    nearest = _picked(index, allowed & (scores >= best - 1.75 * _PEERS), cost, found)
    in_list = np.zeros(count, bool)
    if standings or found.target.ordinal or found.target.regions:
        loose = np.flatnonzero(allowed & (scores >= best - _LOOSE_PEERS))
        by_score = structure.lineages[loose[np.argsort(-scores[loose], kind="stable")]]
        for lineage in list(dict.fromkeys(by_score.tolist()))[:_MOST_LISTS]:
            members = np.isin(structure.places, loose) & (structure.lineages == lineage)
            if members.sum() > 1 or not found.target.ordinal:
                in_list |= _picked(index, members, cost, found)

    relation_names = {name for name, _ in found.standings}
    is_side = bool(relation_names - {"in", "by", "not"})
    is_counted = bool(found.target.ordinal)
    is_narrowed = bool(standings or is_counted or found.target.regions)
    extra = np.where(holds, cost - cost[peers].min(initial=cost.max()), 50).clip(0)
    has_clause = bool(standings)
    columns: dict[str, ArrayLike] = {
        "score": (scores / 5).clip(-3, 3),
        "behind": ((scores - scores[is_seen].max(initial=best)) / 5).clip(-3, 0),
        "behind_allowed": ((scores - best) / 5).clip(-3, 1),
        "rivals": np.log(max(len(set(structure.groups[peers].tolist())), 1)) / 3,
        "has_clause": has_clause,
        "is_side": is_side,
        "is_counted": is_counted,
        "has_region": bool(found.target.regions),
        "fails": ~holds,
        "is_tight": is_tight * has_clause,
        "nearness": has_clause
        * holds
        / (1 + cost / (1 if is_side or "by" in relation_names else 30)),
        "is_further": has_clause * (not is_counted) * np.log1p(extra) / 3,
        "is_picked": picked * is_narrowed,
        "is_not_picked": ~picked * is_narrowed,
        "is_picked_of_more": nearest * is_narrowed,
        "is_allowed": allowed,
        "is_nth": picked * is_counted,
        "is_picked_in_list": in_list,
        "is_nth_in_list": in_list * is_counted,
        "list_length": is_counted
        * np.log(np.bincount(structure.lineages)[structure.lineages]).clip(0, 2)
        / 2,
        "cost": np.log1p(cost.clip(0, 50)) / 2,
        "counts_items": bool(found.nth_item),
        "anchor_doubt": 1 - found.sureness,
        "part_fit": found.part,
        "region_fit": found.region + places.region_fit(structure, found.target.regions),
    }
    if found.nth_item and not is_counted:
        columns |= by_counting(scene, found.nth_item, is_seen, cost, scores)
    else:
        columns |= by_counting(scene, found.target, holds & (found.part >= 0), cost, scores)
    columns |= by_anchoring(scene, found.anchors)
    exceptions = [~s.holds for name, s in found.standings if name == "not"]
    return Resolution(
        columns=columns,
        holds=holds & (found.part >= 0),
        is_excepted=np.any([np.zeros(count, bool), *exceptions], axis=0),
        is_picked=picked | nearest | in_list,
        is_contested=(is_side & (not is_counted) & ~nearest) | (found.has_part & (found.part <= 0)),
        sureness=found.sureness,
    )


def _picked(index: Index, rows: Flags, cost: Numbers, found: Conditions) -> Flags:
    structure, target = index.structure, found.target
    is_inside = all(name in ("in", "not") for name, _ in found.standings)
    if found.standings and rows.any():
        if target.ordinal or target.regions:  # These count among all that are with the anchor.
            tight = np.all([rows, *(s.is_tight for _, s in found.standings)], axis=0)
            if is_inside:
                tight = rows & (cost < cost[rows].min() + 4.5)
            rows = tight if tight.any() else rows
        else:
            rows = rows & (cost <= cost[rows].min() + _EQUALLY_NEAR)
    chosen = places.narrowed(structure, _one_for_each_job(index, rows, target), target)
    return np.isin(structure.groups, structure.groups[chosen])


def _one_for_each_job(index: Index, rows: Flags, target: Description) -> Indices:
    """A label and its tick box count once, as do a row and its text."""
    structure = index.structure
    if target.ordinal:
        is_under = structure.within(rows)[structure.parents] & (structure.places > 0)
        rows = rows & ~is_under
    found = np.flatnonzero(rows)
    return np.sort(found[np.unique(structure.groups[found], return_index=True)[1]])
