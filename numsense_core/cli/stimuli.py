"""Commands about images."""

from pathlib import Path
from typing import Annotated, Any

import typer

from numsense_core.cli.common import (
    Csv,
    Stimuli,
    note,
    reporting,
    settings_of,
    show,
    study_of,
)
from numsense_core.cli.figures import Figures, Folder


def stimuli(
    context: typer.Context,
    name: Stimuli,
    out: Annotated[Path, typer.Option(help="The folder to write to.")],
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a set that numsense wrote.")
    ] = False,
    pictures: Annotated[
        Path | None, typer.Option(help="A picture, or a folder of them, as the items.")
    ] = None,
    backgrounds: Annotated[
        Path | None, typer.Option(help="The same, to lie behind the items.")
    ] = None,
    figures: Folder = None,
) -> None:
    """Write a stimulus set as images, with their labels and each item's place.

    The stimuli `pairs` also get a conditions file for PsychoPy.
    """
    from numsense_core.cli.settings import pop_settings
    from numsense_core.runtime.stamped import write_files
    from numsense_core.stimuli.own.files import from_path
    from numsense_core.stimuli.presenting import Presentation, contents
    from numsense_core.text import listing

    charts = Figures(context, figures)
    how = Presentation(**pop_settings(Presentation, settings_of(context)))
    study = study_of(context, name)
    given = [from_path(each) if each else [] for each in (pictures, backgrounds)]
    tables, images = contents(study.stimuli, how, study.model.architecture.side, *given)
    write_files(out, tables, images, overwrite=overwrite)
    note(f"Wrote {listing([f'{len(study.stimuli.labels())} images', *tables])} to {out}")
    charts.write(study.stimuli.label, lambda: _charts(study.measured, study.roles.target))


def _charts(measured: Any, target: str) -> list[Any]:
    from numsense_core.exchange.figures import of_stimuli

    return of_stimuli(measured, target)


def settings(name: Annotated[str, typer.Argument(metavar="STIMULI")] = "whole") -> None:
    """List the options of a stimulus set."""
    from numsense_core.spec import as_text, flag
    from numsense_core.stimuli.catalogue import design_type

    design = design_type(name)()
    for key, field in type(design).model_fields.items():
        default = as_text(getattr(design, key))
        print(f"{flag(key):<22}{field.description or ''}" + f" [{default}]" * bool(default))


def measure(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(help="A folder or zip of images, or one image.")],
    csv: Csv = False,
    overlays: Annotated[
        Path | None, typer.Option(help="A new folder for pictures of what was counted.")
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(help="A table of labels, if not the folder's own.")
    ] = None,
    names: Annotated[
        str,
        typer.Option(help="Names for the parts of the files' names, such as numerosity,_,size."),
    ] = "",
    figures: Folder = None,
) -> None:
    """Count and measure the items in images, in their own pixels, and check any labels."""
    from numsense_core.errors import InputError
    from numsense_core.runtime.stamped import write_files
    from numsense_core.stimuli.cues import cue_correlations, cue_finding
    from numsense_core.stimuli.export import picture_names, png
    from numsense_core.stimuli.own.audit import Audit
    from numsense_core.stimuli.own.columns import count_warning, duplicates
    from numsense_core.stimuli.own.files import File, from_path
    from numsense_core.stimuli.own.labels import find_table
    from numsense_core.stimuli.own.survey import survey

    charts = Figures(context, figures)
    with reporting() as progress:
        found = survey(files := from_path(folder), progress)
    try:
        checked = Audit.of(found, File.at(labels) if labels else find_table(files), names)
    except InputError as error:
        if labels or names:
            raise
        note(f"The counts were not checked against the table. {error}")
        checked = Audit.of(found)
    measured = found.table
    table = measured.join(checked.table[[n for n in checked.labelled if n not in measured]])
    show(table if csv else table.round(1).astype(str).fillna(""), csv=csv)
    if not csv and len(usable := measured[measured["count"] > 0]) > 2:
        print(f"\n{cue_finding(usable, 'count')}")
        show(cue_correlations(usable, "count").round(2))
    if overlays:
        pictures = picture_names(f"{name}.found.png" for name in found.images)
        drawn = (png(found.overlay(name)) for name in found.images)
        write_files(overlays, {}, zip(pictures, drawn, strict=True), overwrite=True)
        note(f"Wrote {len(pictures)} overlays to {overlays}")

    charts.write(folder.name, lambda: _charts(measured, "count"))
    shown = measured["file"][measured["count"] != 0]
    repeats = duplicates(shown, [shown.map(found.pixels)])
    disagreeing = count_warning(checked.table, most=len(measured))
    for line in filter(
        None, [*checked.labels.reading, *checked.problems, *found.unmeasured, *repeats, disagreeing]
    ):
        note(line)
    if failed := {problem.file for problem in (*found.problems, *found.unmeasured)}:
        raise InputError(f"{len(failed)} of the files could not be measured.")
