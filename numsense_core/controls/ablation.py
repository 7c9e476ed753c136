"""Does fraction comparison need the whole-number units? Silence them and see."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from numsense_core.controls.behaviour import correct, pairs
from numsense_core.controls.readout import Readout, decoded_target
from numsense_core.errors import InputError
from numsense_core.runtime.job import Job
from numsense_core.runtime.progress import Progress
from numsense_core.spec import digest
from numsense_core.stats.thresholds import Thresholds
from numsense_core.stimuli.catalogue import AnyDesign
from numsense_core.stimuli.whole import WholeNumbers
from numsense_core.studies.entries import Entries
from numsense_core.studies.results import Results
from numsense_core.studies.study import Study
from numsense_core.studies.study_job import StudyJob
from numsense_core.text import counted, p_value


@dataclass(frozen=True, eq=False)
class Outcome:
    """Shares of pairs ordered rightly by the readout, which was trained on the intact network."""

    layer: str
    units: int
    intact: float
    silenced: float
    #: With as many other active units silenced, once per draw.
    random: np.ndarray

    @property
    def p(self) -> float:
        return (1 + np.count_nonzero(self.random <= self.silenced)) / (1 + len(self.random))

    @property
    def table(self) -> pd.DataFrame:
        row = {
            "layer": self.layer,
            "units": self.units,
            "intact": self.intact,
            "silenced": self.silenced,
        }
        return pd.DataFrame([row | {"random_median": np.median(self.random), "p": self.p}])

    @property
    def finding(self) -> str:
        verdict = "more" if self.p <= 0.05 else "not reliably more"
        return (
            f"Silencing the {counted(self.units, 'whole-number unit')} of {self.layer} takes "
            f"accuracy from {self.intact:.1%} to {self.silenced:.1%}: {verdict} harmful than "
            f"silencing as many random ones ({np.median(self.random):.1%}, p = {p_value(self.p)})."
        )


class Ablation(Job):
    """The change runs on through the network, to a readout of the study's deepest layer."""

    study: Study
    layer: str
    #: The stimuli, and the thresholds, by which the units to silence are picked.
    picked_on: AnyDesign = WholeNumbers()
    thresholds: Thresholds = Thresholds()
    draws: Annotated[int, Field(ge=1, le=999)] = 19

    @property
    def title(self) -> str:
        return f"Silencing units of {self.layer}"

    @property
    def multiplications(self) -> float:
        """Per image. The layers after the silenced one run once for each condition."""
        cost = self.study.model.architecture.multiplications_to
        shared, whole = cost(self.study.layer(self.layer)), cost(self.study.chosen_layers[-1])
        return shared + (self.draws + 2) * (whole - shared)

    @property
    def picking(self) -> Study:
        picking = self.study.on(self.picked_on).replace(layers=(self.layer,))
        # Units picked on the very images that test them would seem to matter more than they do.
        alike = type(self.picked_on) is type(self.study.stimuli)
        return picking.apart_from(self.study) if alike else picking

    @property
    def readout(self) -> Readout:
        return Readout(study=self.study.replace(layers=(self.study.chosen_layers[-1].name,)))

    @property
    def entry(self) -> str:
        picked = self.picking.draw().fingerprint, self.picking.chosen_layers, self.thresholds
        return (
            f"ablation/{digest(*picked, self.readout.entry(self.readout.sources[-1]), self.draws)}"
        )

    def steps(self) -> list[Job]:
        """What it builds on, and then itself."""
        layers = self.study.model.architecture.layers
        if layers.index(self.study.layer(self.layer)) > layers.index(self.study.chosen_layers[-1]):
            raise InputError(
                f"{self.layer} lies beyond the layer that is read out. Choose an earlier one."
            )
        active = StudyJob(study=self.study.replace(layers=(self.layer,)), grids=())
        return [StudyJob(study=self.picking, grids=()), active, self.readout, self]

    def is_done(self) -> bool:
        return Entries(self.study).remembered(self.entry) is not None

    def outcome(self) -> Outcome:
        entry = Entries(self.study).require(self.entry, large=False)
        intact, silenced, *random = entry["accuracy"]
        return Outcome(self.layer, int(entry["units"]), intact, silenced, np.array(random))

    def work(self, progress: Progress) -> None:
        from numsense_core.networks.silencing import Silencer

        for job in self.steps()[:-1]:
            job.run(progress)
        study, stimuli, last = self.study, self.study.draw(), self.study.chosen_layers[-1]
        silenced = self._unit_sets()
        respond = Silencer(study.load(), study.layer(self.layer), silenced, last, relu=study.relu)
        decoders, fold = self.readout.decoders(last.name), self.readout.result(last.name)["fold"]
        estimates = np.empty((len(silenced), len(stimuli)))
        for index in range(len(stimuli)):
            progress("Running the network with units silenced", index / len(stimuli))
            decoder = decoders[fold[index]]
            estimates[:, index] = decoder(respond(stimuli[index])[:, decoder.units])
        accuracy = correct(estimates, *pairs(decoded_target(study), fold)).mean(axis=1)
        Entries(study).put(self.entry, {"accuracy": accuracy, "units": np.array(len(silenced[1]))})

    def _unit_sets(self) -> list[np.ndarray]:
        """None, the selective units, and each random draw."""
        (layer,) = self.picking.chosen_layers
        varying, picked = Results(self.picking, self.thresholds).selection(layer.name)
        selective = varying[picked]
        active = np.setdiff1d(Results(self.study).selection(layer.name)[0], selective)
        if not 0 < len(selective) <= len(active):
            raise InputError(
                f"{layer.name} has {len(selective):,} selective units and {len(active):,} other "
                "active ones to match them with. Choose another layer or other thresholds."
            )
        rng = np.random.default_rng(self.study.stimuli.seed)
        draws = [rng.choice(active, len(selective), replace=False) for _ in range(self.draws)]
        return [selective[:0], selective, *draws]


def ablation(study: Study, layer: str, **settings: object) -> Outcome:
    """Silence a layer's whole-number units. ``settings`` are those of ``Ablation``."""
    job = Ablation(study=study, layer=layer, **settings)
    job.run()
    return job.outcome()
