"""Times PixelJev against plain transformers and llm2jev: python -m benchmarks.speed DATA

Baselines get the same weights, precision, pixels and prompt. DATA holds scienceqa and ui-web.
"""

import argparse
import resource
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

import anyio.from_thread
import torch
from llm2jev.backends import HF
from mcp import Client
from PIL import Image
from pixeljev_integrations.langchain import PixelJevSelectTool
from pixeljev_integrations.mcp import create_server
from transformers import AutoModel, AutoProcessor

from benchmarks.random_qwen import TWO_B, save_random_qwen
from benchmarks.timing import print_row, race
from pixeljev_core import Engine
from pixeljev_core.cases import read_cases
from pixeljev_core.images import load_image
from pixeljev_core.scorers.elements import Elements
from pixeljev_core.scorers.letters import question_for
from pixeljev_core.sources import ANYWHERE
from pixeljev_core.task import prepare

WISHES = ["throw this away", "answer the sender", "see my drafts", "get it on paper", "view graphs"]


def time_letters(engine: Engine, data: Path, rounds: int) -> None:
    cases = read_cases(data / "scienceqa/test.jsonl", "test")
    requests = [c.asked_by("letters") for c in cases if len(c.request.instruction) < 120]
    language = engine.models.language
    peer = HF(str(language.source.folder), str(engine.models.device), engine.models.precision)
    for option, value in language.family.image_options.items():
        setattr(peer.processor.image_processor, option, value)
    prompts = [
        language.write(question_for(prepare(request))) for request in requests[: rounds + 17]
    ]

    @torch.inference_mode()
    def plain(number: int) -> object:
        image = Image.open(requests[number].image).convert("RGB")
        inputs = peer.processor(text=[prompts[number]], images=[image], return_tensors="pt")
        return peer.model(
            **inputs.to(peer.model.device), logits_to_keep=1, use_cache=False
        ).logits.cpu()

    def about(image: int, *questions: int) -> object:
        return engine.decide_many(
            requests[q].model_copy(update={"image": requests[image].image}) for q in questions
        )

    seconds = race(
        {
            "plain transformers": plain,
            "llm2jev": lambda n: peer.score(
                prompts[n], [str(requests[n].image)], language.prompter.slots
            ),
            "a new image": lambda n: about(n, n),
            "a later question on it": lambda n: about(n, n + 1),
            "16 questions on a new image": lambda n: about(n, *range(n, n + 16)),
        },
        rounds,
        before=dict.fromkeys(
            ["a new image", "16 questions on a new image"], lambda _: language.cache.clear()
        ),
    )
    fastest = min(median(seconds["plain transformers"]), median(seconds["llm2jev"]))
    for name, times in seconds.items():
        print_row(f"letters, {name}", times, fastest * (16 if name.startswith("16") else 1))


def time_select(engine: Engine, data: Path, rounds: int) -> None:
    case = next(c for c in read_cases(data / "ui-web/boxes.jsonl", "test") if "read-mail" in c.id)
    shot, boxes = (
        load_image(case.request.image).to_pil(),
        [c.box for c in case.request.candidates[:40] if c.box],
    )
    folder = engine.models.locate("siglip").folder
    siglip = AutoModel.from_pretrained(folder, dtype=getattr(torch, engine.models.precision)).to(
        engine.models.device
    )
    processor = AutoProcessor.from_pretrained(folder)
    scorer = engine.scorers["elements"]
    assert isinstance(scorer, Elements)

    @torch.inference_mode()
    def plain(_: int) -> object:
        crops = processor(images=[shot.crop(box) for box in boxes], return_tensors="pt")
        return siglip.vision_model(**crops.to(siglip.device, siglip.dtype)).pooler_output.cpu()

    def select(instruction: str, scroll: int = 0) -> object:
        frame = shot.crop((0, -scroll, shot.width, shot.height))
        moved = [
            {"id": i, "box": (b[0], b[1] + scroll, b[2], b[3] + scroll)}
            for i, b in enumerate(boxes)
        ]
        return engine.select(frame, instruction, moved)

    def forget(_: int) -> None:
        sight, models = scorer.detective.sight, engine.models
        caches: list[Any] = [sight.looks, sight.screens, models.reader.cache, models.siglip.cache]
        for cache in caches + [encoder.cache for encoder in models.sentences.values()]:
            cache.clear()

    seconds = race(
        {
            "a plain SigLIP batch of the crops": plain,
            "by name, nothing cached": lambda _: select('Click "Drafts"'),
            "by name, the next frame, scrolled": lambda _: select('Click "Drafts"', 37),
            "by name, the same screen, a new instruction": lambda _: select('Click "Charts"', 37),
            "by purpose, nothing cached": lambda n: select(WISHES[n % 5]),
            "by purpose, the next frame, scrolled": lambda n: select(WISHES[n % 5], 37),
            "by purpose, the same screen, a new instruction": lambda n: select(
                WISHES[(n + 1) % 5], 37
            ),
        },
        rounds,
        before=dict.fromkeys(["by name, nothing cached", "by purpose, nothing cached"], forget),
    )
    for name, times in seconds.items():
        print_row(f"select, {name}", times, median(seconds["a plain SigLIP batch of the crops"]))


def time_interfaces(engine: Engine, data: Path) -> None:
    image, snapshot = (
        str(data / "ui-web/images/servers-page.png"),
        str(data / "ui-web/snapshots/servers.yaml"),
    )
    call = {"image": image, "instruction": "Restart mail-relay", "snapshot": snapshot}
    tool = PixelJevSelectTool(engine=engine)
    with (
        anyio.from_thread.start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(create_server(engine, ANYWHERE))) as client,
    ):
        jobs = {
            "Python": lambda _: engine.select(image, call["instruction"], snapshot),
            "LangChain": lambda _: tool.invoke(call),
            "MCP, in memory": lambda _: portal.call(client.call_tool, "select_element", call),
        }
        for name, times in race(jobs, 100).items():
            print_row(f"a repeated select through {name}", times)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--model")
    parser.add_argument("--device")
    parser.add_argument(
        "--random-qwen", action="store_true", help="the 2B architecture, letters only"
    )
    parser.add_argument("--letters-only", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        model = save_random_qwen(Path(scratch), TWO_B) if options.random_qwen else options.model
        timed = Engine(model, device=options.device)
        print(f"{timed.models.device}, {timed.models.precision}, {torch.get_num_threads()} threads")
        if not (options.random_qwen or options.letters_only):
            time_select(timed, options.data, options.rounds)
            time_interfaces(timed, options.data)
        time_letters(timed, options.data, options.rounds)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"peak memory, baselines included: {peak / 1e6:.1f} GB")
