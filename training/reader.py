"""Trains the text reader on rendered lines: python -m training.reader

Needs the fonts named in docs/models.md. No screenshot of a real application is used.
"""

import io
import random
import re
import subprocess
import unicodedata
from functools import cache

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from wordfreq import top_n_list

from pixeljev_core.encoders.networks import ALPHABET, WEIGHTS, ReaderNet
from pixeljev_core.screen.ink import Pixels, line_image
from training.loop import train

LINES, STEPS, BATCH = 140_000, 11_000, 32
LATIN = ["de", "fr", "es", "pt", "it", "nl", "pl", "cs", "sv", "tr", "ca", "id"]
COMMON_FONTS = "Roboto-|LiberationSans-|OpenSans-|Inter-|NotoSans-|DejaVuSans[-.]|Carlito|tahoma"
SYMBOLS = "★☆●○■□▲▼◀▶☰☐☑✓✉✎⚙⚑♥☎☁⌂↩↻⇧⚠✂❖◉▤▦⊕⊗♦✈"


@cache
def fonts(characters: str) -> list[str]:
    """Every installed font that has these characters, the usual interface fonts several times."""
    charset = " ".join(f"{ord(character):x}" for character in characters)
    listing = subprocess.check_output(["fc-list", f":charset={charset}", "-f", "%{file}\n"], text=True)
    usable = sorted({f for f in listing.split("\n") if re.search(r"\.(ttf|otf|ttc)$", f)})
    usable = [f for f in usable if not re.search("Thin|Hairline|D05|Symbol|Z003|Math|ExtraL", f)]
    upright = [f for f in usable if not re.search("Italic|Oblique", f)]
    return usable + upright * 2 + [f for f in upright if re.search(COMMON_FONTS, f)] * 8


@cache
def font(path: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


@cache
def vocabulary(language: str) -> list[str]:
    return top_n_list(language, 30_000)


def word(rng: random.Random, language: str) -> str:
    words = vocabulary(language)
    chosen = words[int(len(words) * rng.random() ** 2.5)]
    kind = rng.random()
    if kind < 0.12:
        number = str(rng.randrange(10 ** rng.randint(1, 5)))
        return rng.choice(["{}", "{}", "{}", "#{}", "${}", "{}%", "{}.{}", "{}:{}", "v{}", "{}-{}"]).format(
            number, rng.randrange(100)
        )
    if kind < 0.17:
        return "".join(rng.choices(ALPHABET[1:], k=rng.randint(1, 5)))
    if kind < 0.27:
        form = rng.choice(["{}-{}", "{}_{}", "{}.{}", "{}/{}", "{}@{}", "{}{}", "{}-0{2}", "{}{2}"])
        return form.replace("{}", "{0}", 1).replace("{}", "{1}").format(
            chosen, rng.choice(words), rng.randrange(20)
        )
    if kind < 0.35:
        return rng.choice(["{}.", "{},", "{}:", "{}...", "({})", "{}()", "{}?", '"{}"']).format(chosen)
    return chosen


def phrase(rng: random.Random) -> tuple[str, str, str]:
    """Text to draw, its font and its label. Icons and other scripts are labelled as empty."""
    kind = rng.random()
    if kind < 0.04:
        return rng.choice(SYMBOLS), rng.choice(fonts(SYMBOLS)), ""
    if kind < 0.08:
        language, letters = rng.choice([("zh", "中文"), ("ja", "の日"), ("ru", "жя"), ("ko", "한")])
        text = " ".join(rng.choices(vocabulary(language)[:5000], k=2))
        return text.replace(" ", "" if language in ("zh", "ja") else " "), rng.choice(fonts(letters)), ""
    language = "en" if rng.random() < 0.75 else rng.choice(LATIN)
    text = " ".join(word(rng, language) for _ in range(rng.choice([1, 1, 2, 2, 3])))[:20].strip()
    text = rng.choice([str.lower, str.capitalize, str.capitalize, str.title, str.upper])(text)
    plain = unicodedata.normalize("NFKD", text.casefold().translate(str.maketrans("łıø’", "lio'")))
    label = "".join(character for character in plain if not unicodedata.combining(character))
    if not set(label) <= set(ALPHABET):
        return phrase(rng)
    return text, rng.choice(fonts("aZ9€" if text.isascii() else "aZéčşł€")), label


def sample(seed: int) -> tuple[Pixels, str]:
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
        return sample(seed + LINES)
    left, top, right, bottom = box
    extra = rng.random()
    if extra < 0.14:  # an icon before or after the words
        side = (left - size * rng.uniform(0.2, 0.7), "rm") if extra < 0.1 else (right + size / 2, "lm")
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


def main() -> None:
    samples = sorted(map(sample, range(LINES)), key=lambda pair: pair[0].shape[1])
    torch.manual_seed(0)
    rng = random.Random(0)
    net = ReaderNet()

    def loss() -> torch.Tensor:
        # Lines of like width share a batch, so that little of it is padding.
        start = max(0, rng.randrange(-3000, len(samples) - 4000))
        rows = rng.sample(samples[start : start + 4000], BATCH)
        width = -(-max(line.shape[1] for line, _ in rows) // 16) * 16
        lines = np.stack([np.pad(line, ((0, 0), (0, width - line.shape[1]))) for line, _ in rows])
        logits = net(torch.from_numpy(lines)[:, None] / 255).float().log_softmax(-1)
        targets = torch.tensor([ALPHABET.index(c) + 1 for _, label in rows for c in label])
        lengths = [len(label) for _, label in rows]
        total = torch.nn.functional.ctc_loss(
            logits.transpose(0, 1), targets, [width // 4] * BATCH, lengths, 0, "sum", True
        )
        return total / (sum(lengths) + BATCH)

    train(net, loss, STEPS, WEIGHTS / "reader.safetensors")


if __name__ == "__main__":
    main()
