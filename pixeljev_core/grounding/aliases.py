"""Swaps the words that a profile has seen used for a label, for that label."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pixeljev_core.grounding import semantic
from pixeljev_core.grounding.index import Index
from pixeljev_core.grounding.query import Query
from pixeljev_core.profile import Alias

_SAME_MEANING = 0.88


def with_aliases(index: Index, queries: list[Query], aliases: Sequence[Alias]) -> list[Query]:
    """A name that is on the screen to the letter is never replaced."""
    query, name = queries[0], queries[0].target.name
    if not (name and aliases) or any(index.names.has(each.target.name) for each in queries):
        return queries
    usable = [
        alias
        for alias in aliases
        if (index.names.has(alias.label) or index.captions.has(alias.label))
        and re.findall(r"\d+", alias.asked) == re.findall(r"\d+", name)
    ]
    if not usable:
        return queries
    asked = semantic.vector_of(index.models, name)
    cosines = semantic.Phrases(index.models, [alias.asked for alias in usable]).cosines(asked)
    if cosines.max() < _SAME_MEANING:
        return queries
    label = usable[int(cosines.argmax())].label
    return [replace(query, target=replace(query.target, name=label, phrase=label))]
