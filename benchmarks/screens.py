"""`select` on new and on known screens, and what each interface adds to it."""

from pathlib import Path
from typing import Any

import anyio.from_thread
from mcp import Client
from PIL import ImageOps
from pixeljev_integrations.langchain import PixelJevSelectTool
from pixeljev_integrations.mcp import create_server

from benchmarks.timing import Job, print_row, race
from pixeljev_core import Engine
from pixeljev_core.io.datasets import read_questions
from pixeljev_core.io.images import load_image
from pixeljev_core.io.sources import Access

INSTRUCTIONS = {
    "name": ['Click "Drafts"', 'Click "Charts"'],
    "purpose": ["throw this away", "answer the sender", "see my drafts", "get it on paper"],
}


def time_select(engine: Engine, data: Path, rounds: int) -> None:
    case = next(
        c for c in read_questions(data / "ui-web/boxes.jsonl", "test") if "read-mail" in c.id
    )
    shot = load_image(case.request.image).to_pil()
    boxes = [candidate.box for candidate in case.request.candidates[:40] if candidate.box]
    changed = shot.copy()
    for box in boxes[9::10]:
        changed.paste(ImageOps.invert(shot.crop(box)), (round(box[0]), round(box[1])))

    def select(kind: str, frame: Any = shot, scroll: int = 0, skip: int = 0) -> Job:
        frame, asked = frame.crop((0, -scroll, *frame.size)), INSTRUCTIONS[kind]
        moved = [
            {"id": i, "box": (x0, y0 + scroll, x1, y1 + scroll)}
            for i, (x0, y0, x1, y1) in enumerate(boxes)
        ]
        return lambda number: engine.select(frame, asked[(number + skip) % len(asked)], moved)

    jobs: dict[str, Job] = {}
    for kind in INSTRUCTIONS:
        jobs[f"by {kind}, nothing cached"] = select(kind)
        jobs[f"by {kind}, the next frame, scrolled"] = select(kind, scroll=37)
        jobs[f"by {kind}, the next frame, a tenth changed"] = select(kind, changed)
        jobs[f"by {kind}, a new instruction"] = select(kind, changed, skip=1)
    before = {name: lambda _: _forget(engine) for name in jobs if "nothing" in name}
    for name, timing in race(jobs, rounds, before).items():
        print_row(f"select, {name}", timing)


def _forget(engine: Engine) -> None:
    pixels, models = engine.grounder.pixels, engine.models
    caches: list[Any] = [pixels.crops, pixels.screens, models.ocr.cache, models.siglip.cache]
    for cache in [*caches, models.matcher.cache, engine.grounder.indexes]:
        cache.clear()


def time_interfaces(engine: Engine, data: Path) -> None:
    call = {
        "image": str(data / "ui-web/images/servers-page.png"),
        "instruction": "Restart mail-relay",
        "snapshot": str(data / "ui-web/snapshots/servers.yaml"),
    }
    tool = PixelJevSelectTool(engine=engine)
    with (
        anyio.from_thread.start_blocking_portal() as portal,
        portal.wrap_async_context_manager(
            Client(create_server(engine, Access(hosts=())))
        ) as client,
    ):
        jobs: dict[str, Job] = {
            "Python": lambda _: engine.select(*call.values()),
            "LangChain": lambda _: tool.invoke(call),
            "MCP, in memory": lambda _: portal.call(client.call_tool, "select_element", call),
        }
        for name, timing in race(jobs, 100).items():
            print_row(f"a repeated select through {name}", timing)
