"""The PIXELJEV_* environment variables."""

import os
from pathlib import Path
from typing import Any

from pixeljev_core import Engine


def engine_from_environment() -> Engine:
    names = ("model", "profile", "device", "precision")
    options: dict[str, Any] = {
        name: os.getenv(f"PIXELJEV_{name.upper()}") or None for name in names
    }
    return Engine(**options)


def allowed_hosts(given: list[str] | None = None) -> tuple[str, ...]:
    return (*(given or ()), *os.getenv("PIXELJEV_ALLOW_HOSTS", "").replace(",", " ").split())


def allowed_folders(given: list[Path] | None = None) -> tuple[Path, ...] | None:
    """None if no folder is listed."""
    listed = filter(None, os.getenv("PIXELJEV_ALLOW_FOLDERS", "").split(os.pathsep))
    return tuple(Path(name).expanduser().resolve() for name in (*(given or ()), *listed)) or None
