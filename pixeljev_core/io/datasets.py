"""Reads users' data: class folders, a folder of images, or JSON Lines."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from PIL import Image

from pixeljev_core import limits
from pixeljev_core.contract import Candidate, Method, Request
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.geometry import Box
from pixeljev_core.io.images import FORMATS
from pixeljev_core.io.sources import decode_text
from pixeljev_core.text import spaced

CLASS_INSTRUCTION = "Which of these does the image show?"


@dataclass(frozen=True)
class Case:
    id: str
    request: Request
    answer: str | int | None
    """None says that no candidate is right."""
    region: Box | None = None
    """The part of the image that the answer depends on, if the data says."""

    def asked_by(self, method: Method) -> Request:
        return self.request.model_copy(update={"method": method})


def read_cases(
    data: Path, part: Literal["train", "test"], instruction: str | None = None
) -> list[Case]:
    """Labelled cases. Of a folder that is split into train and test, `part` is taken."""
    if data.is_dir():
        cases = _from_class_folders(
            data / part if (data / part).is_dir() and _is_split(data) else data, instruction
        )
    else:
        cases = []
        for number, line in lines_of(data):
            try:
                cases.append(_labelled(parse_row(line), data.parent, number))
            except InvalidRequest as error:
                raise InvalidRequest(f"{data.name}, line {number}: {error}") from None
    if not cases:
        raise InvalidRequest(f"data: {data} holds no cases")
    return cases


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


def request_from(row: dict[str, Any], folder: Path) -> Request:
    """A row's request. Its image is relative to the file, and its other keys are the user's own."""
    fields = {key: value for key, value in row.items() if key in Request.model_fields}
    if "image" not in fields:
        raise InvalidRequest("image: is missing; give null for a question about text alone")
    image = fields["image"]
    if isinstance(image, str) and not image.startswith(("data:", "file:", "http:", "https:", "~")):
        fields["image"] = folder / image.replace("\\", "/")
    return Request(**fields)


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


def _from_class_folders(folder: Path, instruction: str | None) -> list[Case]:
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
        Case(image.relative_to(folder).as_posix(), shared.model_copy(update={"image": image}), name)
        for name, images in classes.items()
        for image in images
    ]


def _labelled(row: dict[str, Any], folder: Path, number: int) -> Case:
    request = request_from(row, folder)
    if "answer" not in row:
        raise InvalidRequest("answer: is missing; give a candidate's id, or null if none is right")
    right = next((c for c in request.candidates if str(c.id) == str(row["answer"])), None)
    if row["answer"] is not None and right is None:
        raise InvalidRequest(f"answer: {str(row['answer'])[:50]!r} is not the id of a candidate")
    region = Candidate(id="region", box=row.get("region")).box
    return Case(str(row.get("id", f"line {number}")), request, right.id if right else None, region)
