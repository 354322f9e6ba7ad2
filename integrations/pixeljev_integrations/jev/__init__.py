"""Jev's questions as PixelJev requests, for the HTTP endpoint and for LangChain alike."""

from collections.abc import Mapping, Sequence
from typing import Any

from pixeljev_core import Decision, Engine, InvalidRequest, Picture
from pixeljev_integrations.jev.content import Content, panels
from pixeljev_integrations.jev.questions import Choice, Noul, Question, Score

MODEL = "pixeljev"


def answer(
    engine: Engine,
    state: Any,
    questions: Mapping[str, Question],
    assets: Mapping[str, Picture],
    attached: Sequence[str] = (),
) -> dict[str, Any]:
    """Jev's `answers`.

    Each key of `assets` stands for its image wherever it occurs in a string. The `attached` ones
    belong to the state without occurring in it.
    """
    shared = Content(
        [part for key in attached for part in (" ", key)] + Content.of(state, assets).parts
    )
    requests = [_request(name, question, shared, assets) for name, question in questions.items()]
    asked = Content.of([question.model_dump() for question in questions.values()], assets)
    if unused := sorted(assets.keys() - {*shared.images, *asked.images}):
        raise InvalidRequest(f"assets.{unused[0]}: is never referred to; put its key in the state")
    decisions = engine.decide_many(requests)
    return {
        name: _answer(question, decision)
        | {
            "x_status": decision.status,
            "x_reason": decision.reason,
            "x_provenance": decision.provenance.model_dump(),
        }
        for (name, question), decision in zip(questions.items(), decisions, strict=True)
    }


def _request(
    name: str, question: Question, state: Content, assets: Mapping[str, Picture]
) -> dict[str, Any]:
    match question:
        case Choice():
            options, default = question.criteria, "Which option fits best?"
        case Score():
            options, default = (
                {str(n): text for n, text in enumerate(question.criteria)},
                "Which level fits best?",
            )
        case Noul():
            criteria = question.criteria or {}
            options, default = (
                {"Yes": criteria.get("true"), "No": criteria.get("false")},
                "Is this true?",
            )
        case _:
            raise InvalidRequest(
                f"questions.{name}: a box is chosen among candidates, which this API does not "
                "carry; use the select_element tool at /mcp"
            )
    asked = Content.of(question.instructions or default, assets)
    described = {id: Content.of(text, assets) for id, text in options.items()}
    keys = list(
        dict.fromkeys(key for part in (state, asked, *described.values()) for key in part.images)
    )
    image, boxes = panels([assets[key] for key in keys])
    instruction = f"{state.text(keys)}\n{asked.text(keys)}".strip() or default

    if not (state.images or asked.images) and all(
        len(part.images) == 1 for part in described.values()
    ):
        # Each option is an image, so each is matched against the instruction on its own pixels.
        candidates = [
            {"id": id, "role": "image", "box": boxes[keys.index(part.images[0])]}
            for id, part in described.items()
        ]
        return {"image": image, "instruction": instruction, "candidates": candidates}
    labels = {id: "" if isinstance(question, Score) else id for id in described}
    texts = {
        id: ": ".join(filter(None, [labels[id], part.text(keys)])) for id, part in described.items()
    }
    # Levels and yes/no have an order that means something, and no likeness to the image.
    method = "auto" if isinstance(question, Choice) else "letters"
    return {"image": image, "instruction": instruction, "candidates": texts, "method": method}


def _answer(question: Question, decision: Decision) -> dict[str, Any]:
    shares = decision.probabilities
    if isinstance(question, Noul):
        return {"type": "noul", "noul": shares["Yes"]}
    if not isinstance(question, Score):
        return {
            "type": "choice",
            "choice": decision.choice,
            "confidence": decision.confidence,
            "probabilities": shares,
        }
    count, mode = len(shares), int(decision.choice)
    spread = sum(share * abs(int(level) - mode) for level, share in shares.items())
    uniform_spread = sum(abs(level - (count - 1) / 2) for level in range(count)) / count
    return {
        "type": "score",
        "score": sum(int(level) * share for level, share in shares.items()),
        "confidence": max(0, 1 - spread / uniform_spread),
        "legend": dict(zip(shares, question.criteria, strict=True)),
        "probabilities": shares,
    }
