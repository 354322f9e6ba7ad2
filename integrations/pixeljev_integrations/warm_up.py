"""Loads a server's models behind its start."""

import logging
import threading

from pixeljev_core import Engine, PixelJevError

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 1.0, 60.0

_log = logging.getLogger(__name__)


def warm_up(engine: Engine, delay: float = 0) -> threading.Event:
    """Keeps trying on a thread, as a network comes back and memory is freed. The event stops it."""
    stop = threading.Event()

    def keep_trying() -> None:
        pause = delay
        while not stop.wait(pause):
            try:
                engine.load()
                return
            except PixelJevError as error:
                _log.error("%s", error)
            except Exception as error:  # torch has several ways to say that memory ran out.
                _log.error("loading the models failed with %s", type(error).__name__)
            pause = min(max(2 * pause, FIRST_PAUSE_SECONDS), LONGEST_PAUSE_SECONDS)

    threading.Thread(target=keep_trying, daemon=True).start()
    return stop
