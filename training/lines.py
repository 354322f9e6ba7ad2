"""Draws labelled lines of text: alone, and inside made-up elements."""

import io
import random
import re
import subprocess
import unicodedata
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from wordfreq import top_n_list

from pixeljev_core.models.imaging import Pixels
from pixeljev_core.models.networks import ALPHABET
from pixeljev_core.models.ocr.detection import find_lines, line_image

LATIN = ["de", "fr", "es", "pt", "it", "nl", "pl", "cs", "sv", "tr", "ca", "id"]
COMMON_FONTS = "Roboto-|LiberationSans-|OpenSans-|Inter-|NotoSans-|DejaVuSans[-.]|Carlito|tahoma"
SYMBOLS = "★☆●○■□▲▼◀▶☰☐☑✓✉✎⚙⚑♥☎☁⌂↩↻⇧⚠✂❖◉▤▦⊕⊗♦✈"


@cache
def fonts(characters: str) -> list[str]:
    """Every installed font that has these characters, the usual interface fonts several times."""
    charset = " ".join(f"{ord(character):x}" for character in characters)
    listing = subprocess.check_output(
        ["fc-list", f":charset={charset}", "-f", "%{file}\n"], text=True
    )
    usable = sorted({f for f in listing.split("\n") if re.search(r"\.(ttf|otf|ttc)$", f)})
    usable = [f for f in usable if not re.search("Thin|Hairline|D05|Symbol|Z003|Math|ExtraL", f)]
    upright = [f for f in usable if not re.search("Italic|Oblique", f)]
    return usable + upright * 2 + [f for f in upright if re.search(COMMON_FONTS, f)] * 8


