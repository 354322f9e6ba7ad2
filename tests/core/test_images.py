import base64
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pixeljev_core import InvalidRequest, limits
from pixeljev_core.io.images import load_image
from pixeljev_core.io.sources import Access
from tests.pictures import encoded, noise


def test_every_kind_of_source_gives_the_same_pixels(tmp_path):
    image, path = noise(0), tmp_path / "a b%.png"
    image.save(path)
    wrapped = base64.encodebytes(encoded(image, "WEBP", lossless=True)).decode()
    sources = [
        path,
        str(path),
        path.as_uri(),
        path.read_bytes(),
        f"data:image/webp;base64,{wrapped}",
    ]
    assert {load_image(source).sha256 for source in sources} == {load_image(image).sha256}


def test_exif_rotation_is_applied():
    exif = Image.Exif()
    exif[0x0112] = 6
    stored = encoded(noise(0).transpose(Image.Transpose.ROTATE_90), exif=exif)
    assert load_image(stored).sha256 == load_image(noise(0)).sha256


@pytest.mark.parametrize("shade", [0, 255])
def test_an_icon_on_a_transparent_ground_stays_visible(shade):
    icon = Image.new("RGBA", (9, 9), (shade, shade, shade, 0))
    icon.paste((shade, shade, shade, 255), (3, 3, 6, 6))
    pixels = load_image(encoded(icon)).pixels.astype(int)
    assert abs(pixels[4, 4, 0] - pixels[0, 0, 0]) > 200


def test_palette_transparency_is_honoured():
    image = Image.new("P", (2, 1))
    image.putpalette([0, 0, 0, 200, 0, 0])
    image.putpixel((1, 0), 1)
    assert load_image(encoded(image, transparency=0)).pixels.tolist() == [[[255] * 3, [200, 0, 0]]]


def test_16_bit_grey_is_scaled_and_not_clipped():
    image = Image.fromarray(np.array([[0, 32896, 65535]], np.uint16))
    assert load_image(encoded(image)).pixels[0, :, 0].tolist() == [0, 128, 255]


@pytest.mark.parametrize(("mode", "kind"), [("CMYK", "JPEG"), ("RGB", "HEIF"), ("RGB", "AVIF")])
def test_the_content_and_not_the_name_tells_the_format(tmp_path, mode, kind):
    (path := tmp_path / "photo.jpg").write_bytes(
        encoded(Image.new("RGB", (64, 64), "red").convert(mode), kind)
    )
    assert np.abs(load_image(path).pixels[9, 9] - np.array([255, 0, 0])).max() < 8


def test_a_retyped_macos_screenshot_name_is_found(tmp_path):
    noise(0).save(tmp_path / "Screenshot at 9.41\u202fAM.png")
    assert load_image(tmp_path / "Screenshot at 9.41 AM.png").size == (64, 48)


def _claiming(width, height):
    png, header = encoded(noise(0)), b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"", "not an image"),
        (b"<html>", "not an image"),
        (encoded(noise(0))[:500], "cut short"),
        (_claiming(13_100, 13_100), "170 megapixels"),
        (_claiming(90_000, 90_000), "170 megapixels"),
        ("missing.png", "no file at"),
        (".", "no file at"),
        ("a\x00b", "image: "),
        ("QUJD" * 2000, "needs the prefix"),
        ("data:image/png;base64,***", "base64"),
    ],
    ids=range(10),
)
def test_bad_images_get_a_clear_error(source, message):
    with pytest.raises(InvalidRequest, match=message):
        load_image(source)


@given(
    st.sampled_from(["PNG", "JPEG", "GIF", "WEBP", "BMP"]),
    st.integers(0, 300),
    st.binary(max_size=4),
)
def test_damage_gives_a_picture_or_our_own_error(kind, place, junk):
    data = encoded(noise(0, (8, 8)), kind)
    try:
        assert load_image(data[:place] + junk + data[place + 2 :]).pixels.shape[2] == 3
    except InvalidRequest as error:
        assert str(error).startswith("image: ")


def test_urls_are_fetched_within_limits(site, monkeypatch):
    assert load_image(f"{site.url}/moved").size == (960, 500)
    for path, message in [("gone", "HTTP 404"), ("loop", "redirects")]:
        with pytest.raises(InvalidRequest, match=message):
            load_image(f"{site.url}/{path}")
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    with pytest.raises(InvalidRequest, match="over the limit"):
        load_image(f"{site.url}/shot")


def test_an_unlisted_host_is_never_contacted_even_by_redirect(site):
    assert load_image(f"{site.url}/shot", Access(hosts=("127.0.0.1",))).size == (960, 500)
    for path, hosts in [("secret", ()), ("away", ("127.0.0.1",))]:
        with pytest.raises(InvalidRequest, match="not permitted"):
            load_image(f"{site.url}/{path}", Access(hosts=hosts))
    assert "/secret" not in site.seen


def test_links_and_dots_do_not_lead_out_of_a_listed_folder(tmp_path):
    (inside := tmp_path / "inside").mkdir()
    for path in (tmp_path / "secret.png", inside / "fine.png"):
        noise(0).save(path)
    (inside / "link.png").symlink_to(tmp_path / "secret.png")
    assert load_image(inside / "fine.png", Access((inside,))).size == (64, 48)
    for name in ("link.png", "../secret.png", "../missing.png"):
        with pytest.raises(InvalidRequest, match="outside the folders"):
            load_image(f"{inside}/{name}", Access((inside,)))
