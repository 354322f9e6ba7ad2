"""Prints the speed and memory figures, on Linux: python -m benchmarks.speed DATA

DATA holds scienceqa, ui-web and pets3. A row's peak memory includes the baselines' models.
"""

import argparse
import random
import tempfile
from pathlib import Path

import torch

from benchmarks.extremes import time_sizes, time_start_up, watch_memory
from benchmarks.letters import time_letters
from benchmarks.random_qwen import TWO_B, save_random_qwen
from benchmarks.screens import time_interfaces, time_select
from pixeljev_core import Engine

PARTS = ["memory", "sizes", "start-up", "select", "interfaces", "letters", "qwen"]


def run(part: str, engine: Engine, options: argparse.Namespace) -> None:
    data, rounds = options.data, options.rounds
    match part:
        case "memory":
            watch_memory(engine)
        case "sizes":
            time_sizes(engine, data, min(rounds, 2))
        case "start-up":
            time_start_up(min(rounds, 2))
        case "select":
            time_select(engine, data, rounds)
        case "interfaces":
            time_interfaces(engine, data)
        case "letters":
            time_letters(engine, data, rounds, options.brief)
        case "qwen":
            with tempfile.TemporaryDirectory() as folder:
                model = save_random_qwen(Path(folder), TWO_B)
                qwen = Engine(model, None, options.device, options.precision)
                print(f"Qwen3.5-2B with random weights, {qwen.models.vlm.hardware.precision}")
                time_letters(qwen, data, rounds, options.brief)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--brief", action="store_true", help="skip the slowest baselines")
    for name in ("--model", "--device", "--precision"):
        parser.add_argument(name)
    given = parser.parse_args()
    random.seed(0)
    timed = Engine(given.model, None, given.device, given.precision)
    hardware = timed.models.hardware
    print(f"{hardware.device}, {hardware.precision}, {torch.get_num_threads()} threads")
    for each in given.only:
        run(each, timed, given)
