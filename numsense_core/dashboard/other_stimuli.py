"""Choosing other stimuli to check a result on."""

from numsense_core.dashboard import state
from numsense_core.errors import InputError
from numsense_core.stimuli.catalogue import DESIGNS, FRACTION_FORMATS
from numsense_core.stimuli.design import Design
from numsense_core.stimuli.shapes import SHAPES
from numsense_core.studies.study import Study


def other_stimuli(
    study: Study, label: str, nothing: str = "Fresh images of the same kind"
) -> Study | None:
    """The study on another shape, colour or format; ``None`` if the first option is chosen."""
    designs = _alternatives(study.stimuli)
    titles = {"": nothing} | {key: title for key, (title, _) in designs.items()}
    if not (key := state.choice(label, "against", titles, width=380)):
        return None
    return study.on(designs[key][1].replace(seed=study.stimuli.seed)).apart_from(study)


def _alternatives(design: Design) -> dict[str, tuple[str, Design]]:
    found: dict[str, tuple[str, Design]] = {}

    def offer(key: str, title: str, **changes: object) -> None:
        if changes.keys() <= type(design).model_fields.keys():
            try:
                changed = design.replace(**changes)
            except InputError:  # Such as red items on a red background.
                return
            if changed != design:
                found[key] = title, changed

    for shape in SHAPES:
        offer(shape, f"Shape: {shape}", shape=shape)
    offer("outline", "Outlines", outline=True)
    offer("red", "Red items", colour="red")
    offer("red", "Red numerator", numerator_colour="red")
    offer("swapped", "Black on white", colour="black", background="white")
    formats = FRACTION_FORMATS if design.roles.is_fraction else ("whole", "nasr")
    return found | {
        name: (DESIGNS[name].title, DESIGNS[name]()) for name in formats if name != design.name
    }
