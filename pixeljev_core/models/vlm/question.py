"""What the language model is asked."""

from collections.abc import Sequence
from dataclasses import dataclass

from pixeljev_core.io.images import Picture


@dataclass(frozen=True)
class Question:
    picture: Picture | None
    instruction: str
    options: Sequence[str]
