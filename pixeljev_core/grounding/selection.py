"""Gives a decision about a screen back in the caller's terms."""

from pixeljev_core.contract import Decision, Element, Selection
from pixeljev_core.screen.click_point import click_point
from pixeljev_core.screen.table import Screen

_RUNNERS_UP = 3


def as_selection(screen: Screen, decision: Decision) -> Selection:
    best = [
        Element(
            id=row.id,
            description=row.description,
            role=row.role,
            box=row.box,
            point=click_point(screen, row),
            probability=decision.probabilities[row.id],
        )
        for row in screen.ranked_by(decision)[: _RUNNERS_UP + 1]
    ]
    element = best.pop(0) if decision.status == "confident" else None
    runners_up = tuple(best[:_RUNNERS_UP])
    return Selection(
        **vars(decision), element=element, runners_up=runners_up, left_out=screen.left_out
    )
