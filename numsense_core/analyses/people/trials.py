"""People's choices: each person's Weber fraction, and the network's on the same trials."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import AfterValidator, BeforeValidator, Field

from numsense_core.analyses import decoders
from numsense_core.analyses.analysis import Analysis
from numsense_core.analyses.decoders import Decoders, decoded_target
from numsense_core.analyses.estimates import Estimates
from numsense_core.analyses.people.trials_result import Choices, TrialsResult, summarise
from numsense_core.errors import InputError
from numsense_core.people.attached import NOTHING, PEOPLES_DATA, Attached, Files, attach
from numsense_core.people.simulated import simulated_trials
from numsense_core.people.trial_columns import read_pairs
from numsense_core.people.trial_images import TrialImages, find_images
from numsense_core.people.trials import QUANTITIES, Trials, read_trials
from numsense_core.recording.steps import Step
from numsense_core.runtime.progress import Progress, silent
from numsense_core.spec import Listed, Named, command_line
from numsense_core.stimuli.matched import Matched
from numsense_core.stimuli.pairs import SIDES
from numsense_core.studies.study import Study
from numsense_core.studies.work import AnyStudy
from numsense_core.text import counted

#: Drawn trials are repeated in fresh layouts up to the first number, and sampled past the second.
FEWEST_DRAWN, MOST_DRAWN = 192, 250
MOST_DOTS = 300


def _two_or_none(keys: tuple[str, ...]) -> tuple[str, ...]:
    if keys and (len(keys) != 2 or keys[0].casefold() == keys[1].casefold()):
        raise ValueError("give the answer for left and then that for right, such as f,j")
    return keys


class Answering(Analysis[TrialsResult]):
    """The network's part, which knows the stimuli and nothing of the people."""

    view = "People's choices"
    one_layer = True

    study: AnyStudy = Study()
    #: Without these, the study's own stimuli are the trials' images.
    drawn: Matched | None = None

    @property
    def title(self) -> str:
        return f"{self.view}: {self.study.model.title}"

    @property
    def training(self) -> Study:
        return self.study.on(self.drawn.for_training()) if self.drawn else self.study

    def check(self) -> None:
        self.training.only(*self.layers).check_size()
        decoded_target(self.training)
        self.steps()[0].source.labelling  # noqa: B018  Drawing them shows whether they fit.

    def steps(self) -> Sequence[Step]:
        if self.drawn is None:
            return [Decoders(self.study, self.layers[0], self.study.seed)]
        shown = self.study.on(self.drawn)
        return [Estimates(shown, tuple(self.layers), self.training, self.study.seed)]


