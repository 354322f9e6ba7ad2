import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pixeljev_core import InvalidRequest, read_screen
from tests.pictures import screen

PAGE = """\
- generic [active] [ref=e1] [box=8,8,384,900]:
  - button "Save" [ref=e2] [box=10,20,80,30]
  - 'button "Note: [ref=e99]" [ref=e3] [box=100,20,80,30]'
  - generic [ref=e4] [cursor=pointer] [box=200,20,80,30]: Open card
  - button "Pay" [disabled] [ref=e5] [box=10,60,80,30]
  - link "Footer" [ref=e6] [box=10,800,80,30]:
    - /url: /footer
  - button "Ghost" [ref=e7] [box=10,90,0,0]
  - row "Secret hunter2" [ref=e8] [box=10,100,300,30]:
    - text: Secret
    - textbox [ref=e9] [box=100,100,200,30]: hunter2
    - button "Show" [ref=e11] [box=300,100,40,30]
  - iframe [ref=e10] [box=50,150,200,100]:
    - button "Inside" [ref=f1e2] [box=10,10,60,20]
    - button "Below" [ref=f1e3] [box=10,110,60,20]
"""
ANDROID = """<?xml version='1.0' encoding='UTF-8' standalone='yes' ?><hierarchy rotation="0">
<node class="android.widget.FrameLayout" bounds="[0,0][400,280]">
 <node class="android.widget.LinearLayout" resource-id="row" clickable="true"
  bounds="[0,0][400,60]">
  <node class="android.widget.TextView" text="Wi-Fi" bounds="[10,10][100,50]"/>
  <node class="android.widget.Switch" text="ON" clickable="true" bounds="[300,10][390,50]"/></node>
 <node class="android.widget.LinearLayout" resource-id="row" clickable="true"
  bounds="[0,60][400,120]">
  <node class="android.widget.TextView" text="Sound" bounds="[10,70][100,110]"/></node>
 <node class="android.widget.EditText" resource-id="app:id/pin" password="true" text="hunter2"
  bounds="[0,130][400,190]"/>
</node></hierarchy>UI hierchary dumped to: /dev/tty"""
IOS = """<AppiumAUT><XCUIElementTypeApplication x="0" y="0" width="200" height="150">
<XCUIElementTypeCell label="General" x="0" y="10" width="200" height="44">
 <XCUIElementTypeButton name="general" label="General" x="0" y="10" width="200" height="44"/>
</XCUIElementTypeCell>
<XCUIElementTypeSecureTextField name="pin" label="PIN" value="hunter2"
 x="0" y="60" width="200" height="44"/>
<XCUIElementTypeButton label="Later" visible="false" x="0" y="110" width="90" height="30"/>
</XCUIElementTypeApplication></AppiumAUT>"""
DEVTOOLS = """## Latest page snapshot
uid=1_0 RootWebArea "Shop" url="http://localhost/"
  uid=1_1 StaticText "Kettle"
  uid=1_2 button "Buy"
  uid=1_3 "Toaster"
  uid=1_4 button "Buy"
  uid=1_5 button "Pay" disableable disabled
  uid=1_6 textbox "Password" focusable value="hunter2"
    uid=1_7 StaticText "hunter2"
"""
BROWSER_USE = """[41] button "Save"
*[42]<a />
\tRead more
[43]<input type=password placeholder=Your password value=hunter2 />
[44]<button aria-label=Close dialog />
"""
OMNIPARSER = json.dumps(
    [
        {"type": "text", "bbox": [0.1, 0.1, 0.2, 0.2], "content": "File ", "interactivity": False},
        {"type": "icon", "bbox": [0.5, 0.5, 0.75, 0.6], "content": None, "interactivity": True},
    ]
)
ALL = [PAGE, ANDROID, IOS, DEVTOOLS, BROWSER_USE, OMNIPARSER]


def read(snapshot, size=(400, 300), **options):
    screen = read_screen(Image.new("RGB", size), snapshot, **options)
    return screen, {row.id: row for row in screen.available if row.is_control}


