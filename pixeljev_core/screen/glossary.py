"""What common commands are also called, what they are for and which icons stand for them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Command:
    labels: tuple[str, ...]
    purposes: tuple[str, ...]
    icons: tuple[str, ...]


@cache
def commands() -> list[Command]:
    lines = Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines()
    rows = (line.split("|") for line in lines if not line.startswith("#"))
    return [
        Command(_split(labels, ","), _split(purposes, ";"), _split(icons, ","))
        for labels, purposes, icons in rows
    ]


def _split(field: str, separator: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in field.split(separator) if part.strip())