class PeoplesChoices(Analysis[TrialsResult]):
    name = "trials"
    summary = "Does it choose the larger of two as people do? `numsense trials` is short for it."
    view = Answering.view
    page = "people"
    one_layer = True

    study: AnyStudy = Study()
    people: Annotated[
        Files,
        Named("with"),
        Field(description=PEOPLES_DATA),
    ] = NOTHING
    columns: Annotated[
        tuple[str, ...],
        BeforeValidator(read_pairs),
        Field(description="Your own names for the columns, such as left_count=n1,right_count=n2"),
    ] = ()
    answers: Annotated[
        tuple[str, ...],
        Named("keys"),
        Listed,
        AfterValidator(_two_or_none),
        Field(description="The answers that mean left and right, such as f,j"),
    ] = ()
    images: Annotated[
        Files,
        Field(
            description="A folder or zip of the images that the trials name, if not beside them",
        ),
    ] = NOTHING
    people_only: Annotated[bool, Field(description="Leave the network out")] = False

    @classmethod
    def designs(cls) -> list[str]:
        return []

    @property
    def introduction(self) -> str:
        return (
            "Upload trials in which people chose the side with more dots, as PsychoPy, jsPsych, a "
            "spreadsheet or the tour's game saves them. The network then does the same trials. "
            "The files stay on this machine, and are not kept."
        )

    @property
    def title(self) -> str:
        return self.view if self.people_only else f"{self.view}: {self.study.model.title}"

    @property
    def command(self) -> str:
        if not (whole := super().command) or not self.people:
            return whole
        options = self.study.flags() | self.settings()
        options.pop("permutations", None)
        return command_line(["trials", str(options.pop("with"))], options)

    @property
    def portable(self) -> Answering:
        if images := self._images():
            return Answering(study=self.study.on(images.design.replace(seed=self.study.seed)))
        return Answering(study=self.study, drawn=self._drawn()[0])

    def check(self) -> None:
        self.require_no_stimuli()
        self._images()
        if not self.people_only:
            try:
                self.portable.check()
            except InputError as error:
                raise InputError(f"{error} For the people alone, add --people-only.") from None

    def steps(self) -> Sequence[Step]:
        return [] if self.people_only else self.portable.steps()

    def result(self) -> TrialsResult:
        trials, images = self._trials(), self._images()
        sides = _all_sides(trials, images)
        table, notes = trials.table, list(trials.notes)
        people = Choices(table["participant"].to_numpy(), table["chose_right"].to_numpy(), sides)
        methods = (
            "A probit model of each participant's choices, on the log ratios of number, size and "
            "spacing and with a side bias, gave DeWind's weights per doubling, with 95% Wald "
            "intervals. The Weber fraction was 1/(√2·b) for number's weight b. Size was total "
            "area² ÷ number, and spacing was hull² ÷ number."
        )
        about: dict[str, Any] = {
            "title": self.title,
            "command": self.command,
            "simulated": not self.people,
        }
        if self.people_only:
            return summarise(people, None, notes, methods=methods, **about)
        answering, network = self.portable, self._answers(notes)
        how = (
            "It did each trial on the people's own images, each held out from its training."
            if images
            else "Its training arrays spanned the trials' ranges, with number, size and spacing "
            "drawn apart. It did the trials on fresh arrays of equal white dots, drawn to their "
            "features at one scale, and its fit used the features as measured in those."
        )
        origin = answering.training.only(*self.layers).description
        methods = f"{origin} {decoders.TRAINING} {how} {methods}"
        return summarise(people, network, notes, methods=methods, **about)

    def _answers(self, notes: list[str]) -> Choices:
        """The network picks the side with the larger estimate."""
        answering, images = self.portable, self._images()
        found = answering.steps()[0].load()
        if images:
            rows, first = np.unique(images.rows, axis=0, return_index=True)
            sides = {n: each[first] for n, each in _all_sides(self._trials(), images).items()}
            estimates = found["estimates"]
        else:
            drawn, distinct = self._drawn()
            wanted, estimates = np.array(drawn.arrays), found["estimates"][0].mean(0)
            rows = np.arange(len(wanted)).reshape(-1, 2)
            cues = found["cues"] * (224 / self.study.model.architecture.side) ** 2
            sides = dict(
                zip(QUANTITIES, np.column_stack([wanted[:, 0], cues]).T[:, rows], strict=True)
            )
            if distinct > MOST_DRAWN:
                notes.append(f"The network did {MOST_DRAWN} of the {distinct:,} different trials.")
            if missed := int((np.abs(cues / wanted[:, 1:] - 1) > 0.15).any(1).sum()):
                notes.append(
                    f"Of the network's {counted(len(wanted), 'array')}, {missed} could not be "
                    "drawn within 15% of their area and hull."
                )
        name = self.study.model.title + f" ({self.layers[0]})" * (
            self.layers[0] != self.study.network
        )
        chose_right = (1 + np.sign(np.diff(estimates[rows])[:, 0].round(9))) / 2
        trained = decoders.training_images(answering.training)
        return Choices(np.full(len(rows), name), chose_right, sides, rows, trained)

    def _trials(self) -> Trials:
        return read_trials(self.people or example(), self.columns, self.answers)

    def _images(self) -> TrialImages | None:
        return find_images(self._trials(), self.people, self.images)

    def _drawn(self) -> tuple[Matched, int]:
        return _drawn(self._trials(), self.study.seed)


@cache
def example() -> Attached:
    return attach(simulated_trials())


def _sides(trials: Trials, name: str) -> np.ndarray:
    """Shape (trials, 2). It is NaN where the table lacks the quantity."""
    return trials.table.reindex(columns=[f"{side}_{name}" for side in SIDES]).to_numpy(float)


def _all_sides(trials: Trials, images: TrialImages | None) -> dict[str, np.ndarray]:
    """What the table lacks is measured in the images, if there are any."""
    sides = {name: _sides(trials, name) for name in QUANTITIES}
    if images:
        sides |= {n: images.measured(n) for n in QUANTITIES if np.isnan(sides[n]).any()}
    return sides


@lru_cache(maxsize=4)
def _drawn(trials: Trials, seed: int) -> tuple[Matched, int]:
    """Arrays for the different trials, each left one before its right; and how many differ."""
    known = {n: each for n in QUANTITIES if not np.isnan(each := _sides(trials, n)).any()}
    if (most := known["count"].max()) > MOST_DOTS:
        raise InputError(f"{most:.0f} dots cannot be drawn for a network. Give the trials' images.")
    distinct = np.unique(np.stack(list(known.values()), axis=2), axis=0)
    chosen = np.random.default_rng(seed).permutation(distinct)[:MOST_DRAWN]
    arrays = np.tile(chosen, (max(1, FEWEST_DRAWN // len(chosen)), 1, 1)).reshape(-1, len(known))
    return Matched.to(pd.DataFrame(arrays, columns=list(known)), seed), len(distinct)


def trials(
    people: Any = None,
    study: Study | None = None,
    *,
    columns: Mapping[str, str] | str = "",
    keys: str | Sequence[str] = (),
    images: Any = None,
    people_only: bool = False,
    progress: Progress = silent,
) -> TrialsResult:
    """Each participant's Weber fraction and DeWind's weights, and a network's on the same trials.

    ``people`` is a DataFrame, or a path or several; without it they are simulated. ``study`` gives
    the network, its layer and a seed. ``columns`` maps our names to yours, ``keys`` are the answers
    for left and right, and ``images`` is where the images are that the table names.
    """
    settings = {"columns": columns, "answers": keys, "images": images, "people_only": people_only}
    return PeoplesChoices(study=study or Study(), people=people, **settings).compute(progress)
