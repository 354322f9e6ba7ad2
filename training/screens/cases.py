"""A screen's written cases: a line of `kind | refs | instruction` for each."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from training.markup import plain

KINDS = ("name", "icon", "purpose", "anchor", "spatial", "field", "look", "logic", "absent")
_STAMP = "# answers: "


@dataclass(frozen=True)
class Written:
    kind: str
    refs: tuple[str, ...]
    tagged: str


def read_written(file: Path) -> list[Written]:
    cases = []
    for number, line in enumerate(file.read_text("utf-8").splitlines(), 1):
        if line.strip() and not line.startswith("#"):
            try:
                kind, refs, tagged = map(str.strip, line.split("|", 2))
                plain(tagged)
                if kind not in KINDS:
                    raise ValueError(f"has the unknown kind {kind!r}")
            except ValueError as error:
                raise ValueError(f"{file}:{number}: {error}") from None
            cases.append(Written(kind, tuple(refs.replace(",", " ").strip("-").split()), tagged))
    return cases


def entry(snapshot: str, ref: str) -> str:
    """The snapshot's line for a ref."""
    if not (found := re.search(rf"^.*\[ref={ref}\].*", snapshot, re.M)):
        raise ValueError(f"{ref} is not in the snapshot")
    return found[0].strip()


def target(snapshot: str, ref: str, scale: float) -> list[float] | None:
    """In image pixels. A box in a frame is relative to that, and is left out."""
    box = re.search(r"\[box=(.+?)\]", entry(snapshot, ref))
    if not box or ref.startswith("f") and "- iframe" in snapshot:
        return None
    x, y, width, height = (scale * float(number) for number in box[1].split(","))
    return [x, y, x + width, y + height] if width and height else None


def check_stamp(file: Path, snapshot: str, restamp: bool) -> None:
    """Refs are places in the tree, so a file records a hash of the elements that they stood for."""
    refs = sorted({ref for case in read_written(file) for ref in case.refs})
    elements = [entry(snapshot, ref).partition(" [")[0] for ref in refs]
    stamp = _STAMP + hashlib.sha256(repr((refs, elements)).encode()).hexdigest()[:12]
    lines = file.read_text("utf-8").splitlines()
    if restamp:
        rest = [line for line in lines if not line.startswith(_STAMP)]
        file.write_text("\n".join([stamp, *rest, ""]), "utf-8")
    elif stamp not in lines:
        raise ValueError(f"{file}: its refs stand for other elements now; check them, and --stamp")
