"""Commands that run selectivity studies and their controls."""

import shlex
from enum import StrEnum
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
    read_settings,
    read_study,
    read_thresholds,
    reporting,
    show,
    writing_to,
)
from numsense_core.errors import InputError, NumsenseError

if TYPE_CHECKING:
    from numsense_core.stimuli.design import Design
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
        for layer, test in ratios.results().items():
            print(findings.ratio_finding(layer, test, erased=ratios.erased))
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


class Analysis(StrEnum):
    ratio = "ratio"
    population = "population"
    replication = "replication"
    stability = "stability"
    readout = "readout"
    comparison = "comparison"
    ablation = "ablation"


def control(
    context: typer.Context,
    stimuli: Stimuli,
    analysis: Analysis,
    network: Network = "vgg16",
    layers: Layers = "",
    seed: Seed = 0,
    threshold: Threshold = None,
    confound_threshold: ConfoundThreshold = None,
    before_relu: BeforeRelu = False,
    against: Annotated[
        str,
        typer.Option(
            help=(
                "Other stimuli to replicate on or transfer to, such as 'whole --shape triangle'; "
                "for ablation, those that pick the units."
            )
        ),
    ] = "",
    seeds: Annotated[int, typer.Option(help="For stability.")] = 3,
    silence: Annotated[str, typer.Option(help="For ablation: the layer to silence units in.")] = "",
    ratio_thresholds: Annotated[
        str, typer.Option(help="For ratio: the value, trend and partial R².")
    ] = "0.1,0.05,0.2",
    csv: Csv = False,
) -> None:
    """Follow a study up. Analyses of one layer take the deepest of --layers."""
    from numsense_core.cli.analyses import Request, analyse

    spec = read_study(
        stimuli, context.args, network=network, layers=layers, seed=seed, relu=not before_relu
    )
    other = spec.on(_read_stimuli(against)) if against.strip() else None
    thresholds = read_thresholds(threshold, confound_threshold)
    with reporting() as progress:
        request = Request(spec, thresholds, other, seeds, silence, ratio_thresholds, progress)
        table, finding = analyse(analysis.value, request)
    show(table, csv=csv)
    if not csv:
        print(f"\n{finding}")


def _read_stimuli(line: str) -> "Design":
    try:
        name, *words = shlex.split(line)
    except ValueError:
        raise InputError("--against has a quotation mark that is not closed. Close it.") from None
    return read_study(name, words).stimuli


def sweep(
    context: typer.Context,
    networks: Annotated[str, typer.Option(help="Such as vgg16,vgg16-untrained.")] = "vgg16",
    stimuli: Annotated[str, typer.Option(help="Such as whole,side-by-side.")] = "whole",
    seeds: Annotated[str, typer.Option(help="Such as 0-2.")] = "0",
    threshold: Threshold = None,
    confound_threshold: ConfoundThreshold = None,
    scheduler: Annotated[str | None, typer.Option(help="The address of a Dask scheduler.")] = None,
    csv: Csv = False,
) -> None:
    """Run networks × stimulus sets × seeds into one table.

    --layers, --permutations and the stimuli's options apply to every cell. Run it again to carry on
    after an interruption.
    """
    from numsense_core.controls.sweep import KEYS, Sweep, run_sweep

    plan = Sweep(
        networks=networks,
        stimuli=stimuli,
        seeds=seeds,
        settings=sorted(read_settings(context.args).items()),
        thresholds=read_thresholds(threshold, confound_threshold),
    )
    with reporting() as progress:
        table = run_sweep(plan, scheduler, progress)
    failed = table.dropna(subset="error")
    columns = [*KEYS, "layer", "selective", "proportion", "null_median", "p"]
    show(table if csv else table.drop(failed.index)[columns], csv=csv)
    for cell in failed.itertuples():
        note(f"{cell.network} on {cell.stimuli}, seed {cell.seed}: {cell.error}")
    if len(failed):
        raise NumsenseError(f"{len(failed)} of {len(plan.cells)} cells failed.")
