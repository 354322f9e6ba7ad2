"""Instructions as people word them, on real weights. Nothing was trained on these pages."""

import threading
import time
from concurrent.futures import CancelledError

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from pixeljev_core import cancelled_when
from pixeljev_core.text import spelling, terms
from tests.pictures import screen

PRINTERS = [
    ("lobby-laser", "192.168.4.21", "Ready"),
    ("lobby-laser-2", "192.168.4.12", "Jammed"),
    ("Annex Plotter", "192.168.41.2", "Ready"),
    ("Marta Quist", "192.168.9.9", "Offline"),
]
HEADERS = "".join(
    f'    - columnheader "{n}" [ref=h{n}]\n' for n in ("Printer", "Address", "Health")
)
TABLE = f"- table:\n  - row:\n{HEADERS}" + "".join(
    f'  - row [ref=r{n}]:\n    - cell "{name}" [ref=n{n}]\n    - cell "{address}" [ref=a{n}]\n'
    f'    - cell "{health}" [ref=s{n}]\n    - cell:\n      - button "Pause" [ref=pause{n}]\n'
    f'      - button "Remove" [ref=remove{n}]\n'
    for n, (name, address, health) in enumerate(PRINTERS)
)
BAR = "- toolbar:\n" + "".join(
    f'  - button "{name}" [ref={name.split()[0].lower()}] [box={10 + 90 * n},10,80,30]\n'
    for n, name in enumerate(["Import", "Merge", "Align left", "Publish", "Next"])
)
FORM = """\
- group "Sender":
  - textbox "Town" [ref=from]
  - textbox "Phone" [ref=phone]
- group "Recipient":
  - textbox "Town" [ref=to]
- text: Carrier
- combobox [ref=carrier]:
  - option "Post" [selected]
  - option "Bicycle courier"
- switch "Insurance" [checked] [ref=insurance]
- switch "Signature" [ref=signature]
- tablist:
  - tab "Letter" [ref=letter]
  - tab "Parcel" [selected] [ref=parcel]
- button "Save changes" [ref=save]
- link "Log out" [ref=out]
"""


@pytest.mark.parametrize(
    ("page", "instruction", "id"),
    [
        (BAR, "the button right of Merge", "align"),
        (BAR, "click the button to the left of Publish", "align"),
        (BAR, "button between Import and Align left", "merge"),
        (BAR, "the leftmost button", "import"),
        (BAR, "the fourth button", "publish"),
        (BAR, "press Align left", "align"),
        (BAR, "hit Next", "next"),
        (BAR, "click pubilsh", "publish"),
        (TABLE, "Remove for 192.168.4.12", "remove1"),
        (TABLE, "pause lobby-laser", "pause0"),
        (TABLE, "Remove Marta Quist", "remove3"),
        (TABLE, "Pause in the row below Annex Plotter", "pause3"),
        (TABLE, "the Remove button in the second row", "remove1"),
        (TABLE, "the Health cell for Annex Plotter", "s2"),
        (TABLE, "click the Address column header", "hAddress"),
        (FORM, "type Bergen into the Town field under Recipient", "to"),
        (FORM, "enter 555 0100 in the phone field", "phone"),
        (FORM, "set Carrier to Bicycle courier", "carrier"),
        (FORM, "turn off Insurance", "insurance"),
        (FORM, "the selected tab", "parcel"),
        (FORM, "Save the changes", "save"),
        (FORM, "Sign out", "out"),
    ],
    ids=lambda value: value if len(value) < 60 else "",
)
def test_it_is_confident_of_the_right_element(engine, page, instruction, id):
    found = engine.select(None, instruction, page)
    assert (found.choice, found.status) == (id, "confident")


@pytest.mark.parametrize(
    ("page", "instruction", "reason"),
    [
        (TABLE, "Remove for 192.168.4.2", "not on the screen"),
        (TABLE, "Remove for lobby-laser-3", "not on the screen"),
        (TABLE, "Pause for Martha Quist", "not on the screen"),
        (TABLE, "Pause in the row below Marta Quist", ""),
        (TABLE, "the seventh Pause button", ""),
        (TABLE, "Click Remove except for Marta Quist", ""),
        (TABLE, "Do not remove Marta Quist", "what not to do"),
        (TABLE, "pause the printer with the lowest address", "cannot be checked"),
        (BAR, "the button right of Next", ""),
        (BAR, "the button right of Export", "not on the screen"),
        (BAR, "Click Merge and then click Publish", "more than one step"),
        (FORM, "turn on Insurance", "already on"),
        (FORM, "turn off Signature", "already off"),
        (FORM, "the Town field", ""),
        ('- checkbox "Repetir cada semana" [ref=a]', "marca Repetir cada mes", "differs in a word"),
        (FORM, "Click Save changes " + "right now, " * 400 + "unless it is grey", "too long"),
    ],
    ids=lambda value: value if len(value) < 60 else "",
)
def test_it_fails_closed_and_says_why(engine, page, instruction, reason):
    found = engine.select(None, instruction, page)
    assert found.element is None and reason in found.reason


