"""Commands about a selectivity study and its units."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from numsense_core.cli.common import (
    BeforeRelu,
    ConfoundThreshold,
    Csv,
    Layers,
    Network,
    Permutations,
    Seed,
    Stimuli,
    Threshold,
    note,
    read_study,
    read_thresholds,
    reporting,
    show,
)
from numsense_core.errors import InputError

if TYPE_CHECKING:
    from numsense_core.studies.results import Results

Writer = Callable[["Results", Path], None]


def study(
    context: typer.Context,
    stimuli: Stimuli,
    network: Network = "vgg16",
    layers: Layers = "",
    seed: Seed = 0,
    permutations: Permutations = 3000,
    threshold: Threshold = None,
    confound_threshold: ConfoundThreshold = None,
    as_printed: Annotated[
        bool, typer.Option("--as-printed", help="The paper's thresholds and free shuffle.")
    ] = False,
    before_relu: BeforeRelu = False,
    csv: Csv = False,
    report: Annotated[Path | None, typer.Option(help="Write an HTML report.")] = None,
    units: Annotated[
        Path | None, typer.Option(help="Write each unit's sensitivities as Parquet.")
    ] = None,
    save: Annotated[Path | None, typer.Option(help="Write a file for `numsense open`.")] = None,
) -> None:
    """Find selective units, and test whether they are more than chance gives.

    With a folder, give --target COLUMN and --confounds A,B. Labels come from its labels.csv or from
    --labels FILE. --skip-problems leaves out faulty files, naming each.
    """
    from numsense_core.studies.study_job import run_study

    thresholds = read_thresholds(context)
    writers = _writers(report, units, save)
    spec = read_study(
        stimuli,
        context.args,
        network=network,
        layers=layers,
        seed=seed,
        permutations=permutations,
        relu=not before_relu,
    )
    with reporting() as progress:
        results = run_study(spec, thresholds, progress=progress)
    if csv:
        show(results.table, csv=True)
    else:
        print_results(results)

    for path, write in writers.items():
        write(results, path)
        note(f"Wrote {path}")


def _writers(report: Path | None, units: Path | None, save: Path | None) -> dict[Path, Writer]:
    """What writes each file that was asked for. A place is refused now, before the long work."""
    asked = [path.absolute() for path in (report, units, save) if path]
    if len(set(asked)) < len(asked):
        raise InputError("Two options name the same file. Give each its own.")
    writers: dict[Path, Writer] = {}
    if report:
        from numsense_core.exchange.report import REPORT_FILE, save_report

        REPORT_FILE.check(report)
        writers[report] = save_report
    if units:
        from numsense_core.exchange.units import UNITS_FILE, save_units

        UNITS_FILE.check(units)
        writers[units] = save_units
    if save:
        from numsense_core.exchange.saving import STUDY_FILE, save_study

        STUDY_FILE.check(save)
        writers[save] = save_study
    return writers


def print_results(results: "Results") -> None:
    from numsense_core.studies import findings
    from numsense_core.studies.published import SOURCE
    from numsense_core.studies.ratio_test import RatioTest
    from numsense_core.studies.tables import readable, readable_published

    print(f"{results.study.label}\n{findings.criterion(results)}\n")
    show(readable(results.table))
    print(f"\n{findings.selectivity_finding(results)}")
    if not results.table["selective"].any():
        print(findings.why_empty(results))
    if not (ratios := RatioTest(study=results.study)).obstacle:
        print(findings.FRACTION_CAVEAT)
        for sentence in findings.ratio_findings(ratios):
            print(sentence)
    if not (paper := readable_published(results.study)).empty:
        print(f"\nPublished by {SOURCE}, at their thresholds:")
        show(paper)


def unit(
    context: typer.Context,
    stimuli: Stimuli,
    address: Annotated[str, typer.Argument(help="LAYER:CHANNEL:ROW:COLUMN, counting from 0.")],
    network: Network = "vgg16",
    seed: Seed = 0,
    before_relu: BeforeRelu = False,
    csv: Csv = False,
) -> None:
    """Print one unit's response to each stimulus."""
    from numsense_core.networks.unit import Unit
    from numsense_core.neurons.responses import beside_labels, unit_responses

    spec = read_study(
        stimuli, context.args, to_run=False, network=network, seed=seed, relu=not before_relu
    )
    chosen, labels = Unit.at(address, spec.model.architecture), spec.draw().labels
    with reporting() as progress:
        responses = unit_responses(spec, chosen, progress)
    show(beside_labels(responses, labels[["file", *spec.stimuli.roles.features]]), csv=csv)
    if (responses == responses[0]).all():
        note(f"{chosen} never varies.")


def responses(
    context: typer.Context,
    stimuli: Stimuli,
    layer: Annotated[str, typer.Argument(help="Such as conv13.")],
    out: Annotated[Path, typer.Option(help="A .npz file for NumPy, or a .mat file for MATLAB.")],
    network: Network = "vgg16",
    seed: Seed = 0,
    before_relu: BeforeRelu = False,
) -> None:
    """Write a layer's responses, with each stimulus's labels and each unit's place."""
    from numsense_core.exchange.arrays import responses_file, save_responses
    from numsense_core.studies.labelled import responses as responses_of

    responses_file(out).check(out)
    spec = read_study(
        stimuli, context.args, to_run=False, network=network, seed=seed, relu=not before_relu
    )
    with reporting() as progress:
        found = responses_of(spec, layer, progress=progress)
    save_responses(found, out, spec.command("responses", layer, out=out.name))
    note(f"Wrote {out}")
