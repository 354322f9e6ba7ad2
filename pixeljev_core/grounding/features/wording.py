"""The words that a description shares with each row, with its caption and with its setting."""

import numpy as np
from numpy.typing import ArrayLike
from rapidfuzz.fuzz import ratio
from rapidfuzz.process import cdist

from pixeljev_core.grounding.index import Index
from pixeljev_core.grounding.lexical import Overlap
from pixeljev_core.grounding.query import Description
from pixeljev_core.text import spelling


def by_wording(
    index: Index, asked: Description, value: str
) -> tuple[dict[str, ArrayLike], Overlap]:
    """The overlap is that with each row's name and caption together."""

    def is_word(word: str) -> bool:
        return word in index.models.english_words

    name, names = asked.name, index.names
    own, caption = names.overlap(name, is_word), index.captions.overlap(name, is_word)
    both = Overlap(np.maximum(own.found, caption.found), own.weights, own.covered)
    phrase, spelt = names.overlap(asked.phrase, is_word), spelling(name)
    wholes = zip(names.texts, own.matched > 0.95, strict=True)
    columns: dict[str, ArrayLike] = {
        "exact": names.exact(name),
        "matched": own.matched,
        "covered": own.covered,
        "both_ways": own.matched * own.covered,
        "contains": names.containing(name),
        "starts_with": [is_whole and spelling(text).startswith(spelt) for text, is_whole in wholes],
        "spelt_alike": (
            cdist([name.lower()[:200]], index.meanings.labels.texts, scorer=ratio)[0] / 50 - 1
        ).clip(0),
        "phrase_exact": names.exact(asked.phrase),
        "phrase_matched": phrase.matched,
        "phrase_covered": phrase.covered,
        "caption_exact": index.captions.exact(name),
        "caption_matched": caption.matched,
        "caption_covered": caption.covered,
        "all_matched": both.matched,
        "matched_behind": index.behind(both.matched),
        "shown_exact": np.maximum(index.shown.exact(name), index.contents.exact(name)),
        "content_matched": index.contents.overlap(name, is_word).matched,
        "hint_matched": index.hints.overlap(name, is_word).matched,
        "has_option": index.options.containing(name) | index.options.containing(value),
        "is_value": np.maximum(names.exact(value), 0.6 * names.containing(value)),
    }
    return columns | _in_the_setting(index, asked, own, both), both


def _in_the_setting(
    index: Index, asked: Description, own: Overlap, both: Overlap
) -> dict[str, ArrayLike]:
    """Words that a row lacks may be its item's, its section's or its column's."""
    structure = index.structure
    in_item, in_section = np.zeros((2, len(index.rows)))
    for weight, anywhere, here in zip(own.weights, own.found > 0.7, both.found, strict=True):
        lacking = weight * (here < 0.7)
        in_item += lacking * structure.holds(anywhere)[structure.items]
        in_section += lacking * structure.closeness(anywhere)
    is_header = structure.kinds == "column"
    named = structure.columns[is_header & (own.matched > 0.7)]
    under_header = np.isin(structure.columns, named[named > 0]) & ~structure.within(is_header)
    asks_cell = asked.kind == "cell"
    return {
        "item_matched": in_item,
        "complete_in_item": (both.matched + in_item > 0.85) & (in_item > 0),
        "section_matched": in_section,
        "under_header": under_header,
        "asked_cell": under_header & asks_cell,
        "asked_cell_of_header": structure.holds(is_header)[structure.items] & asks_cell,
    }
