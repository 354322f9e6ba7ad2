import threading
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pixeljev_core import PixelJevError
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
