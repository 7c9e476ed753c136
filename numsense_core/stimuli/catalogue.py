"""Every design, by name."""

from typing import Annotated, Any

from pydantic import BeforeValidator, PlainSerializer

from numsense_core.errors import InputError
from numsense_core.stimuli.design import Design
from numsense_core.stimuli.dot_fractions import Intermixed, SideBySide
from numsense_core.stimuli.drawn import Drawn
from numsense_core.stimuli.extent_fractions import Circles, Lines
from numsense_core.stimuli.fractions import Fractions
from numsense_core.stimuli.nasr import Nasr
from numsense_core.stimuli.own.imported import Imported
from numsense_core.stimuli.whole import WholeNumbers

_DRAWN: tuple[type[Drawn], ...] = (WholeNumbers, Nasr, SideBySide, Intermixed, Lines, Circles)
DESIGNS = {design.name: design for design in _DRAWN}
FRACTION_FORMATS = tuple(name for name, design in DESIGNS.items() if issubclass(design, Fractions))


def design_type(name: str) -> type[Design]:
    if name == Imported.name:
        return Imported
    if (design := DESIGNS.get(name.strip().lower())) is None:
        raise InputError(f"There is no stimulus set '{name}'. Choose from {', '.join(DESIGNS)}.")
    return design


def _read(value: Any) -> Any:
    if isinstance(value, str):
        return design_type(value)()
    if isinstance(value, dict):
        settings = dict(value)
        return design_type(settings.pop("name"))(**settings)
    return value


def _write(design: Design) -> dict[str, Any]:
    return {"name": design.name, **design.model_dump(mode="json")}


#: A field that takes a design or a design's name, and keeps its type through JSON.
AnyDesign = Annotated[Design, BeforeValidator(_read), PlainSerializer(_write)]
