"""From an image file of any kind to RGB bytes."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import numpy as np
from PIL import Image, ImageOps

from numsense_core.errors import InputError

MOST_PIXELS = 25_000_000
#: Greys to put behind transparency, the best first, each with how far items must differ from it.
_BACKINGS = {255: 64, 0: 64, 128: 32, 64: 32, 192: 32}


def decode(content: bytes, backing: str = "white") -> np.ndarray:
    """Shape (rows, columns, 3), with the backing colour behind whatever is transparent."""
    with _opened(content) as file:
        image = _in_eight_bits(ImageOps.exif_transpose(file))
        if image.has_transparency_data:
            behind = Image.new("RGBA", image.size, backing)
            image = Image.alpha_composite(behind, image.convert("RGBA"))
        return np.array(image.convert("RGB"))


def decode_with_alpha(content: bytes) -> Image.Image:
    with _opened(content) as file:
        return _in_eight_bits(ImageOps.exif_transpose(file)).convert("RGBA")


def common_backing(contents: Iterable[bytes]) -> str:
    """A grey, by choice white or black, that lets every item of every transparent image show.

    A colour for each image would tell the network which colours its items have.
    """
    present = np.zeros(256, bool)
    for content in contents:
        with suppress(InputError), _opened(content) as file:
            if file.has_transparency_data:
                brightness, alpha = np.asarray(file.convert("LA")).transpose(2, 0, 1)
                if alpha.min() < 255:
                    present[brightness[alpha > 127]] = True
    clear = (g for g, gap in _BACKINGS.items() if (abs(np.flatnonzero(present) - g) >= gap).all())
    return "#" + 3 * f"{next(clear, 128):02x}"


def longest_side(content: bytes) -> int:
    with _opened(content) as file:
        return max(file.size)


def background(image: np.ndarray) -> np.ndarray:
    """The usual colour along the image's border."""
    return np.median(np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]]), axis=0)


def fit(image: np.ndarray, side: int, extent: int) -> np.ndarray:
    """The whole image, neither cut nor squashed, centred on a square of its own background.

    ``extent`` pixels become ``side``. It is the longest side in the set, so that items which are
    equally large in the files are equally large for the network.
    """
    width, height = (max(1, round(length / extent * side)) for length in image.shape[1::-1])
    square = Image.new("RGB", (side, side), tuple(int(value) for value in background(image)))
    # Bilinear is the widest filter that cannot ring around an edge.
    scaled = Image.fromarray(image).resize((width, height), Image.Resampling.BILINEAR)
    square.paste(scaled, (round((side - width) / 2), round((side - height) / 2)))
    return np.array(square)


@contextmanager
def _opened(content: bytes) -> Iterator[Image.Image]:
    """Any failure to read the image becomes an ``InputError`` with the cause."""
    too_large = InputError(f"has over {MOST_PIXELS // 10**6} million pixels. Save it smaller")
    try:
        with warnings.catch_warnings(action="ignore"):
            file = Image.open(io.BytesIO(content), formats=["PNG", "JPEG", "BMP", "TIFF"])
            if file.width * file.height > MOST_PIXELS:
                raise too_large
            if file.format == "TIFF" and getattr(file, "n_frames", 1) > 1:
                raise InputError("holds several pages. Save each as its own file")
            yield file
    except Image.DecompressionBombError:
        raise too_large from None
    except InputError:
        raise
    except Exception:  # Damaged pixels and damaged EXIF tags each fail in their own way.
        raise InputError("cannot be read as PNG, JPEG, BMP or TIFF. Save it again") from None


def _in_eight_bits(image: Image.Image) -> Image.Image:
    if not image.mode.startswith(("I", "F")):
        return image
    grey = np.asarray(image, float)  # Pillow would clip these to 255.
    white = 65535 if image.mode != "F" else 1 if grey.max() <= 1 else 255
    return Image.fromarray(np.rint(grey * 255 / white).clip(0, 255).astype(np.uint8))
