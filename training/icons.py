"""Trains the icon model on open icon sets: python -m training.icons NODE_MODULES OUT

NODE_MODULES holds the npm packages @iconify/json, @tabler/icons and lucide-static.
"""

import io
import json
import random
import re
import sys
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import resvg_py
import torch
from PIL import Image

from pixeljev_core.models.icons.preprocessing import centred
from pixeljev_core.models.imaging import Pixels
from pixeljev_core.models.networks import IconNet
from pixeljev_core.models.registry import ModelRegistry
from training.grounding.commands import read_conventions
from training.loop import train

STEPS, BATCH = 2600, 192
SETS = """
    ic material-symbols mdi zmdi tabler lucide feather ri bi ph fluent fluent-mdl2 carbon ion
    ant-design octicon heroicons iconoir mingcute boxicons bx bxs uil tdesign majesticons gg
    flowbite akar-icons proicons prime fe humbleicons mi hugeicons mage lineicons jam
    icon-park-outline icon-park-solid gravity-ui ep charm quill teenyicons clarity ix radix-icons
    system-uicons zondicons uiw codex garden f7 pajamas ooui oui qlementine-icons la eva
    foundation oi el vaadin grommet-icons simple-line-icons fa fa7-solid fa7-regular fa7-brands
    codicon cil ci mynaui
""".split()  # noqa: SIM905
STYLE = re.compile(
    r"\b(baseline(?= )|outlined?|round(ed)?|sharp|twotone|duotone|fill(ed)?|solid|regular|light"
    r"|thin|(?<!text )(?<!type )(?<!format )(?<!^)bold$|(?<!horizontal )line$"
    r"|stroke|alt|o$|sm|md|lg|\d\d|\d$)\b"
)


def name_of(key: str) -> str:
    return " ".join(STYLE.sub("", key.replace("-", " ")).split())


def collect(modules: Path) -> dict[str, list[str]]:
    """Each name's drawings as SVG: at most three styles from one set."""
    rng = random.Random(0)
    drawings: dict[str, list[str]] = defaultdict(list)
    for prefix in SETS:
        pack = json.loads((modules / f"@iconify/json/json/{prefix}.json").read_text())
        styles = defaultdict(list)
        for key, icon in pack["icons"].items():
            if "opacity" in icon["body"] or key.endswith("-thin") or not name_of(key):
                continue
            box = {"left": 0, "top": 0, "width": 16, "height": 16} | pack | icon
            styles[name_of(key)].append(
                '<svg xmlns="http://www.w3.org/2000/svg" '
                'viewBox="{left} {top} {width} {height}">{body}</svg>'.format_map(box)
            )
        for name, found in styles.items():
            drawings[name] += rng.sample(found, min(3, len(found)))
    return {name: found for name, found in drawings.items() if len(found) >= 6}


def render(svg: str) -> Pixels:
    png = resvg_py.svg_to_bytes(svg_string=svg, height=48, skip_system_fonts=True)
    return np.asarray(Image.open(io.BytesIO(bytes(png))).convert("RGBA").getchannel("A"))


def captions(modules: Path) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """Other ways to say each name: the sets' own tags, and what applications use it for."""
    tags: dict[str, list[str]] = defaultdict(list)
    conventions: dict[str, list[str]] = defaultdict(list)
    for key, words in json.loads((modules / "lucide-static/tags.json").read_text()).items():
        tags[name_of(key)] += words[:8]
    for key, icon in json.loads((modules / "@tabler/icons/icons.json").read_text()).items():
        tags[name_of(key)] += [str(tag) for tag in icon["tags"][:4] if tag]
    for command in read_conventions():
        for name in command.looks:
            conventions[name] += [*command.labels[:1], *command.labels, *command.purposes]
    return tags, conventions


def as_on_screen(icon: Pixels, rng: random.Random) -> Pixels:
    """The icon at a random size and weight, at times with a caret, a badge or a plate."""
    canvas = np.pad(cv2.resize(icon, (round(48 * rng.uniform(0.88, 1.12)), 48)), 24)
    if rng.random() < 0.15:
        canvas = np.asarray(cv2.dilate(canvas, np.ones((2, 2), np.uint8)))
    extra = rng.random()
    if extra < 0.07:
        caret = np.array([[76, 44], [92, 44], [84, 53]]) + (rng.randint(-3, 3), 0)
        cv2.fillPoly(canvas, [caret], rng.randint(120, 255))
    elif extra < 0.1:
        cv2.circle(canvas, (68, 30), rng.randint(6, 14), rng.randint(120, 255), -1)
    elif extra < 0.16:
        plate, reach = np.zeros_like(canvas), rng.randint(32, 46)
        if extra < 0.14:
            cv2.circle(plate, (48, 48), reach, 255, -1)
        else:
            cv2.rectangle(plate, (48 - reach, 48 - reach), (48 + reach, 48 + reach), 255, -1)
        canvas = np.asarray(cv2.subtract(plate, canvas))
    scale = rng.choice([14, 16, 16, 18, 20, 24, 24, 32, 48]) / 48 * rng.uniform(0.95, 1.05)
    small = np.asarray(
        cv2.resize(canvas, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.uint8
    )
    x, y, width, height = cv2.boundingRect((small > 0.27 * small.max()).view(np.uint8))
    return centred(small[y : y + height, x : x + width] if width else small)


def main(modules: Path, out: Path) -> None:
    drawings = collect(modules)
    icons = {name: list(map(render, found)) for name, found in drawings.items()}
    tags, conventions = captions(modules)
    names = sorted(icons)
    phrases = sorted({p for name in names for p in (name, *tags[name], *conventions[name])})
    print(
        f"{sum(map(len, icons.values()))} icons, {len(names)} names, {len(phrases)} phrases",
        flush=True,
    )
    row = {phrase: index for index, phrase in enumerate(phrases)}
    encoders = ModelRegistry(device="cpu").sentences
    embedded = {key: torch.from_numpy(encoder.embed(phrases)) for key, encoder in encoders.items()}
    # An icon that many sets draw is one that many applications use.
    weights = [len(icons[name]) * (3 if conventions[name] else 1) for name in names]
    torch.manual_seed(0)
    rng = random.Random(0)
    net = IconNet()

    def caption(name: str) -> str:
        pools = [[name], [name], tags[name], conventions[name], conventions[name]]
        return rng.choice(rng.choice([pool for pool in pools if pool]))

    def loss() -> torch.Tensor:
        batch = rng.choices(names, weights, k=BATCH)
        glyphs = np.stack([as_on_screen(rng.choice(icons[name]), rng) for name in batch])
        shapes = net.icons(torch.from_numpy(glyphs)[:, None] / 255)
        rows, pairs = [row[caption(name)] for name in batch], torch.arange(BATCH)
        total = torch.zeros(())
        for key, table in embedded.items():
            # Noise keeps the projection smooth for phrases that no set uses.
            noisy = table[rows] + 0.02 * torch.randn(BATCH, table.shape[1])
            logits = net.SCALE * (shapes @ net.phrases(key, noisy).T).float()
            total = total + sum(
                torch.nn.functional.cross_entropy(x, pairs) for x in (logits, logits.T)
            )
        return total / 4

    train(net, loss, STEPS, out / "glyphs.safetensors")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
