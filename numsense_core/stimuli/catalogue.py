"""Every design, by name."""

import shlex
import sys
from typing import Annotated

from pydantic.fields import FieldInfo

from numsense_core.errors import InputError
from numsense_core.options import Fields, read_options
from numsense_core.spec import WithName, by_name, command_line
from numsense_core.stimuli.design import Design
from numsense_core.stimuli.dot_fractions import Intermixed, SideBySide
from numsense_core.stimuli.drawn import Drawn
from numsense_core.stimuli.extent_fractions import Circles, Lines
from numsense_core.stimuli.fractions import Fractions
from numsense_core.stimuli.illusions import (
    Clustering,
    Coherence,
    Connectedness,
    FieldSize,
    Illusion,
    Regularity,
)
from numsense_core.stimuli.nasr import Nasr
from numsense_core.stimuli.own.imported import Imported
from numsense_core.stimuli.pairs import Pairs
from numsense_core.stimuli.whole import WholeNumbers, Wide

_DRAWN: tuple[type[Drawn], ...] = (
    *(WholeNumbers, Wide, Nasr, Pairs),
    *(SideBySide, Intermixed, Lines, Circles),
    *(Connectedness, Regularity, Clustering, Coherence, FieldSize),
)
DESIGNS = {design.name: design for design in _DRAWN}
FRACTION_FORMATS = tuple(name for name, design in DESIGNS.items() if issubclass(design, Fractions))
ILLUSIONS = {name: design for name, design in DESIGNS.items() if issubclass(design, Illusion)}


def plain_designs(*, fractions: bool | None = None) -> list[str]:
    """The names of those made for studies: the fractions, the numbers, or by default both."""
    names = (name for name in DESIGNS if name not in (*ILLUSIONS, Pairs.name))
    return [name for name in names if fractions in (None, name in FRACTION_FORMATS)]


def design_type(name: str) -> type[Design]:
    if name == Imported.name:
        return Imported
    if (design := DESIGNS.get(name.strip().lower())) is None:
        raise InputError(f"There is no stimulus set '{name}'. Choose from {', '.join(DESIGNS)}.")
    return design


def design_fields() -> dict[str, FieldInfo]:
    """The settings of all designs together."""
    kinds: list[type[Design]] = [Imported, *reversed(DESIGNS.values())]
    return {name: field for kind in kinds for name, field in kind.setting_fields().items()}


def design_words(design: Design) -> str:
    """Such as ``whole --shape triangle``."""
    return command_line([design.name], design.options()).removeprefix("numsense ")


def split_design(text: str, more: Fields) -> tuple[str, dict[str, str]]:
    """Such words as the name and the settings, which may include these ``more``."""
    reader = shlex.shlex(text, posix=True)
    reader.whitespace_split, reader.commenters = True, ""
    if sys.platform == "win32":  # There a backslash parts a path's folders.
        reader.escape = ""
    try:
        words = list(reader)
    except ValueError:
        raise InputError(f"{text} has a quotation mark that is not closed. Close it.") from None
    settings, rest = read_options(words, {**design_fields(), **more})
    if len(rest) != 1:
        stray = f", and give {rest[1]} outside it" if rest else ""
        raise InputError(f"'{text}' must be one set of stimuli with its settings{stray}.")
    return rest[0], settings


def read_design(text: str) -> Design:
    name, settings = split_design(text, {})
    return design_type(name)(**settings)


#: A field that takes a design or a design's name, and keeps its type through JSON.
AnyDesign = Annotated[Design, by_name(design_type, WholeNumbers.name), WithName]
