"""PixelJev: an image, an instruction and candidates go in, and one candidate's id comes out."""

from pixeljev_core.contract import Candidate, Decision, Element, Provenance, Request, Selection
from pixeljev_core.engine import Engine
from pixeljev_core.errors import InvalidRequest, PixelJevError

__all__ = [
    "Candidate",
    "Decision",
    "Element",
    "Engine",
    "InvalidRequest",
    "PixelJevError",
    "Provenance",
    "Request",
    "Selection",
]
