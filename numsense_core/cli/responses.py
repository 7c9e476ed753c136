"""Commands that give responses out."""

from pathlib import Path
from typing import Annotated

import typer

from numsense_core.cli.common import Csv, Stimuli, note, reporting, show, study_of
from numsense_core.cli.figures import Figures, Folder


def unit(
    context: typer.Context,
    stimuli: Stimuli,
    address: Annotated[str, typer.Argument(help="LAYER:CHANNEL:ROW:COLUMN, counting from 0.")],
    csv: Csv = False,
    figures: Folder = None,
) -> None:
    """Print one unit's response to each stimulus."""
    from numsense_core.exchange.figures import figures as drawn
    from numsense_core.networks.unit import Unit
    from numsense_core.neurons.responses import beside_labels, unit_responses

    charts, study = Figures(context, figures), study_of(context, stimuli)
    chosen, labels = Unit.at(address, study.model.architecture), study.draw().labels
    with reporting() as progress:
        found = unit_responses(study, chosen, progress)
    show(beside_labels(found, labels[["file", *study.roles.features]]), csv=csv)
    if (found == found[0]).all():
        note(f"{chosen} never varies.")
    with reporting() as progress:
        charts.write(str(chosen), lambda: drawn(study, address, progress=progress))


def responses(
    context: typer.Context,
    stimuli: Stimuli,
    layer: Annotated[str, typer.Argument(help="Such as conv13.")],
    out: Annotated[Path, typer.Option(help="A .npz file for NumPy, or a .mat file for MATLAB.")],
) -> None:
    """Write a layer's responses, with each stimulus's labels and each unit's place."""
    from numsense_core.exchange.arrays import responses_file, save_responses
    from numsense_core.recording import labelled

    responses_file(out).check(out)
    study = study_of(context, stimuli)
    with reporting() as progress:
        found = labelled.responses(study, layer, progress=progress)
    save_responses(found, out, study.command("responses", layer, out=out.name))
    note(f"Wrote {out}")
