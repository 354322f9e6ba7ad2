"""Reads the UI trees that agents already have. To add a format, add a module and a case here."""

import json
import os
import re
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from pixeljev_core import limits
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.io.sources import ANYWHERE, Access, read_text
from pixeljev_core.snapshots import android, browser_use, devtools, ios, omniparser, playwright
from pixeljev_core.snapshots.nodes import Snapshot

_FENCED = re.compile(r"^```(?:yaml|json)?\n(.*?)^```", re.M | re.S)
_LINKED = re.compile(r"^### Snapshot.*\n- \[Snapshot\]\((.+)\)$", re.M)
_XML_ROOT = re.compile(r"<(hierarchy|AppiumAUT|XCUIElementTypeApplication)\b")
_YAML_ITEM = re.compile(r"(?:\s*(?:#|---).*\n)*+\s*- ['\w]")


def snapshot_text(source: str | os.PathLike[str], access: Access = ANYWHERE) -> str:
    """A snapshot's text, given that text, its path, or a Playwright MCP reply that links to it."""
    if isinstance(source, str):
        source = source.lstrip("\ufeff").replace("\r\n", "\n")
        if len(source) > limits.SNAPSHOT_BYTES:
            raise InvalidRequest(
                f"snapshot: is over the limit of {limits.SNAPSHOT_BYTES // 2**20} MiB"
            )
        if link := _LINKED.search(source):
            source = link[1]
        elif "\n" in source.strip() or re.match(r"\s*(- |[\[{<*]|uid=|$)", source):
            return source
    location = source if isinstance(source, str) else Path(source)
    return read_text(location, access, "snapshot", limits.SNAPSHOT_BYTES)


def parse(text: str) -> Snapshot | Any:
    """A tree, or plain JSON candidates as they stand."""
    try:
        return _parse(text)
    except InvalidRequest:
        raise
    except json.JSONDecodeError as error:
        raise InvalidRequest(f"snapshot: is not valid JSON ({error})") from None
    except (ValueError, TypeError, LookupError, AttributeError, StopIteration, RecursionError):
        raise InvalidRequest("snapshot: has an entry that its format does not allow") from None


def _parse(text: str) -> Snapshot | Any:
    if _YAML_ITEM.match(text) and not re.search("^```", text, re.M):
        return playwright.from_yaml(text)
    if re.match(r'\s*(\{|\[\s*[{"\]])', text):
        return _from_json(json.loads(text))
    if blocks := [b for b in _FENCED.findall(text) if _YAML_ITEM.match(b) or b.startswith("[")]:
        return _parse(blocks[-1])
    if devtools.ELEMENT.search(text):
        return devtools.read(text)
    if browser_use.ELEMENT.search(text):
        return browser_use.read(text)
    if start := _XML_ROOT.search(text):
        return _from_xml(text, start)
    raise InvalidRequest(
        "snapshot: is in no known format; send a Playwright aria snapshot, a chrome-devtools-mcp "
        "or browser-use listing, Android or iOS XML, OmniParser's list, or JSON [{id, box}]"
    )


def _from_json(data: Any) -> Snapshot | Any:
    if isinstance(data, dict):
        lists = [data[k] for k in ("parsed_content_list", "elements", "candidates") if k in data]
        data = lists[0] if lists else [data] if "role" in data else data
    entries = [entry for entry in data if isinstance(entry, dict)]
    if any("bbox" in entry for entry in entries):
        return omniparser.from_json(data)
    if any("role" in entry and "id" not in entry for entry in entries):
        return playwright.from_json(data)
    return data


def _from_xml(text: str, start: re.Match[str]) -> Snapshot:
    # Shells and adb put lines before and after the document.
    end = text.rfind(f"</{start[1]}>")
    try:
        top = fromstring(text[start.start() : end + len(start[1]) + 3 if end > 0 else None])
    except (ParseError, DefusedXmlException) as error:
        raise InvalidRequest(f"snapshot: is not whole, valid XML ({error})") from None
    return android.read(top) if start[1] == "hierarchy" else ios.read(top)
