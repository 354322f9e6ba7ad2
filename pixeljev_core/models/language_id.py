"""Notices an instruction that is not in English."""

from functools import cache
from typing import Any

from pixeljev_core.text import words

# What the multilingual sentence encoder was trained on.
READABLE = frozenset(
    """
    ar bg ca cs da de el es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr ms my
    nb nl no pl pt ro ru sk sl sq sr sv th tr uk ur vi zh
    """.split()  # noqa: SIM905
)
_ENGLISH = frozenset(
    """
    the what which this that how click tap press select choose type open with from and for my
    """.split()  # noqa: SIM905
)


def foreign_language(text: str) -> str | None:
    """The language's ISO code. None for English, and for text that is too short to tell."""
    if _ENGLISH.intersection(words(text)):
        return None
    code, certainty = _identifier().classify(text)
    needed = 0.9 if text.isascii() else 0
    return str(code) if code != "en" and certainty > needed else None


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
