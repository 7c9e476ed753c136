"""One of each thing that can be added, each as its one new file would have it."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field
from torch import nn

from numsense_core import Result
from numsense_core.analyses.analysis import Analysis
from numsense_core.networks.architecture import Architecture
from numsense_core.networks.layer import Layer
from numsense_core.networks.model import Model
from numsense_core.networks.weights import Untrained
from numsense_core.recording.steps import Step
from numsense_core.roles import Roles
from numsense_core.spec import Slider
from numsense_core.stats.criteria.criterion import Criterion
from numsense_core.stimuli.drawn import Drawn
from numsense_core.stimuli.scene import Group, Scene


class Row(Drawn):
    name = "row"
    title = "A row of dots"

    gap: Annotated[float, Slider(10.0, 40.0, 1.0), Field(description="Between dots")] = 20.0

    @property
    def roles(self):
        return Roles("numerosity", confounds=(), cells=())

    def axes(self):
        return {"numerosity": (1, 2, 3), "place": tuple(range(12))}

    def scene(self, row, side, rng):
        count = row["numerosity"]
        centres = rng.uniform(20, 100, 2) + np.outer(range(count), (self.gap, 0))
        return Scene(side, (Group(centres, np.full(count, 4.0), [None] * count),))


class Rising(Criterion):
    name = "rising"
    title = "Rising with the target"

    least: Annotated[float, Slider(0.0, 1.0, 0.05), Field(description="Least correlation")] = 0.3

    def statistics(self, labelling, device):
        target = labelling.numeric_target() - labelling.numeric_target().mean()
        return lambda z: {"correlation": target / np.linalg.norm(target) @ z.cpu().numpy()}

    def selects(self, statistics, labelling):
        return statistics["correlation"] > self.least

    def definition(self, labelling):
        return f"Selective: a correlation with the target above {self.least:g}."


@dataclass(frozen=True)
class Patches(Model):
    @classmethod
    def find(cls, name):
        layers = (Layer("patches", (7, 7, 16), module="0"),)
        return cls("Patches", Architecture(224, layers), Untrained()) if name == "patches" else None

    @classmethod
    def offered(cls):
        return {"patches": "Patches"}

    def build(self):
        return nn.Sequential(nn.Conv2d(3, 16, 32, 32))


@dataclass(frozen=True)
class Peaks(Step):
    layer: str

    def compute(self, responses, advance):
        units = np.arange(self.source.layer(self.layer).units)
        return {"peaks": responses[self.layer].of_units(units).max(axis=0)}


class Loudness(Analysis[Result]):
    name = "loudness"
    summary = "How many units ever respond strongly?"
    view = "Loudness"

    loud: Annotated[float, Slider(0.0, 5.0, 0.5), Field(description="A strong response")] = 1.0

    def steps(self):
        return [Peaks(self.study, layer) for layer in self.layers]

    def result(self):
        counts = [(step.load()["peaks"] > self.loud).sum() for step in self.steps()]
        return Result(
            table=pd.DataFrame({"layer": self.layers, "units": counts}),
            finding=f"{counts[-1]} units of {self.layers[-1]} are loud.",
            **self.described(f"A loud unit had a response above {self.loud:g}."),
        )
