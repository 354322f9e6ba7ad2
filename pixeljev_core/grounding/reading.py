"""One reading of an instruction against a screen: parse, match, resolve."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pixeljev_core.grounding import parser
from pixeljev_core.grounding.index import Index
from pixeljev_core.grounding.matcher import Match, kind_fit, match
from pixeljev_core.grounding.query import Description, Query
from pixeljev_core.grounding.resolver import Resolution, resolve
from pixeljev_core.models.ranker import Ranker, as_matrix
from pixeljev_core.models.registry import ModelRegistry
from pixeljev_core.runtime.cancellation import raise_if_cancelled
from pixeljev_core.screen.structure import Numbers
from pixeljev_core.screen.table import TAKES_VALUE

_EXCEPTED, _MISPLACED = 10, 2  # log-odds
# The features of the match that the second stage sees again.
_CARRIED = (
    *("exact", "all_matched", "has_name", "is_control", "is_icon", "is_nameless", "kind_fit"),
    *("asked_length", "substitution", "twins", "item_matched", "kind_is_exact", "is_row"),
    *("section_matched", "asks_toggle", "asks_value", "is_settled", "evidence"),
)


@dataclass(frozen=True)
class Reading:
    query: Query
    match: Match
    scores: Numbers
    """How well each row fits by itself."""
    resolution: Resolution
    features: NDArray[np.float32]
    """What the second stage adds to those scores by."""


def queries_of(models: ModelRegistry, index: Index, instruction: str) -> list[Query]:
    if query := parser.literal(instruction, index.names):
        return [query]
    return parser.parse(instruction, models.tagger.tag(instruction), index.names)


def match_of(models: ModelRegistry, index: Index, query: Query) -> Match:
    return match(models, index, query.target, query.verb, query.value)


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
    twins = np.bincount(index.scene.twins)[index.scene.twins]
    return np.asarray(_EXCEPTED * is_excepted + (_MISPLACED + np.log(twins)) * is_misplaced, float)


def read(models: ModelRegistry, index: Index, query: Query, first_stage: Ranker) -> Reading:
    count = len(index.rows)

    def score_anchor(anchor: Description) -> Numbers:
        raise_if_cancelled()
        if is_kind_alone(anchor):
            return _by_kind(index, anchor.kind)
        return first_stage(as_matrix(match(models, index, anchor, "", "").columns, count))

    raise_if_cancelled()
    found = match_of(models, index, query)
    if is_kind_alone(query.target) and not query.value:
        scores = _by_kind(index, query.target.kind)
    else:
        scores = first_stage(as_matrix(found.columns, count))
    resolution = resolve(index, query, scores, score_anchor)
    scores = scores - _ruled_out(index, query, found, resolution)
    unavailable = np.array([row.unavailable or "" for row in index.rows])
    columns = {name: found.columns[name] for name in _CARRIED} | resolution.columns
    columns |= {
        "is_disabled": unavailable == "disabled",
        "is_unseen": ~index.scene.is_shown,
        "is_faint": (0.6 - index.scene.contrasts).clip(0) * 2.5,
        "is_hidden": index.scene.is_hidden,
        "from_label": query.source == "label",
        "from_split": query.source == "split",
        "is_second": query.source == "second",
        "odds": np.log(query.odds) / 3,
        "risk": query.risk,
    }
    return Reading(query, found, scores, resolution, as_matrix(columns, count))
