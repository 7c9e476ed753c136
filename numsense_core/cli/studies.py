"""Commands about a selectivity study and its units."""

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
    writing_to,
)

if TYPE_CHECKING:
    from numsense_core.studies.results import Results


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

    thresholds = read_thresholds(threshold, confound_threshold, as_printed)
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

    if report:
        from numsense_core.exchange.report import report as html

        with writing_to(report) as draft:
            draft.write_text(html(results), encoding="utf-8")
    if units:
        from numsense_core.exchange.units import write_units

        with writing_to(units) as draft:
            write_units(results, draft)
    if save:
        from numsense_core.exchange.saving import save_study

        with writing_to(save) as draft:
            save_study(results, draft)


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
    from numsense_core.neurons.responses import unit_responses

    spec = read_study(stimuli, context.args, network=network, seed=seed, relu=not before_relu)
    chosen, labels = Unit.at(address, spec.model.architecture), spec.draw().labels
    with reporting() as progress:
        responses = unit_responses(spec, chosen, progress)
    table = labels[["file"]].assign(response=responses, **labels[list(spec.stimuli.roles.features)])
    show(table, csv=csv)
    if (responses == responses[0]).all():
        note(f"{chosen} never varies.")
