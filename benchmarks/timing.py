"""Times several ways of doing one job in turn, so that all meet the same noise."""

import time
from collections.abc import Callable, Mapping

import numpy as np

Job = Callable[[int], object]
"""Does the work of one round, given its number."""


def race(
    jobs: Mapping[str, Job], rounds: int, before: Mapping[str, Job] | None = None
) -> dict[str, list[float]]:
    """Seconds for each round but the first, which warms up. `before` is done off the clock."""
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for number in range(rounds + 1):
        for name, job in jobs.items():
            if before and name in before:
                before[name](number)
            start = time.perf_counter()
            job(number)
            seconds[name] += [time.perf_counter() - start] * (number > 0)
    return seconds


def print_row(name: str, seconds: list[float], baseline: float | None = None) -> None:
    p50, p95 = np.percentile(seconds, [50, 95])
    ratio = f"{baseline / p50:6.2f}x" if baseline else ""
    print(f"{name:58} p50 {1000 * p50:8.1f} ms  p95 {1000 * p95:8.1f} ms  {ratio}", flush=True)
