"""A batch's rows, and the result of each."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from pixeljev_core import limits, snapshots
from pixeljev_core.contract import Request, SelectRequest
from pixeljev_core.engine import Engine
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.io.datasets import (
    CLASS_INSTRUCTION,
    images_under,
    lines_of,
    parse_row,
    request_from,
)
from pixeljev_core.io.sources import ANYWHERE, read_source

_ROWS_AT_ONCE = 8

Result = dict[str, Any]


@dataclass(frozen=True)
class Row:
    line: int
    text: bytes
    folder: Path
    shared: Mapping[str, Any]
    """Fields for a row that lacks its own."""
    fingerprint: str
    """The engine's, so that one file never mixes the results of two."""

    @property
    def key(self) -> str:
        """Identifies what is asked, and of what. The content of the files is hashed apart."""
        asked = self.text.strip(), str(self.folder), self.shared, self.fingerprint
        return hashlib.sha256(repr(asked).encode()).hexdigest()[:16]

    def load(self) -> tuple[Request | SelectRequest, str]:
        """The request with its image read, and a hash of that image and of any snapshot's file."""
        request = request_from({**self.shared, **parse_row(self.text)}, self.folder)
        digest = hashlib.sha256()
        if isinstance(request.image, str | Path):
            image = read_source(request.image, ANYWHERE, "image", limits.FILE_BYTES)
            request = request.model_copy(update={"image": image})
            digest.update(image)
        elements = request.elements if isinstance(request, SelectRequest) else None
        if isinstance(elements, str | Path) and (file := snapshots.locate(elements)):
            digest.update(read_source(file, ANYWHERE, "snapshot", limits.SNAPSHOT_BYTES))
        return request, digest.hexdigest()[:16]


def rows_of(
    data: Path, shared: Mapping[str, Any], engine: Engine, fingerprint: str | None = None
) -> Iterator[Row]:
    """`fingerprint` is for rows that other engines will decide, as on a cluster."""
    data, fingerprint = data.resolve(), fingerprint or engine.fingerprint()
    if not data.is_dir():
        return (Row(n, text, data.parent, shared, fingerprint) for n, text in lines_of(data))
    shared = {**_folder_question(engine), **shared}
    Request(**shared)  # A folder has no other source for them, so a fault is no single row's.
    names = (path.relative_to(data).as_posix() for path in images_under(data))
    texts = (json.dumps({"id": name, "image": f"./{name}"}).encode() for name in names)
    return (Row(n, text, data, shared, fingerprint) for n, text in enumerate(texts, 1))


def decide_rows(engine: Engine, rows: Iterable[Row]) -> Iterator[Result]:
    """A result for each row. A bad row gets an `error` and stops nothing."""
    remaining = iter(rows)
    while chunk := list(islice(remaining, _ROWS_AT_ONCE)):
        results: list[Result] = [{"line": row.line, "key": row.key, "id": None} for row in chunk]
        questions = []
        for row, result in zip(chunk, results, strict=True):
            try:
                result["id"] = parse_row(row.text).get("id")
                request, result["content_key"] = row.load()
                if isinstance(request, SelectRequest):
                    result |= engine.select(**vars(request)).model_dump(mode="json")
                else:
                    questions.append((request, result))
            except InvalidRequest as error:
                result |= _failure(error)
        _decide_together(engine, questions)
        yield from results


def _decide_together(engine: Engine, questions: list[tuple[Request, Result]]) -> None:
    try:
        decisions = engine.decide_many([request for request, _ in questions])
    except InvalidRequest as error:
        if len(questions) == 1:
            questions[0][1].update(_failure(error))
            return
        for question in questions:
            _decide_together(engine, [question])
    else:
        for (_, result), decision in zip(questions, decisions, strict=True):
            result |= decision.model_dump(mode="json")


def _failure(error: InvalidRequest) -> Result:
    return {"status": "error", "error": str(error)}


def _folder_question(engine: Engine) -> dict[str, Any]:
    """What is asked of a folder's images unless the caller says: the profile's own classes."""
    if not (probe := engine.profile and engine.profile.settings.probe):
        return {"instruction": CLASS_INSTRUCTION}
    return {
        "instruction": probe.instruction or CLASS_INSTRUCTION,
        "candidates": dict(zip(probe.classes, probe.descriptions or probe.classes, strict=True)),
    }
