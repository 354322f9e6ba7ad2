"""Start-up, the smallest and largest inputs, and memory over many different requests."""

import io
import random
import subprocess
import sys
from pathlib import Path

from PIL import Image
from pixeljev_integrations.cli.deciding import DEMO

from benchmarks.timing import Job, Timing, memory, print_row, race
from pixeljev_core import Engine
from training.grounding.commands import read_commands

REQUESTS = 2000
SHOT = Image.open(DEMO / "invoices.png").convert("RGB")
LABELS = sorted({label for command in read_commands() for label in command.labels})


def time_start_up(rounds: int) -> None:
    def command(*arguments: str) -> Job:
        line = [sys.executable, "-m", "pixeljev_integrations", *arguments]
        return lambda _: subprocess.run(line, stdout=subprocess.DEVNULL)

    question = ("decide", str(DEMO / "invoices.png"), "What is listed?", "invoices", "recipes")
    jobs = {
        "select by name": command("demo"),
        "select by purpose": command("demo", "bill a customer"),
        "letters": command(*question, "--method", "letters"),
        "auto": command(*question),
    }
    for name, timing in race(jobs, rounds).items():
        print_row(f"start-up to the first answer, {name}", Timing(timing.seconds))


def time_sizes(engine: Engine, data: Path, rounds: int) -> None:
    """Every round has new pixels and new words, so nothing is cached."""
    photo = Image.open(min((data / "pets3/test").glob("*/*"))).convert("RGB")
    made: dict[str, bytes] = {}

    def saved(source: Image.Image, size: tuple[int, int], kind: str) -> Job:
        def save(number: int) -> None:
            file = io.BytesIO()
            source.resize((size[0] - number, size[1])).save(file, kind)
            made["image"] = file.getvalue()

        return save

    def decide(count: int) -> Job:
        return lambda _: engine.decide(made["image"], "What is this?", _phrases(count))

    def select(count: int) -> Job:
        cells = [(n % 40 * 95, n // 40 * 43) for n in range(count)]
        boxes = [{"id": n, "box": (x, y, x + 95, y + 43)} for n, (x, y) in enumerate(cells)]
        return lambda _: engine.select(made["image"], _phrases(1)[0], boxes)

    wall = Image.new("RGB", (3 * SHOT.width, 3 * SHOT.height))
    for place in range(9):
        wall.paste(SHOT, (place % 3 * SHOT.width, place // 3 * SHOT.height))
    small, screen = saved(photo, (500, 375), "JPEG"), saved(wall, (3840, 2160), "PNG")
    rows = {
        "auto, 2 candidates, 32 px": (saved(photo, (32, 32), "PNG"), decide(2)),
        "auto, 2 candidates, 500 px": (small, decide(2)),
        "auto, 2 candidates, 48 megapixels": (saved(photo, (8000, 6000), "JPEG"), decide(2)),
        "auto, 2,000 new candidates": (small, decide(2000)),
        "select, 40 boxes, 4K": (screen, select(40)),
        "select, 2,000 boxes, 4K": (screen, select(2000)),
    }
    before, jobs = ({name: row[part] for name, row in rows.items()} for part in (0, 1))
    for name, timing in race(jobs, rounds, before).items():
        print_row(name, timing)


def watch_memory(engine: Engine) -> None:
    """Each request has its own image. One in 40 goes through SigLIP and the language model."""
    boxes = str(DEMO / "invoices.json")
    for number in range(1, REQUESTS + 1):
        shot, file = SHOT.copy(), io.BytesIO()
        shot.putpixel(divmod(number, 100), (number % 251, 0, 0))
        shot.save(file, "BMP")
        if number % 40 == 1:
            engine.decide(file.getvalue(), "What is this?", _phrases(3))
        else:
            asked = _phrases(1)[0] if number % 10 == 0 else "New invoice"
            engine.select(file.getvalue(), asked, boxes)
        if number % 400 == 0:
            now, peak = memory("VmRSS") / 1e9, memory("VmHWM") / 1e9
            print(f"memory after {number} requests: {now:.2f} GB, peak {peak:.2f} GB", flush=True)


def _phrases(count: int) -> list[str]:
    places = random.sample(range(len(LABELS) ** 2), count)
    return [f"{LABELS[n // len(LABELS)]} {LABELS[n % len(LABELS)]}" for n in places]
