"""Signs in to a page and deletes one row, clicking only where PixelJev points.

Needs `pip install playwright` and Chromium. Run it as: python examples/browser.py [DEVICE_SCALE]
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from pixeljev_core import Engine

engine = Engine()

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(device_scale_factor=float(sys.argv[1]) if sys.argv[1:] else 1)
    page.goto(Path(__file__).resolve().with_name("invoices.html").as_uri())

    def click(instruction: str) -> None:
        found = engine.select(
            page.screenshot(), instruction, page.aria_snapshot(mode="ai", boxes=True)
        )
        if not (found.element and found.element.point):
            sys.exit(f"{instruction}: {found.status}, as {found.reason}")
        print(f"{instruction}: {found.element.id} at {found.element.point}")
        page.mouse.click(*found.element.point)

    click("the email field")
    page.keyboard.type("me@example.com")
    click("the password field")
    page.keyboard.type("correct horse")
    click("Click Sign in")
    click("Delete the invoice for Harbor Books")
    print("Left:", ", ".join(page.locator("td:nth-child(2)").all_inner_texts()))
