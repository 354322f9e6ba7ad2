"""What differs between backbones, as one record for each family."""

from dataclasses import dataclass, field
from typing import Any

PIXEL_BUDGET = 262_144  # the paper's


@dataclass(frozen=True)
class Family:
    name: str
    model_types: tuple[str, ...] = ()
    answer_prefix: str = ""
    """Typed for the model, so that its next token is the letter."""
    image_options: dict[str, Any] = field(default_factory=dict)
    """For the image processor, to hold it to the pixel budget."""
    pixels_per_token: int | None = None
    reads: int = 8
    """How many options the model compares reliably. `auto` shortlists longer lists."""
    multilingual: bool = False


FAMILIES = (
    Family(
        "qwen3.5",
        ("qwen3_5",),
        image_options={"size": {"shortest_edge": 65_536, "longest_edge": PIXEL_BUDGET}},
        pixels_per_token=32 * 32,
        reads=52,
        multilingual=True,
    ),
    Family(
        "smolvlm",
        ("idefics3", "smolvlm"),
        answer_prefix=" Answer:",
        image_options={"do_image_splitting": False, "size": {"longest_edge": 512}},
        reads=5,
    ),
)
GENERIC = Family("generic")


def family_of(model_type: str) -> Family:
    return next((family for family in FAMILIES if model_type in family.model_types), GENERIC)
