"""Draws an evaluation's misses as HTML figures. Each screenshot is embedded only once."""

import base64
import io
from collections.abc import Sequence
from html import escape

from PIL import Image, ImageFilter

from pixeljev_core.errors import InvalidRequest
from pixeljev_core.evaluation.answers import screen_of
from pixeljev_core.evaluation.records import Record
from pixeljev_core.evaluation.redaction import may_give_value, redacted, says_to_type
from pixeljev_core.geometry import Box
from pixeljev_core.io.datasets import Case, Question, ScreenCase
from pixeljev_core.io.images import load_image
from pixeljev_core.screen.drawing import without_typed_text
from pixeljev_core.screen.table import Row, Screen

_SCREENSHOT_SIDE, _PHOTO_SIDE = 1400, 640


def is_miss(record: Record) -> bool:
    if record.answer is None:
        return record.status == "confident"
    return not record.is_right or record.status == "absent" or record.point_misses


def name_of(case: Question, id: str | None) -> str:
    names = (c.text[:60] or str(id) for c in case.request.candidates if str(c.id) == id)
    return next(names, "nothing")


def data_url(data: io.BytesIO, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data.getvalue()).decode()}"


class Gallery:
    def __init__(self) -> None:
        self._images: dict[str, str] = {}
        """Each image's id, by its attributes."""

    def definitions(self) -> str:
        images = "".join(f'<image id="{id}" {image}/>' for image, id in self._images.items())
        return f'<svg width="0" height="0"><defs>{images}</defs></svg>'

    def figure(self, case: Case, record: Record) -> str:
        if isinstance(case, Question):
            return self._question(case, record)
        try:
            screen = screen_of(case.request)
        except InvalidRequest:
            return self._refusal(case, record)
        return self._selection(case, record, screen)

    def _question(self, case: Question, record: Record) -> str:
        picture, instruction = "", case.request.instruction
        if case.request.image is not None:
            picture = self._svg(load_image(case.request.image).to_pil(), _PHOTO_SIDE, [])
        if says_to_type(instruction):
            instruction = redacted(instruction, [c.text for c in case.request.candidates])
        chosen, answer = name_of(case, record.choice), name_of(case, record.answer)
        return _figure(picture, instruction[-160:], record, chosen, answer)

    def _selection(self, case: ScreenCase, record: Record, screen: Screen) -> str:
        listed = set(map(str, case.answers))
        right = [row for row in screen.rows if str(row.id) in listed]
        [chosen] = [row for row in screen.available if str(row.id) == record.choice]
        picture = ""
        if screen.picture:
            targets = case.targets or [row.pixel_box for row in right if row.pixel_box]
            marks = [_rectangle(box, "target") for box in targets]
            if chosen.pixel_box:
                marks.append(_rectangle(chosen.pixel_box, "chosen"))
            if record.point:
                marks.append('<path class="point" d="M{:.0f} {:.0f}h0"/>'.format(*record.point))
            picture = self._svg(without_typed_text(screen), _SCREENSHOT_SIDE, marks)

        instruction = case.request.instruction
        kinds = {case.kind, *(row.kind for row in [chosen, *right])}
        if "field" in kinds or may_give_value(instruction):
            instruction = redacted(instruction, [row.description or "" for row in [chosen, *right]])
        answer = _described(right[0]) if right else _unlisted(case)
        return _figure(picture, instruction, record, _described(chosen), answer)

    def _refusal(self, case: ScreenCase, record: Record) -> str:
        """Without a table there is no telling where typed text is, so the picture is blurred."""
        picture, instruction = "", case.request.instruction
        if case.request.image is not None:
            image = load_image(case.request.image).to_pil()
            blurred = image.filter(ImageFilter.GaussianBlur(max(image.size) / 150))
            marks = [_rectangle(box, "target") for box in case.targets]
            picture = self._svg(blurred, _PHOTO_SIDE, marks)
        if case.kind == "field" or may_give_value(instruction):
            instruction = redacted(instruction, [])
        return _figure(picture, instruction, record, None, _unlisted(case))

    def _svg(self, image: Image.Image, longest_side: int, marks: Sequence[str]) -> str:
        width, height = image.size
        image.thumbnail((longest_side, longest_side))
        image.save(jpeg := io.BytesIO(), "JPEG", quality=80)
        attributes = f'width="{width}" height="{height}" href="{data_url(jpeg, "jpeg")}"'
        id = self._images.setdefault(attributes, f"image{len(self._images)}")
        return f'<svg viewBox="0 0 {width} {height}"><use href="#{id}"/>{"".join(marks)}</svg>'


def _rectangle(box: Box, kind: str) -> str:
    x0, y0, x1, y1 = map(round, box)
    return f'<rect class="{kind}" x="{x0}" y="{y0}" width="{x1 - x0}" height="{y1 - y0}"/>'


def _described(row: Row) -> str:
    name = row.description and f"“{row.description[:60]}”"
    why = row.unavailable and f"({row.unavailable})"
    return " ".join(filter(None, [str(row.id), row.role, name, why]))


def _unlisted(case: ScreenCase) -> str:
    if case.answers:
        return f"{case.answers[0]}, which is not among the elements"
    return "the target" if case.targets else "nothing"


def _figure(picture: str, instruction: str, record: Record, chosen: str | None, answer: str) -> str:
    lines = [f"Chose {chosen} at {record.top_probability:.0%}"] if chosen else []
    lines.append(f"Answer: {answer}")
    if record.point_misses:
        lines.append("The id is right, but the point misses")
    labels = ", ".join(filter(None, [record.id, record.kind]))
    status = f"{record.status}: {record.reason}" if record.reason else record.status
    caption = "".join(f"<div>{escape(line)}</div>" for line in lines)
    return (
        f'<figure tabindex="0">{picture}<figcaption><b>{escape(instruction)}</b>{caption}'
        f'<div class="{record.status}">{escape(status)}</div><small>{escape(labels)}</small>'
        "</figcaption></figure>"
    )