@pytest.mark.parametrize("scale", [1, 1.5, 2, 3])
def test_playwright(scale):
    screen, found = read(PAGE, (int(400 * scale), int(300 * scale)))
    assert {id: c.description for id, c in found.items()} == {
        "e2": "Save", "e3": "Note: [ref=e99]", "e4": "Open card",
        "e9": None, "e11": "Show", "f1e2": "Inside",
    }  # fmt: skip
    assert screen.left_out == {"disabled": 1, "off screen": 2, "empty": 1}
    assert found["f1e2"].box == (60, 160, 120, 180)
    assert found["f1e2"].pixel_box == tuple(edge * scale for edge in (60, 160, 120, 180))
    assert found["e9"].caption == "Secret"


def test_a_scrolled_page_in_a_viewport_capture_and_in_a_full_page_one():
    page = (
        '- generic [ref=e1] [box=0,-500,400,900]:\n  - button "Top" [ref=e2] [box=0,-490,50,20]\n'
        '  - button "Low" [ref=e3] [box=0,100,50,20]'
    )
    assert {id: c.pixel_box[1] for id, c in read(page)[1].items()} == {"e3": 100}
    screen, found = read(page, (800, 1800))
    assert {id: c.pixel_box[1] for id, c in found.items()} == {"e2": 20, "e3": 1200}
    assert found["e3"].box[1] == 100


def test_a_page_of_unknown_scale_goes_without_its_picture_and_a_mismatch_is_refused():
    lone = '- button "Save" [ref=e2] [box=10,20,80,30]'
    assert (read(lone)[0].view, read(lone)[1]["e2"].box) == (None, (10, 20, 90, 50))
    assert read(lone, scale=2)[1]["e2"].pixel_box == (20, 40, 180, 100)
    with pytest.raises(InvalidRequest, match="scale"):
        read(IOS, (300, 400))


@pytest.mark.parametrize("scale", [1, 2])
def test_a_page_with_no_body_box_is_measured_on_the_screenshot(scale):
    texts = [(300, 40, "Sign in"), (300, 110, "Register"), (330, 190, "Help me")]
    image, boxes = screen(texts)
    page = "\n".join(
        f'- link "{text}" [ref=e{c["id"]}] [box={x - 6},{y - 5},{c["box"][2] - x + 6:.0f},29]'
        for (x, y, text), c in zip(texts, boxes, strict=True)
    )
    shot = image.resize((640 * scale, 360 * scale))
    assert read_screen(shot, page).view == (0, 0, 640, 360)


def test_a_dialog_covers_what_lies_under_it():
    dialog = (
        '  - dialog [ref=e20] [box=0,0,95,55]:\n    - button "OK" [ref=e21] [box=10,20,40,30]\n'
    )
    found = read(PAGE + dialog)[1]
    assert ("e2" in found, "e21" in found, "e3" in found) == (False, True, True)


def test_a_snapshot_reads_the_same_however_it_arrives(tmp_path):
    (saved := tmp_path / "page.yml").write_bytes(
        b"\xef\xbb\xbf" + PAGE.replace("\n", "\r\n").encode()
    )
    reply = "### Page\n- Page URL: http://localhost/\n### Snapshot r1\n"
    for form in (
        f"# the home page\n---\n{PAGE}",
        saved,
        str(saved),
        f"{reply}```yaml\n{PAGE}```\n",
        f"{reply}- [Snapshot]({saved})\n",
    ):
        assert read(form)[1] == read(PAGE)[1]


def test_android():
    found = read(ANDROID)[1]
    row, switch, *_ = found.values()
    assert (row.description, switch.description, switch.caption) == ("Wi-Fi", None, "Wi-Fi")
    assert row.group == switch.group >= 0
    assert found["app:id/pin"].pixel_box == (0, 130, 400, 190)
    assert read(ANDROID, (200, 150))[1]["app:id/pin"].pixel_box == (0, 65, 200, 95)


