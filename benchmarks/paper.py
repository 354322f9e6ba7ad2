"""Runs the paper's seven benchmarks in full: python -m benchmarks.paper [--model NAME] [NAME ...]

Needs `pip install datasets` and access to the Hugging Face hub. CIFAR-10.1 is not there: give
--cifar10-1 the folder of its two v6 .npy files.
"""

import argparse
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from pixeljev_core import Engine
from pixeljev_core.io.datasets import CLASS_INSTRUCTION
from pixeljev_core.runtime.progress import tracked
from pixeljev_core.text import spaced

# The image, the instruction, the options, and the indices of those that are right.
Question = tuple[Any, str, list[str], set[int]]

CIFAR = ["airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"]
HUB = {
    "cifar10": ("uoft-cs/cifar10", "test"),
    "pets": ("timm/oxford-iiit-pet", "test"),
    "eurosat": ("timm/eurosat-rgb", "test"),
    "dtd": ("tanganke/dtd", "test"),
    "aokvqa": ("HuggingFaceM4/A-OKVQA", "validation"),
    "scienceqa": ("derek-thomas/ScienceQA", "test"),
}


def questions(name: str, rows: Any) -> Iterator[Question]:
    for row in rows:
        if name == "aokvqa":  # Scored by the answer's text, which may stand in several slots.
            answer = row["choices"][row["correct_choice_idx"]]
            right = {i for i, choice in enumerate(row["choices"]) if choice == answer}
            yield row["image"], row["question"], row["choices"], right
        elif name != "scienceqa":
            classes = [spaced(label) for label in rows.features["label"].names]
            yield row.get("image", row.get("img")), CLASS_INSTRUCTION, classes, {row["label"]}
        elif row["image"] is not None:
            context = f"Context: {row['hint']}\n" if row["hint"] else ""
            yield row["image"], context + row["question"], row["choices"], {row["answer"]}


def load(name: str, cifar10_1: Path | None) -> Iterator[Question]:
    if name in HUB:
        from datasets import load_dataset

        return questions(name, load_dataset(HUB[name][0], split=HUB[name][1]))
    if name != "cifar10.1" or not cifar10_1:
        raise SystemExit(f"choose among {', '.join(HUB)}, or cifar10.1 with --cifar10-1")
    images, labels = (
        np.load(cifar10_1 / f"cifar10.1_v6_{part}.npy") for part in ("data", "labels")
    )
    return (
        (Image.fromarray(i), CLASS_INSTRUCTION, CIFAR, {int(n)})
        for i, n in zip(images, labels, strict=True)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--model", default="Qwen/Qwen3.5-2B")
    parser.add_argument("--profile")
    parser.add_argument("--method", default="letters")
    parser.add_argument("--limit", type=int)
    parser.add_argument("--cifar10-1", type=Path)
    given = parser.parse_args()
    engine = Engine(given.model, given.profile)
    for benchmark in given.names or [*HUB, *["cifar10.1"] * bool(given.cifar10_1)]:
        marks = [
            int(
                engine.decide(
                    image, text, {str(i): o for i, o in enumerate(options)}, given.method
                ).choice
            )
            in right
            for image, text, options, right in tracked(
                islice(load(benchmark, given.cifar10_1), given.limit), benchmark
            )
        ]
        print(f"{benchmark:10} {np.mean(marks):7.2%} of {len(marks)}")
