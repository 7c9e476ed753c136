"""Does fraction comparison need the whole-number units? Silence them and see."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from numsense_core.analyses import decoders
from numsense_core.analyses.analysis import OneLayer, OtherStimuli, Selecting
from numsense_core.analyses.decoders import Decoders, decoded_target
from numsense_core.analyses.pairs import correct, pairs
from numsense_core.analyses.steps import Selection, UnitStatistics
from numsense_core.errors import InputError
from numsense_core.recording.steps import Advance, Recordings, Step
from numsense_core.results.figure import Figure
from numsense_core.results.result import Result
from numsense_core.runtime.progress import Progress, silent
from numsense_core.runtime.store import Arrays
from numsense_core.spec import Rare
from numsense_core.stats.criteria.criterion import Criterion
from numsense_core.stats.criteria.thresholds import SENSITIVITIES, Thresholds
from numsense_core.stimuli.design import Design
from numsense_core.stimuli.whole import WholeNumbers
from numsense_core.studies.study import Study
from numsense_core.studies.work import AnyStudy
from numsense_core.text import ALPHA, counted, p_value, plain


@dataclass(frozen=True)
class Silenced(Step):
    """The readout's ``accuracy`` when silencing nothing, the selective units, and random ones."""

    source: Study
    silenced_layer: str
    picking: Study
    criterion: Criterion
    readout: Decoders
    draws: int
    seed: int

    @property
    def stage(self) -> str:
        return "Running the network with units silenced"

    @property
    def cost(self) -> float:
        """The layers after the silenced one run once for each condition."""
        cost = self.source.model.architecture.multiplications_to
        shared, whole = (
            cost(self.source.layer(n)) for n in (self.silenced_layer, self.readout.input)
        )
        return shared + (self.draws + 2) * (whole - shared)

    def needs(self) -> Sequence[Step]:
        picked = Selection(self.picking, self.silenced_layer, self.criterion).statistics
        return [
            picked,
            UnitStatistics(self.source, self.silenced_layer, SENSITIVITIES),
            self.readout,
        ]

    def compute(self, responses: Recordings, advance: Advance) -> Arrays:
        from numsense_core.cores import map_on_cores
        from numsense_core.networks.passes import sample_of
        from numsense_core.networks.silencing import Silencer

        study, stimuli, silenced = self.source, self.source.draw(), self._unit_sets()
        layer, last = study.layer(self.silenced_layer), study.layer(self.readout.input)
        showing = study.load().pass_for(sample_of(stimuli), {layer, last}, relu=study.relu)
        respond = Silencer(showing, layer, silenced)
        of_folds, fold = self.readout.of_folds(), self.readout.load()["fold"]

        def estimate(index: int) -> np.ndarray:
            decoder = of_folds[fold[index]]
            return decoder(respond(stimuli[index])[:, decoder.units])

        estimates = np.empty((len(silenced), len(stimuli)))
        for index, found in enumerate(map_on_cores(estimate, range(len(stimuli)), showing.threads)):
            estimates[:, index] = found
            advance(index / len(stimuli))
        accuracy = correct(estimates, *pairs(decoded_target(study), fold)).mean(axis=1)
        return {"accuracy": accuracy, "units": np.array(len(silenced[1]))}

    def _unit_sets(self) -> list[np.ndarray]:
        varying, picked = Selection(self.picking, self.silenced_layer, self.criterion).selected()
        selective = varying[picked]
        active = np.setdiff1d(self.needs()[1].load()["units"], selective)
        if not 0 < len(selective) <= len(active):
            raise InputError(
                f"{self.silenced_layer} has {len(selective):,} selective units and {len(active):,} "
                "other active ones to match them with. Choose another layer or other thresholds."
            )
        rng = np.random.default_rng(self.seed)
        draws = [rng.choice(active, len(selective), replace=False) for _ in range(self.draws)]
        return [selective[:0], selective, *draws]


@dataclass(eq=False, repr=False, kw_only=True)
class AblationResult(Result):
    """The share of pairs that the readout orders rightly in the ``intact`` network, with the
    ``layer``'s selective ``units`` ``silenced``, and in each draw of as many ``random`` ones.
    ``p`` tests whether the selective units matter more."""

    layer: str
    units: int
    intact: float
    silenced: float
    random: pd.Series
    p: float

    def figures(self) -> list[Figure]:
        from numsense_core.charts.selectivity import null_histogram

        random, title = 100 * self.random.to_numpy(), "Right answers (%)"
        chart = null_histogram(random, 100 * self.silenced, title, "Selective units")
        caption = "Grey shows the draws with as many random units silenced."
        return [Figure("ablation", caption, chart, self.table)]


