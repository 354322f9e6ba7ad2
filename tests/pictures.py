"""Pictures made on the spot."""

import io
import random

import numpy as np
from PIL import Image, ImageDraw, ImageFont


def encoded(image, kind="PNG", **options):
    image.save(data := io.BytesIO(), kind, **options)
    return data.getvalue()


def noise(seed, size=(64, 48)):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (*size[::-1], 3), np.uint8))


def shapes(kind, seed):
    """A few discs, bars or triangles in random places and colours."""
    rng, image = random.Random(f"{kind} {seed}"), Image.new("RGB", (64, 64), "white")
    pen = ImageDraw.Draw(image)
    for _ in range(3):
        x, y, colour = rng.randint(8, 56), rng.randint(8, 56), tuple(rng.choices(range(180), k=3))
        if kind == "discs":
            pen.circle((x, y), rng.randint(6, 11), colour)
        elif kind == "bars":
            pen.rectangle((x - 25, y - 1, x + 25, y + 1), colour)
        else:
            pen.regular_polygon((x, y, 13), 3, fill=colour)
    return image


def screen(texts, size=(640, 360), ground="white", ink="black", font_size=16):
    """Draws (x, y, text) triples, and returns the image with a candidate around each."""
    image, font = Image.new("RGB", size, ground), ImageFont.load_default(font_size)
    pen, candidates = ImageDraw.Draw(image), []
    for index, (x, y, text) in enumerate(texts):
        pen.text((x, y), text, ink, font)
        box = [x - 6, y - 5, x + font.getlength(text) + 6, y + font_size + 8]
        candidates.append({"id": index, "box": box})
    return image, candidates
