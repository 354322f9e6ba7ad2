"""Reads the UI trees that agents already have. To add a format, add a module and a case here.

A page can show text in any format, so a format is known by how the whole starts, and never by
something that is found further in.
"""

import json
import os
import re
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from pixeljev_core import limits
from pixeljev_core.contract import Candidate
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.io.sources import ANYWHERE, Access, is_file, is_inline, read_text
from pixeljev_core.snapshots import (
    android,
    browser_use,
    devtools,
    ios,
    omniparser,
    playwright,
    playwright_mcp,
)
from pixeljev_core.snapshots.nodes import Snapshot
from pixeljev_core.snapshots.roles import ARIA
from pixeljev_core.snapshots.typed_text import drop_typed_text

_XML_ROOT = re.compile(r"<(hierarchy|AppiumAUT|XCUIElementTypeApplication)\b")
_YAML_ITEM = re.compile(r"(?:\s*(?:#|---).*\n)*+\s*- ['\w]")
_JSON = re.compile(r'\s*(\{|\[\s*[{"\]])')


def load(source: str | os.PathLike[str], access: Access = ANYWHERE) -> tuple[str, bool]:
    """A snapshot's text, and whether it is from a file that the caller could not read itself."""
    location = locate(source)
    if location is None:
        return _tidied(str(source)), False
    text = read_text(location, access, "snapshot", limits.SNAPSHOT_BYTES)
    return text, is_file(location) and not access.is_trusted


def parse(text: str, is_guarded: bool) -> Snapshot | list[Any]:
    """A tree, or a JSON list of candidates as it stands."""
    found = _parse(text)
    # Candidates come back in the result, and a list of ids and texts could be any file's.
    if isinstance(found, list) and is_guarded and not _are_ui_elements(found):
        raise InvalidRequest(
            "snapshot: a JSON file must list UI elements as {id, box}, with any of description, "
            "role and context; send other candidates as `elements`"
        )
    return found


def locate(source: str | os.PathLike[str]) -> str | Path | None:
    """The path or URL that holds the snapshot, or None if `source` is the snapshot itself."""
    if not isinstance(source, str):
        return Path(source)
    text = _tidied(source)
    if len(text) > limits.SNAPSHOT_BYTES:
        raise InvalidRequest(f"snapshot: is over the limit of {limits.SNAPSHOT_BYTES // 2**20} MiB")
    if not is_inline(text):
        return text
    # A listing of browser-use may start with the page's own text.
    if browser_use.TAG.search(text) or browser_use.NAMED.search(text):
        return None
    link = playwright_mcp.linked_file(text)
    return Path(link) if link else None


def _tidied(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n")


def _parse(text: str) -> Snapshot | list[Any]:
    try:
        found = _in_its_format(text)
        if isinstance(found, Snapshot):
            drop_typed_text(found.root)
        return found
    except InvalidRequest:
        raise
    except json.JSONDecodeError as error:
        raise InvalidRequest(f"snapshot: is not valid JSON ({error})") from None
    except (ValueError, TypeError, LookupError, AttributeError, StopIteration, RecursionError):
        raise InvalidRequest("snapshot: has an entry that its format does not allow") from None


def _in_its_format(text: str) -> Snapshot | list[Any]:
    # Only browser-use writes a page's text bare, so only its listings can start like any other's.
    elements, others = devtools.split(text)
    rest = "\n".join(others)
    if browser_use.TAG.search(rest):
        return browser_use.read(text)
    xml = _XML_ROOT.search(text)
    before_xml = text[: xml.start()] if xml else text
    if browser_use.NAMED.search(rest) and browser_use.NAMED.search(before_xml):
        return browser_use.read(text)

    tree = playwright_mcp.inline_snapshot(text) or text
    if _YAML_ITEM.match(tree):
        return playwright.from_yaml(tree)
    if _JSON.match(tree):
        return _from_json(json.loads(tree))
    if devtools.ELEMENT.search(before_xml):
        return devtools.read(elements, others)
    if xml:
        return _from_xml(text, xml)
    raise InvalidRequest(
        "snapshot: is in no known format; send a Playwright aria snapshot, a chrome-devtools-mcp "
        "or browser-use listing, Android or iOS XML, OmniParser's list, or JSON [{id, box}]"
    )


def _from_json(data: Any) -> Snapshot | list[Any]:
    if isinstance(data, dict):
        lists = [data[k] for k in ("parsed_content_list", "elements", "candidates") if k in data]
        data = lists[0] if lists else [data] if "role" in data else None
    if not isinstance(data, list):
        raise InvalidRequest("snapshot: JSON must be a list of elements, such as [{id, box}]")
    entries = [entry for entry in data if isinstance(entry, dict)]
    if any("bbox" in entry for entry in entries):
        return omniparser.from_json(data)
    if any("role" in entry and "id" not in entry for entry in entries):
        return playwright.from_json(data)
    return data


def _are_ui_elements(entries: list[Any]) -> bool:
    if not all(isinstance(e, dict) and e.keys() <= Candidate.model_fields.keys() for e in entries):
        return False
    return any(entry.get("box") or str(entry.get("role")) in ARIA for entry in entries)


def _from_xml(text: str, start: re.Match[str]) -> Snapshot:
    # Shells and adb put lines before and after the document.
    end = text.rfind(f"</{start[1]}>")
    try:
        top = fromstring(text[start.start() : end + len(start[1]) + 3 if end > 0 else None])
    except (ParseError, DefusedXmlException) as error:
        raise InvalidRequest(f"snapshot: is not whole, valid XML ({error})") from None
    return android.read(top) if start[1] == "hierarchy" else ios.read(top)
