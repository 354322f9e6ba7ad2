"""`letters` against plain transformers and llm2jev, on the same weights, pixels and prompts."""

from pathlib import Path
from typing import Any

import torch
from llm2jev.backends import HF
from PIL import Image

from benchmarks.floor import Floor
from benchmarks.timing import print_row, race
from pixeljev_core import Engine
from pixeljev_core.classification.letters import letters_task, question_for
from pixeljev_core.io.datasets import read_questions
from pixeljev_core.models.vlm.passes import Plain

MANY = 16


def time_letters(engine: Engine, data: Path, rounds: int, is_brief: bool) -> None:
    """`is_brief` leaves out the baselines that take minutes on a large model."""
    cases = read_questions(data / "scienceqa/test.jsonl", "test")
    requests = [c.asked_by("letters") for c in cases if len(c.request.instruction) < 120]
    language = engine.models.vlm
    hardware = language.hardware
    prompts = [language.write(question_for(letters_task(r))) for r in requests[: rounds + MANY + 1]]
    peer = HF(str(language.source.folder), str(hardware.device), hardware.float_name)
    pixels, ask = peer.processor.image_processor, language.ask
    assert not isinstance(ask, Plain)
    shipped = {option: pixels.to_dict()[option] for option in language.family.image_options}
    peer.model.requires_grad_(False)
    vars(pixels).update(language.family.image_options)

    @torch.inference_mode()
    def plain(number: int, count: int = 1, **options: Any) -> object:
        inputs = peer.processor(
            text=prompts[number : number + count],
            images=[[Image.open(requests[number].image).convert("RGB")]] * count,
            **options | {"padding": True, "padding_side": "left", "return_tensors": "pt"},
        )
        inputs = inputs.to(hardware.device)
        return peer.model(**inputs, logits_to_keep=1, use_cache=False).logits.cpu()

    def about(image: int, *questions: int) -> object:
        return engine.decide_many(
            requests[q].model_copy(update={"image": requests[image].image}) for q in questions
        )

    def forget(_: int) -> None:
        ask.cache.clear()

    timings = race(
        {
            "plain transformers": plain,
            "llm2jev": lambda n: peer.score(
                prompts[n], [str(requests[n].image)], language.prompter.slots
            ),
            "a new image": lambda n: about(n, n),
            "a later question on it": lambda n: about(n, n + 1),
            f"{MANY} questions on a new image": lambda n: about(n, *range(n, n + MANY)),
        },
        rounds,
        before={"a new image": forget, f"{MANY} questions on a new image": forget},
        floor_of=Floor(hardware),
    )
    fastest = min(timings["plain transformers"].p50, timings["llm2jev"].p50)
    for name, timing in timings.items():
        print_row(f"letters, {name}", timing, fastest * (MANY if str(MANY) in name else 1))
    if is_brief:
        return

    timings = race(
        {
            f"plain transformers, a batch of {MANY}": lambda n: plain(n, MANY),
            "ours against that": lambda n: about(n, *range(n, n + MANY)),
            "plain transformers as shipped": lambda n: plain(n, **shipped),
            "ours against that, with fewer pixels": lambda n: about(n, n),
        },
        rounds=1,
        before={"ours against that": forget, "ours against that, with fewer pixels": forget},
    )
    rows = list(timings.items())
    for (baseline, theirs), (name, ours) in zip(rows[::2], rows[1::2], strict=True):
        print_row(f"letters, {baseline}", theirs)
        print_row(f"letters, {name}", ours, theirs.p50)
