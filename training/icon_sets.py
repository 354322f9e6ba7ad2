"""Reads open icon sets from the npm package @iconify/json, as names with their drawings."""

import io
import json
import random
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import resvg_py
from PIL import Image

from pixeljev_core.models.imaging import Pixels

_FEWEST = 9  # drawings of one name
SETS = """
    ic material-symbols mdi zmdi tabler lucide feather ri bi ph fluent fluent-mdl2 carbon ion
    ant-design octicon heroicons iconoir mingcute boxicons bx bxs uil tdesign majesticons gg
    flowbite akar-icons proicons prime fe humbleicons mi hugeicons mage lineicons jam
    icon-park-outline icon-park-solid gravity-ui ep charm quill teenyicons clarity ix radix-icons
    system-uicons zondicons uiw codex garden f7 pajamas ooui oui qlementine-icons la eva
    foundation oi el vaadin grommet-icons simple-line-icons fa fa7-solid fa7-regular fa7-brands
    codicon cil ci mynaui material-symbols-light mdi-light solar griddy-icons iconamoon si basil
    meteor-icons eos-icons uit uis cuida weui lets-icons stash famicons lsicon bytesize rivet-icons
    nimbus formkit pepicons-pop nrk icons8 heroicons-outline heroicons-solid fa-solid fa-regular
    fa-brands fontisto subway wpf ls mono-icons raphael picon coolicons reicon
""".split()  # noqa: SIM905
STYLE = re.compile(
    r"\b(baseline(?= )|outlined?|round(ed)?|sharp|twotone|duotone|fill(ed)?|solid|regular|light"
    r"|thin|linear|broken|(?<!text )(?<!type )(?<!format )(?<!^)bold$|(?<!horizontal )line$"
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
    return {name: found for name, found in drawings.items() if len(found) >= _FEWEST}


def render(svg: str) -> Pixels:
    png = resvg_py.svg_to_bytes(svg_string=svg, height=48, skip_system_fonts=True)
    return np.asarray(Image.open(io.BytesIO(bytes(png))).convert("RGBA").getchannel("A"))


def rendered(modules: Path) -> dict[str, list[Pixels]]:
    """Without the drawings that are far from square."""
    icons = {name: map(render, found) for name, found in collect(modules).items()}
    return {
        name: [icon for icon in found if 24 < icon.shape[1] < 72] for name, found in icons.items()
    }
