"""Runs a tool's arguments on the engine, and shapes the result for a model to read."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

import anyio

from pixeljev_core import Access, Decision, Engine, Screen, cancelled_when, load_image, read_screen
from pixeljev_integrations.tools.arguments import Question, SelectElement

Result = TypeVar("Result")


def decide(
    engine: Engine, access: Access, image: str | None, questions: list[Question]
) -> list[Decision]:
    picture = None if image is None else load_image(image, access)
    return engine.decide_many(
        {
            "image": picture,
            "instruction": q.instruction,
            "candidates": q.candidates,
            "method": q.method,
        }
        for q in questions
    )


def screen_of(call: SelectElement, access: Access) -> Screen:
    elements = call.snapshot or call.elements
    return read_screen(call.image, elements, call.box_format, call.scale, access, call.offscreen)


def as_json(decision: Decision, most: int = 100) -> dict[str, Any]:
    """The result with its `most` likeliest ids, so that a long list cannot flood a model."""
    result = decision.model_dump(mode="json")
    likeliest = sorted(result["probabilities"].items(), key=lambda item: -item[1])[:most]
    result["probabilities"] = {id: round(probability, 8) for id, probability in likeliest}
    result["choice"] = str(result["choice"])
    for element in filter(None, [result.get("element"), *result.get("runners_up", ())]):
        element["id"] = str(element["id"])
    return result


async def in_thread(work: Callable[[], Result]) -> Result:
    """Await blocking work. Cancelling the wait also stops the work, which frees the engine."""
    abandoned = threading.Event()

    def run() -> Result:
        with cancelled_when(abandoned.is_set):
            return work()

    try:
        return await anyio.to_thread.run_sync(run, abandon_on_cancel=True)
    finally:
        abandoned.set()
