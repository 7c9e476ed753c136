"""A stimulus set as files for an experiment."""

import streamlit as st

from numsense_core.dashboard import attachments, display
from numsense_core.dashboard.site import in_classroom
from numsense_core.errors import InputError
from numsense_core.people.attached import NOTHING
from numsense_core.runtime.stamped import as_zip
from numsense_core.stimuli.collage import Collage
from numsense_core.stimuli.drawn import Drawn
from numsense_core.stimuli.pairs import Pairs
from numsense_core.stimuli.presenting import SIDES, Presentation, contents
from numsense_core.studies.study import Study

#: Drawing larger ones would hold up the rest of a class.
LARGEST_IN_CLASS = 1024
UNITS = ("Pixels", "Degrees")


def show(study: Study) -> None:
    design, side = study.stimuli, study.model.architecture.side
    task = "For a comparison task, choose the stimuli *Pairs to compare*."
    if isinstance(design, Pairs):
        task = (
            "A conditions file runs the pairs in PsychoPy, and *People's data* reads the results."
        )
    st.markdown(f"The files hold these layouts at any size, with each item's place. {task}")
    given: dict[str, object] = {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        unit = st.segmented_control("Width in", UNITS, default=UNITS[0], required=True)
        if unit == "Pixels":
            given["pixels"] = st.number_input("Pixels", SIDES[0], SIDES[-1], side, 32, width=150)
        else:
            given["degrees"] = st.number_input("Degrees", 0.5, 90.0, 10.0, 0.5, width=150)
            why = Presentation.model_fields["screen"].description
            given["screen"] = st.text_input("Screen", "1920,53,57", help=why, width=170)
        if isinstance(design, Drawn):
            given["format"] = st.segmented_control(
                "Format", ["PNG", "SVG"], default="PNG", required=True
            )
    pictures = backgrounds = NOTHING
    try:
        if isinstance(design, Drawn) and not in_classroom():
            with st.expander("Your own pictures"):
                pictures = attachments.uploaded("As the items", "pictures")
                backgrounds = attachments.uploaded("Behind them", "backgrounds")
        if (how := Presentation(**given)).side > LARGEST_IN_CLASS and in_classroom():
            raise InputError(f"In a classroom, images are at most {LARGEST_IN_CLASS} px wide.")
        stimuli = design.draw(min(side, how.side))
        if isinstance(design, Drawn) and (pictures or backgrounds):
            collage = Collage.of(pictures.files, backgrounds.files, design.seed)
            scenes = design.draw(side).scenes
            some = range(0, len(scenes), -(-len(scenes) // 4))
            display.gallery([collage.render(scenes[n].at(448), n) for n in some], across=4)
    except InputError as error:
        display.error(error)
        return
    display.download(
        f"{len(stimuli):,} images of {how.side} px, with their tables",
        "stimuli.zip",
        lambda: as_zip(*contents(design, how, side, pictures.files, backgrounds.files)),
        type="primary",
        key="for an experiment",
    )
    options = {how.setting_name(name): text for name, text in how.options().items()}
    options |= {
        name: str(each)
        for name, each in (("pictures", pictures), ("backgrounds", backgrounds))
        if each
    }
    plain = study.replace(layers=(), permutations=3000, relu=True, cues=())
    display.command(plain.command("stimuli", **options, out="stimuli"))
