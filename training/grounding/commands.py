"""Reads training/commands."""

import csv
from dataclasses import dataclass

from training.grounding.run import TRAINING


@dataclass(frozen=True)
class Command:
    labels: list[str]
    purposes: list[str]
    looks: list[str]


def read_commands() -> list[Command]:
    files = sorted(TRAINING.glob("commands/*.txt"))
    lines = [line for file in files for line in file.read_text("utf-8").splitlines() if line]
    return [Command(*map(_entries, line.split("|"))) for line in lines]


def read_conventions() -> list[Command]:
    """The commonest commands, whose looks are names in the open icon sets."""
    lines = (TRAINING / "icon_conventions.txt").read_text("utf-8").splitlines()
    fields = (line.split("|") for line in lines if not line.startswith("#"))
    return [
        Command(
            _entries(labels.replace(",", ";")),
            _entries(purposes),
            _entries(icons.replace(",", ";")),
        )
        for labels, purposes, icons in fields
    ]


def read_translations() -> list[tuple[list[str], list[str]]]:
    """English labels, and what they are called in other languages."""
    found = []
    for file in sorted(TRAINING.glob("commands/*.tsv")):
        lines = file.read_text("utf-8").splitlines()[1:]
        for english, *others in csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
            found.append((_entries(english), _entries(";".join(others))))
    return found


def _entries(field: str) -> list[str]:
    return [entry.strip() for entry in field.split(";") if entry.strip()]
