"""What ``numsense control`` does for each analysis: a table, and its finding."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from numsense_core.controls import behaviour, comparison, replication, stability
from numsense_core.controls.ablation import Ablation
from numsense_core.errors import InputError
from numsense_core.neurons import population
from numsense_core.runtime.job import Job
from numsense_core.runtime.progress import Progress
from numsense_core.stats.thresholds import RatioThresholds, Thresholds
from numsense_core.studies.findings import ratio_findings
from numsense_core.studies.ratio_test import RatioTest
from numsense_core.studies.study import Study

Answer = tuple[pd.DataFrame, str]


@dataclass(frozen=True)
class Request:
    study: Study
    thresholds: Thresholds
    other: Study | None
    seeds: int
    silence: str
    ratio_thresholds: str
    progress: Progress

    @property
    def deepest(self) -> str:
        return self.study.chosen_layers[-1].name

    def run(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            job.run(self.progress)


def analyse(name: str, request: Request) -> Answer:
    request.study.check()
    return _ANALYSES[name](request)


def _ratio(request: Request) -> Answer:
    if len(limits := request.ratio_thresholds.split(",")) != 3:
        raise InputError("Give three ratio thresholds, such as 0.1,0.05,0.2.")
    thresholds = RatioThresholds(**dict(zip(RatioThresholds.model_fields, limits, strict=True)))
    test = RatioTest(study=request.study, layers=request.study.layers, thresholds=thresholds)
    request.run([test])
    return test.table(), ratio_findings(test)[-1]


def _population(request: Request) -> Answer:
    request.run(population.population_jobs(request.study, request.deepest))
    found = population.population(request.study, request.deepest, request.thresholds)
    return found.curves, found.finding


def _replication(request: Request) -> Answer:
    pair = (request.study, request.other) if request.other else request.study.split()
    request.run(replication.replication_jobs(*pair))
    table = replication.replication(*pair, request.thresholds)
    return table, replication.replication_finding(table)


def _stability(request: Request) -> Answer:
    request.run(stability.stability_jobs(request.study, request.seeds))
    by_seed, by_images = stability.stability(request.study, request.seeds, request.thresholds)
    alone = by_seed.assign(images=len(request.study.draw())).drop(columns="selective")
    table = pd.concat([alone, by_images.assign(seed="pooled")])
    return table, stability.stability_finding(by_seed, by_images)


def _readout(request: Request) -> Answer:
    request.run(behaviour.readout_jobs(request.study, request.other))
    table = behaviour.readout(request.study, request.other)
    return table, behaviour.readout_finding(table)


def _comparison(request: Request) -> Answer:
    study = request.study.replace(layers=(request.deepest,))
    request.run(behaviour.readout_jobs(study)[:1])
    found = comparison.comparison(study)
    weights = ", ".join(f"{name} {weight:.2f}" for name, weight in found.weights.items())
    weights = f"\nWeights per doubling: {weights}." if found.weights.notna().all() else ""
    return found.curve, found.finding + weights


def _ablation(request: Request) -> Answer:
    if not request.silence:
        raise InputError("Name the layer to silence units in, such as --silence conv11.")
    job = Ablation(study=request.study, layer=request.silence, thresholds=request.thresholds)
    if request.other:
        job = job.replace(picked_on=request.other.stimuli)
    request.run(job.steps())
    outcome = job.outcome()
    return outcome.table, outcome.finding


_ANALYSES = {
    "ratio": _ratio,
    "population": _population,
    "replication": _replication,
    "stability": _stability,
    "readout": _readout,
    "comparison": _comparison,
    "ablation": _ablation,
}
