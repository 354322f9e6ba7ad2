"""Finds the snapshot in a reply of Playwright MCP.

Some of a reply's sections quote the page line by line, as a dialog's message and the console do.
A page can write a heading there, so a snapshot counts only if no such section comes before it.
"""

import re

from pixeljev_core.errors import InvalidRequest

_START = re.compile(r"\s*(?:### |- Page URL: )")
_HEADING = re.compile(r"^(?:### Snapshot(?: r\d+)?|- Page Snapshot:?)\n", re.M)
_SAFE_SECTIONS = {"Ran Playwright code", "Open tabs", "Page", "Page state"}
_SECTIONS = _SAFE_SECTIONS | {"Error", "Result", "Modal state", "Events"}
_LINK = re.compile(r"- \[Snapshot\]\((.+)\)$", re.M)
_FENCED = re.compile(r"\s*```(?:yaml|json)?\n(.*?)^```", re.M | re.S)


def snapshot_section(text: str) -> str:
    """What follows the snapshot's heading, or the whole text if it is not a reply."""
    if not _START.match(text):
        return text
    before, *sections = _HEADING.split(text)
    titles = set(re.findall(r"^\s?### (.*)", before, re.M))
    if not sections and not titles & _SECTIONS:
        return text
    if len(sections) != 1 or not titles <= _SAFE_SECTIONS:
        raise InvalidRequest(
            "snapshot: this reply has no snapshot, or none that the page could not have forged; "
            "handle any dialog, and send the reply of browser_snapshot"
        )
    return sections[0]


def linked_file(text: str) -> str | None:
    section = snapshot_section(text)
    link = _LINK.match(section) if section != text else None
    return link[1] if link else None


def inline_snapshot(text: str) -> str | None:
    block = _FENCED.match(snapshot_section(text))
    return block[1] if block else None
