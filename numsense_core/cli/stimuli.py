"""Commands about images."""

from pathlib import Path
from typing import Annotated

import typer

from numsense_core.cli.common import (
    Csv,
    Stimuli,
    note,
    reporting,
    show,
    study_of,
)


def stimuli(
    context: typer.Context,
    name: Stimuli,
    out: Annotated[Path, typer.Option(help="The folder to write to.")],
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a set that numsense wrote.")
    ] = False,
) -> None:
    """Write a stimulus set as PNGs and labels.csv."""
    from numsense_core.stimuli.export import write_folder

    drawn = study_of(context, name).draw()
    write_folder(drawn, out, overwrite=overwrite)
    note(f"Wrote {len(drawn)} images and labels.csv to {out}")


def settings(name: Annotated[str, typer.Argument(metavar="STIMULI")] = "whole") -> None:
    """List the options of a stimulus set."""
    from numsense_core.spec import as_text, flag
    from numsense_core.stimuli.catalogue import design_type

    design = design_type(name)()
    for key, field in type(design).model_fields.items():
        default = as_text(getattr(design, key))
        print(f"{flag(key):<22}{field.description or ''}" + f" [{default}]" * bool(default))


def measure(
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
) -> None:
    """Count and measure the items in images, in their own pixels, and check any labels."""
    from numsense_core.errors import InputError
    from numsense_core.stimuli.cues import cue_correlations, cue_finding
    from numsense_core.stimuli.export import picture_names, write_pictures
    from numsense_core.stimuli.own.audit import Audit
    from numsense_core.stimuli.own.columns import count_warning, duplicates
    from numsense_core.stimuli.own.files import File, from_path
    from numsense_core.stimuli.own.labels import find_table
    from numsense_core.stimuli.own.survey import survey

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
        write_pictures(overlays, zip(pictures, map(found.overlay, found.images), strict=True))
        note(f"Wrote {len(pictures)} overlays to {overlays}")

    shown = measured["file"][measured["count"] != 0]
    repeats = duplicates(shown, [shown.map(found.pixels)])
    disagreeing = count_warning(checked.table, most=len(measured))
    for line in filter(
        None, [*checked.labels.reading, *checked.problems, *found.unmeasured, *repeats, disagreeing]
    ):
        note(line)
    if failed := {problem.file for problem in (*found.problems, *found.unmeasured)}:
        raise InputError(f"{len(failed)} of the files could not be measured.")
