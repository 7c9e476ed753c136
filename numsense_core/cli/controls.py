"""Commands that follow a study up."""

import shlex
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from numsense_core.cli.common import (
    BeforeRelu,
    ConfoundThreshold,
    Csv,
    Layers,
    Network,
    Seed,
    Stimuli,
    Threshold,
    note,
    read_settings,
    read_study,
    read_thresholds,
    reporting,
    show,
)
from numsense_core.errors import InputError, NumsenseError

if TYPE_CHECKING:
    from numsense_core.stimuli.design import Design


class Analysis(StrEnum):
    ratio = "ratio"
    population = "population"
    replication = "replication"
    stability = "stability"
    readout = "readout"
    comparison = "comparison"
    ablation = "ablation"


_SELECTING = (Analysis.population, Analysis.replication, Analysis.stability, Analysis.ablation)
#: The options that only some analyses take.
_TAKEN_BY = {
    "threshold": _SELECTING,
    "confound_threshold": _SELECTING,
    "against": (Analysis.replication, Analysis.readout, Analysis.ablation),
    "seeds": (Analysis.stability,),
    "silence": (Analysis.ablation,),
    "ratio_thresholds": (Analysis.ratio,),
}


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

    for option, takers in _TAKEN_BY.items():
        source = context.get_parameter_source(option)
        if analysis not in takers and source and source.name == "COMMANDLINE":
            flag = f"--{option.replace('_', '-')}"
            raise InputError(f"{flag} has no effect on {analysis}. It is for {', '.join(takers)}.")
    spec = read_study(
        stimuli, context.args, network=network, layers=layers, seed=seed, relu=not before_relu
    )
    other = spec.on(_read_stimuli(against)) if against.strip() else None
    if other and analysis != Analysis.ablation and (apart := other.apart_from(spec)) != other:
        note(f"The other stimuli take seed {apart.stimuli.seed}, so that they share no layout.")
    thresholds = read_thresholds(context)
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
    other = read_study(name, words, to_run=False)
    if misplaced := read_settings(words).keys() & type(other).model_fields:
        raise InputError(f"--against takes stimuli alone. Give --{misplaced.pop()} outside it.")
    return other.stimuli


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
    from numsense_core.controls.sweep import readable_sweep, run_sweep
    from numsense_core.controls.sweep_plan import Sweep

    plan = Sweep(
        networks=networks,
        stimuli=stimuli,
        seeds=seeds,
        settings=sorted(read_settings(context.args).items()),
        thresholds=read_thresholds(context),
    )
    with reporting() as progress:
        table = run_sweep(plan, scheduler, progress)
    failed = table.dropna(subset="error")
    show(table if csv else readable_sweep(table), csv=csv)
    for cell in failed.itertuples():
        note(f"{cell.network} on {cell.stimuli}, seed {cell.seed}: {cell.error}")
    if len(failed):
        raise NumsenseError(f"{len(failed)} of {len(plan.cells)} cells failed.")
