"""PixelJev: an image, an instruction and candidates go in, and one candidate's id comes out.

What `__all__` lists is public, here and in `batch`, `evaluation` and `fitting`. Those three are
imported on demand, as they are slow to load.
"""

from pixeljev_core import limits
from pixeljev_core.contract import (
    Candidate,
    Decision,
    Element,
    Method,
    Provenance,
    Request,
    Selection,
    as_candidates,
)
from pixeljev_core.engine import Engine
from pixeljev_core.errors import InvalidRequest, PixelJevError, explain
from pixeljev_core.geometry import BoxFormat
from pixeljev_core.io.images import Picture, load_image
from pixeljev_core.io.sources import Access, decode_base64, decode_text, read_json
from pixeljev_core.models.hub import downloads
from pixeljev_core.runtime.cancellation import cancelled_when
from pixeljev_core.screen.drawing import draw
from pixeljev_core.screen.reading import read_screen
from pixeljev_core.screen.table import Screen

__all__ = [
    "Access",
    "BoxFormat",
    "Candidate",
    "Decision",
    "Element",
    "Engine",
    "InvalidRequest",
    "Method",
    "Picture",
    "PixelJevError",
    "Provenance",
    "Request",
    "Screen",
    "Selection",
    "as_candidates",
    "batch",
    "cancelled_when",
    "decode_base64",
    "decode_text",
    "downloads",
    "draw",
    "evaluation",
    "explain",
    "fitting",
    "limits",
    "load_image",
    "read_json",
    "read_screen",
]
