"""Turns a query's clauses into what must hold for a row."""

from dataclasses import replace

import numpy as np

from pixeljev_core.grounding import places, relations
from pixeljev_core.grounding.anchors import Anchor, Scorer, find_anchor
from pixeljev_core.grounding.index import Index
from pixeljev_core.grounding.query import Clause, Description, Query
from pixeljev_core.grounding.relations import Standing
from pixeljev_core.models.tags import PARTS
from pixeljev_core.screen.structure import Flags

_MOST_CLAUSES = 6


class Conditions:
    def __init__(self, index: Index, query: Query, score: Scorer) -> None:
        self._index, self._score, count = index, score, len(index.rows)
        self.target = query.target
        """With any ordinal or region that a clause turned out to give it."""
        self.standings: list[tuple[str, Standing]] = []
        self.anchors: Flags = np.zeros(count, bool)
        self.part, self.region = np.zeros((2, count))
        self.has_part = False
        self.nth_item: Description | None = None
        """The row or card that is counted to, which the tree may not show as one."""
        self.sureness = 1.0
        """That of the anchor that was found least well."""
        self._ends: list[Flags] = []
        for clause in query.clauses[:_MOST_CLAUSES]:
            if not (len(query.clauses) > 1 and self._names_the_list(clause)):
                self._take(clause)
        if len(self._ends) == 2:
            self.standings.append(("between", relations.between(index.scene, *self._ends)))
        is_flat = not (index.structure.is_placed or index.structure.has_order)
        is_unread = len(self._ends) not in (0, 2) or len(query.clauses) > _MOST_CLAUSES
        if is_unread or (query.target.regions and is_flat):
            self.sureness = 0

    def _names_the_list(self, clause: Clause) -> bool:
        """On a page of Invoices, "the invoice" does not say which row is meant."""
        name, names = clause.anchor.name, self._index.names
        is_noun = clause.relation == "in" and name.isalpha() and name.islower()
        return is_noun and names.has(f"{name}s") and not names.has(name)

    def _take(self, clause: Clause) -> None:
        relation, asked = clause.relation, clause.anchor
        day = str(asked.ordinal)
        if asked == Description(ordinal=asked.ordinal) and self._index.names.has(day):
            asked = Description(day, day)  # "on the 12th"
        if relation == "in" and self._take_place(asked):
            return
        anchor = find_anchor(self._index, asked, self._score)
        if relation == "in" and asked.kind in PARTS and anchor.sureness < 0.5:
            # "The main toolbar" is not named so on the screen.
            self._take_place(replace(asked, name=""))
            self.sureness = min(self.sureness, 0.6 if asked.name.islower() else 0.3)
        else:
            self._take_anchor(relation, anchor)

    def _take_anchor(self, relation: str, anchor: Anchor) -> None:
        self.sureness = min(self.sureness, anchor.sureness)
        for rows in anchor.parts if relation in ("in", "by") else anchor.parts[:1]:
            self.anchors = self.anchors | (rows & (relation != "not"))
            if not rows.any():
                self.sureness = 0
            elif relation == "between":
                self._ends.append(rows)
            else:
                standing = relations.standing(self._index.scene, relation, rows)
                self.standings.append((relation, standing))

    def _take_place(self, asked: Description) -> bool:
        """Takes a clause that names no element: "in the left sidebar", "on the third row"."""
        if asked.kind == "dropdown" and not asked.name:
            asked = replace(asked, kind="menu")
        if asked.kind in PARTS and not asked.name:
            asked = replace(asked, state="")  # "The open menu" is the one that is there.
        if asked.ordinal and not self._index.names.containing(asked.name).any():
            self._take_nth_item(asked)
            return True
        if asked.name or asked.state or asked.colour or asked.ordinal:
            return False
        if asked.kind in ("row", "option") and asked.regions:
            self.target = replace(self.target, regions=self.target.regions + asked.regions)
        else:
            self.region = self.region + places.region_fit(self._index.structure, asked.regions)
        if asked.kind in PARTS:
            self.part, self.has_part = self.part + places.part_fit(self._index.scene, asked), True
        return True

    def _take_nth_item(self, asked: Description) -> None:
        inside = places.in_nth_item(self._index.structure, asked)
        if inside.any():
            self.standings.append(("in", Standing(inside, np.zeros(len(inside)), inside)))
            self.nth_item = asked
        elif self.target.ordinal:
            self.sureness = 0
        else:  # Where no rows can be told, the third row's button is the third button.
            self.target = replace(
                self.target, ordinal=asked.ordinal, counted_from=asked.counted_from
            )
