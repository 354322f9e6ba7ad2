import re
import subprocess
import sys
import threading
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pixeljev_core import Engine, PixelJevError
from pixeljev_core.models import hub
from pixeljev_core.runtime.batching import bucket, in_buckets
from pixeljev_core.runtime.cache import Cache
from pixeljev_core.runtime.cancellation import cancelled_when
from pixeljev_core.runtime.scheduler import Scheduler
from tests.pictures import noise


@given(st.lists(st.integers(1, 3000)))
def test_buckets_hold_their_items_and_keep_the_order(lengths):
    results = in_buckets(
        lengths, lambda n: bucket(n, 8), lambda ns, size: [(n, size) for n in ns], 64
    )
    assert [n for n, _ in results] == lengths
    assert all(n <= size < 1.5 * n + 8 for n, size in results)


@given(st.lists(st.lists(st.integers(0, 30), max_size=20)))
def test_a_cache_answers_rightly_however_little_it_holds(batches):
    cache = Cache(3000, lambda value: value * 10)
    for batch in batches:
        assert cache.get_many(batch, lambda new: [n * n for n in new]) == [n * n for n in batch]
        assert cache._entries.currsize <= 3000


@pytest.mark.parametrize("last", [4, 0])
def test_waiting_callers_share_a_batch_and_a_failure_stays_with_its_own(last):
    batches, gate = [], threading.Event()

    def work(items):
        batches.append(items)
        gate.wait()
        return [12 // item for item in items]

    scheduler = Scheduler(work, alike=lambda *_: True)
    with ThreadPoolExecutor(4) as pool:
        futures = [pool.submit(scheduler.run, [1])]
        while not batches:
            time.sleep(0.01)
        futures += [pool.submit(scheduler.run, [item]) for item in (2, 3, last)]
        while len(scheduler._waiting) < 3:
            time.sleep(0.01)
        gate.set()
    assert sorted(batches[1]) == sorted([2, 3, last])
    assert [future.result() for future in futures[:3]] == [[12], [6], [4]]
    assert (
        futures[3].result() == [3]
        if last
        else isinstance(futures[3].exception(), ZeroDivisionError)
    )


def test_cancelling_stops_the_model_midway_and_frees_the_engine(tiny_engine):
    request = (noise(9), "Which?", ["a", "b"], "letters")
    checks = iter([False, False, False])
    with cancelled_when(lambda: next(checks, True)), pytest.raises(CancelledError):
        tiny_engine.decide(*request)
    after = tiny_engine.decide(*request)
    tiny_engine.models.vlm.ask.cache.clear()
    assert after == tiny_engine.decide(*request)


def test_a_failed_download_is_a_clear_error(monkeypatch):
    def refuse(*_, **__):
        raise OSError("no route")

    monkeypatch.setattr("huggingface_hub.snapshot_download", refuse)
    with pytest.raises(PixelJevError, match="could not download the model some/model .no route"):
        hub.locate(hub.Pin("some/model"))
    assert not hub.downloads


def test_a_download_holds_up_no_other_caller(tiny_qwen, monkeypatch):
    started, finish = threading.Event(), threading.Event()

    def download(*_):
        started.set()
        assert finish.wait(60)
        return tiny_qwen

    monkeypatch.setattr(hub, "_download", download)
    engine = Engine("some/model", device="cpu")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(engine.decide, None, "Which?", ["a", "b"], "letters")
        assert started.wait(60)
        # By purpose, so that this call has models of its own to load.
        assert engine.select(None, "get rid of it", ["Delete", "Share"]).choice == "Delete"
        assert not waiting.done()
        finish.set()
    assert waiting.result().choice in ("a", "b")


def test_every_default_model_is_asked_for_at_its_revision(monkeypatch, tiny_qwen):
    asked = {}

    def found(name, revision, **_):
        asked[name] = revision
        return tiny_qwen

    monkeypatch.setattr("huggingface_hub.snapshot_download", found)
    for name in (None, "Qwen/Qwen3.5-2B"):
        Engine(name, device="cpu").download()
    assert len(asked) == 6 and all(re.fullmatch("[0-9a-f]{40}", rev) for rev in asked.values())


def test_provenance_names_only_a_precision_that_ran(invoices):
    engine = Engine(device="cpu", precision="bfloat16")
    by_name, by_pixels, by_purpose = (
        engine.select(None, "Save", ["Save", "Help"]),
        engine.select(invoices.image, "Reports", invoices.boxes),
        engine.select(None, "keep it", ["Save", "Help"]),
    )
    precisions = [found.provenance.precision for found in (by_name, by_pixels, by_purpose)]
    assert precisions == ["float32", "float32", "bfloat16"]


FORKING = """
import multiprocessing, sys
from pixeljev_core import Engine, PixelJevError
from pixeljev_core.runtime.forking import at_work
from pixeljev_integrations.cli.deciding import DEMO
from tests.pictures import noise

engine = Engine(sys.argv[1], device="cpu")

def ask(n):
    try:
        found = engine.select(DEMO / "invoices.png", f"Edit {1041 + n}", DEMO / "invoices.json")
        engine.select(noise(n, (900, 700)), f"a dog {n}", [{"id": 1, "box": [0, 0, 900, 700]}])
        engine.decide(noise(n), "Which?", ["a", "b"], "letters")
        return found.choice
    except PixelJevError as error:
        return str(error)

print(ask(0))
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(*pool.map_async(ask, [1, 2]).get(60))
with at_work(), multiprocessing.get_context("fork").Pool(1) as pool:
    print(*pool.map_async(ask, [1]).get(60))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")
def test_a_forked_worker_answers_or_says_why_it_cannot(tiny_qwen):
    run = subprocess.run(
        [sys.executable, "-c", FORKING, tiny_qwen], capture_output=True, text=True, timeout=200
    )
    parent, workers, interrupted = run.stdout.splitlines()
    assert (parent, workers) == ("e6", "e9 e12")
    assert 'get_context("spawn")' in interrupted
