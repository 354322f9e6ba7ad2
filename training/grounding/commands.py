"""Reads training/commands."""

import csv
from dataclasses import dataclass

from training.run import TRAINING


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


def read_translations() -> list[Command]:
    """Each has its English labels, and then what it is called in other languages."""
    files = sorted(TRAINING.glob("commands/*.tsv"))
    lines = [line for file in files for line in file.read_text("utf-8").splitlines()[1:]]
    rows = csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
    return [Command(_entries(";".join([row[0]] * 3 + row)), [], []) for row in rows]


def _entries(field: str) -> list[str]:
    return [entry.strip() for entry in field.split(";") if entry.strip()]