class Ablation(Selecting[AblationResult]):
    """The change runs on through the network, to a readout of the study's deepest layer."""

    name = "ablation"
    summary = "Does a readout need the selective units?"
    view = "Ablation"
    page = "behaviour"
    for_fractions = True

    study: AnyStudy = Study()
    silence: Annotated[
        str,
        OneLayer(),
        Field(title="Silence units in", description="The layer to silence units in"),
    ] = ""
    against: Annotated[
        AnyStudy | None,
        OtherStimuli(design=WholeNumbers.name),
        Field(description=OtherStimuli.HELP),
    ] = None
    draws: Annotated[int, Rare(), Field(ge=1, le=999, description="Draws of random units")] = 19

    @property
    def introduction(self) -> str:
        return (
            "The whole-number units of one layer are silenced, and a readout of the deepest layer "
            f"then compares **{plain(self.study.stimuli.label.lower())}**."
        )

    @property
    def picking(self) -> Study:
        picking = self.against or self.study.on(WholeNumbers())
        # Units picked on the very images that test them would seem to matter more than they do.
        alike = type(picking.stimuli) is type(self.study.stimuli)
        return picking.apart_from(self.study) if alike else picking

    def check(self) -> None:
        if not self.silence:
            raise InputError("Name the layer to silence units in, such as --silence conv11.")
        depth = self.study.model.architecture.depth
        if depth(self.study.layer(self.silence)) > depth(self.study.chosen_layers[-1]):
            raise InputError(
                f"{self.silence} lies beyond the layer that is read out. Choose an earlier one."
            )
        super().check()
        decoded_target(self.study)
        self.picking.only(self.silence).check()

    def steps(self) -> Sequence[Step]:
        study, layer = self.study, self.study.layer(self.silence).name
        readout = Decoders(study, self.layers[-1], study.seed)
        return [
            Silenced(study, layer, self.picking, self.criterion, readout, self.draws, study.seed)
        ]

    def result(self) -> AblationResult:
        found, layer = self.steps()[0].load(), self.study.layer(self.silence).name
        intact, silenced, *random = found["accuracy"].tolist()
        p, median = (
            (1 + sum(each <= silenced for each in random)) / (1 + len(random)),
            np.median(random),
        )
        values = {
            "layer": layer,
            "units": int(found["units"]),
            "intact": intact,
            "silenced": silenced,
        }
        is_whole = self.picking.roles.target == "numerosity"
        units = counted(values["units"], "whole-number unit" if is_whole else "selective unit")
        return AblationResult(
            table=pd.DataFrame([values | {"random_median": median, "p": p}]),
            finding=(
                f"Silencing the {units} of {layer} takes accuracy from {intact:.1%} to "
                f"{silenced:.1%}: {'more' if p <= ALPHA else 'not reliably more'} harmful than "
                f"silencing as many random ones ({median:.1%}, p = {p_value(p)})."
            ),
            random=pd.Series(random),
            p=p,
            **values,
            **self.described(
                f"{decoders.METHODS} The readout, of {self.layers[-1]}, was trained on the intact "
                f"network. Units of {layer} were selected on {self.picking.stimuli.label}. "
                f"{self.criterion.definition(self.picking.labelling)} They were held at zero, and "
                f"compared with {self.draws} draws of as many other units that varied."
            ),
        )


def ablation(
    study: Study,
    layer: str,
    *,
    picked_on: Design | str | None = None,
    thresholds: Criterion | None = None,
    draws: int = 19,
    progress: Progress = silent,
) -> AblationResult:
    """Silence a layer's selective units, and see how a readout of the deepest layer suffers.

    The units are picked on whole numbers, unless other stimuli are given.
    """
    analysis = Ablation(
        study=study, silence=layer, criterion=thresholds or Thresholds(), draws=draws
    )
    against = picked_on and study.replace(stimuli=picked_on)
    return analysis.replace(against=against).compute(progress)
