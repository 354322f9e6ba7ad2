"""Jev's content is text or JSON with images anywhere in it. The engine takes text and one image."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from PIL import Image, ImageDraw, ImageFont, ImageOps

from pixeljev_core import Picture, load_image

_PANEL, _CAPTION = 384, 44


@dataclass(frozen=True)
class Content:
    parts: list[str]
    """Text and the keys of images, in turn."""

    @staticmethod
    def of(value: Any, assets: Mapping[str, Picture]) -> Content:
        text = value if isinstance(value, str) else "" if value is None else _written(value)
        keys = "|".join(map(re.escape, sorted(assets, key=len, reverse=True)))
        return Content(re.split(f"({keys})", text) if assets else [text])

    @property
    def images(self) -> list[str]:
        return self.parts[1::2]

    def text(self, shown: Sequence[str]) -> str:
        """Where several images are `shown`, each is referred to by the caption of its panel."""
        parts = list(self.parts)
        parts[1::2] = [f"Image {shown.index(key) + 1}" * (len(shown) > 1) for key in self.images]
        return "".join(parts).strip()


def panels(pictures: Sequence[Picture]) -> tuple[Picture | None, list[tuple[int, int, int, int]]]:
    """One image as it is, or several on one sheet under captions, and the box of each."""
    if len(pictures) < 2:
        return next(iter(pictures), None), [(0, 0, *picture.size) for picture in pictures]
    columns = math.ceil(len(pictures) ** 0.5)
    rows = math.ceil(len(pictures) / columns)
    sheet = Image.new("RGB", (columns * _PANEL, rows * (_PANEL + _CAPTION)), "white")
    pen, boxes = ImageDraw.Draw(sheet), []
    for index, picture in enumerate(pictures):
        x, y = index % columns * _PANEL, index // columns * (_PANEL + _CAPTION) + _CAPTION
        pen.text(
            (x + 4, y - _CAPTION + 4), f"Image {index + 1}", "black", ImageFont.load_default(32)
        )
        sheet.paste(panel := ImageOps.contain(picture.to_pil(_PANEL), (_PANEL - 8,) * 2), (x, y))
        boxes.append((x, y, x + panel.width, y + panel.height))
    return load_image(sheet), boxes


def _written(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    return json.dumps(value, ensure_ascii=False)
