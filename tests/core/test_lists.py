"""The lists that the eye sees, and counting in them."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from pixeljev_core import read_screen
from pixeljev_core.grounding.features.counting import by_counting
from pixeljev_core.grounding.query import Description
from pixeljev_core.grounding.relations import sections
from pixeljev_core.screen.prominence import prominence
from pixeljev_core.screen.scene import Scene


def scene_of(engine, snapshot, image=None):
    return Scene(read_screen(image, snapshot), engine.grounder.pixels)


def ids(scene, flags):
    return [row.id for row, flag in zip(scene.rows, flags, strict=True) if flag and row.id]


@given(st.data(), st.integers(2, 9), st.booleans(), st.booleans())
def test_a_list_is_counted_as_drawn_whatever_the_trees_order(
    engine, data, count, is_upright, from_end
):
    spots = data.draw(st.permutations(range(count)))
    ordinal = data.draw(st.integers(1, count))
    boxes = [f"10,{40 * n},80,30" if is_upright else f"{90 * n},10,80,30" for n in spots]
    lines = [f'- button "B{n}" [ref=b{n}] [box={box}]' for n, box in zip(spots, boxes, strict=True)]
    scene = scene_of(engine, "\n".join([*lines, '- button "Far" [ref=far] [box=2000,900,80,30]']))
    zeros = np.zeros(len(scene.rows))
    asked = Description(ordinal=-ordinal if from_end else ordinal)
    picked = by_counting(scene, asked, zeros == 0, zeros, zeros)
    found = ids(scene, picked["picked_in_stack" if is_upright else "picked_in_line"])
    assert set(found) - {"far"} == {f"b{count - ordinal if from_end else ordinal - 1}"}


def test_a_section_runs_from_its_title_to_the_next(engine):
    scene = scene_of(
        engine,
        """\
- list:
  - listitem [ref=fruit]: Fruit
  - listitem:
    - link "Pear" [ref=pear]
  - listitem:
    - link "Plum" [ref=plum]
  - listitem [ref=roots]: Roots
  - listitem:
    - link "Beet" [ref=beet]
""",
    )
    is_title = np.array([row.name == "Fruit" for row in scene.rows])
    assert ids(scene, sections(scene, is_title)) == ["pear", "plum"]


def test_the_one_that_is_drawn_otherwise_stands_out(engine):
    image = Image.new("RGB", (500, 100), "white")
    pen, boxes = ImageDraw.Draw(image), []
    for number in range(5):
        box = [10 + 90 * number, 10, 90 + 90 * number, 40]
        pen.rectangle(box, "#1565c0" if number == 3 else "#eeeeee")
        boxes.append({"id": f"t{number}", "box": box, "description": f"Week {number}"})
    scene = scene_of(engine, boxes, image)
    assert ids(scene, prominence(scene)[0] > 0.9) == ["t3"]


def link(name, ref, address):
    return f'- link "{name}" [ref={ref}]:\n  - /url: {address}\n'


def test_links_to_one_address_do_not_rival_each_other(engine):
    def page(address):
        links = [link("Pricing", ref, address).replace("- ", "  - ") for ref in ("top", "foot")]
        return "- banner:\n{}- contentinfo:\n{}".format(*links)

    assert engine.select(None, "Pricing", page("/pricing")).status == "confident"
    for scripted in ("'#'", "/app#pricing", "javascript:void(0)"):
        assert engine.select(None, "Pricing", page(scripted)).status == "unsure"


def test_links_in_the_rows_of_one_list_stay_rivals(engine):
    row = "  - listitem:\n    - text: {}\n" + link("Delete", "{}", "/delete").replace(
        "- ", "    - "
    )
    page = "- list:\n" + row.format("Ana", "ana") + row.format("Omar", "omar")
    assert engine.select(None, "Delete", page).status == "unsure"
