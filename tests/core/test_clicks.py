"""A confident point must land on its element in a real browser."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")

STYLE = "<style>body { font: 16px 'Liberation Sans' } button { padding: 8px 14px }</style>"
REPORT = "<script>onclick = event => top.hit = event.target.closest('[id]')?.id</script>"
FILLER = "<h1>Garden</h1><p><a href=#a>Seeds</a> <a href=#b>Tools</a> <a href=#c>Pots</a></p>"


def framed(style):
    button = "<p style='margin: 90px 200px'><button id=it>Enrol here</button>"
    inner = f"{STYLE}{REPORT}<body style='margin: 0'>{button}"
    return f'<iframe style="{style}" srcdoc="{inner}"></iframe>'


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def ask(browser, engine):
    def ask(body, instruction, full_page=False, scale=1, **options):
        ask.page = page = browser.new_page(device_scale_factor=scale)
        page.set_content(f"<!doctype html>{STYLE}{REPORT}{body}")
        shot, tree = page.screenshot(full_page=full_page), page.aria_snapshot(mode="ai", boxes=True)
        return engine.select(shot, instruction, tree, **options)

    return ask


CLICKABLE = {
    "wrapped link": """<p style="width: 330px">Classes start in spring, so do not wait to
        <a id=it href=#e>Enrol here</a> with a friend.""",
    "no role": '<div id=it style="width: 600px">Enrol here</div>',
    "unseen input": """<label id=it style="cursor: pointer">
        <input type=checkbox style="position: absolute; left: -999px"> Enrol here</label>""",
    "summary": "<details><summary id=it>Enrol here</summary>Later</details>",
    "no box": """<ul role=menu><li role=menuitem style="display: contents"><div>Browse</div>
        <li role=menuitem id=it style="display: contents"><div>Enrol here</div></ul>""",
    "padded frame": framed("width: 600px; height: 300px; padding: 24px; border: 6px solid"),
    "scaled frame": framed("width: 900px; height: 400px; border: 0; scale: .6"),
}
UNSEEN = {
    "transparent": '<button style="opacity: 0">Enrol</button>',
    "under a toast": """<button>Enrol</button><div role=status style="position: absolute; left: 0;
        top: 100px; width: 300px; line-height: 70px; background: #333; color: white">
        Your basket was saved</div>""",
    "closed menu": '<p style="pointer-events: none; opacity: 0"><a href=#e>Enrol</a>',
    "greyed out": '<button style="color: #ccc; background: white; border: 0">Enrol</button>',
    "behind a drawer": """<button>Enrol</button><div style="position: fixed; inset: 0;
        background: #0008"></div><div style="position: fixed; inset: 0 0 0 70%; background: white">
        <button>Apply</button></div>""",
}


@pytest.mark.parametrize("scale", [1, 2])
@pytest.mark.parametrize("trap", CLICKABLE)
def test_the_point_lands(ask, trap, scale):
    found = ask(FILLER + CLICKABLE[trap], 'Click "Enrol here"', scale=scale)
    ask.page.mouse.click(*found.element.point)
    assert ask.page.evaluate("hit") == "it"


@pytest.mark.parametrize("trap", UNSEEN)
def test_what_cannot_be_clicked_is_not_confident(ask, trap):
    assert ask(FILLER + UNSEEN[trap], 'Click "Enrol"').element is None


@pytest.mark.parametrize("scale", [1, 2])
def test_a_narrow_page_is_not_refused(ask, scale):
    found = ask("<button id=it>Enrol</button>", "Enrol", scale=scale)
    ask.page.mouse.click(*found.element.point)
    assert ask.page.evaluate("hit") == "it"


def test_what_needs_scrolling_has_no_point(ask):
    body = f"{FILLER}<p style='margin-top: 2400px'><button>Enrol</button>"
    assert "off screen" in ask(body, "Enrol").reason
    for options in ({"offscreen": True}, {"full_page": True}):
        element = ask(body, "Enrol", **options).element
        assert (element.description, element.point) == ("Enrol", None)
    assert ask(body, "Tools", full_page=True).element.point
