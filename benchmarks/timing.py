"""Times several ways of doing one job in turn, so that all meet the same noise."""

import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np

Job = Callable[[int], object]
"""Does the work of one round, given its number."""


@dataclass
class Timing:
    seconds: list[float] = field(default_factory=list)
    peak_bytes: int = 0
    floor: float = 0
    """The seconds that the first round's matrix products would take at the device's best rate."""

    @property
    def p50(self) -> float:
        return median(self.seconds)


def race(
    jobs: Mapping[str, Job],
    rounds: int,
    before: Mapping[str, Job] | None = None,
    floor_of: Callable[[Callable[[], object]], float] | None = None,
) -> dict[str, Timing]:
    """Round 0 warms up. `before` is done off the clock."""
    timings = {name: Timing() for name in jobs}
    for number, name in product(range(rounds + 1), jobs):
        if before and name in before:
            before[name](number)
        Path("/proc/self/clear_refs").write_text("5")  # Linux forgets the peak so far.
        start = time.perf_counter()
        jobs[name](number)
        if number:
            timings[name].seconds.append(time.perf_counter() - start)
            timings[name].peak_bytes = max(timings[name].peak_bytes, memory("VmHWM"))
    if floor_of:  # The first round again, with its arithmetic counted.
        for name, job in jobs.items():
            if before and name in before:
                before[name](1)
            timings[name].floor = floor_of(partial(job, 1))
    return timings


def memory(kind: str) -> int:
    """Of this process: VmRSS is what it holds now, and VmHWM the most that it has held."""
    return 1024 * int(re.findall(rf"{kind}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def print_row(name: str, timing: Timing, baseline: float | None = None) -> None:
    p50, p95 = 1000 * np.percentile(timing.seconds, [50, 95])
    cells = [f"{name:54} p50 {p50:8.1f} ms  p95 {p95:8.1f} ms"]
    cells += [f"peak {timing.peak_bytes / 1e9:4.1f} GB"] if timing.peak_bytes else []
    cells += [f"{baseline / timing.p50:7.2f}x faster"] if baseline else []
    cells += [f"{timing.seconds[0] / timing.floor:.1f}x its floor"] if timing.floor else []
    print(*cells, sep="  ", flush=True)