def test_made_up_ids_survive_scrolling():
    scrolled = re.sub(r'<node[^<]*\[400,60\]">.*?</node>', "", ANDROID, flags=re.S).replace(
        "[0,60]", "[0,20]"
    )
    twice = scrolled.replace(
        '<node class="android.widget.EditText"',
        '<node resource-id="row" clickable="true" bounds="[0,200][9,209]"/><node',
    )
    before, after = (
        {c.description: id for id, c in read(xml)[1].items()} for xml in (ANDROID, twice)
    )
    assert before["Sound"] == after["Sound"]


def test_ios_is_in_points():
    screen, found = read(IOS, (600, 450))
    assert (found["general"].pixel_box, found["general"].box) == (
        (0, 30, 600, 162),
        (0, 10, 200, 54),
    )
    assert screen.left_out == {"nested": 1, "hidden": 1}


def test_listings():
    found = read(DEVTOOLS)[1]
    assert sorted(found) == ["1_2", "1_4", "1_6"]
    assert [row.name for row in read(DEVTOOLS)[0].available[2:4]] == ["Toaster", "Buy"]
    names = {id: c.description for id, c in read(BROWSER_USE)[1].items()}
    assert names == {"41": "Save", "42": "Read more", "43": "Your password", "44": "Close dialog"}


def test_omniparser_and_plain_json():
    screen, found = read(OMNIPARSER)
    assert (found[1].pixel_box, found[1].box) == ((200, 150, 300, 180), (0.5, 0.5, 0.75, 0.6))
    assert read('[{"id": "a", "box": [1, 2, 30, 40]}]')[1]["a"].pixel_box == (1, 2, 30, 40)


@pytest.mark.parametrize("snapshot", ALL, ids=range(6))
def test_what_was_typed_is_dropped(snapshot):
    assert "hunter2" not in repr(read(snapshot)[0])


@pytest.mark.parametrize(
    ("snapshot", "message"),
    [
        ("just\nwords", "no known format"),
        ("", "no known format"),
        ('- textbox "a": hunter2: "\n- [', "not valid YAML at line 1"),
        ("- list: &a\n  - button\n- list: *a", "alias"),
        ("- list: " + "[" * 600 + "]" * 600, "nested"),
        ("[" + '{"role": "a", "children": [' * 300 + "]}" * 300 + "]", "nested"),
        ("<hierarchy>" + "<node>" * 300 + "</node>" * 300 + "</hierarchy>", "nested"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><hierarchy><node text="&b;"/></hierarchy>', "valid XML"),
        (ANDROID[:400], "valid XML"),
        ('[{"bbox": [10, 10, 50, 50]}]', "fractions"),
        ('- heading "Only text"', "no element"),
        ("- " + "x" * 2**24, "16 MiB"),
    ],
    ids=range(12),
)
def test_bad_snapshots_get_a_clear_error(snapshot, message):
    with pytest.raises(InvalidRequest, match=message) as caught:
        read(snapshot)
    assert "hunter2" not in str(caught.value)


@given(
    st.sampled_from(ALL),
    st.integers(0, 700),
    st.integers(0, 9),
    st.text("[]{}<>\"':,-= \n0ex", max_size=4),
)
def test_a_mangled_snapshot_gives_elements_or_our_own_error(snapshot, place, length, junk):
    place %= len(snapshot)
    try:
        assert read(snapshot[:place] + junk + snapshot[place + length :] + "\n")[0].available
    except InvalidRequest as error:
        assert ": " in str(error)


def test_a_playwright_snapshot_without_refs_gets_made_up_ids():
    rows = read_screen(
        None, '- main:\n  - heading "Files" [level=1]\n  - button "Save"\n'
    ).available
    assert [(row.description, row.id.startswith("button-")) for row in rows] == [("Save", True)]
    with pytest.raises(InvalidRequest, match="not one of ARIA's"):
        read_screen(None, '- button "Save"\n- password: hunter2\n')
