"""What common commands are also called, what they are for and which icons stand for them."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pixeljev_core.text import words


@dataclass(frozen=True)
class Command:
    labels: tuple[str, ...]
    purposes: tuple[str, ...]
    icons: tuple[str, ...]


@cache
def commands() -> list[Command]:
    return [
        Command(_split(labels, ","), _split(purposes, ";"), _split(icons, ","))
        for labels, purposes, icons in _rows("glossary.txt")
    ]


def in_english(name: str) -> list[str]:
    """What a command with just this name in another language can be. "Annuler" is two."""
    return translations().get(words(name), [])


@cache
def translations() -> dict[tuple[str, ...], list[str]]:
    found = defaultdict(list)
    for english, names in _rows("translations.txt"):
        for name in dict.fromkeys(map(words, _split(names, ","))):
            found[name].append(english.strip())
    return dict(found)


def _rows(name: str) -> list[list[str]]:
    lines = Path(__file__).with_name(name).read_text("utf-8").splitlines()
    return [line.split("|") for line in lines if not line.startswith("#")]


def _split(field: str, separator: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in field.split(separator) if part.strip())
