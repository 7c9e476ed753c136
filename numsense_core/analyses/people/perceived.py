"""Perceived number: a readout's estimates, and whether their spread follows Weber's law."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from numsense_core.analyses import decoders
from numsense_core.analyses.analysis import Analysis
from numsense_core.analyses.decoders import Decoders, decoded_target
from numsense_core.errors import InputError
from numsense_core.recording.source import Source
from numsense_core.results.figure import Figure
from numsense_core.results.result import Verdict
from numsense_core.runtime.progress import Progress, silent
from numsense_core.stats.estimation import WEBER_LIKE, Precision, fit_precision
from numsense_core.stats.verdicts import PASSES, TOO_FEW
from numsense_core.stimuli.nasr import Nasr
from numsense_core.stimuli.whole import Wide
from numsense_core.studies.study import Study
from numsense_core.studies.work import AnySource
from numsense_core.text import weber_text, words

FEWEST_NUMBERS, FEWEST_IMAGES = 3, 4


@dataclass(eq=False, repr=False, kw_only=True)
class PerceivedResult(Verdict):
    """``table`` has a row per true ``number``: its ``images``, and the mean ``estimate`` with its
    ``sd``. ``estimates`` has each image's, and ``steps`` the Weber fraction between neighbours.

    ``weber`` runs from ``weber_low`` to ``weber_high`` at 95%, over the table's range and after so
    many ``training_images``. The just noticeable difference grows with number to the ``exponent``,
    from ``exponent_low`` to ``exponent_high`` at 90%. It has ``passed`` if that is about 1, which
    is Weber's law.
    """

    target: str
    estimates: pd.DataFrame
    steps: pd.DataFrame
    weber: float
    weber_low: float
    weber_high: float
    exponent: float
    exponent_low: float
    exponent_high: float
    training_images: int

    def figures(self) -> list[Figure]:
        from numsense_core.charts import perception as charts

        each = "Each point is an image that the readout had not seen. Bars are ±1 SD."
        law = "Under Weber's law the fraction is level, like the dashed line. Bars are at 95%."
        chart = charts.estimates(self.estimates, self.table, self.target)
        figures = [Figure("estimates", each, chart, self.estimates)]
        if np.isfinite(self.exponent):
            chart = charts.weber_by_number(self.steps, self.weber, self.target)
            figures.append(Figure("weber", law, chart, self.steps))
        return figures


class PerceivedNumber(Analysis[PerceivedResult]):
    name = "perceived"
    summary = "How many does a readout see, and does its spread follow Weber's law? Try it on wide."
    view = "Perceived number"
    page = "behaviour"
    one_layer = True

    study: AnySource = Study(stimuli=Wide())

    @classmethod
    def designs(cls) -> list[str]:
        return [Wide.name, Nasr.name]

    @property
    def introduction(self) -> str:
        return (
            "People's estimates scatter in proportion to the number: 16 is as hard to tell from 20 "
            "as 8 is from 10. That is **Weber's law**. Here a readout estimates each image."
        )

    def check(self) -> None:
        super().check()
        _, images = np.unique(decoded_target(self.study), return_counts=True)
        if len(images) < FEWEST_NUMBERS or images.min() < FEWEST_IMAGES:
            raise InputError(
                f"A spread needs {FEWEST_IMAGES} images at each level of the target, and Weber's "
                f"law {FEWEST_NUMBERS} levels. Use the stimuli wide, or a set with more images."
            )

    def steps(self) -> Sequence[Decoders]:
        return [Decoders(self.study, self.layers[0], self.study.seed)]

    def result(self) -> PerceivedResult:
        logs, truth = self.steps()[0].load()["estimates"], self.study.labelling.numeric_target()
        numbers = np.unique(truth)
        fit = fit_precision(numbers, [logs[truth == number] for number in numbers])
        estimates = pd.DataFrame({"number": truth, "estimate": np.exp2(logs)})
        table = estimates.groupby("number")["estimate"].agg(
            images="size", estimate="mean", sd="std"
        )
        if "file" in (labels := self.study.labelling.labels):
            estimates.insert(0, "file", labels["file"])
        steps = {"smaller": numbers[:-1], "larger": numbers[1:]}
        figures = zip(("", "_low", "_high"), fit.weber, fit.exponent, fit.steps, strict=True)
        named: dict[str, Any] = {}
        for end, weber, exponent, step in figures:
            named |= {f"weber{end}": weber, f"exponent{end}": exponent}
            steps[f"weber{end}"] = step
        return PerceivedResult(
            table=table.reset_index(),
            finding=self._finding(fit),
            verdict=fit.verdict,
            target=self.study.roles.target,
            estimates=estimates,
            steps=pd.DataFrame(steps).replace(np.inf, np.nan),
            training_images=decoders.training_images(self.study),
            **named,
            **self.described(
                f"{decoders.TRAINING} Between neighbouring numbers, d′ was the difference of the "
                "mean held-out estimates over their pooled standard deviation, and the Weber "
                "fraction was doublings per d′. The just noticeable difference was fitted by a "
                "power of number, and images were resampled for the intervals. Weber's law held if "
                f"that power's 90% interval lay within 1 ± {WEBER_LIKE:g}."
            ),
        )

    def _finding(self, fit: Precision) -> str:
        layer, target = self.layers[0], words(self.study.roles.target)
        if np.isnan(fit.weber[0]):
            return f"Estimates from {layer} do not reliably rise with {target}."
        opening = f"{decoders.scope(self.study)}, a readout of {layer}"
        weber = weber_text(*fit.weber, np.nan)
        if fit.is_exact:
            return (
                f"{opening} is exact (a Weber fraction under 0.02), so Weber's law does not hold."
            )
        outcome = {PASSES: "as Weber's law has it", TOO_FEW: "which may or may not be Weber's law"}
        other = f"{'faster' if fit.exponent[0] > 1 else 'slower'} than under Weber's law"
        power = "{:z.2f} ({:z.2f} to {:z.2f})".format(*fit.exponent)
        return (
            f"{opening} has a Weber fraction of {weber}. Its spread grows with {target} to the "
            f"power {power}, {outcome.get(fit.verdict, other)}."
        )


def perceived_number(
    study: Source | None = None, layer: str | None = None, *, progress: Progress = silent
) -> PerceivedResult:
    """A readout's estimate for each image, its Weber fraction, and a test of Weber's law.

    By default it reads VGG16's deepest layer, on the numbers 1 to 32 of ``Wide``.
    """
    analysis = PerceivedNumber() if study is None else PerceivedNumber(study=study)
    return analysis.of_layers(layer).compute(progress)
