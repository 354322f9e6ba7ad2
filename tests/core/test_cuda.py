"""What only a GPU can show. None of it needs a download."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from pixeljev_core import Engine
from pixeljev_core.fitting import fit, lora
from pixeljev_core.models.hub import Pin, locate
from pixeljev_core.models.vlm.model import VisionLanguageModel
from pixeljev_core.runtime.device import Hardware
from tests.core.test_fitting import tint
from tests.core.test_language import QUESTIONS, in_float32
from tests.pictures import noise

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 2e-3), (torch.bfloat16, 0.15)])
def test_graphs_give_what_the_cpu_gives(tiny_qwen, caplog, dtype, tolerance):
    on_gpu = VisionLanguageModel(locate(Pin(str(tiny_qwen))), Hardware(torch.device("cuda"), dtype))
    for questions in (QUESTIONS, QUESTIONS[::-1]):
        expected = in_float32(tiny_qwen).read(questions)
        for ours, theirs in zip(on_gpu.read(questions), expected, strict=True):
            np.testing.assert_allclose(ours, theirs, atol=tolerance)
    assert "without a CUDA graph" not in caplog.text


def test_threads_share_the_graphs_and_get_their_own_answers(tiny_qwen, caplog):
    engine = Engine(tiny_qwen, device="cuda")

    def ask(seed):
        image = noise(seed, (200 + 100 * (seed % 3), 300))
        return engine.decide(image, f"Which is {seed}?", ["a", "b"], "letters").probabilities

    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(ask, range(18)))
    engine.models.vlm.ask.cache.clear()
    assert together == list(map(ask, range(18)))
    assert "without a CUDA graph" not in caplog.text


def test_an_adapter_is_fitted_and_served(tiny_qwen, tmp_path, monkeypatch):
    question, rows = {"instruction": "Which tint?", "candidates": ["red", "blue"]}, []
    for seed, name in enumerate(["red", "blue"] * 8):
        tint(name, seed).save(tmp_path / f"{seed}.png")
        rows.append({"image": f"{seed}.png", **question, "answer": name})
    (tmp_path / "tints.jsonl").write_text("\n".join(map(json.dumps, rows)))
    monkeypatch.setattr(lora, "LEARNING_RATE", 1e-2)
    monkeypatch.setattr(lora, "EPOCHS", 30)
    options = {"adaptation": "lora", "method": "letters", "model": str(tiny_qwen), "device": "cuda"}
    fit(tmp_path / "tints.jsonl", tmp_path / "tuned", **options)

    engine = Engine(profile=tmp_path / "tuned", device="cuda")
    names = ["red", "blue"] * 8
    images = (tint(name, 100 + seed) for seed, name in enumerate(names))
    choices = [engine.decide(image, **question, method="letters").choice for image in images]
    assert sum(map(str.__eq__, choices, names)) >= 15


def test_an_element_is_read_from_its_pixels(invoices):
    on_gpu, on_cpu = (
        Engine(device=device).select(invoices.image, "New invoice", invoices.boxes)
        for device in ("cuda", "cpu")
    )
    assert (on_gpu.choice, on_gpu.status, on_gpu.element) == ("e5", "confident", on_cpu.element)
