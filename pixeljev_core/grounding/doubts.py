"""The checks that forbid a confident result, whatever the scores. The first to fail is the reason.

No reason quotes the instruction, as any word of it may be a password.
"""

import re
from collections.abc import Iterator
from itertools import product
from os.path import commonprefix

import numpy as np

from pixeljev_core.grounding.index import Index
from pixeljev_core.grounding.lexical import MOST_WORDS, content_terms, is_specific
from pixeljev_core.grounding.reading import Reading
from pixeljev_core.screen.table import TAKES_VALUE, TOGGLES
from pixeljev_core.text import STOP_WORDS, parted, spelling, terms, without_shortcut, words

OBSTACLES = {
    "no": "the instruction says what not to do; name the element to click instead",
    "then": "the instruction has more than one step; ask for each in turn",
    "x": "the instruction has a condition that cannot be checked; give the element's name or row",
    "unread": "the instruction is too long to be read whole; give one short step",
}

_LEAST_EVIDENCE = 0.25
_LEAST_FOR_A_FIELD = 0.42  # A page's only field is too easily the best.
_FAINTEST = 0.25
_MOST_RISK = 0.3
_MOST_SURPLUS = 3


class Doubts:
    """What speaks against one row under one reading."""

    def __init__(self, index: Index, reading: Reading, place: int, instruction: str) -> None:
        self._index, self._reading, self._place = index, reading, place
        self._instruction, self._query, self._target = (
            instruction,
            reading.query,
            reading.query.target,
        )
        self._row = index.rows[place]
        self._feature = {
            name: float(np.broadcast_to(column, len(index.rows))[place])
            for name, column in reading.match.columns.items()
        }

    def first(self) -> str | None:
        checks = (self._of_place, self._of_name, self._of_kind, self._of_state, self._of_sight)
        return next((reason for check in checks for reason in check()), None)

    def _of_place(self) -> Iterator[str]:
        resolution, query, target = self._reading.resolution, self._query, self._target
        if resolution.sureness < 0.5:
            yield "a name or number that places the element is not on the screen; copy it exactly"
        if not resolution.holds[self._place]:
            yield "the best element is not where the instruction places it"
        if (query.clauses or target.ordinal or target.regions) and not resolution.is_picked[
            self._place
        ]:
            yield "the best element is not the nearest, or not the one that is counted to"
        if resolution.is_contested[self._place] and not self._feature["all_matched"]:
            yield "another element could be meant; give its label, or that of its neighbour"
        scene, kinds = self._index.scene, self._index.structure.kinds
        is_untyped = not (scene.screen.is_tree or scene.screen.picture) and not all(
            kinds[scene.choices]
        )
        if is_untyped and not target.name:
            yield "without an image or a role for each element, its kind cannot be told; name it"
        is_alone = target.name and scene.twin_counts[self._place] == 1 and self._feature["exact"]
        if target.ordinal and is_alone:
            yield "only one element has that name, so the instruction may count something else"
        if query.risk > _MOST_RISK:
            yield "the instruction can be read in more than one way; put the label in quotes"

    def _of_name(self) -> Iterator[str]:
        feature, target, row = self._feature, self._target, self._row
        if self._lacks_a_specific_term():
            yield "nothing on or near the best element says a name or number of the instruction"
        if feature["substitution"] and feature["all_matched"] > 0.45 and not feature["exact"]:
            yield "the best element's name differs in a word from the one that is asked for"
        if _is_opposite(target.name, row.name or row.caption):
            yield "the best element's name differs in a prefix from the one that is asked for"
        anchors = {word for clause in self._query.clauses for word in words(clause.anchor.name)}
        is_anchors = bool(row.name) and anchors.issuperset(words(row.name))
        if target.name and is_anchors and feature["all_matched"] < 0.3:
            yield "the best element's name only says where to look; give the target's label"
        is_described = target.ordinal or target.colour or target.state or self._query.clauses
        is_worded = (
            max(feature["all_matched"], feature["is_synonym"], feature["under_header"]) > 0.5
        )
        if (
            target.name
            and row.name
            and not (row.is_control or row.is_icon or is_worded or is_described)
        ):
            yield "the best element is plain text, which only resembles what is asked for"
        least = _LEAST_FOR_A_FIELD if row.kind in TAKES_VALUE else _LEAST_EVIDENCE
        if target.name and feature["evidence"] < least and not is_described:
            yield "the best element's name has little to do with the instruction"
        is_all_asked = max(feature["covered"], feature["caption_covered"]) > 0.95
        found = feature["all_matched"] + max(
            feature["item_matched"], 3 * feature["section_matched"]
        )
        if row.kind in TAKES_VALUE and target.kind and is_all_asked and 0.45 < found < 0.7:
            yield "the instruction names a more particular field than the best one"
        is_title = feature["starts_with"] or feature["shown_exact"] >= 0.9
        is_quoting = feature["matched"] > 0.5 and not is_title
        if is_quoting and _says_more(row.name, self._instruction):
            yield "the best element says much that the instruction does not"

    def _of_kind(self) -> Iterator[str]:
        feature, query, kind = self._feature, self._query, self._row.kind
        if self._target.kind in (*TAKES_VALUE, *TOGGLES) and feature["kind_misfit"]:
            yield f"the best element is not a {self._target.kind}"
        has_value = kind in TAKES_VALUE or feature["is_value"] or feature["has_option"]
        may_be_a_picker = query.verb == "type" and kind not in ("button", "link", *TOGGLES)
        if query.value and not (has_value or may_be_a_picker):
            yield "the instruction gives a name or number that the best element does not take"

    def _of_state(self) -> Iterator[str]:
        feature, target, verb, row = self._feature, self._target, self._query.verb, self._row
        if target.colour and max(feature["colour_tint"], feature["colour_fill"]) < 0.3:
            yield f"the best element cannot be seen to be {target.colour}"
        if target.state and feature["state_fit"] <= 0 and feature["stands_out"] < 0.6:
            yield f"the best element cannot be seen to be {target.state}"
        if verb == "on" and row.state & {"checked", "expanded"}:
            yield f"the best element is already {'on' if row.kind in TOGGLES else 'open'}"
        if verb == "off" and "unchecked" in row.state:
            yield "the best element is already off"
        is_told = row.state & {"checked", "unchecked", "selected", "expanded"}
        toggles = row.kind in TOGGLES or (verb == "off" and feature["phrase_matched"] < 0.9)
        if verb in ("on", "off") and toggles and self._index.scene.screen.is_tree and not is_told:
            yield "the snapshot does not say whether the best element is on or off; ask to click it"

    def _of_sight(self) -> Iterator[str]:
        scene, row = self._index.scene, self._row
        if scene.is_hidden[self._place]:
            yield "the best element seems to be covered, or scrolled out of sight"
        is_worded = row.name and not row.is_icon and row.kind not in TAKES_VALUE
        if is_worded and scene.screen.is_tree and scene.contrasts[self._place] < _FAINTEST:
            yield "the best element looks greyed out"

    def _lacks_a_specific_term(self) -> bool:
        """A number must be there. So must a proper name or a quotation, if the rest is there."""
        feature, target, row = self._feature, self._target, self._row
        is_spelt = feature["exact"] or feature["caption_exact"] or feature["shown_exact"]
        is_same_words = feature["all_matched"] > 0.3 or feature["covered"] > 0.9
        asked = [] if is_spelt else target.name.split()
        for word in [*asked, *self._query.stray]:
            counts_dots = row.is_icon and len(word) == 1 and len(asked) > 1
            is_number = bool(re.search(r"\d|\w[+#]", word)) and not counts_dots
            is_name = is_same_words and (is_specific(word, self._instruction) or target.is_quoted)
            needed = content_terms(word) if is_number or is_name else []
            if not all(self._has(term, is_number) for term in needed):
                return True
        # In other scripts one mark makes another word: カート is not カード.
        is_marked = target.is_quoted and is_same_words and not target.name.isascii()
        return is_marked and not is_spelt and spelling(target.name) not in spelling(row.name)

    def _has(self, term: str, is_number: bool) -> bool:
        index, structure, place, row = self._index, self._index.structure, self._place, self._row
        having = index.names.with_term(term)
        own = terms(" ".join([row.name, row.caption, row.content, *row.options]))
        if term in own or term in STOP_WORDS or structure.holds(having)[structure.items[place]]:
            return True
        found = self._reading.match.overlap.found[:, place]
        likeness = dict(zip(words(self._target.name), found, strict=False))
        is_typo = all(likeness.get(word, 0) >= 0.8 for word in words(term))
        # "Sender name" is the Name in the section Sender.
        in_section = structure.closeness(having & ~index.scene.is_control)[place] > 0.2
        return not is_number and (is_typo or bool(in_section and row.kind in TAKES_VALUE))


def _is_opposite(name: str, label: str) -> bool:
    """Unpublish and Publish, or Import and Export, are spelt and embedded much alike."""
    asked, shown = set(words(name)[:MOST_WORDS]), set(words(label)[:MOST_WORDS])
    for one, other in product(asked - shown, shown - asked):
        ending = len(commonprefix([one[::-1], other[::-1]]))
        starts = len(one) - ending, len(other) - ending
        if ending >= 4 and max(starts) <= 3 and sum(starts) > 1 and one[0] != other[0]:
            return True
    return False


def _says_more(name: str, instruction: str) -> bool:
    """Text that repeats an instruction among much else may be a page's attempt to get clicked."""
    asked = set(words(instruction)) | STOP_WORDS
    lines = [set(words(line)) for line in parted(without_shortcut(name)).splitlines()]
    best = max(lines, key=lambda line: len(line & asked - STOP_WORDS), default=set())
    return sum(len(word) > 1 for word in best - asked) > _MOST_SURPLUS
