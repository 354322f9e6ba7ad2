"""Lets many threads use one set of models: they take turns, and those who wait share a batch."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from pixeljev_core.runtime.cancellation import cancelled_when, is_cancelled, raise_if_cancelled
from pixeljev_core.runtime.forking import at_work

Item = TypeVar("Item")
Result = TypeVar("Result")


_in_turn = ContextVar("in_turn", default=False)


class _Deferred(Exception):
    def __init__(self, work: Callable[[], None]) -> None:
        self.work = work


def outside_turn(work: Callable[[], None]) -> None:
    """Do slow work that others need not wait for. A job gives up its turn, and starts again."""
    if _in_turn.get():
        raise _Deferred(work)
    work()


@dataclass
class _Job(Generic[Item, Result]):
    items: Sequence[Item]
    is_cancelled: Callable[[], bool]
    outcome: Future[list[Result]] = field(default_factory=Future)


class Scheduler(Generic[Item, Result]):
    """Whoever gets the turn also serves the waiting callers whose work is `alike` its own."""

    def __init__(
        self, work: Callable[[list[Item]], list[Result]], alike: Callable[[Item, Item], bool]
    ) -> None:
        self._work, self._alike = work, alike
        self._waiting: list[_Job[Item, Result]] = []
        self._changed = threading.Condition()
        self._busy = False

    def run(self, items: Sequence[Item]) -> list[Result]:
        with at_work():
            while True:
                try:
                    return self._take_turn(items)
                except _Deferred as deferred:
                    work = deferred.work
                work()

    def _take_turn(self, items: Sequence[Item]) -> list[Result]:
        job: _Job[Item, Result] = _Job(items, is_cancelled.get())
        with self._changed:
            self._waiting.append(job)
            try:
                self._changed.wait_for(
                    lambda: job.outcome.done() or (not self._busy and self._waiting[0] is job)
                )
            finally:
                self._waiting = [other for other in self._waiting if other is not job]
                self._changed.notify_all()
            if job.outcome.done():
                return job.outcome.result()
            self._busy = True
            company = [o for o in self._waiting if not o.outcome.done() and self._fits(job, o)]
        token = _in_turn.set(True)
        try:
            self._serve([job, *company])
        finally:
            _in_turn.reset(token)
            with self._changed:
                self._busy = False
                self._changed.notify_all()
        return job.outcome.result()

    def _fits(self, job: _Job[Item, Result], other: _Job[Item, Result]) -> bool:
        return not other.is_cancelled() and self._alike(job.items[0], other.items[0])

    def _serve(self, jobs: list[_Job[Item, Result]]) -> None:
        try:
            with cancelled_when(lambda: all(job.is_cancelled() for job in jobs)):
                raise_if_cancelled()
                results = iter(self._work([item for job in jobs for item in job.items]))
        except Exception as error:
            if len(jobs) == 1:
                jobs[0].outcome.set_exception(error)
            else:  # The fault may be another caller's. The others go alone in their own turns.
                self._serve(jobs[:1])
        else:
            for job in jobs:
                job.outcome.set_result([next(results) for _ in job.items])
