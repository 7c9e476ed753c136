"""A readout chooses the larger of two stimuli, as people do in the laboratory."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from numsense_core.analyses import decoders
from numsense_core.analyses.analysis import Analysis
from numsense_core.analyses.decoders import Decoders, decoded_target
from numsense_core.analyses.pairs import held_out_r_squared, misfit, trials_of
from numsense_core.errors import InputError
from numsense_core.recording.source import Source
from numsense_core.results.figure import Figure
from numsense_core.results.result import Result
from numsense_core.runtime.progress import Progress, silent
from numsense_core.spec import Choices, Rare
from numsense_core.studies.study import Study
from numsense_core.text import weber_text, words

MOST_RATIOS = 12


@dataclass(eq=False, repr=False, kw_only=True)
class ComparisonResult(Result):
    """``curve``, which is also the ``table``, has the ``accuracy`` and the model's ``fit`` at each
    ``ratio``: for all ``pairs``, and for those in which the ``cue`` agrees with the target and
    opposes it. ``congruent`` and ``incongruent`` are those two accuracies over all ratios.

    ``weber`` runs from ``weber_low`` to ``weber_high`` at 95%, and holds for the target's ``range``
    after so many ``training_images``. It is NaN if the choices cannot support one, and under
    ``weber_bound`` if they have too few errors.
    ``weights`` are DeWind's, per doubling of each feature, and ``r_squared`` is
    that of the held-out estimates.
    """

    curve: pd.DataFrame
    weights: pd.Series
    weber: float
    weber_low: float
    weber_high: float
    weber_bound: float
    range: list[float]
    training_images: int
    cue: str
    congruent: float
    incongruent: float
    r_squared: float

    @property
    def remarks(self) -> list[str]:
        weights = ", ".join(f"{words(name)} {weight:.2f}" for name, weight in self.weights.items())
        return [f"Weights per doubling: {weights}."] * bool(self.weights.notna().all())

    def figures(self) -> list[Figure]:
        from numsense_core.charts.controls import choice_weights, ratio_curves
        from numsense_core.charts.style import feature_colours

        caption = "Accuracy against the ratio of the pair"
        if self.curve["fit"].notna().any():
            caption = (
                "The dotted curve is the Weber fit. A smaller Weber fraction is a sharper sense."
            )
        figures = [Figure("comparison", caption, ratio_curves(self.curve, "pairs"), self.curve)]
        if self.weights.notna().all():
            bars = choice_weights(self.weights, feature_colours(list(self.weights.index)))
            data = self.weights.rename_axis("feature").rename("weight").reset_index()
            figures.append(Figure("weights", "The bars are DeWind's weights.", bars, data))
        return figures


class ComparisonTask(Analysis[ComparisonResult]):
    name = "comparison"
    summary = "How well does a readout choose the larger of two?"
    view = "Comparison task"
    page = "behaviour"
    one_layer = True

    baseline: Annotated[
        Literal["", "pixels", "image statistics"],
        Rare(),
        Choices(("", *decoders.BASELINES)),
        Field(description="Read pixels or 'image statistics' in place of a layer"),
    ] = ""

    @property
    def introduction(self) -> str:
        return "The readout sees two images, and picks the one with the larger estimate."

    def check(self) -> None:
        super().check()
        decoded_target(self.study)
        if self.baseline and not isinstance(self.study, Study):
            raise InputError(f"Responses come without images, so there are no {self.baseline}.")

    def steps(self) -> Sequence[Decoders]:
        return [Decoders(self.study, self.baseline or self.layers[0], self.study.seed)]

    def result(self) -> ComparisonResult:
        found = self.steps()[0].load()
        methods = (
            f"{decoders.METHODS} A probit model of those choices, on each feature's log ratio, "
            "gave DeWind's weights and the Weber fraction, whose 95% interval allows for pairs "
            "that share an image."
        )
        if self.baseline:
            methods += f" The readout had the {self.baseline} in place of the network's units."
        return compare(self.study, found["estimates"], found["fold"], **self.described(methods))


def comparison(
    study: Source, source: str | None = None, *, progress: Progress = silent
) -> ComparisonResult:
    """Let a readout choose the larger of two stimuli, and fit its Weber fraction.

    ``source`` is a layer, ``"pixels"`` or ``"image statistics"``: by default, the deepest layer.
    """
    if source in decoders.BASELINES:
        return ComparisonTask(study=study, baseline=source).compute(progress)
    return ComparisonTask(study=study).of_layers(source).compute(progress)


def compare(
    study: Source, estimates: np.ndarray, fold: np.ndarray, **about: Any
) -> ComparisonResult:
    from numsense_core.stats.choice import fit_choices

    trials, roles = trials_of(study, estimates, fold), study.roles
    features = {name: study.labelling.feature(name) for name in (roles.target, *roles.confounds)}
    labels = pd.DataFrame(features).select_dtypes("number")
    logs = np.log2(labels.loc[:, (labels > 0).all()])
    ratios = logs.to_numpy()[trials["larger"]] - logs.to_numpy()[trials["smaller"]]
    on_right = np.arange(len(trials)) % 2 == 1  # The larger is on the right in every other.
    fit = fit_choices(
        np.where(on_right[:, None], ratios, -ratios),
        np.where(on_right, trials["correct"], 1 - trials["correct"]),
        stimuli=trials[["smaller", "larger"]].to_numpy(),
    )
    trials["fit"] = np.where(on_right, fit.right, 1 - fit.right)

    if trials["ratio"].nunique() > MOST_RATIOS:
        bands = pd.qcut(trials["ratio"], MOST_RATIOS, duplicates="drop")
        trials["ratio"] = trials.groupby(bands)["ratio"].transform("median")
    trials["pairs"] = trials["agreement"].map({1: "congruent", -1: "incongruent"})
    groups = pd.concat([trials.assign(pairs="all"), trials]).groupby(["pairs", "ratio"])
    kinds = trials.groupby("pairs")["correct"].mean()
    curve = groups.agg(accuracy=("correct", "mean"), fit=("fit", "mean")).reset_index()
    congruent, incongruent = (kinds.get(kind, np.nan) for kind in ("congruent", "incongruent"))
    r_squared = held_out_r_squared(estimates, decoded_target(study))

    (low, high), ends = fit.weber_interval, study.labelling.target_levels[[0, -1]].tolist()
    weber = weber_text(fit.weber, low, high, fit.weber_bound)
    sentence = f"{decoders.scope(study)}, the Weber fraction is {weber}"
    if np.isfinite(fit.weber_bound):
        sentence += " (there are too few errors to measure it)"
    elif np.isnan(fit.weber):
        sentence = "Choices do not reliably follow the target, so there is no Weber fraction"
    if not np.isnan([congruent, incongruent]).any():
        sentence += (
            f"; accuracy is {congruent:.0%} when {words(roles.congruent_cue)} points the same way, "
            f"and {incongruent:.0%} when it points the other"
        )
    return ComparisonResult(
        table=curve,
        finding=f"{sentence}.{misfit(r_squared)}",
        curve=curve,
        weights=pd.Series(fit.weights, logs.columns),
        weber=fit.weber,
        weber_low=low,
        weber_high=high,
        weber_bound=fit.weber_bound,
        range=ends,
        training_images=decoders.training_images(study),
        cue=roles.congruent_cue,
        congruent=congruent,
        incongruent=incongruent,
        r_squared=r_squared,
        **about,
    )
