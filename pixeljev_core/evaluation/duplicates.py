"""Finds near-identical images, by the perceptual hash of the paper's appendix A.1."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.cluster.hierarchy import DisjointSet
from scipy.fft import dctn

from pixeljev_core.engine import prepare
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.io.datasets import Case, ScreenCase
from pixeljev_core.io.images import Picture, load_image
from pixeljev_core.runtime.progress import tracked

_NEAR_BITS = 4


def perceptual_hash(picture: Picture) -> int:
    grey = picture.to_pil(32).convert("L").resize((32, 32), Image.Resampling.LANCZOS)
    low = dctn(np.asarray(grey, float))[:8, :8].ravel()[1:]
    return int.from_bytes(np.packbits(low > np.median(low)).tobytes())


def groups_of(cases: Sequence[Case]) -> list[int]:
    """A number for each case, shared by cases with near-identical images or with one snapshot.

    It also checks every image and every question, so that a long run does not end at a bad one.
    """
    hashes, snapshots, groups = {}, dict[object, int](), list(range(len(cases)))
    for index, case in enumerate(tracked(cases, "Reading images")):
        try:
            picture = _checked_picture(case)
        except InvalidRequest as error:
            raise InvalidRequest(f"{case.id}: {error}") from None
        if picture:
            hashes[index] = perceptual_hash(picture)
        elif isinstance(case, ScreenCase) and isinstance(case.request.elements, str | Path):
            groups[index] = snapshots.setdefault(case.request.elements, index)
    distinct = np.array(list(set(hashes.values())), np.uint64)
    joined = DisjointSet(distinct.tolist())
    for value in distinct:
        for other in distinct[np.bitwise_count(distinct ^ value) <= _NEAR_BITS]:
            joined.merge(int(value), int(other))
    firsts = {joined[value]: index for index, value in reversed(hashes.items())}
    return [firsts[joined[hashes[i]]] if i in hashes else group for i, group in enumerate(groups)]


def _checked_picture(case: Case) -> Picture | None:
    if not isinstance(case, ScreenCase):
        return prepare(case.request).picture
    return None if case.request.image is None else load_image(case.request.image)
