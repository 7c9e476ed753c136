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
        Path | None, typer.Option(help="A new folder for pictures of what was found.")
    ] = None,
) -> None:
    """Count and measure the items in images, in their own pixels."""
    from numsense_core.errors import InputError
    from numsense_core.stimuli.cues import cue_correlations, cue_finding
    from numsense_core.stimuli.export import picture_names, write_pictures
    from numsense_core.stimuli.own.audit import BLANK, audit
    from numsense_core.stimuli.own.files import from_path
    from numsense_core.stimuli.own.segment import overlay

    with reporting() as progress:
        checked = audit(from_path(folder), progress=progress)
    show(checked.table if csv else checked.table.round(1).astype(str), csv=csv)
    if not csv and len(usable := checked.usable()) > 2:
        print(f"\n{cue_finding(usable, 'count')}")
        show(cue_correlations(usable, "count").round(2))
    if overlays:
        names = picture_names(f"{name}.found.png" for name in checked.images)
        pictures = (overlay(checked.image(name)) for name in checked.images)
        write_pictures(overlays, zip(names, pictures, strict=True))
        note(f"Wrote {len(names)} overlays to {overlays}")
    for problem in checked.problems:
        note(problem)
    if unmeasured := {problem.file for problem in checked.problems if problem.cause != BLANK}:
        raise InputError(f"{len(unmeasured)} of the files could not be measured.")
