"""The PIXELJEV_* environment variables."""

import os

from pixeljev_core import Engine


def engine_from_environment() -> Engine:
    return Engine(
        *(os.getenv(f"PIXELJEV_{name}") or None for name in ("MODEL", "PROFILE", "DEVICE"))
    )


def hosts_from_environment() -> tuple[str, ...]:
    return tuple(os.getenv("PIXELJEV_ALLOW_HOSTS", "").replace(",", " ").split())
