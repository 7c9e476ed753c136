"""The options that are generated from specs, and the studies and analyses that they describe."""

import difflib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field
from pydantic.fields import FieldInfo

from numsense_core.analyses.analysis import Analysis, OtherStimuli
from numsense_core.analyses.registry import ANALYSES, refuse_idle, takers_of
from numsense_core.analyses.selectivity.analysis import Selectivity
from numsense_core.cli.common import note, reporting
from numsense_core.errors import InputError
from numsense_core.options import Fields, read_options
from numsense_core.results.pictures import Layout
from numsense_core.spec import Spec, as_text, flag, mark_of
from numsense_core.stimuli.catalogue import (
    DESIGNS,
    Imported,
    design_fields,
    design_words,
    split_design,
)
from numsense_core.stimuli.presenting import Presentation
from numsense_core.studies.study import BEFORE_RELU, Study

Settings = dict[str, str]


class Importing(Spec):
    """How a folder of images is read."""

    labels: Annotated[str, Field(description="A table of labels, if not the folder's own")] = ""
    names: Annotated[
        str,
        Field(
            description="Names for the parts of the files' names, or for the columns of a table "
            "without a header, such as numerosity,_,size; or pairs, such as folder=numerosity"
        ),
    ] = ""
    skip_problems: Annotated[bool, Field(description="Leave out faulty files, naming each")] = False


def offered(parts: Collection[str]) -> dict[str, Fields]:
    """A command's options under their headings.

    ``parts`` names settings of a study. It may add ``folders``, ``figures``, ``presentation``, and
    ``criterion`` for the options of the study's own analysis or ``analyses`` for those of all. It
    may instead name one analysis that has its own stimuli.
    """
    before = FieldInfo(annotation=bool, description="Read responses before the ReLU")
    of_study = Study.setting_fields() | {BEFORE_RELU: before}
    study = {name: field for name, field in of_study.items() if name in parts}
    figures: dict[str, Fields] = {"Figures": Layout.setting_fields() if "figures" in parts else {}}
    if named := [ANALYSES[name] for name in parts if name in ANALYSES]:
        own = {name: field for name, field in named[0].setting_fields().items() if name != "with"}
        return {"Analysis": own, "Network": study | {"seed": design_fields()["seed"]}} | figures
    if "folders" not in parts:
        return figures
    analyses = ANALYSES.values() if "analyses" in parts else [Selectivity] * ("criterion" in parts)
    return {
        "Study": study,
        "Files": Presentation.setting_fields() if "presentation" in parts else {},
        "Analysis": {n: field for kind in analyses for n, field in kind.setting_fields().items()},
        "Stimuli (`numsense settings STIMULI` lists those of one set)": design_fields(),
        "A folder of images": Importing.setting_fields(),
    } | figures


def help_sections(parts: Collection[str], own: list[str]) -> Iterator[tuple[str, list[tuple]]]:
    """Each heading of the help for those options, with its rows."""
    if "analyses" in parts:
        yield "Analyses", [(name, kind.summary) for name, kind in ANALYSES.items()]
    for heading, fields in offered(parts).items():
        if rows := [_help(name, field) for name, field in fields.items() if flag(name) not in own]:
            yield heading, rows


def _help(name: str, field: FieldInfo) -> tuple[str, str]:
    text, is_switch = f"{field.description or field.title}.", field.annotation is bool
    if len(takers := takers_of(name)) == 1:
        text += f" For {takers[0]}."
    # A design's defaults differ from the next one's.
    if name not in design_fields() and not field.is_required() and field.default:
        text += f"  [default: {as_text(field.default)}]"
    return flag(name) + " VALUE" * (not is_switch), text


def take_settings(words: list[str], fields: Fields, own: list[str]) -> tuple[Settings, list[str]]:
    """The settings among the words, and the words for the command's ``own`` options."""
    settings, rest = read_options(words, {n: f for n, f in fields.items() if flag(n) not in own})
    for option in (word.partition("=")[0] for word in rest if word.startswith("--")):
        if option not in own:
            known = [*own, *map(flag, fields)]
            near = [each for each in known if option[2:] in each]
            near += difflib.get_close_matches(option, known, 1)
            cure = f"Did you mean {near[0]}?" if near else "Add --help to see the options."
            raise InputError(f"There is no option {option} here. {cure}")
    return settings, rest


def pop_settings(kind: type[Spec], settings: Settings) -> dict[str, Any]:
    """Take out those that are this spec's, under the names of its fields."""
    values = kind.values_in(settings)
    for name in kind.setting_fields():
        settings.pop(name, None)
    return values


def read_study(stimuli: str, settings: Mapping[str, str], *, to_run: bool = True) -> Study:
    """From a set's name, or from a folder, which is imported unless its study is refused."""
    settings = dict(settings)
    if not _is_folder(stimuli):
        return Study.from_settings(stimuli, settings)

    from numsense_core.stimuli.own.importing import import_stimuli

    def study_of(design: Imported) -> Study:
        study = Study.from_settings(design.name, settings | design.options())
        if to_run:
            study.check()
        return study

    how = Importing(**pop_settings(Importing, settings))
    with reporting() as progress:
        design = import_stimuli(
            stimuli,
            settings.pop("target", None),
            settings.pop("confounds", ()),
            labels=how.labels or None,
            names=how.names,
            fraction=settings.pop("fraction", ""),
            tell=note,
            leave_out=(lambda problem: note(f"Left out: {problem}")) if how.skip_problems else None,
            warn=note,
            check=study_of,
            progress=progress,
        )
    return study_of(design)


def read_stimuli_axis(
    text: str, changes: list[str], settings: Settings
) -> tuple[list[str], Settings]:
    """A sweep's sets, with any folders imported, and the settings that are left for every cell."""
    from numsense_core.sweeps.axes import split_axis, varied

    own = (*Importing.setting_fields(), "target", "confounds", "fraction")
    for_folders = {name: value for name, value in settings.items() if name in own}
    sets: Any = [text] if Path(text).exists() else split_axis(text)
    for place, each in enumerate(sets):
        name, given = (
            split_design(each, Importing.setting_fields()) if " --" in each else (each, {})
        )
        if _is_folder(name):
            sets[place] = design_words(read_study(name, for_folders | given, to_run=False).stimuli)
            settings = {name: value for name, value in settings.items() if name not in own}
    for change in changes:
        sets = varied(sets, change)
    return sets, settings


def _is_folder(stimuli: str) -> bool:
    is_name = stimuli.lower() in (*DESIGNS, Imported.name)
    return not is_name and (Path(stimuli).exists() or "/" in stimuli)


def read_analysis(kind: type[Analysis[Any]], stimuli: str, settings: Settings) -> Analysis[Any]:
    refuse_idle(kind, settings)
    fields = kind.setting_fields()
    own: dict[str, Any] = {name: text for name, text in settings.items() if name in fields}
    study = read_study(stimuli, {n: text for n, text in settings.items() if n not in fields})
    for name in (name for name in own if mark_of(fields[name], OtherStimuli) and own[name].strip()):
        other = read_study(*split_design(own[name], Importing.setting_fields()), to_run=False)
        own[name] = study.on(other.stimuli)
        has_page_list = not mark_of(fields[name], OtherStimuli).design  # type: ignore[union-attr]
        if has_page_list and (apart := own[name].apart_from(study)) != own[name]:
            note(f"The other stimuli take seed {apart.seed}, so that they share no layout.")
    return kind.from_settings(study, own)
