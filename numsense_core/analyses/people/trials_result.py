"""From choices to each participant's weights, a finding and figures."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from numsense_core.results.figure import Figure
from numsense_core.results.result import Result
from numsense_core.text import counted, listing, weber_text

PERSON, SIMULATED, NETWORK = "person", "simulated", "network"
#: DeWind's features, each with the quantity whose square over the count it is.
CUES = {"size": "total_area", "spacing": "hull"}
#: With fewer trials a person, weights for size and spacing would only fit the noise.
FEWEST_FOR_CUES = 40
#: A feature that those before it explain better than this cannot be told from them.
MOST_EXPLAINED = 0.98
RATIO_BANDS = 8


@dataclass(frozen=True, eq=False)
class Choices:
    #: For each trial: who chose, and 1 for the right, 0 for the left or ½ for a tie.
    who: np.ndarray
    chose_right: np.ndarray
    #: The count, total area and hull, each of shape (trials, 2), and NaN where unknown.
    sides: dict[str, np.ndarray]
    #: For a network: each trial's two images, and the number that its readout learnt from.
    stimuli: np.ndarray | None = None
    training_images: int | None = None

    def log_ratios(self) -> dict[str, np.ndarray]:
        """Of the right side to the left, for number, size and spacing."""
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = {name: np.log2(each[:, 1] / each[:, 0]) for name, each in self.sides.items()}
        return {"number": logs["count"]} | {
            c: 2 * logs[of] - logs["count"] for c, of in CUES.items()
        }

    def correct(self) -> np.ndarray:
        """NaN where the counts are equal."""
        more = np.sign(self.log_ratios()["number"])
        return np.where(more == 0, np.nan, 0.5 + more * (self.chose_right - 0.5))


@dataclass(eq=False, repr=False, kw_only=True)
class TrialsResult(Result):
    """``table`` has a row per ``participant``, and last the network's, told apart by ``kind``.

    ``weber`` runs from ``weber_low`` to ``weber_high`` at 95%, for the counts from ``smallest`` to
    ``largest`` and, for a network, after so many ``training_images``. It is empty if the choices do
    not reliably follow number, or if they have too few errors, when it is under ``weber_bound``.
    DeWind's weights per doubling are ``number``, ``size`` and ``spacing``, each with its ``_low``
    and ``_high``. ``curve`` has the accuracy by ratio.
    """

    curve: pd.DataFrame
    further: list[str]

    @property
    def remarks(self) -> list[str]:
        return self.further

    def figures(self) -> list[Figure]:
        from numsense_core.charts import choices as charts
        from numsense_core.charts.controls import ratio_curves

        table, figures = self.table, []
        if table[["weber", "weber_bound"]].notna().to_numpy().any():
            caption = "Weber fractions, the sharpest first, with 95% intervals."
            caption += " A triangle is an upper bound." * bool(table["weber_bound"].notna().any())
            figures.append(Figure("weber", caption, charts.weber_fractions(table), table))
        curves = ratio_curves(self.curve, "who")
        figures.append(Figure("accuracy", "Accuracy against the ratio", curves, self.curve))
        if table["number"].notna().any():
            caption = "DeWind's weights, with a point for each participant."
            figures.append(
                Figure("weights", caption, charts.weights(table, ["number", *CUES]), table)
            )
        return figures

    def printed(self) -> pd.DataFrame:
        shown = ["participant", "trials", "accuracy", "weber", "weber_low", "weber_high"]
        table = self.table[[*shown, "weber_bound", "number", *CUES]]
        return table.dropna(axis=1, how="all").round(3)


def summarise(
    people: Choices, network: Choices | None, notes: list[str], *, simulated: bool, **about: Any
) -> TrialsResult:
    features, kind = _features(people, notes), SIMULATED if simulated else PERSON
    groups = {kind: people} | ({NETWORK: network} if network else {})
    table = pd.DataFrame([row for name in groups for row in _rows(groups[name], name, features)])
    table["training_images"] = table["training_images"].astype("Int64")
    titles = {PERSON: "People", SIMULATED: "Simulated people", NETWORK: "The network"}
    curve = pd.concat(
        {titles[name]: _curve(each, people) for name, each in groups.items()}, names=["who"]
    )
    return TrialsResult(
        table=table,
        finding=_finding(table, simulated),
        curve=curve.reset_index("who").reset_index(drop=True),
        further=notes,
        **about,
    )


def _features(people: Choices, notes: list[str]) -> list[str]:
    """Those that the trials can weigh. The notes are told of the others."""
    logs, chosen, reasons = people.log_ratios(), ["number"], {}
    for cue, quantity in CUES.items():
        design = np.column_stack([*(logs[name] for name in chosen), np.ones(len(people.who))])
        if not np.isfinite(logs[cue]).all():
            reasons[cue] = f"not every trial has both sides' {quantity}"
        elif pd.Series(people.who).value_counts().median() < FEWEST_FOR_CUES:
            reasons[cue] = f"that takes {FEWEST_FOR_CUES} trials a person"
        elif (logs[cue] - design @ np.linalg.lstsq(design, logs[cue])[0]).var() <= max(
            1e-4, (1 - MOST_EXPLAINED) * logs[cue].var()
        ):
            reasons[cue] = f"it does not vary apart from {listing(chosen)}"
        else:
            chosen.append(cue)
    for reason in dict.fromkeys(reasons.values()):
        cues = " or ".join(cue for cue in reasons if reasons[cue] == reason)
        notes.append(f"There is no weight for {cues}, since {reason}.")
    return chosen


def _rows(choices: Choices, kind: str, features: list[str]) -> list[dict[str, Any]]:
    from numsense_core.stats.choice import Z, fit_choices

    logs, correct, rows = choices.log_ratios(), pd.Series(choices.correct()), []
    design = np.column_stack([logs[name] for name in features])
    for who, own in correct.groupby(choices.who, sort=False):
        at = own.index.to_numpy()
        fit, counts = (
            fit_choices(design[at], choices.chose_right[at], choices.stimuli),
            choices.sides["count"][at],
        )
        row = {"participant": who, "kind": kind, "trials": len(at), "accuracy": own.mean()}
        row |= dict(
            zip(("weber", "weber_low", "weber_high"), (fit.weber, *fit.weber_interval), strict=True)
        )
        row["weber_bound"] = fit.weber_bound
        weights = dict(zip(features, zip(fit.weights, Z * fit.errors, strict=True), strict=True))
        for name in ("number", *CUES):
            weight, half = weights.get(name, (np.nan, np.nan))
            row |= {name: weight, f"{name}_low": weight - half, f"{name}_high": weight + half}
        ends = {"smallest": int(counts.min()), "largest": int(counts.max())}
        rows.append(row | ends | {"training_images": choices.training_images})
    return rows


def _curve(choices: Choices, people: Choices) -> pd.DataFrame:
    """In bands that hold about equal shares of the people's trials."""
    theirs, own = (np.abs(each.log_ratios()["number"]).round(9) for each in (people, choices))
    edges = np.unique(theirs)[1:]
    if len(edges) >= RATIO_BANDS:
        edges = np.unique(np.quantile(theirs, np.arange(1, RATIO_BANDS) / RATIO_BANDS))
    trials = pd.DataFrame({"ratio": np.exp2(own), "accuracy": choices.correct()})
    return trials.groupby(np.digitize(own, edges)).mean().dropna()


