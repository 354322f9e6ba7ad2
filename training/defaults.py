"""Writes fitted values into the package's defaults."""

import json
from typing import Any

from pixeljev_core.mixing import DEFAULTS_FILE


def save_defaults(path: tuple[str, ...], value: Any) -> None:
    part = whole = json.loads(DEFAULTS_FILE.read_text())
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 3))
    DEFAULTS_FILE.write_text(json.dumps(whole, indent=2) + "\n")
