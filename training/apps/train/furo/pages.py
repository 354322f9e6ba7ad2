"""Writes the pages that only fill the sidebar."""

from pathlib import Path

PAGES = {
    "Tidepool": ["Overview", "Installation", "Quickstart", "Guides", "Reference", "Changelog"],
    "Guides": ["Scheduling", "Retries"],
    "Reference": ["Commands", "Settings"],
}
PAGES["Tidepool"] += ["Troubleshooting", "Contributing", "License"]

for title in {"Tidepool"}.union(*PAGES.values()) - {"Installation"}:
    tree = "".join(f"   {child.lower()}\n" for child in PAGES.get(title, []))
    name = "index" if title == "Tidepool" else title.lower()
    Path(f"docs/{name}.rst").write_text(f"{title}\n{'=' * len(title)}\n\n.. toctree::\n\n{tree}")
