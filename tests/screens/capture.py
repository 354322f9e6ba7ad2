"""Capture a screenshot and an accessibility snapshot of each page in pages/.

Run it with Playwright installed, `chromium` on the PATH and the Liberation Sans font:

    python tests/screens/capture.py

It overwrites images/NAME.png and snapshots/NAME.yaml.
"""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

HERE = Path(__file__).resolve().parent

# Name: viewport width and height in CSS pixels, then the device scale.
SCREENS = {
    "mail": (1100, 700, 1),
    "settings": (1100, 700, 1),
    "admin": (1100, 700, 1),
    "shop": (1100, 700, 1),
    "dialog": (1100, 700, 2),
    "player": (390, 760, 2),
}


def main() -> None:
    chromium = shutil.which("chromium")
    if chromium is None:
        raise SystemExit("chromium is not on the PATH")
    (HERE / "images").mkdir(exist_ok=True)
    (HERE / "snapshots").mkdir(exist_ok=True)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        for name, (width, height, scale) in SCREENS.items():
            page = browser.new_page(
                viewport={"width": width, "height": height}, device_scale_factor=scale
            )
            page.goto((HERE / "pages" / f"{name}.html").as_uri())
            page.screenshot(path=HERE / "images" / f"{name}.png")
            snapshot = page.aria_snapshot(mode="ai", boxes=True)
            (HERE / "snapshots" / f"{name}.yaml").write_text(snapshot + "\n", encoding="utf-8")
            page.close()
        browser.close()


if __name__ == "__main__":
    main()
