"""The commands that make one decision."""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option

from pixeljev_integrations.cli.options import Device, Json, Method, Model, Precision, Profile

if TYPE_CHECKING:
    from pixeljev_core import Decision, Screen

DEMO = Path(__file__).with_name("demo")

Image = Annotated[str, Argument(help="A path or a URL, or `none` when there is no image.")]
Instruction = Annotated[str, Argument(help="What to decide.")]
BoxFormat = Annotated[Literal["xyxy", "xywh", "fraction"], Option(help="How boxes are written.")]
Scale = Annotated[float | None, Option(help="Image pixels in one unit of the boxes.")]
Show = Annotated[Path | None, Option(help="Draw the result on the image and save it here.")]


def demo(
    instruction: Instruction = "Delete the invoice for Harbor Books",
    show: Show = None,
    json: Json = False,
    device: Device = None,
    precision: Precision = None,
) -> None:
    """Pick an element on the screenshot that comes with PixelJev, from its pixels alone."""
    image, elements = DEMO / "invoices.png", DEMO / "invoices.json"
    if not json:
        print(f"Screenshot:  {image}\nInstruction: {instruction}\n")
    select(
        str(image),
        instruction,
        str(elements),
        show=show,
        json=json,
        device=device,
        precision=precision,
    )


def decide(
    image: Image,
    instruction: Instruction,
    candidates: Annotated[
        list[str], Argument(help="Each as `description` or `id=description`, or one JSON file.")
    ],
    method: Method = "auto",
    box_format: BoxFormat = "xyxy",
    scale: Scale = None,
    show: Show = None,
    json: Json = False,
    model: Model = None,
    profile: Profile = None,
    device: Device = None,
    precision: Precision = None,
) -> None:
    """Answer a multiple-choice question about an image."""
    from pixeljev_core import Engine, read_screen

    _check_picture_path(show, image)
    options, scale = parse_candidates(candidates), 1 if scale is None else scale
    screen = read_screen(None if image == "none" else image, options, box_format, scale)
    decision = Engine(model, profile, device, precision).decide(
        screen.picture, instruction, options, method, box_format=box_format, scale=scale
    )
    _finish(screen, decision, show, json)


def select(
    image: Image,
    instruction: Instruction,
    elements: Annotated[str, Argument(help="A UI snapshot or JSON boxes: a path, or - for stdin.")],
    box_format: BoxFormat = "xyxy",
    scale: Scale = None,
    offscreen: Annotated[
        bool, Option("--offscreen", help="Also choose among elements that need scrolling.")
    ] = False,
    show: Show = None,
    json: Json = False,
    profile: Profile = None,
    device: Device = None,
    precision: Precision = None,
) -> None:
    """Find a UI element on a screenshot."""
    from pixeljev_core import Engine, decode_text, limits, read_screen

    _check_picture_path(show, image)
    if elements == "-":
        elements = decode_text(sys.stdin.buffer.read(limits.SNAPSHOT_BYTES + 1), "snapshot") + "\n"
    shot = None if image == "none" else image
    screen = read_screen(shot, elements, box_format, scale, offscreen=offscreen)
    selection = Engine(None, profile, device, precision).select_on(screen, instruction)
    _finish(screen, selection, show, json)


def parse_candidates(given: list[str]) -> Any:
    from pixeljev_core import read_json

    if len(given) == 1 and given[0].lower().endswith(".json"):
        return read_json(Path(given[0]), "candidates")
    pairs = [re.fullmatch(r"([\w.-]+)=(?!=)(.*)", text, re.S) for text in given]
    return [
        {"id": pair[1], "description": pair[2]} if pair else text
        for pair, text in zip(pairs, given, strict=True)
    ]


def _check_picture_path(show: Path | None, image: str) -> None:
    from pixeljev_core import InvalidRequest

    if show and show.suffix.lower() not in (".png", ".jpg", ".jpeg", ".webp"):
        raise InvalidRequest("--show: must end in .png, .jpg or .webp")
    if show and show.exists() and Path(image[:4096]).resolve() == show.resolve():
        raise InvalidRequest("--show: would overwrite the image; give another name")


def _finish(screen: Screen, decision: Decision, show: Path | None, json: bool) -> None:
    from pixeljev_core import draw
    from pixeljev_integrations.cli.printing import print_decision

    if json:
        print(decision.model_dump_json(ensure_ascii=True))
    else:
        print_decision(screen, decision)
    if show:
        draw(screen, decision).save(show)
    raise Exit(0 if decision.status == "confident" else 1)
