"""Finds near-identical images, by the perceptual hash of the paper's appendix A.1."""

from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy.cluster.hierarchy import DisjointSet
from scipy.fft import dctn

from pixeljev_core.engine import prepare
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.io.datasets import Case
from pixeljev_core.io.images import Picture
from pixeljev_core.runtime.progress import tracked

_NEAR_BITS = 4


def perceptual_hash(picture: Picture) -> int:
    grey = picture.to_pil(32).convert("L").resize((32, 32), Image.Resampling.LANCZOS)
    low = dctn(np.asarray(grey, float))[:8, :8].ravel()[1:]
    return int.from_bytes(np.packbits(low > np.median(low)).tobytes())


def groups_of(cases: Sequence[Case]) -> list[int]:
    """A number for each case, shared by cases with near-identical images. Checks every case."""
    hashes = {}
    for index, case in enumerate(tracked(cases, "Reading images")):
        try:
            picture = prepare(case.request).picture
        except InvalidRequest as error:
            raise InvalidRequest(f"{case.id}: {error}") from None
        if picture:
            hashes[index] = perceptual_hash(picture)
    distinct = np.array(list(set(hashes.values())), np.uint64)
    joined = DisjointSet(distinct.tolist())
    for value in distinct:
        for other in distinct[np.bitwise_count(distinct ^ value) <= _NEAR_BITS]:
            joined.merge(int(value), int(other))
    firsts = {joined[value]: index for index, value in reversed(hashes.items())}
    return [firsts[joined[hashes[i]]] if i in hashes else i for i in range(len(cases))]
