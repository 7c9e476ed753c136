"""From an image file of any kind to RGB bytes."""

import io
import warnings

import numpy as np
from PIL import Image, ImageOps

from numsense_core.errors import InputError

MOST_PIXELS = 25_000_000


def decode(content: bytes) -> np.ndarray:
    """Shape (rows, columns, 3). Raises ``InputError`` with the cause."""
    too_large = InputError(f"has over {MOST_PIXELS // 10**6} million pixels. Save it smaller")
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            file = Image.open(io.BytesIO(content), formats=["PNG", "JPEG", "BMP", "TIFF"])
        if file.width * file.height > MOST_PIXELS:
            raise too_large
        if file.format == "TIFF" and getattr(file, "n_frames", 1) > 1:
            raise InputError("holds several pages. Save each as its own file")
        return _as_rgb(ImageOps.exif_transpose(file))
    except Image.DecompressionBombError:
        raise too_large from None
    except InputError:
        raise
    except (OSError, ValueError, SyntaxError):
        raise InputError("cannot be read as PNG, JPEG, BMP or TIFF. Save it again") from None


def background(image: np.ndarray) -> np.ndarray:
    """The usual colour along the image's border."""
    return np.median(np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]]), axis=0)


def fit(image: np.ndarray, side: int) -> np.ndarray:
    """The whole image, neither cut nor squashed, centred on a square of its own background."""
    colour = tuple(int(value) for value in background(image))
    # Bilinear is the widest filter that cannot ring around an edge.
    fitted = ImageOps.pad(Image.fromarray(image), (side, side), Image.Resampling.BILINEAR, colour)
    return np.array(fitted)


def _as_rgb(image: Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these to 255.
        grey = np.asarray(image, float)
        white = 65535 if image.mode != "F" else 1 if grey.max() <= 1 else 255
        image = Image.fromarray(np.rint(grey * 255 / white).clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = image.convert("RGBA")
        image = Image.alpha_composite(Image.new("RGBA", image.size, _backing(image)), image)
    return np.array(image.convert("RGB"))


def _backing(image: Image.Image) -> str:
    """White, black or grey: whichever lets everything opaque show."""
    brightness, alpha = np.asarray(image.convert("LA")).transpose(2, 0, 1)
    opaque = brightness[alpha > 127]
    if not (opaque > 191).any():
        return "white"
    return "#808080" if (opaque < 64).any() else "black"
