"""No conversion erases a picture, or the differences of brightness between pictures."""

import io
import pickle
import struct
import zlib

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import albench
from albench.data.encoding.columns import encode
from albench.registry.encoders import encoder_builder
from albench.registry.plugins import load_plugins
from albench_plugins.datasets.derived import distinct

BUILD = encoder_builder(load_plugins(()))
PATTERN = np.random.default_rng(0).integers(0, 100, (6, 5))


class Standard(albench.Encoder):
    """The values that a pretrained model would get."""

    reads, standard_images = "image", True

    def encode(self, items):
        return np.array([image.ravel() for image in items])


def rows_of(images, embed=None):
    return encode(images, embed, BUILD).features.blocks[0].rows


def file_of(picture, kind="PNG", **options):
    stream = io.BytesIO()
    picture = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
    picture.save(stream, kind, **options)
    return stream.getvalue()


def png(width, height, bits, colour_type, data):
    """Pillow cannot write 16-bit colours, nor a header without its pixels."""
    header = struct.pack(">IIBBBBB", width, height, bits, colour_type, 0, 0, 0)
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(data), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(one) - 4) + one + struct.pack(">I", zlib.crc32(one)) for one in chunks
    )


def deep_png(pixels):
    height, width, channels = pixels.shape
    lines = b"".join(b"\0" + line.astype(">u2").tobytes() for line in pixels)
    return png(width, height, 16, {2: 4, 3: 2, 4: 6}[channels], lines)


@pytest.mark.parametrize(
    ("dtype", "unit", "offset"),
    [
        (np.uint16, 1, 60),
        (np.uint16, 1, 30_000),
        (np.uint16, 300, 0),
        (np.int32, 1000, -70_000),
        (np.float32, 1e-6, 0),
        (np.float32, 0.1, -3),
    ],
)
def test_deep_images_share_one_linear_scale(dtype, unit, offset):
    values = np.array([PATTERN, PATTERN // 9, PATTERN + 100])
    arrays = list((values * unit + offset).astype(dtype))
    files = [file_of(one, "TIFF") for one in arrays]
    pictures = [Image.fromarray(one) for one in arrays]
    forms = [(files, None, 255), *((one, Standard(), 1) for one in (files, arrays, pictures))]
    for images, embed, white in forms:
        rows = rows_of(images, embed) / white
        assert np.corrcoef(rows.ravel(), values.ravel())[0, 1] > 0.999999
        assert rows.min() >= 0
        assert rows.min() + 0.5 < rows.max() <= 1.000001


def test_one_hot_pixel_and_a_gap_leave_the_other_values_apart():
    dim, odd = PATTERN.astype(np.float32), PATTERN.astype(np.float32)
    odd[0, :2] = 65535, np.nan
    rows = rows_of([file_of(one, "TIFF") for one in (dim, odd)])
    assert np.allclose(rows[0] * 257, dim.ravel())


def test_a_picture_is_the_same_in_8_and_in_16_bits():
    files = [file_of(PATTERN.astype(np.uint8)), file_of(PATTERN.astype(np.uint16) * 257)]
    assert np.allclose(rows_of(files), PATTERN.ravel())
    assert np.allclose(encode(files, None, BUILD).given[np.arange(2)], PATTERN / 255)


@pytest.mark.parametrize("channels", [2, 3, 4])
def test_colours_of_16_bits_keep_their_low_byte(channels):
    pixels = np.dstack([PATTERN * 3 + 7 * channel for channel in range(channels)])
    if channels != 3:
        pixels[..., -1] = 65535
    expected = pixels[..., [0, 0, 0]] if channels == 2 else pixels[..., :3]
    assert np.corrcoef(rows_of([deep_png(pixels)])[0], expected.ravel())[0, 1] > 0.999999


def test_a_new_image_gets_the_pools_scale():
    files = [file_of((PATTERN * unit + 20_000).astype(np.uint16)) for unit in (1, 9)]
    pool = encode(files, None, BUILD)
    new = pickle.loads(pickle.dumps(pool.row_encoder)).encode(files[:1])
    assert np.array_equal(new.features.blocks[0].rows[0], pool.features.blocks[0].rows[0])
    assert np.array_equal(new.given[np.arange(1)], pool.given[np.arange(1)])


@pytest.mark.parametrize("colour", [0, 128, 255])
def test_a_shape_of_any_colour_shows_on_a_transparent_ground(colour):
    arrays = np.full((2, 8, 8, 4), colour, np.uint8)
    arrays[..., 3] = 0
    arrays[0, :, :4, 3] = arrays[1, :, 4:, 3] = 255
    pictures = [Image.fromarray(one) for one in arrays]
    forms = [
        rows_of([file_of(one) for one in pictures]),
        rows_of([file_of(one.convert("LA")) for one in pictures]),
        rows_of([file_of(one.quantize()) for one in pictures]),
        rows_of(pictures),
        rows_of(arrays, Standard()),
        rows_of(arrays / 255, Standard()) * 255,
        rows_of([*arrays, arrays[0, ..., :3]]),
    ]
    for rows in forms:
        assert np.abs(rows[0] - rows[1]).mean() > 30
        assert np.allclose(rows[0].reshape(8, 8, 3)[:, :4], colour, atol=0.01)


def test_palette_cmyk_and_turned_files_give_the_picture():
    picture = Image.fromarray(np.dstack([PATTERN, PATTERN * 2, 99 - PATTERN]).astype(np.uint8))
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = picture.transpose(Image.Transpose.ROTATE_90)
    files = [file_of(picture.quantize()), file_of(picture.convert("CMYK"), "TIFF")]
    files += [file_of(turned, kind, exif=exif) for kind in ("PNG", "TIFF")]
    assert np.allclose(rows_of(files), np.asarray(picture).ravel())
    assert np.allclose(encode(files, None, BUILD).given[np.arange(4)], picture)


def test_a_model_sees_the_edges_of_a_wide_picture():
    wide = np.zeros((8, 40), np.uint8)
    wide[:, :5] = 255
    stack = encode([file_of(wide), file_of(wide[:, 5:13])], None, BUILD).given[np.arange(2)]
    assert stack[0, :, 0].min() > 200


def test_bytes_in_a_frame_are_images(pictures):
    X, y = pictures
    files = [file_of(one) for one in X]
    for cells in (files, [{"bytes": one, "path": None} for one in files]):
        frame = pd.DataFrame({"photo": cells, "age": 1.0})
        assert np.array_equal(rows_of(frame), X.reshape(30, -1))
        assert len(distinct(albench.Dataset(pd.concat([frame] * 2), [*y, *y])).y) == 30
    assert not encode(pd.DataFrame({"code": [b"ab", b"cd"]}), None, BUILD).encoders


@pytest.mark.parametrize(
    ("side", "count", "limit"),
    [(8001, 1, "64,000,000 pixels"), (60_000, 1, "64,000,000 pixels"), (7000, 20, "2 GB plus")],
)
def test_huge_images_are_refused_by_their_headers(tmp_path, side, count, limit):
    (tmp_path / "huge.png").write_bytes(header_only := png(side, side, 8, 2, b""))
    for cell in (header_only, tmp_path / "huge.png"):
        with pytest.raises(albench.InputError, match=f"limit of {limit}"):
            albench.select(pd.DataFrame({"photo": [cell] * count}), 1)
