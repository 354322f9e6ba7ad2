"""The results file. A run keeps only the answers in it that it would give again."""

import json
import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from pathlib import Path

from pixeljev_core.batch.rows import Result, Row
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.io.locking import only_writer
from pixeljev_core.runtime.progress import tracked


@dataclass(frozen=True, slots=True)
class _Stored:
    """A result, and where it lies in the file."""

    line: int
    key: str
    content_key: str | None
    status: str
    start: int
    size: int

    @staticmethod
    def of(result: Result, start: int, size: int) -> "_Stored":
        line, key, status = int(result["line"]), result["key"], str(result["status"])
        return _Stored(line, key, result.get("content_key"), status, start, size)


def write_results(
    rows: Iterator[Row], out: Path, decide: Callable[[Iterator[Row]], Iterable[Result]]
) -> Counter[str]:
    """Add what `out` lacks. Returns how many rows of the whole file have each status."""
    out = out.resolve()
    with only_writer(out):
        out.touch()
        kept, pending = _sort_out(out, rows)
        kept = _rewrite(out, kept)
        with out.open("ab") as file:
            for result in tracked(decide(chain(pending, rows)), "Deciding"):
                line = json.dumps(result).encode() + b"\n"
                kept.append(_Stored.of(result, file.tell(), len(line)))
                file.write(line)
                file.flush()
        _rewrite(out, kept)
    return Counter(stored.status for stored in kept)


def _sort_out(out: Path, rows: Iterator[Row]) -> tuple[list[_Stored], list[Row]]:
    """The results that still hold, and the rows to decide, up to one past the last result."""
    stored, torn = _scan(out)
    kept, pending = [], []
    for row in rows:
        old = stored.pop(row.line, None)
        if old and old.status != "error" and _still_holds(old, row, out):
            kept.append(old)
        else:
            pending.append(row)
        if not old and not stored:
            break
    heads = (json.dumps({"line": row.line, "key": row.key})[:-1].encode() for row in pending)
    is_torn_ours = not torn or any(torn.startswith(h) or h.startswith(torn) for h in heads)
    if stored or not is_torn_ours:
        raise _other_results(out)
    return kept, pending


def _still_holds(old: _Stored, row: Row, out: Path) -> bool:
    if old.key != row.key:
        raise _other_results(out)
    try:
        return old.content_key == row.load()[1]
    except InvalidRequest as error:  # An unmounted disk must not turn every answer into an error.
        raise InvalidRequest(
            f"out: {out} has an answer for line {row.line}, which can no longer be checked "
            f"({error}); restore it, or give a new file"
        ) from None


def _scan(out: Path) -> tuple[dict[int, _Stored], bytes]:
    """The whole results by their row's line, and any half-written one at the end."""
    stored: dict[int, _Stored] = {}
    start = 0
    with out.open("rb") as file:
        for line in file:
            if not line.endswith(b"\n"):
                return stored, line
            try:
                result = _Stored.of(json.loads(line), start, len(line))
            except (ValueError, TypeError, KeyError, RecursionError):
                raise _other_results(out) from None
            stored[result.line] = result
            start += len(line)
    return stored, b""


def _rewrite(out: Path, kept: list[_Stored]) -> list[_Stored]:
    """Make the file hold just these, in the rows' order. A run killed here loses nothing."""
    kept = sorted(kept, key=lambda stored: stored.line)
    *starts, end = accumulate((stored.size for stored in kept), initial=0)
    moved = [replace(stored, start=start) for stored, start in zip(kept, starts, strict=True)]
    if moved == kept:
        os.truncate(out, end)
        return kept
    draft = out.with_name(f".{out.name}.draft")
    with out.open("rb") as old, draft.open("wb") as new:
        shutil.copymode(out, draft)
        for stored in kept:
            old.seek(stored.start)
            new.write(old.read(stored.size))
    draft.replace(out)
    return moved


def _other_results(out: Path) -> InvalidRequest:
    return InvalidRequest(
        f"out: {out} holds other results or other data, such as those of another folder, model "
        "or device; give a new file"
    )
