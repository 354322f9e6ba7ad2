"""Results for people to read in a terminal."""

import sys

from rich.console import Console
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from pixeljev_core import Decision, Screen, Selection

_COLOURS = {"confident": "green", "unsure": "yellow", "absent": "red"}
_ROWS = 6


def print_decision(screen: Screen, decision: Decision) -> None:
    console, colour = Console(), _COLOURS[decision.status]
    headline = Text.assemble((decision.status, f"bold {colour}"), "  ", plain(decision.choice))
    if isinstance(decision, Selection) and decision.element and decision.element.point:
        headline.append("  click at {:g}, {:g}".format(*decision.element.point))
    if decision.reason:
        headline.append(plain(f"  ({decision.reason})"))
    console.print(headline)

    table = Table.grid(padding=(0, 2))
    ranked = screen.ranked_by(decision)
    for candidate in ranked[:_ROWS]:
        share = decision.probabilities[candidate.id]
        bar = ProgressBar(1, share, width=24, complete_style=colour, finished_style=colour)
        table.add_row(
            plain(candidate.id), bar, f"{share:6.1%}", plain(candidate.description or "")[:50]
        )
    console.print(table)
    if len(ranked) > _ROWS:
        console.print(f"and {len(ranked) - _ROWS} more", highlight=False)


def plain(value: object) -> Text:
    """Text from a page or a file, with no power over the terminal."""
    return Text("".join(c if c.isprintable() else " " for c in str(value)))


def print_table(rows: list[list[str]], headed: bool = True) -> None:
    table = Table(*rows[0] if headed else (), box=None, show_header=headed, pad_edge=False)
    for row in rows[headed:]:
        table.add_row(*map(plain, row))
    # A file or a pipe has no width, and rows that are folded to 80 columns cannot be searched.
    console = Console(width=None if sys.stdout.isatty() else 400)
    with console.capture() as captured:
        console.print(table)
    print(*map(str.rstrip, captured.get().splitlines()), sep="\n")
