import threading
import time

import pytest

from pixeljev_core.runtime.cancellation import raise_if_cancelled


@pytest.fixture
def stuck(tiny_engine, monkeypatch):
    """Makes the engine work until it is cancelled, and gives the event of its stopping."""
    stopped = threading.Event()

    def work(*_):
        try:
            for _ in range(3000):
                raise_if_cancelled()
                time.sleep(0.01)
        finally:
            stopped.set()

    monkeypatch.setattr(tiny_engine.classifier, "score", work)
    return stopped
