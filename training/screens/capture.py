"""Takes one screen's picture and snapshot, and asks the DOM where each element can be clicked."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from playwright.sync_api import Browser, Page

from training.screens import apps

_NOW = "2026-05-14T10:30:00Z"
_SEEDED_RANDOM = "let seed = 7; Math.random = () => (seed = seed * 16807 % 2147483647) / 2147483647"
_SETTLE_MS = 1200
# A styled tick box is an unseen input, which its label stands in for.
_IS_CLICKABLE = """element => {
    const parts = [element, ...(element.labels ?? [])];
    const spots = [0.1, 0.3, 0.5, 0.7, 0.9];
    const hits = (part, box) => spots.some(x => spots.some(y => {
        const point = [box.x + x * box.width, box.y + y * box.height];
        const top = part.getRootNode().elementFromPoint(...point);
        return parts.some(each => each.contains(top)) || top?.parentNode == element.parentNode;
    }));
    return parts.some(part => [...part.getClientRects()].some(box => hits(part, box)));
}"""


@dataclass(frozen=True)
class Capture:
    png: bytes
    snapshot: str
    unclickable: set[str]
    """Those of the refs that were asked about that are covered, or out of view."""


def capture(browser: Browser, address: str, screen: apps.Page, refs: Iterable[str]) -> Capture:
    with browser.new_context(
        viewport={"width": screen.viewport[0], "height": screen.viewport[1]},
        device_scale_factor=screen.scale,
        color_scheme="dark" if screen.dark else "light",
        locale=screen.locale,
        timezone_id="UTC",
        reduced_motion="reduce",
    ) as context:
        context.route(re.compile(rf"^(?!{address}/)https?:"), lambda route: route.abort())
        context.add_init_script(f"(() => {{ {_SEEDED_RANDOM} }})()")
        context.clock.set_system_time(_NOW)
        page = context.new_page()
        page.on("pageerror", lambda error: print(f"  page error: {error.message[:200]}"))
        page.goto(address + screen.path)
        for step in screen.steps:
            _take(step, page)
            page.wait_for_timeout(300)
        page.wait_for_timeout(_SETTLE_MS)
        png = page.screenshot(animations="disabled")
        snapshot = page.aria_snapshot(mode="ai", boxes=True)
        present = (ref for ref in refs if f"[ref={ref}]" in snapshot)
        hidden = {r for r in present if not page.locator(f"aria-ref={r}").evaluate(_IS_CLICKABLE)}
        return Capture(png, snapshot + "\n", hidden)


def _take(step: apps.Step, page: Page) -> None:
    element = page.locator(step.on).first
    match step.do:
        case "right-click":
            element.click(button="right")
        case "scroll":
            element.scroll_into_view_if_needed()
        case "wait":
            element.wait_for()
        case "fill" | "press":
            getattr(element, step.do)(step.text)
        case _:
            getattr(element, step.do)()
