"""Illusions: does a readout of ordinary arrays miscount the arrays that people miscount?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from numsense_core.analyses import decoders
from numsense_core.analyses.analysis import Analysis
from numsense_core.analyses.estimates import Estimates
from numsense_core.errors import InputError
from numsense_core.results.figure import Figure
from numsense_core.results.result import Verdict
from numsense_core.runtime.progress import Progress, silent
from numsense_core.stats.estimation import NEGLIGIBLE, Interval, bias_verdict, fit_bias
from numsense_core.stats.labels import FOLDS
from numsense_core.stats.verdicts import PASSES, TOO_FEW
from numsense_core.stimuli.catalogue import ILLUSIONS
from numsense_core.stimuli.export import png
from numsense_core.stimuli.illusions import VERSIONS, Connectedness, Illusion
from numsense_core.studies.study import Study
from numsense_core.studies.work import AnyStudy

DIRECTIONS = {1: "more", -1: "fewer"}


@dataclass(eq=False, repr=False, kw_only=True)
class IllusionResult(Verdict):
    """``table`` has a row per layer: the ``bias``, from ``low`` to ``high`` at 95%, beside what
    ``people`` see. A bias of 0.1 means that a control needs 10% more items to look the same. It is
    empty where the estimates do not rise with number. ``control`` and ``illusion`` are the mean
    estimates as they are.

    It has ``passed`` if the deepest layer has the illusion as people do. ``examples`` is a pair.
    """

    examples: pd.DataFrame

    def figures(self) -> list[Figure]:
        from numsense_core.charts.perception import bias_by_layer

        caption = "Bars are 95% intervals. People's bias lies on the shaded side."
        return [Figure("bias", caption, bias_by_layer(self.table), self.table)]


class IllusionTest(Analysis[IllusionResult]):
    name = "illusion"
    summary = f"Does it miscount as people do? The stimuli are {', '.join(ILLUSIONS)}."
    view = "Illusion"
    page = "illusions"

    study: AnyStudy = Study(stimuli=Connectedness())

    @classmethod
    def designs(cls) -> list[str]:
        return list(ILLUSIONS)

    @property
    def design(self) -> Illusion:
        if not isinstance(design := self.study.stimuli, Illusion):
            raise InputError(f"These stimuli are no illusion. Choose from {', '.join(ILLUSIONS)}.")
        return design

    @property
    def training(self) -> Study:
        return self.study.on(self.design.as_dots())

    @property
    def in_people(self) -> str:
        design = self.design
        return (
            f"People see {DIRECTIONS[design.in_people]} in {design.shows} than in "
            f"{design.against} (published: {design.source})."
        )

    def check(self) -> None:
        self.training.check()
        super().check()

    def steps(self) -> Sequence[Estimates]:
        return [Estimates(self.study, tuple(self.layers), self.training, self.study.seed)]

    def result(self) -> IllusionResult:
        design, rows = self.design, []
        for layer, logs in zip(self.layers, self.steps()[0].load()["estimates"], strict=True):
            logs = logs.reshape(FOLDS, len(design.numbers), len(VERSIONS), -1)
            bias = fit_bias(np.array(design.numbers), logs)
            verdict, means = bias_verdict(bias, design.in_people), np.exp2(logs.mean((0, 1, 3)))
            rows.append((layer, *bias, DIRECTIONS[design.in_people], verdict, *means))
        stimuli = self.study.draw()
        last = len(stimuli) - 1
        captions = [
            f"{design.numbers[-1]} items: {each}" for each in (design.shows, design.against)
        ]
        pictures = [png(stimuli[index]) for index in (last, last - design.repeats)]
        columns = ["layer", "bias", "low", "high", "people", "verdict", *VERSIONS]
        return IllusionResult(
            table=pd.DataFrame(rows, columns=columns),
            finding=self._finding(bias, verdict),
            verdict=verdict,
            examples=pd.DataFrame({"caption": captions, "png": pictures}),
            **self.described(
                f"{decoders.TRAINING} It learnt from {len(self.training.labelling)} ordinary "
                "arrays of 1 to 32 dots, whose size and spacing varied apart from their number. "
                "The bias was the mean difference of its log estimates within a pair, over their "
                "slope on log number among the controls. Fieller's 95% interval allowed for the "
                f"pairs and, by a jackknife over the folds, for the training. {self.in_people}"
            ),
        )

    def _finding(self, bias: Interval, verdict: str) -> str:
        design, readout = self.design, f"A readout of {self.layers[-1]}"
        if np.isnan(bias[0]):
            return f"{readout} follows number too weakly in these images to measure a bias."
        people = f"People see {DIRECTIONS[design.in_people]}"
        if verdict == PASSES:
            outcome = f"{people} too"
        elif verdict == TOO_FEW:
            outcome = f"{people}, and that is neither shown nor ruled out here"
        elif max(design.in_people * end for end in bias) < 0:
            outcome = f"{people}, which is the opposite"
        else:
            outcome = f"{people}, and here any such bias is under {NEGLIGIBLE:.0%}"
        return (
            f"{readout} has a bias of {bias[0]:+z.1%} ({bias[1]:+z.1%} to {bias[2]:+z.1%}) for "
            f"{design.shows}, against {design.against}. {outcome}."
        )


def illusion(study: Study, *, progress: Progress = silent) -> IllusionResult:
    """Each layer's bias in a study whose stimuli are an illusion, such as ``Clustering``."""
    return IllusionTest(study=study).compute(progress)
