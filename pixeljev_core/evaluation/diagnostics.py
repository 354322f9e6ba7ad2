"""The paper's checks that a result rests on the image and not on the way it was asked."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

from pixeljev_core.classification.letters import letters_task, question_for
from pixeljev_core.contract import Method
from pixeljev_core.engine import Engine
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.evaluation.answers import screen_of
from pixeljev_core.evaluation.metrics import Comparison, compare
from pixeljev_core.evaluation.records import Record, record_cases
from pixeljev_core.geometry import Box, overlap
from pixeljev_core.io.datasets import Case, Question, ScreenCase, as_question
from pixeljev_core.io.images import Picture, load_image
from pixeljev_core.models.vlm.prompt import LETTERS
from pixeljev_core.runtime.progress import tracked

Diagnostic = Literal["reversed", "substituted", "masked", "generation"]

_ANSWER_LINE = re.compile(
    r"^\s*(?:Answer:|Final answer:|The (?:correct )?answer is)?"
    r"\s*[*`]*\(?([A-Za-z])\)?[*`]*\.?\s*$",
    re.M,
)


class Diagnostics:
    """Each method runs the cases with one thing changed, and compares that with the plain run."""

    def __init__(
        self,
        engine: Engine,
        method: Method,
        cases: Sequence[Case],
        records: Sequence[Record],
        by_point: bool,
    ) -> None:
        self._engine, self._method, self._by_point = engine, method, by_point
        self._pairs = [
            (c, r)
            for c, r in zip(cases, records, strict=True)
            if r.answer is not None and r.status != "refused"
        ]

    def reworded(self, instruction: str) -> dict[str, Comparison]:
        return {"reworded": self._run((c, r, {"instruction": instruction}) for c, r in self._pairs)}

    def reversed(self) -> dict[str, Comparison]:
        def changes() -> Iterator[tuple[Case, Record, dict[str, Any]]]:
            for case, record in self._pairs:
                if isinstance(case, Question):
                    yield case, record, {"candidates": case.request.candidates[::-1]}
                elif isinstance(case.request.elements, tuple):
                    yield case, record, {"elements": case.request.elements[::-1]}

        return {"reversed": self._run(changes())}

    def substituted(self) -> dict[str, Comparison]:
        rng = random.Random(0)
        others = [
            case for case, _ in rng.sample(self._pairs, len(self._pairs)) if case.request.image
        ]

        def changes() -> Iterator[tuple[Case, Record, dict[str, Any]]]:
            for case, record in self._pairs:
                draws = (rng.choice(others) for _ in range(100 if others else 0))
                other = next(
                    (
                        o
                        for o in draws
                        if o.answer != case.answer and o.request.image != case.request.image
                    ),
                    None,
                )
                if other and case.request.image:  # At the same size, so that boxes stay inside it.
                    size = load_image(case.request.image).size
                    yield (
                        case,
                        record,
                        {"image": load_image(other.request.image).to_pil().resize(size)},
                    )

        return {"substituted": self._run(changes())}

    def masked(self) -> dict[str, Comparison]:
        def changes(which: int) -> Iterator[tuple[Case, Record, dict[str, Any]]]:
            for case, record in self._pairs:
                if case.request.image is None or not (region := _region_of(case)):
                    continue
                picture = load_image(case.request.image)
                if control := _elsewhere(region, picture, case.id):
                    yield case, record, {"image": _greyed(picture, (region, control)[which])}

        return {
            "relevant region masked": self._run(changes(0)),
            "other region masked": self._run(changes(1)),
        }

    def generation(self) -> dict[str, Comparison]:
        """Free generation and a fixed parser. A reply with no single valid letter is wrong."""
        changed = []
        for case, record in tracked(self._pairs, "Generating"):
            task = letters_task(as_question(case).request)
            letters = set(
                _ANSWER_LINE.findall(self._engine.models.vlm.generate(question_for(task)))
            )
            ids = dict(zip(LETTERS, (str(c.id) for c in task.candidates), strict=False))
            choice = ids.get(letters.pop(), "") if len(letters) == 1 else ""
            changed.append(
                record.model_copy(update={"choice": choice, "is_right": choice == record.answer})
            )
        return {"generation": compare(changed, [record for _, record in self._pairs])}

    def _run(self, changes: Iterator[tuple[Case, Record, dict[str, Any]]]) -> Comparison:
        changed, plain = [], []
        for case, record, update in tracked(changes, "Diagnosing"):
            altered = replace(case, request=case.request.model_copy(update=update))  # type: ignore[arg-type]
            changed += record_cases(
                self._engine, [altered], self._method, [record.group], self._by_point
            )
            plain.append(record)
        if not plain:
            raise InvalidRequest(
                "diagnostics: no case suits one of them. Reversing needs candidates, "
                "substitution images with different answers, and masking boxes, a `target` or a "
                "`region`"
            )
        return compare(changed, plain)


def _elsewhere(region: Box, picture: Picture, seed: str) -> Box | None:
    """A box of the same size that does not touch the region."""
    rng, width, height = random.Random(seed), region[2] - region[0], region[3] - region[1]
    for _ in range(200):
        x, y = rng.uniform(0, picture.size[0] - width), rng.uniform(0, picture.size[1] - height)
        if min(x, y) >= 0 and not overlap(box := (x, y, x + width, y + height), region):
            return box
    return None


def _greyed(picture: Picture, box: Box) -> Picture:
    x0, y0, x1, y1 = (max(0, round(edge)) for edge in box)
    pixels = picture.pixels.copy()
    pixels[y0:y1, x0:x1] = 128
    return Picture(pixels)


def _region_of(case: Case) -> Box | None:
    if case.region or not isinstance(case, ScreenCase):
        return case.region
    boxes = (row.pixel_box for row in screen_of(case.request).rows if row.id == case.answer)
    return case.targets[0] if case.targets else next(boxes, None)
