"""One reading of an instruction against a screen: parse, match, resolve."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pixeljev_core.grounding import parser
from pixeljev_core.grounding.index import Index
from pixeljev_core.grounding.matcher import Match, kind_fit, match
from pixeljev_core.grounding.query import Description, Query
from pixeljev_core.grounding.resolver import Resolution, resolve
from pixeljev_core.models import tags
from pixeljev_core.models.ranker import Columns, Ranker, as_matrix
from pixeljev_core.runtime.cancellation import raise_if_cancelled
from pixeljev_core.screen.structure import Flags, Indices, Numbers
from pixeljev_core.screen.table import TAKES_VALUE

_EXCEPTED, _MISPLACED, _NAMED, _OUTDONE = 10, 2, 2, 1  # log-odds
_SHORTLIST = 56


@dataclass(frozen=True)
class Reading:
    query: Query
    match: Match
    scores: Numbers
    """How well each row fits by itself."""
    resolution: Resolution
    shortlist: Indices
    features: NDArray[np.float32]
    """Of the rows on the shortlist, for the second stage."""

    def rescored(self, second_stage: Ranker) -> Numbers:
        listed = self.scores[self.shortlist] + second_stage(self.features)
        scores: Numbers = np.minimum(self.scores, listed.min(initial=0))
        scores[self.shortlist] = listed
        return scores


def queries_of(index: Index, instruction: str) -> list[Query]:
    if query := parser.literal(instruction, index.names):
        return [query]
    return parser.parse(instruction, index.models.matcher.tag(instruction), index.names)


def match_of(index: Index, query: Query) -> Match:
    return match(index, query.target, query.verb, query.value)


def is_kind_alone(asked: Description) -> bool:
    return not (asked.name or asked.colour or asked.state or asked.style)


def _by_kind(index: Index, kind: str) -> Numbers:
    """All rows of a kind fit equally well, and the resolver is left to choose."""
    fit = kind_fit(index, kind)
    return np.where(fit == 1, 3, np.where(fit < 0, -4, np.where(index.scene.is_control, 0.9, -1.5)))


def _ruled_out(index: Index, query: Query, found: Match, resolution: Resolution) -> Numbers:
    """What logic decides is not left to be learnt. Only a wrong parse could excuse it."""
    columns = {
        name: np.asarray(found.columns[name], float)
        for name in ("matched", "is_value", "has_option")
    }
    is_excepted = resolution.is_excepted | ((query.obstacle == "no") & (columns["matched"] > 0.4))
    is_misplaced = ~(resolution.holds & resolution.is_picked) & (resolution.sureness > 0.75)
    is_misplaced &= bool(query.clauses or query.target.ordinal)
    takes_value = np.isin(index.structure.kinds, TAKES_VALUE) & index.scene.is_control
    takes_value &= np.array([bool(row.role) for row in index.rows]) | (query.verb == "type")
    has_value = takes_value | (columns["is_value"] + columns["has_option"] > 0)
    is_misplaced |= ~has_value & bool(query.value) & (query.verb != "type")
    # However many rows a table has, those in the wrong one must not add up.
    twins = index.scene.twin_counts
    return np.asarray(_EXCEPTED * is_excepted + (_MISPLACED + np.log(twins)) * is_misplaced, float)


def read(index: Index, query: Query, first_stage: Ranker) -> Reading:
    count = len(index.rows)

    def score_anchor(anchor: Description) -> Numbers:
        raise_if_cancelled()
        if is_kind_alone(anchor):
            return _by_kind(index, anchor.kind)
        return first_stage(as_matrix(match(index, anchor, "", "").columns, count))

    raise_if_cancelled()
    found = match_of(index, query)
    if is_kind_alone(query.target) and not query.value:
        scores = _by_kind(index, query.target.kind)
    else:
        scores = first_stage(as_matrix(found.columns, count))
    resolution = resolve(index, query, scores, score_anchor)
    penalties = _ruled_out(index, query, found, resolution)
    is_named = _is_named(index, query, found, resolution)
    is_outdone = ~is_named & (is_named & index.scene.is_control & index.scene.is_counted).any()
    relations = {clause.relation for clause in query.clauses}
    parts = {clause.anchor.kind for clause in query.clauses}
    columns = found.columns | resolution.columns
    columns |= {
        **{f"says_{relation}": relation in relations for relation in tags.RELATIONS[1:]},
        **{f"says_{part}": part in parts for part in (*tags.PARTS, "row", "column")},
        **{f"says_{verb}": query.verb == verb for verb in tags.VERBS},
        "is_ruled_out": penalties.clip(0, 5) / 3,
        "is_named": is_named,
        "is_outdone": is_outdone,
        "is_literal": query.source == "literal",
        "from_label": query.source == "label",
        "from_split": query.source == "split",
        "is_second": query.source == "second",
        "odds": np.log(query.odds) / 3,
        "risk": query.risk,
    }
    scores = scores - penalties + _NAMED * is_named - _OUTDONE * is_outdone
    shortlist = _shortlist(index, scores, columns)
    features = as_matrix(columns, count)[shortlist]
    return Reading(query, found, scores, resolution, shortlist, features)


def _is_named(index: Index, query: Query, found: Match, resolution: Resolution) -> Flags:
    """Exact comes first: the very name or a stated state, of the right kind, in the right place."""
    columns = {name: np.asarray(column, float) for name, column in found.columns.items()}
    is_exact = (
        np.max([columns[name] for name in ("exact", "caption_exact", "shown_exact")], 0) >= 0.9
    )
    is_exact |= columns["is_synonym"] > columns["is_translated"]
    if query.target.state:
        is_exact |= (columns["kind_fit"] == 1) & (not query.target.name)
        is_exact &= columns["state_fit"] > 0
    fits = columns["kind_fit"]
    is_meant = np.where(index.scene.is_control, fits >= 0, (fits == 1) | query.target.is_quoted)
    is_placed = resolution.holds & resolution.is_picked & (resolution.sureness == 1)
    if query.value:
        is_meant &= columns["asks_value"] > 0
    is_plain = query.odds > 0.3 and not query.target.colour
    return np.asarray(is_exact & is_meant & is_placed & is_plain)


def _shortlist(index: Index, scores: Numbers, columns: Columns) -> Indices:
    """The targets that score best, or that anything else speaks for."""
    signs = {"is_picked": 3, "whole_best": 5, "colour_tint": 2, "is_control": 1, "is_unseen": -2}
    signs |= {f"picked_in_{name}": 1 for name in index.scene.lists}
    promise = scores + sum(
        weight * np.asarray(columns[name], float) for name, weight in signs.items()
    )
    targets = np.flatnonzero(index.scene.is_target)
    return targets[np.argsort(-promise[targets], kind="stable")[:_SHORTLIST]]
