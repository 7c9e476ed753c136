"""What the user has stored, and the ways to delete it and to get it back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from numsense_core.counting import files
from numsense_core.dashboard import display, state
from numsense_core.dashboard.site import in_classroom
from numsense_core.errors import InputError, NumsenseError
from numsense_core.runtime import trash
from numsense_core.runtime.library import CLASSIFIERS, SETS, STUDIES, SWEEPS, Section
from numsense_core.stats.criteria.thresholds import Thresholds
from numsense_core.stimuli.catalogue import Imported
from numsense_core.stimuli.own.library import KeptSet, read_set
from numsense_core.studies.saved import SavedStudy
from numsense_core.studies.study_file import StudyFile, remembered
from numsense_core.sweeps.kept import KeptSweep, read_sweep
from numsense_core.text import counted, first_few, listing, plain, words


@dataclass(frozen=True)
class Item:
    """A line of the library, and the page that it leads to unless it cannot be read."""

    title: str
    page: str = ""
    settings: state.Params = field(default_factory=dict)
    details: str = ""
    problem: str = ""


def contents() -> None:
    found = dict(_items())
    for path, item in found.items():
        epochs = files.epochs_of(path.stem)
        with st.container(horizontal=True, vertical_alignment="center"):
            if item.page:
                state.link(item.page, plain(item.title), settings=item.settings)
            else:
                sign = f":material/warning: {plain(item.title)}"
                st.markdown(sign, width="content", help=plain(item.problem))
            display.caption(" · ".join(filter(None, [item.details, _size([path, *epochs])])))
            if not in_classroom() and st.button("Delete", key=f"delete {path}", type="tertiary"):
                confirm(
                    f"Delete “{item.title}”? You can restore it until you empty the bin.",
                    "Delete it",
                    partial(trash.delete, path, item.title, epochs),
                )
    if not found:
        st.caption(
            "Nothing yet. Imported stimuli, trained classifiers, saved studies and sweeps will be "
            "listed here."
        )


def bin_contents() -> None:
    if not (deleted := trash.deleted()):
        return
    st.subheader("Bin", anchor=False)
    for item in deleted:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(plain(item.title), width="content")
            st.caption(_size(item.paths))
            restore = partial(attempt, item.restore)
            st.button("Restore", key=f"restore {item.folder}", type="tertiary", on_click=restore)
    if st.button("Empty the bin", icon=":material/delete_forever:"):
        names = first_few([f"“{item.title}”" for item in deleted])
        confirm(
            f"Erase {names} for good? This cannot be undone.",
            f"Erase {counted(len(deleted), 'item')}",
            partial(trash.erase, deleted),
        )


@st.dialog("Are you sure?")
def confirm(question: str, answer: str, action: Callable[[], object]) -> None:
    """The action is fixed when the dialog opens, so a second click cannot reach another item."""
    st.markdown(plain(question))
    with st.container(horizontal=True):
        if st.button(answer, type="primary"):
            attempt(action)
            st.rerun()
        if st.button("Keep"):
            st.rerun()


def attempt(action: Callable[[], object]) -> None:
    """For callbacks, where an error would be shown as a traceback."""
    try:
        action()
    except NumsenseError as error:
        display.notice(str(error))


def _items() -> Iterator[tuple[Path, Item]]:
    kinds: dict[Section, tuple[Callable[[Path], Any], Callable[[Any], Item]]] = {
        STUDIES: (remembered, _study),
        SETS: (read_set, _set),
        SWEEPS: (read_sweep, _sweep),
        CLASSIFIERS: (files.read, _classifier),
    }
    for section in [CLASSIFIERS] if in_classroom() else kinds:
        read, describe = kinds[section]
        for path, found in section.read_all(read).items():
            if isinstance(found, InputError):
                yield path, Item(f"Unreadable {section.noun}: {path.name}", problem=str(found))
            else:
                yield path, describe(found)


def _study(found: StudyFile) -> Item:
    study, criterion = SavedStudy.named(found.path.stem), found.criterion
    page = "fraction_sense" if found.roles.is_fraction else "number_sense"
    off_the_sliders = isinstance(criterion, Thresholds) and not criterion.on_stops
    settings = state.describe(study, None if off_the_sliders else criterion)
    return Item(f"Saved study: {found.title}", page, settings)


def _set(kept: KeptSet) -> Item:
    settings = {"stimuli": Imported.name, **Imported.as_kept(kept).options()}
    roles = f"{kept.target}, against {listing(kept.confounds) or 'no confound'}"
    return Item(f"Stimuli: {kept.title}", "stimuli", settings, words(roles))


def _sweep(kept: KeptSweep) -> Item:
    return Item(f"Sweep: {kept.sweep.label}", "scorecard", {"compare": "Sweeps", "sweep": kept.id})


def _classifier(found: files.KeptClassifier) -> Item:
    return Item(found.recipe.label, "number_sense", {"network": found.path.stem})


def _size(paths: list[Path]) -> str:
    try:
        return f"{max(0.1, sum(path.stat().st_size for path in paths) / 1e6):,.1f} MB"
    except FileNotFoundError:  # Another tab has just moved it.
        return ""
