"""The PIXELJEV_* environment variables."""

import os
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
