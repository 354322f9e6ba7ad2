"""Lets a forked process go on using the models, or tells it why it cannot."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pixeljev_core.errors import PixelJevError

_at_work: set[object] = set()
_forked_at_work = False


def after_fork(repair: Callable[[], object]) -> None:
    if hasattr(os, "register_at_fork"):  # Windows does not fork.
        os.register_at_fork(after_in_child=repair)


@contextmanager
def at_work() -> Iterator[None]:
    """Marks work that holds locks, which a child forked meanwhile would wait on for ever."""
    if _forked_at_work:
        raise PixelJevError(
            "this process was forked while another thread was using PixelJev; fork before that, "
            'or start workers with multiprocessing.get_context("spawn")'
        )
    _at_work.add(token := object())
    try:
        yield
    finally:
        _at_work.discard(token)


def _note_interrupted_work() -> None:
    global _forked_at_work
    _forked_at_work = bool(_at_work)


after_fork(_note_interrupted_work)
