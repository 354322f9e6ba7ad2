"""Reads users' data: class folders, a folder of images, or JSON Lines."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from PIL import Image

from pixeljev_core import limits
from pixeljev_core.contract import (
    Candidate,
    FiniteBox,
    Frozen,
    Id,
    Method,
    Request,
    SelectRequest,
)
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.geometry import Box, overlap
from pixeljev_core.io.images import FORMATS
from pixeljev_core.io.sources import decode_text, is_file, is_inline
from pixeljev_core.text import spaced

CLASS_INSTRUCTION = "Which of these does the image show?"
_SELECTIONS_FILE = "select.jsonl"


@dataclass(frozen=True, kw_only=True)
class _Labelled:
    id: str
    region: Box | None = None
    """The part of the image that the answer depends on, if the data says."""
    kind: str | None = None
    app: str | None = None


@dataclass(frozen=True, kw_only=True)
class Question(_Labelled):
    """A case for `decide`."""

    request: Request
    answer: str | int | None
    """None says that no candidate is right."""

    def asked_by(self, method: Method) -> Request:
        return self.request.model_copy(update={"method": method})


@dataclass(frozen=True, kw_only=True)
class ScreenCase(_Labelled):
    """A case for `select`. With no answers and no targets, nothing should be clicked."""

    request: SelectRequest
    answers: tuple[str | int, ...]
    targets: tuple[Box, ...]
    """Where a click does the job, in image pixels."""

    @property
    def answer(self) -> str | int | None:
        """A name for what is right."""
        return next(chain(self.answers, map(str, self.targets)), None)


Case = Question | ScreenCase


def read_cases(
    data: Path, part: Literal["train", "test"], instruction: str | None = None
) -> list[Case]:
    """Labelled cases. Of a folder that is split into train and test, `part` is taken."""
    if (data / _SELECTIONS_FILE).is_file():
        data = data / _SELECTIONS_FILE
    cases: list[Case] = []
    if data.is_dir():
        folder = data / part if (data / part).is_dir() and _is_split(data) else data
        cases += _from_class_folders(folder, instruction)
    else:
        for number, line in lines_of(data):
            try:
                cases.append(_labelled(parse_row(line), data.parent, number))
            except InvalidRequest as error:
                raise InvalidRequest(f"{data.name}, line {number}: {error}") from None
    if not cases:
        raise InvalidRequest(f"data: {data} holds no cases")
    return cases


def read_questions(data: Path, part: Literal["train", "test"]) -> list[Question]:
    return [as_question(case) for case in read_cases(data, part)]


def as_question(case: Case) -> Question:
    """A selection as a multiple-choice question, which is all that the language model can take."""
    if isinstance(case, Question):
        return case
    asked = case.request
    if not isinstance(asked.elements, tuple) or (case.targets and not case.answers):
        raise InvalidRequest(
            f"{case.id}: `letters`, LoRA and generation need `candidates` and an `answer`"
        )
    request = Request(
        image=asked.image,
        instruction=asked.instruction,
        candidates=asked.elements,
        box_format=asked.box_format,
        scale=asked.scale or 1,
    )
    labels = {each.name: getattr(case, each.name) for each in fields(_Labelled)}
    return Question(request=request, answer=case.answer, **labels)


def lines_of(path: Path) -> Iterator[tuple[int, bytes]]:
    """The numbered lines that are not blank, read one at a time."""
    if not path.is_file():
        raise InvalidRequest(f"data: there is no file or folder at {path}")
    with path.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(limits.FILE_BYTES), b""), 1):
            if line.removeprefix(b"\xef\xbb\xbf").strip():
                yield number, line


def parse_row(line: bytes) -> dict[str, Any]:
    text = decode_text(line, "row")
    try:
        row = json.loads(text)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "too deep")
        raise InvalidRequest(
            f"is not JSON ({cause}); write one whole object on each line"
        ) from None
    if not isinstance(row, dict):
        raise InvalidRequest(
            "is not a JSON object; write one {...} on each line, with no [ ] around"
        )
    return row


def request_from(row: dict[str, Any], folder: Path) -> Request | SelectRequest:
    """A row's request. Its paths are relative to the file, and other keys are the user's own."""
    if "image" not in row:
        raise InvalidRequest("image: is missing; give null for a question about text alone")
    row = row | {"image": _beside(folder, row["image"])}
    elements: Any
    if row.get("candidates") is not None:
        request = Request(**{key: row[key] for key in row.keys() & Request.model_fields})
        has_list = isinstance(row.get("answer"), list) and request.method != "letters"
        if not (request.is_selection or has_list):
            return request
        elements = request.candidates
    elif row.get("method") == "letters" or not row.keys() & {"snapshot", "target"}:
        raise InvalidRequest("candidates: is missing; give them or, to select, a `snapshot`")
    else:
        elements = row.get("snapshot")
        if isinstance(elements, str) and not is_inline(elements):
            elements = _beside(folder, elements)
    shared = {key: row[key] for key in row.keys() & SelectRequest.model_fields}
    return SelectRequest(**shared | {"elements": elements})


def _beside(folder: Path, source: Any) -> Any:
    if isinstance(source, str) and is_file(source) and not source.startswith(("file:", "~")):
        return folder / source.replace("\\", "/")
    return source


def images_under(folder: Path) -> Iterator[Path]:
    """Image files in a fixed order, without what file managers and archivers leave behind."""
    suffixes = {s for s, kind in Image.registered_extensions().items() if kind in FORMATS}
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(filter(_is_users, folders))
        for name in sorted(filter(_is_users, names)):
            if Path(name).suffix.lower() in suffixes:
                yield Path(parent, name)


def _is_users(name: str) -> bool:
    return not name.startswith((".", "__MACOSX", "@eaDir"))


def _subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir() and _is_users(path.name))


def _is_split(folder: Path) -> bool:
    """CIFAR-100 has a class called train, so the name alone does not tell."""
    return {path.name for path in _subfolders(folder)} <= {
        "train",
        "test",
        "val",
        "valid",
        "validation",
    }


def _from_class_folders(folder: Path, instruction: str | None) -> list[Question]:
    classes = {path.name: list(images_under(path)) for path in _subfolders(folder)}
    if len(classes) < 2:
        raise InvalidRequest(
            f"data: {folder} needs a folder of images for each of two or more classes"
        )
    if empty := [name for name, images in classes.items() if not images]:
        raise InvalidRequest(
            f"data: the class folder {empty[0]} holds no images; fill or remove it"
        )
    candidates = tuple(Candidate(id=name, description=spaced(name)) for name in classes)
    shared = Request(instruction=instruction or CLASS_INSTRUCTION, candidates=candidates)
    return [
        Question(
            id=image.relative_to(folder).as_posix(),
            request=shared.model_copy(update={"image": image}),
            answer=name,
        )
        for name, images in classes.items()
        for image in images
    ]


class _Labels(Frozen):
    answer: tuple[Id, ...] = ()
    region: FiniteBox | None = None
    target: FiniteBox | None = None
    other_targets: tuple[FiniteBox, ...] | None = None


def _labelled(row: dict[str, Any], folder: Path, number: int) -> Case:
    request = request_from(row | {"method": "auto"}, folder)
    names: dict[str, Any] = {k: str(row[k]) for k in ("kind", "app") if row.get(k) is not None}
    names["id"] = str(row.get("id", f"line {number}"))
    is_selection = isinstance(request, SelectRequest)
    if "answer" not in row and not (is_selection and "target" in row):
        raise InvalidRequest("answer: is missing; give a candidate's id, or null if none is right")
    given = row.get("answer")
    answers = given if isinstance(given, list) else [] if given is None else [given]
    listed = request.elements if isinstance(request, SelectRequest) else request.candidates
    if isinstance(listed, tuple):
        ids = {str(candidate.id): candidate.id for candidate in listed}
        if unknown := [str(answer) for answer in answers if str(answer) not in ids]:
            raise InvalidRequest(f"answer: {unknown[0][:50]!r} is not the id of a candidate")
        answers = [ids[str(answer)] for answer in answers]
    elif isinstance(listed, Path) and not listed.is_file():
        raise InvalidRequest(f"snapshot: there is no file at {listed}")

    boxes = ("region", "target", "other_targets") if is_selection else ("region",)
    labels = _Labels(answer=tuple(answers), **{key: row.get(key) for key in boxes})
    names["region"] = labels.region
    if isinstance(request, Request):
        return Question(request=request, answer=next(iter(labels.answer), None), **names)
    targets = (labels.target, *(labels.other_targets or ())) if labels.target else ()
    if not all(overlap(target, target) for target in targets):
        raise InvalidRequest("target: is empty; give [x0, y0, x1, y1] in image pixels")
    return ScreenCase(request=request, answers=labels.answer, targets=targets, **names)
