"""Renders applications as labelled screens: python -m training.screens APP... --out DIR

Each APP is a folder under training/apps. DIR gets images/, snapshots/, and a select.jsonl of all
that has been rendered into it.
"""

import argparse
import json
import shutil
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, sync_playwright

from training.markup import plain
from training.screens.apps import read_app, running
from training.screens.capture import capture
from training.screens.cases import Written, check_stamp, read_written, target


def render(browser: Browser, folder: Path, out: Path, restamp: bool) -> None:
    rows = []
    with running(folder, out / "work" / folder.name) as address:
        for name, screen in read_app(folder).screens.items():
            file, stem = folder / f"{name}.cases", f"{folder.name}-{name}"
            cases = read_written(file) if file.exists() else []
            shot = capture(browser, address, screen, {ref for c in cases for ref in c.refs})
            paths = {"image": f"images/{stem}.png", "snapshot": f"snapshots/{stem}.yaml"}
            (out / paths["image"]).write_bytes(shot.png)
            (out / paths["snapshot"]).write_text(shot.snapshot, "utf-8")
            print(f"{stem}: {len(cases)} cases")
            if cases:
                check_stamp(file, shot.snapshot, restamp)
            for number, case in enumerate(cases, 1):
                if case.refs and shot.unclickable.issuperset(case.refs):
                    print(f"  left out, as the DOM says that it cannot be clicked: {case}")
                    continue
                names = {"id": f"{stem}-{number}", "app": folder.name}
                rows.append(names | paths | _labels(case, shot.snapshot, screen.scale))
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    (out / "rows" / f"{folder.name}.jsonl").write_text(lines, "utf-8")


def _labels(case: Written, snapshot: str, scale: float) -> dict[str, Any]:
    boxes = [box for ref in case.refs if (box := target(snapshot, ref, scale))]
    return {
        "instruction": plain(case.tagged),
        "kind": case.kind,
        "answer": case.refs,
        "target": boxes[0] if boxes else None,
        "other_targets": boxes[1:],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("apps", type=Path, nargs="+")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--stamp", action="store_true", help="record what the refs stand for")
    given = parser.parse_args()
    out = given.out.resolve()
    for part in ("images", "snapshots", "rows"):
        (out / part).mkdir(parents=True, exist_ok=True)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for folder in given.apps:
            render(browser, folder, out, given.stamp)
    parts = sorted((out / "rows").iterdir())
    (out / "select.jsonl").write_bytes(b"".join(part.read_bytes() for part in parts))


if __name__ == "__main__":
    main()
