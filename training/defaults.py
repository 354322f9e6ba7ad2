"""Writes fitted values into one of the package's files of defaults."""

import json
from pathlib import Path
from typing import Any


def save_defaults(file: Path, keys: tuple[str, ...], value: Any) -> None:
    part = whole = json.loads(file.read_text())
    for key in keys[:-1]:
        part = part[key]
    part[keys[-1]] = json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 3))
    file.write_text(json.dumps(whole, indent=2) + "\n")
