"""Learns what a user's instructions call the elements of their own screens."""

from collections import defaultdict
from collections.abc import Sequence

from pixeljev_core.engine import Engine
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.evaluation.answers import right_ids, screen_of
from pixeljev_core.grounding.grounder import tidied
from pixeljev_core.grounding.reading import queries_of
from pixeljev_core.io.datasets import Case, ScreenCase
from pixeljev_core.profile import Alias
from pixeljev_core.runtime.progress import tracked


def fit_aliases(engine: Engine, cases: Sequence[Case]) -> tuple[Alias, ...]:
    """Words that were used for several labels teach nothing."""
    labels = defaultdict(set)
    for case in tracked([case for case in cases if isinstance(case, ScreenCase)], "Learning"):
        try:
            screen = screen_of(case.request)
        except InvalidRequest:
            continue  # Calibration reports the refusals.
        instruction, right = tidied(case.request.instruction), right_ids(case, screen)
        index = engine.grounder.index(screen, instruction)
        query = queries_of(index, instruction)[0]
        target = query.target
        # In a tree, only a description holds nothing that was typed.
        answers = [row for row in screen.available if str(row.id) in right]
        names = [row.description if screen.is_tree else row.name for row in answers]
        label = next(filter(None, names), "").partition("\n")[0]
        is_only_placed = target.ordinal or target.regions or target.colour or target.state
        is_new = target.name and not index.names.has(target.name)
        if label and is_new and not (query.obstacle or is_only_placed):
            labels[target.name.lower()].add(label)
    return tuple(
        Alias(asked=asked, label=min(found)) for asked, found in labels.items() if len(found) == 1
    )
