"""Reads tagged instructions, and checks files of them: python -m training.markup FILE...

training/instructions/README.md describes the markup.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pixeljev_core.models.tags import RELATIONS, TAGS

_CLAUSE = re.compile(r"\[(\S+) ([^\[\]]+)\]|([^\[\]]+)")
_SPAN = re.compile(r"\{(\S+) ([^{}]+)\}|([^{}]+)")


@dataclass(frozen=True)
class Span:
    text: str
    tag: str | None
    relation: str | None
    clause: int
    """Tells two neighbouring clauses with one relation apart."""


Line = list[Span]


def spans_of(line: str) -> Line:
    spans = []
    for clause, (relation, content) in enumerate(_pieces(_CLAUSE, line, RELATIONS)):
        spans += [Span(text, tag, relation, clause) for tag, text in _pieces(_SPAN, content, TAGS)]
    return spans


def plain(line: str) -> str:
    return text_of(spans_of(line))


def text_of(line: Line) -> str:
    return "".join(span.text for span in line)


def _pieces(
    pattern: re.Pattern[str], text: str, names: Sequence[str]
) -> Iterator[tuple[str | None, str]]:
    if pattern.sub("", text):
        raise ValueError("has a bracket that is nested, empty or not closed")
    for name, marked, unmarked in pattern.findall(text):
        if name and name not in names:
            raise ValueError(f"has the unknown name {name!r}")
        yield name or None, marked or unmarked


if __name__ == "__main__":
    for file in sys.argv[1:]:
        lines = Path(file).read_text("utf-8").splitlines()
        for number, each in enumerate(lines, 1):
            try:
                spans_of(each)
            except ValueError as error:
                print(f"{file}:{number}: {error}: {each}")
        print(f"{file}: {len(lines)} lines")
