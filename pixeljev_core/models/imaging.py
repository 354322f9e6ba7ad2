"""Operations on a screenshot's pixels that the text reader, the icon model and SigLIP share."""

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Rects = NDArray[np.int32]

EDGE = 24  # grey levels: above JPEG noise, below the contrast of placeholder text


def foreground(pixels: Pixels) -> Pixels:
    """Contrast with the ground, from 0 to 255, which makes light and dark themes look alike."""
    contrast = strongest(cv2.absdiff(pixels, _ground(pixels, *pixels.shape[:2])))
    return np.asarray(cv2.convertScaleAbs(contrast, alpha=255 / max(int(contrast.max()), EDGE)))


def shrunk(pixels: Pixels, most: int) -> Pixels:
    if (scale := most / max(pixels.shape)) >= 1:
        return pixels
    return resized(pixels, *(max(1, round(side * scale)) for side in pixels.shape[1::-1]))


def squared(pixels: Pixels) -> Pixels:
    """A crop in the middle of a square of its own ground colour."""
    pixels = shrunk(pixels, 448)
    height, width = pixels.shape[:2]
    side = max(height, width)
    square = _ground(pixels, side, side)
    top, left = (side - height) // 2, (side - width) // 2
    square[top : top + height, left : left + width] = pixels
    return square


def _ground(pixels: Pixels, height: int, width: int) -> Pixels:
    """A sheet of the median colour."""
    rows, columns = (max(1, side // 32) for side in pixels.shape[:2])
    colours = np.sort(pixels[::rows, ::columns].reshape(-1, 3), axis=0, kind="stable")
    return np.tile(colours[len(colours) // 2], (1, width, 1)).repeat(height, axis=0)


def components(mask: NDArray[np.bool_]) -> Rects:
    stats = np.asarray(cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:, :4], np.int32)
    stats[:, 2:] += stats[:, :2]
    return stats


def strongest(channels: cv2.typing.MatLike) -> Pixels:
    red, green, blue = cv2.split(channels)
    return np.asarray(cv2.max(cv2.max(red, green), blue))


def resized(marks: Pixels, width: int, height: int) -> Pixels:
    method = cv2.INTER_AREA if height < marks.shape[0] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(marks, (width, height), interpolation=method))
