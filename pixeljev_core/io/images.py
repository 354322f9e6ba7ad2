"""The one image loader: anything a caller has, to the pixels that a viewer would show."""

import hashlib
import io
import os
import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, ImageOps, ImageStat, UnidentifiedImageError

from pixeljev_core import limits
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.io.sources import ANYWHERE, Access, read_source
from pixeljev_core.runtime.cache import Cache

pillow_heif.register_heif_opener()
# Pillow warns from 89 megapixels up, which is within our own limit.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF", "ICO", "PPM", "JPEG2000")


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright, opaque 8-bit RGB, with the hash that identifies those pixels."""

    pixels: NDArray[np.uint8]

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    @cached_property
    def sha256(self) -> str:
        digest = hashlib.sha256(f"{self.size}".encode())
        digest.update(np.ascontiguousarray(self.pixels).data)
        return digest.hexdigest()

    def as_square(self, side: int) -> NDArray[np.uint8]:
        """Stretched to the size that an encoder takes."""
        return np.asarray(self.to_pil(side).resize((side, side), Image.Resampling.BICUBIC))

    def to_pil(self, detail: int | None = None) -> Image.Image:
        """The picture, cheaply shrunk if both sides are many times `detail` pixels long."""
        image = Image.fromarray(self.pixels)
        factor = min(self.size) // (2 * detail) if detail else 1
        return image.reduce(factor) if factor > 1 else image


ImageSource = str | os.PathLike[str] | bytes | Image.Image | Picture

_decoded: Cache[Picture] = Cache(64 * 2**20, lambda picture: picture.pixels.nbytes)


def load_image(source: ImageSource, access: Access = ANYWHERE) -> Picture:
    if isinstance(source, Picture):
        return source
    if isinstance(source, Image.Image):
        return _decode(source, access.pixels)
    if isinstance(source, str | os.PathLike):
        location = source if isinstance(source, str) else Path(source)
        source = read_source(location, access, "image", limits.FILE_BYTES)
    if not isinstance(source, bytes | bytearray):
        raise InvalidRequest("image: must be a path, a URL, bytes, a PIL image or None")
    if len(source) > limits.FILE_BYTES:
        raise InvalidRequest(f"image: is over the limit of {limits.FILE_BYTES // 2**20} MiB")
    data = bytes(source)
    return _decoded.get(
        (hashlib.sha256(data).digest(), access.pixels), lambda: _decode(data, access.pixels)
    )


def _decode(source: bytes | Image.Image, most_pixels: int) -> Picture:
    try:
        image = (
            Image.open(io.BytesIO(source), formats=FORMATS) if isinstance(source, bytes) else source
        )
        if image.width * image.height > most_pixels:
            raise Image.DecompressionBombError
        if not image.width * image.height:
            raise ValueError("it has no pixels")
        return Picture(np.asarray(_as_seen(image)))
    except Image.DecompressionBombError:
        most = most_pixels // 10**6
        raise InvalidRequest(f"image: is over the limit of {most} megapixels; shrink it") from None
    except UnidentifiedImageError:
        raise InvalidRequest(f"image: is not an image; use {', '.join(FORMATS)}") from None
    except Exception as error:  # Pillow's decoders report damage with many kinds of exception.
        raise InvalidRequest(f"image: is damaged or cut short ({error}); save it again") from None


def _as_seen(image: Image.Image) -> Image.Image:
    image.load()
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        image = _to_8_bits(image)
    if image.mode == "CMYK" and (icc := image.info.get("icc_profile")):
        srgb = ImageCms.createProfile("sRGB")
        image = ImageCms.profileToProfile(image, io.BytesIO(icc), srgb, outputMode="RGB") or image
    if image.has_transparency_data:
        image = _on_a_ground(image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _to_8_bits(image: Image.Image) -> Image.Image:
    values = np.nan_to_num(np.asarray(image, np.float32))
    peak = float(values.max())
    if image.mode.startswith("I;16"):
        white = 65535.0
    else:  # 32-bit modes declare no range, so take the smallest usual one that holds the values.
        white = next((usual for usual in (1.0, 255.0, 65535.0) if peak <= usual), peak)
    grey = Image.fromarray((values * (255 / white)).clip(0, 255).round().astype(np.uint8))
    if (clear := image.info.get("transparency")) is not None:
        grey.putalpha(Image.fromarray(values != clear).convert("L"))
    return grey


def _on_a_ground(image: Image.Image) -> Image.Image:
    """White behind the picture, or dark grey where the picture itself is nearly white."""
    alpha = image.getchannel("A")
    if alpha.getextrema() == (255, 255):
        return image
    is_light = alpha.getbbox() and ImageStat.Stat(image.convert("L"), alpha).mean[0] > 235
    ground = Image.new("RGB", image.size, (48, 48, 48) if is_light else "white")
    ground.paste(image, mask=alpha)
    return ground
