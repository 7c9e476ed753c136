"""Colours as users name them."""

from functools import lru_cache
from itertools import combinations
from typing import Annotated

from PIL import ImageColor
from pydantic import AfterValidator

from numsense_core.spec import Swatch

#: The least difference, in the channel that differs most, at which two colours count as two.
LEAST_CONTRAST = 8


@lru_cache(maxsize=4096)
def rgb(colour: str) -> tuple[int, ...]:
    return ImageColor.getrgb(colour)[:3]


def as_hex(colour: str) -> str:
    try:
        return "#" + bytes(rgb(colour.strip())).hex()
    except ValueError:
        raise ValueError(f"'{colour}' is not a colour. Use a name (red) or hex (#ff0000)") from None


Colour = Annotated[str, AfterValidator(as_hex), Swatch()]


def require_distinct(**colours: str) -> None:
    """Refuse any two of the named colours that could not be told apart."""
    for (one, first), (other, second) in combinations(colours.items(), 2):
        if max(abs(a - b) for a, b in zip(rgb(first), rgb(second), strict=True)) < LEAST_CONTRAST:
            raise ValueError(
                f"The {one} ({first}) and the {other} ({second}) have the same colour, or nearly. "
                "Change one of them"
            )


def colour_name(colour: str) -> str:
    """A colour's common name if it has one, otherwise its hex code."""
    return next((name for name in sorted(ImageColor.colormap) if rgb(name) == rgb(colour)), colour)
