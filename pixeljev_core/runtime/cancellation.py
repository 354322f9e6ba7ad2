"""Stops work whose caller has gone."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar

is_cancelled: ContextVar[Callable[[], bool]] = ContextVar("is_cancelled", default=lambda: False)


@contextmanager
def cancelled_when(condition: Callable[[], bool]) -> Iterator[None]:
    """Work started inside stops at its next check once `condition` returns true."""
    token = is_cancelled.set(condition)
    try:
        yield
    finally:
        is_cancelled.reset(token)


def raise_if_cancelled() -> None:
    if is_cancelled.get()():
        raise CancelledError
