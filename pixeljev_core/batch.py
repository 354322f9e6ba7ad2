"""Decides row after row into a JSON Lines file, and goes on where a stopped run left off."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from pixeljev_core.contract import Request
from pixeljev_core.engine import Engine
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.io.datasets import (
    CLASS_INSTRUCTION,
    images_under,
    lines_of,
    parse_row,
    request_from,
)
from pixeljev_core.runtime.progress import tracked

__all__ = ["Result", "Row", "decide_rows", "rows_of", "write_results"]

_ROWS_AT_ONCE = 8

Result = dict[str, Any]


@dataclass(frozen=True)
class Row:
    line: int
    text: bytes
    folder: Path
    shared: Mapping[str, Any]
    """Fields for a row that lacks its own."""
    setup: str
    """The model, the profile and the precision, so that one file never mixes the results of two."""

    @property
    def key(self) -> str:
        return hashlib.sha256(
            repr((self.text.strip(), self.shared, self.setup)).encode()
        ).hexdigest()[:16]


def rows_of(data: Path, shared: Mapping[str, Any], engine: Engine) -> Iterator[Row]:
    setup = f"{engine.models.chosen} {engine.profile and engine.profile.name}"
    setup += engine.models.precision or ""
    if not data.is_dir():
        return (Row(number, text, data.parent, shared, setup) for number, text in lines_of(data))
    shared = {**_folder_question(engine), **shared}
    Request(**shared)  # A folder has no other source for them, so a fault is no single row's.
    names = (path.relative_to(data).as_posix() for path in images_under(data))
    texts = (json.dumps({"id": name, "image": f"./{name}"}).encode() for name in names)
    return (Row(number, text, data, shared, setup) for number, text in enumerate(texts, 1))


def _folder_question(engine: Engine) -> dict[str, Any]:
    """What is asked of a folder's images unless the caller says: the profile's own classes."""
    if not (probe := engine.profile and engine.profile.settings.probe):
        return {"instruction": CLASS_INSTRUCTION}
    return {
        "instruction": probe.instruction or CLASS_INSTRUCTION,
        "candidates": dict(zip(probe.classes, probe.descriptions or probe.classes, strict=True)),
    }


def decide_rows(engine: Engine, rows: Iterable[Row]) -> Iterator[Result]:
    """A result for each row. A bad row gets an `error` and stops nothing."""
    remaining = iter(rows)
    while chunk := list(islice(remaining, _ROWS_AT_ONCE)):
        yield from _decide(engine, chunk)


def write_results(
    rows: Iterator[Row], out: Path, decide: Callable[[Iterator[Row]], Iterable[Result]]
) -> Counter[str]:
    """Append what `out` lacks. Returns how many rows of the whole file have each status."""
    with out.open("a+b") as file:
        counts, rows = _skip_finished(file, rows, out)
        for result in tracked(decide(rows), "Deciding"):
            file.write(json.dumps(result).encode() + b"\n")
            file.flush()
            counts[result["status"]] += 1
    return counts


def _decide(engine: Engine, rows: list[Row]) -> list[Result]:
    heads: list[Result] = [{"line": row.line, "key": row.key, "id": None} for row in rows]
    try:
        requests = []
        for row, head in zip(rows, heads, strict=True):
            fields = {**row.shared, **parse_row(row.text)}
            head["id"] = fields.get("id")
            requests.append(request_from(fields, row.folder))
        decisions = engine.decide_many(requests)
    except InvalidRequest as error:
        if len(rows) == 1:
            return [heads[0] | {"status": "error", "error": str(error)}]
        return [result for row in rows for result in _decide(engine, [row])]
    return [
        head | each.model_dump(mode="json") for head, each in zip(heads, decisions, strict=True)
    ]


def _skip_finished(
    file: IO[bytes], rows: Iterator[Row], out: Path
) -> tuple[Counter[str], Iterator[Row]]:
    """Check that the file's results are for the first rows, and drop a half-written last line."""
    counts: Counter[str] = Counter()
    file.seek(whole := 0)
    for line in file:
        row = next(rows, None)
        expected = row and json.dumps({"line": row.line, "key": row.key})[:-1].encode()
        is_torn = not line.endswith(b"\n")
        if (
            not row
            or not expected
            or not (line.startswith(expected) or (is_torn and expected.startswith(line)))
        ):
            raise InvalidRequest(f"out: {out} holds other results or other data; give a new file")
        if is_torn:
            rows = chain([row], rows)
            break
        counts[json.loads(line)["status"]] += 1
        whole += len(line)
    file.truncate(whole)
    return counts, rows
