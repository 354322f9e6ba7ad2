"""Keeps a second writer away from a results file or a profile."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from pixeljev_core.errors import InvalidRequest


@contextmanager
def only_writer(out: Path) -> Iterator[None]:
    """The system frees the lock of a run that is killed."""
    path = out.with_name(f".{out.name}.lock")
    try:
        lock = FileLock(path, blocking=False).acquire()
    except Timeout:
        raise InvalidRequest(
            f"out: another run is writing {out}; wait for it, or give another name"
        ) from None
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):  # Windows removes it only on release.
                path.unlink()