@pytest.mark.parametrize(
    ("asked", "shown"),
    [
        ("F#", "F"),
        ("2.5", "25"),
        ("-5", "+5"),
        ("€9.90", "€99.0"),
        ("バス", "パス"),
        ("v1.2", "v1.20"),
    ],
)
def test_a_symbol_or_a_mark_makes_another_name(engine, asked, shown):
    assert engine.select(None, f'Click "{asked}"', [shown, "Help"]).element is None
    assert engine.select(None, f'Click "{asked}"', [shown, asked]).element.id == asked


@given(
    st.lists(st.integers(0, 99), min_size=1, max_size=4),
    st.lists(st.integers(0, 99), min_size=1, max_size=4),
    st.sampled_from(".-:/ "),
)
def test_numbers_are_spelt_alike_only_if_they_are_equal(one, other, mark):
    texts = [mark.join(map(str, numbers)) for numbers in (one, other)]
    assert (spelling(texts[0]) == spelling(texts[1])) == (one == other)
    assert (terms(texts[0]) == terms(texts[1])) == (one == other)


def test_colour_is_taken_from_the_pixels(engine):
    image, boxes = screen([(30, 30, "Go on"), (230, 30, "Go on"), (430, 30, "Go on")])
    pen = ImageDraw.Draw(image)
    for box, colour in zip(boxes, ["#d32f2f", "#2e7d32", "#1565c0"], strict=True):
        pen.rectangle(box["box"], colour)
        pen.text((box["box"][0] + 8, 34), "Go on", "white")
        box |= {"role": "button", "description": "Go on"}
    chosen = [
        engine.select(image, f"the {c} button", boxes).choice for c in ("red", "green", "blue")
    ]
    assert chosen == [0, 1, 2]
    assert engine.select(image, "the yellow button", boxes).element is None


def test_boxes_work_without_an_image_and_in_any_order(engine):
    names = ["Inbox", "Starred", "Sent", "Bin"]
    boxes = [
        {"id": n, "description": n, "box": [0, 40 * i, 90, 40 * i + 30]}
        for i, n in enumerate(names)
    ]
    found = engine.select(None, "the option below Starred", boxes)
    assert (found.choice, found.probabilities["Sent"] > 0.5) == ("Sent", True)
    assert engine.select(None, "the option below Starred", boxes[::-1]) == found
    assert engine.select(None, "Bin", boxes).element.point == (45, 135)


def test_plain_text_can_be_chosen_but_is_not_returned(engine):
    found = engine.select(
        None, 'Click "Dear diary"', '- paragraph [ref=p]: Dear diary\n- button "Send" [ref=b]'
    )
    assert (found.element.id, "diary" in found.model_dump_json()) == ("p", False)


def test_an_emoji_is_known_by_its_name(engine):
    assert engine.select(None, "click the rocket", ["🔔", "🚀", "🎺", "Help"]).choice == "🚀"


def test_a_page_with_nothing_to_act_on_is_absent(engine):
    for page in ('- button "Pay" [disabled] [ref=e1]', "- generic [ref=e1]"):
        assert engine.select(None, "Pay", page).status == "absent"


def test_a_long_selection_can_be_cancelled(engine):
    names = [f"Report {number} of the year" for number in range(9000)]
    stop = threading.Event()
    threading.Timer(0.3, stop.set).start()
    with pytest.raises(CancelledError), cancelled_when(stop.is_set):
        engine.select(None, f"look at the figures {time.time()}", names)


def test_boxes_as_large_as_the_screen_are_not_all_read(engine):
    image = Image.new("RGB", (3840, 2160), "white")
    boxes = [{"id": n, "description": f"Layer {n}", "box": [n, n, 3800, 2100]} for n in range(300)]
    before = len(engine.grounder.pixels.crops)
    assert engine.select(image, "Layer 7", boxes).choice == 7
    assert len(engine.grounder.pixels.crops) - before <= 3
