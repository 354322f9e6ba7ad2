"""Draws a result on its image: the choice and the runners-up, with their probabilities."""

from PIL import Image, ImageDraw, ImageFont

from pixeljev_core.contract import Decision
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.geometry import overlap
from pixeljev_core.screen.table import Screen

_COLOURS = {"confident": "#0b8043", "unsure": "#b45f06", "absent": "#c5221f"}
_RUNNER_UP = "#5f6368"
_PAINT = "#bdc1c6"
_LONGEST_SIDE = 1600


def without_typed_text(screen: Screen) -> Image.Image:
    """The screenshot, with each field that the snapshot shows to be filled painted over."""
    if screen.picture is None:
        raise InvalidRequest("image: is needed in order to show the result")
    shot = screen.picture.to_pil()
    pen = ImageDraw.Draw(shot)
    for row in screen.rows:
        if (
            "filled" in row.state
            and row.box
            and screen.view
            and (box := overlap(row.box, screen.view))
        ):
            pen.rectangle([screen.in_pixels(box[:2]), screen.in_pixels(box[2:])], _PAINT)
    return shot


def draw(screen: Screen, decision: Decision) -> Image.Image:
    shot = without_typed_text(screen)
    full_width = shot.width
    shot.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    zoom = shot.width / full_width
    best = screen.ranked_by(decision)[:4]
    tags = [f"{str(c.id)[:30]}:  {decision.probabilities[c.id]:.0%}" for c in best]
    font, colour = ImageFont.load_default(15), _COLOURS[decision.status]

    caption = "      ".join([decision.status, *tags])
    canvas = Image.new(
        "RGB", (max(shot.width, int(font.getlength(caption)) + 20), shot.height + 30), colour
    )
    canvas.paste(shot)
    pen = ImageDraw.Draw(canvas)
    pen.text((10, shot.height + 6), caption, "white", font)
    for place, (row, tag) in reversed(list(enumerate(zip(best, tags, strict=True)))):
        if row.pixel_box:
            x0, y0, x1, y1 = (edge * zoom for edge in row.pixel_box)
            outline = _RUNNER_UP if place else colour
            pen.rectangle(
                (x0 - 2, y0 - 2, x1 + 1, y1 + 1), outline=outline, width=1 if place else 3
            )
            width = font.getlength(tag) + 8
            x, y = min(x0 - 2, canvas.width - width), y0 - 21 if y0 > 21 else y1 + 2
            pen.rectangle((x, y, x + width, y + 19), fill=outline)
            pen.text((x + 4, y + 1), tag, "white", font)
    return canvas