@cache
def font(path: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


@cache
def vocabulary(language: str) -> list[str]:
    return list(top_n_list(language, 30_000))


def word(rng: random.Random, language: str) -> str:
    words = vocabulary(language)
    chosen = words[int(len(words) * rng.random() ** 2.5)]
    kind = rng.random()
    if kind < 0.12:
        number = str(rng.randrange(10 ** rng.randint(1, 5)))
        return rng.choice(
            ["{}", "{}", "{}", "#{}", "${}", "{}%", "{}.{}", "{}:{}", "v{}", "{}-{}"]
        ).format(number, rng.randrange(100))
    if kind < 0.17:
        return "".join(rng.choices(ALPHABET[1:], k=rng.randint(1, 5)))
    if kind < 0.27:
        form = rng.choice(["{}-{}", "{}_{}", "{}.{}", "{}/{}", "{}@{}", "{}{}", "{}-0{2}", "{}{2}"])
        return (
            form.replace("{}", "{0}", 1)
            .replace("{}", "{1}")
            .format(chosen, rng.choice(words), rng.randrange(20))
        )
    if kind < 0.35:
        return rng.choice(["{}.", "{},", "{}:", "{}...", "({})", "{}()", "{}?", '"{}"']).format(
            chosen
        )
    return chosen


def folded(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text.casefold().translate(str.maketrans("łıø’", "lio'")))
    return "".join(character for character in plain if not unicodedata.combining(character))


def phrase(rng: random.Random) -> tuple[str, str, str]:
    """Text to draw, its font and its label. Icons and other scripts are labelled as empty."""
    kind = rng.random()
    if kind < 0.04:
        return rng.choice(SYMBOLS), rng.choice(fonts(SYMBOLS)), ""
    if kind < 0.08:
        language, letters = rng.choice([("zh", "中文"), ("ja", "の日"), ("ru", "жя"), ("ko", "한")])
        text = " ".join(rng.choices(vocabulary(language)[:5000], k=2))
        return (
            text.replace(" ", "" if language in ("zh", "ja") else " "),
            rng.choice(fonts(letters)),
            "",
        )
    language = "en" if rng.random() < 0.75 else rng.choice(LATIN)
    text = " ".join(word(rng, language) for _ in range(rng.choice([1, 1, 2, 2, 3])))[:20].strip()
    text = rng.choice([str.lower, str.capitalize, str.capitalize, str.title, str.upper])(text)
    label = folded(text)
    if not set(label) <= set(ALPHABET):
        return phrase(rng)
    return text, rng.choice(fonts("aZ9€" if text.isascii() else "aZéčşł€")), label


def plain_line(seed: int) -> tuple[Pixels, str]:
    rng = random.Random(seed)
    text, path, label = phrase(rng)
    size = rng.choice([10, 11, 12, 12, 13, 13, 14, 14, 15, 16, 16, 18, 20, 24, 30])
    face = font(path, size)
    ground = rng.choice([255, 245, 30, rng.randrange(256)])
    shade = rng.choice([v for v in range(0, 256, 5) if abs(v - ground) > 60])
    image = Image.new("L", (size * (len(text) + 7), size * 3), 0)
    draw = ImageDraw.Draw(image)
    draw.fontmode = "1" if rng.random() < 0.03 else "L"
    draw.text((size * 3 + rng.random(), size * 0.8), text, 255, face)
    if (box := image.getbbox()) is None:
        return plain_line(seed + 140_000)
    left, top, right, bottom = box
    extra = rng.random()
    if extra < 0.14:  # an icon before or after the words
        side = (
            (left - size * rng.uniform(0.2, 0.7), "rm") if extra < 0.1 else (right + size / 2, "lm")
        )
        icon = font(rng.choice(fonts(SYMBOLS)), round(size * rng.uniform(1, 1.6)))
        draw.text((side[0], (top + bottom) / 2), rng.choice(SYMBOLS), 255, icon, side[1])
        left, top, right, bottom = image.getbbox() or box
    elif extra < 0.2:
        draw.line((left, bottom - rng.randint(-1, 2), right, bottom), 255)
    elif extra < 0.28:
        pad = rng.randint(2, size // 2)
        frame = (left - pad - 2, top - pad, right + pad + 2, bottom + pad)
        draw.rounded_rectangle(frame, rng.randint(0, 4), outline=rng.randint(60, 255))
        if extra < 0.25:
            left, top, right, bottom = frame
    gamma = rng.uniform(0.6, 1.5)
    image = image.point([round(ground + (shade - ground) * (v / 255) ** gamma) for v in range(256)])
    if rng.random() < 0.3:
        image.save(buffer := io.BytesIO(), "JPEG", quality=rng.randint(55, 92))
        image = Image.open(buffer)
    slack = [round(size * rng.choice([0, 0, 0, 0, -0.08, 0.1, 0.2, 0.4])) for _ in range(2)]
    line = (left, top - slack[0], right, max(bottom + slack[1], top + 6))
    return line_image(np.asarray(image.convert("RGB")), line), label


def element_lines(seed: int, icons: list[Pixels]) -> list[tuple[Pixels, str]]:
    """Whatever `find_lines` makes of an element with icons and badges, with the letters in each."""
    rng = random.Random(seed)
    size = rng.choice([11, 12, 13, 14, 14, 16, 16, 20, 28, 32, 42, 48])

    def colour(unlike: tuple[int, ...] = (-999,)) -> tuple[int, ...]:
        grey = rng.choice([255, 255, 245, 0, 33, 50, 110, 150])
        rgb = (grey,) * 3 if rng.random() < 0.7 else tuple(rng.choices(range(256), k=3))
        return rgb if abs(np.mean(rgb) - np.mean(unlike)) > 70 else colour(unlike)

    ground = colour()
    image = Image.new("RGB", (size * 50, round(size * rng.uniform(1.2, 3))), ground)
    draw, middle, x = ImageDraw.Draw(image), image.height / 2, rng.choice([0, 1, size / 2, size])
    letters: list[tuple[float, str]] = []

    def write(
        text: str, face: ImageFont.FreeTypeFont, shade: tuple[int, ...], is_legible: bool
    ) -> float:
        draw.text((x, middle), text, shade, face, "lm")
        ends = x + np.cumsum([0, *map(face.getlength, text)])
        letters.extend(zip((ends[1:] + ends[:-1]) / 2, text * is_legible, strict=False))
        letters.append((ends[-1], " "))
        return float(ends[-1])

    shade = colour(ground)
    for part in rng.choice(["t", "t", "t", "it", "it", "it", "tb", "itb", "ti", "i", "ii"]):
        if part == "i":
            side = round(size * rng.uniform(0.9, 1.7))
            mask = Image.fromarray(rng.choice(icons)).resize((side, side), Image.Resampling.LANCZOS)
            image.paste(rng.choice([shade, colour(ground)]), (int(x), int(middle - side / 2)), mask)
            x += side
        elif part == "t":
            text, path, label = phrase(rng)
            x = write(text, font(path, size), shade, bool(label))
        else:
            text = rng.choice(
                [str(rng.randrange(10 ** rng.randint(1, 2)))] * 2
                + [rng.choice(vocabulary("en")[:900]).title()]
            )
            face, plate = font(rng.choice(fonts("aZ9€")), max(10, size * 3 // 4)), colour(ground)
            pad, reach = size * rng.uniform(0.25, 0.5), size * rng.uniform(0.5, 0.65)
            box = (x, middle - reach, x + face.getlength(text) + 2 * pad, middle + reach)
            draw.rounded_rectangle(box, size * rng.choice([0.25, 0.6]), plate)
            x += pad
            x = write(text, face, colour(plate), True) + pad
        x += size * rng.choice([0.2, 0.4, 0.6, 2])
    image = image.crop((0, 0, int(x), image.height))
    if rng.random() < 0.3:
        frame = (0, 0, image.width - 1, image.height - 1)
        ImageDraw.Draw(image).rounded_rectangle(frame, rng.randint(0, size // 2), outline=colour())
    if rng.random() < 0.35:
        image.save(buffer := io.BytesIO(), "JPEG", quality=rng.randint(60, 92))
        image = Image.open(buffer)

    pixels, found = np.asarray(image), []
    for x0, y0, x1, y1 in find_lines(pixels):
        slack, is_whole = (y1 - y0) / 5, y0 < middle < y1 and y1 - y0 > 0.45 * size
        label = folded("".join(c for at, c in letters if is_whole and x0 - slack < at < x1 + slack))
        if set(label) <= set(ALPHABET):
            found.append((line_image(pixels, (x0, y0, x1, y1)), " ".join(label.split())))
    return found