def _finding(table: pd.DataFrame, simulated: bool) -> str:
    from numsense_core.stats.inference import median_interval

    people, networks = (table[(table["kind"] == NETWORK) == each] for each in (False, True))
    # Someone without a fraction still has a rank: too good to measure, or no better than chance.
    ranked = people["weber"].fillna(people["weber_bound"]).fillna(np.inf).to_numpy()
    who = f"{len(people)} {'simulated ' * simulated}people"
    span = f"For {people['smallest'].min()} to {people['largest'].max()} items"
    median, low, high = median_interval(ranked)
    if len(people) == 1:
        sentence = f"{span}, {people['participant'].iloc[0]} {_has(people.iloc[0])}."
    elif np.isinf(median):
        sentence = f"{span}, half or more of the {who} do not reliably follow number."
    else:
        at_most = "at most " * bool((people["weber_bound"] >= median).any())
        interval = f" ({low:.2f} to {high:.2f})" * bool(np.isfinite(high) and not at_most)
        sentence = f"{span}, the median Weber fraction of {who} is {at_most}{median:.2f}{interval}."
    for _, row in networks.iterrows():
        trained = counted(row.training_images, "image")
        sentence += f" After training on {trained}, a readout of {row.participant} {_has(row)}"
        if np.isfinite(own := np.fmin(row.weber, row.weber_bound)) and len(people) > 1:
            surely = people["weber_bound"].isna().to_numpy() & (ranked > own)
            sentence += f", sharper than {surely.sum()} of them"
        sentence += "."
    return sentence


def _has(row: pd.Series) -> str:
    weber = weber_text(row.weber, row.weber_low, row.weber_high, row.weber_bound)
    return (
        f"has a Weber fraction {'' if 'under' in weber else 'of '}{weber}"
        if weber
        else "does not reliably follow number"
    )
