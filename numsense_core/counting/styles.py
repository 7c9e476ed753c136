"""How the items of a counting image look."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from numsense_core.spec import Spec
from numsense_core.stimuli.colours import Colour, require_distinct
from numsense_core.stimuli.shapes import Shape


class Style(Spec):
    shape: Shape = "circle"
    outline: bool = False
    colour: Colour = "#ffffff"
    background: Colour = "#000000"
    #: Multiplies every radius.
    scale: Annotated[float, Field(ge=0.5, le=1.5)] = 1.0
    #: Stretches each class's radii to run from half its smallest to 1.5 times its largest.
    varied: bool = False

    @model_validator(mode="after")
    def _visible(self) -> Self:
        require_distinct(items=self.colour, background=self.background)
        return self


#: The styles that a classifier can be trained on.
STYLES = {
    "circles": Style(),
    "varied-sizes": Style(varied=True),
    "triangles": Style(shape="triangle"),
    "squares": Style(shape="square"),
    "pentagons": Style(shape="pentagon"),
    "irregular": Style(shape="irregular"),
    "swapped-colours": Style(colour="black", background="white"),
    "hollow": Style(outline=True),
}
