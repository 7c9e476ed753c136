"""Trials of simulated people, in every form that is read."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from torch import nn

import numsense_core as ns
from numsense_core.analyses.people.trials import PeoplesChoices
from numsense_core.people.attached import attach
from numsense_core.people.trials import read_trials
from numsense_core.stimuli.export import png
from numsense_core.stimuli.matched import Matched
from numsense_core.stimuli.own.library import kept_sets
from numsense_core.stimuli.presenting import write_folder

CLEAN = ns.simulated_trials(3)
RIGHT = (CLEAN["choice"] == "right") == (CLEAN["right_count"] > CLEAN["left_count"])


def alone(people, **options):
    return ns.trials(people, people_only=True, **options)


def test_each_person_s_weights_are_those_of_statsmodels():
    table = alone(CLEAN).table.set_index("participant")
    for name, own in CLEAN.groupby("participant"):
        sides = [
            {
                "number": n,
                "size": own[f"{s}_total_area"] ** 2 / n,
                "spacing": own[f"{s}_hull"] ** 2 / n,
            }
            for s in ("left", "right")
            for n in [own[f"{s}_count"]]
        ]
        ratios = np.log2(pd.DataFrame(sides[1]) / pd.DataFrame(sides[0]))
        theirs, row = (
            sm.Probit(own["choice"] == "right", sm.add_constant(ratios)).fit(disp=0),
            table.loc[name],
        )
        for feature in ratios:
            ours = row[[feature, f"{feature}_low", f"{feature}_high"]].tolist()
            assert ours == pytest.approx(
                [theirs.params[feature], *theirs.conf_int().loc[feature]], abs=2e-3
            )
        assert row.weber_low < row.weber == pytest.approx(2**-0.5 / row.number)


def psychopy(folder):
    for name, own in CLEAN.groupby("participant"):
        own = own.assign(
            **{"key_resp.keys": "['" + own["choice"] + "']", "key_resp.corr": RIGHT * 1}
        )
        missed = own[:1].assign(**{"key_resp.keys": "None", "key_resp.corr": 0})
        rows = pd.concat([pd.DataFrame({"welcome.keys": ["space"]}), own, missed]).drop(
            columns="choice"
        )
        rows.assign(participant=name, **{"": ""}).to_csv(
            folder / f"{name}.csv", index=False, encoding="utf-8-sig"
        )
    CLEAN.iloc[:9, 1:3].to_csv(folder / "conditions.csv", index=False)
    return {}


def jspsych(folder, kind="csv"):
    trials = (
        CLEAN.rename(columns={"participant": "subject_id"})
        .assign(
            response=CLEAN["choice"].map({"left": "f", "right": "j"}), stimulus='<p>a, "b"\n</p>'
        )
        .drop(columns="choice")
    )
    rows = [r for trial in trials.to_dict("records") for r in (trial | {"response": None}, trial)]
    (folder / f"a.{kind}").write_text(
        json.dumps(rows)
        if kind == "json"
        else pd.DataFrame(rows).fillna("null").to_csv(index=False)
    )
    return {"keys": "f,j"}


def european(folder):
    table = CLEAN.drop(columns="choice").assign(Accuracy=RIGHT, left_hull=CLEAN["left_hull"] * 1.0)
    text = table.rename(columns=str.upper).to_csv(sep=";", decimal=",", index=False)
    (folder / "a.csv").write_bytes(f"Dots, pilot 2\n\n{text};;\n".encode("utf-16"))
    return {}


def own_names(folder):
    CLEAN.set_axis(list("ABCDEFGH"), axis=1).to_excel(folder / "a.xlsx", index=False, startrow=2)
    return {"columns": dict(zip(CLEAN, "abcdefgh", strict=True))}


def a_class(folder):
    for name, own in CLEAN.groupby("participant"):
        own.drop(columns="participant").to_csv(folder / f"{name}.tsv", sep="\t", index=False)
        own.to_csv(folder / f"{name}_again.csv", index=False)
    return {}


@pytest.mark.parametrize(
    "write",
    [psychopy, jspsych, lambda folder: jspsych(folder, "json"), european, own_names, a_class],
)
def test_each_form_gives_the_same_table(write, tmp_path):
    (folder := tmp_path / "data").mkdir()
    pd.testing.assert_frame_equal(alone(folder, **write(folder)).table, alone(CLEAN).table)


def test_what_was_read_and_left_out_is_said(tmp_path):
    psychopy(tmp_path)
    read, unanswered, others = alone(tmp_path).remarks
    assert "key_resp.keys as choice" in read
    assert "3 trials without" in unanswered
    assert "conditions.csv" in others


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t: t.drop(columns="left_count"), "no column for left_count.*--columns left_count="),
        (lambda t: t.drop(columns="choice"), "no column for correct or choice"),
        (
            lambda t: t.assign(choice=t["choice"].map({"left": 0, "right": 1})),
            "'[01]', which names no side.*--keys",
        ),
        (lambda t: t.rename(columns={"choice": "correct"}), "correct is '(left|right)'"),
        (lambda t: t.assign(correct=~RIGHT), "disagree in 576 trials"),
        (
            lambda t: t.drop(columns="choice").assign(acc=1, **{"resp.corr": 1}),
            "could each be the correct",
        ),
        (lambda t: t.assign(left_count=[0, *t["left_count"][1:]]), "holds '0'.*above 0"),
        (lambda t: t.assign(left_count=["", *t["left_count"][1:]]), "whole number above 0"),
        (lambda t: t.assign(left_hull=["12a", *t["left_hull"][1:]]), "numbers and also '12a'"),
        (lambda t: t.assign(left_hull="12,345"), "decimal mark or a thousands mark"),
    ],
)
def test_bad_tables_name_the_cause(change, cause):
    with pytest.raises(ns.InputError, match=cause):
        alone(change(CLEAN))


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        (CLEAN.drop(columns="left_total_area"), "not every trial has both sides' total_area"),
        (CLEAN[::7], "takes 40 trials a person"),
        (
            CLEAN.assign(
                left_total_area=9 * CLEAN["left_count"], right_total_area=9 * CLEAN["right_count"]
            ),
            "does not vary apart from number",
        ),
    ],
)
def test_a_weight_that_the_trials_cannot_give_is_left_out_with_the_reason(table, reason):
    found = alone(table)
    assert found.table["size"].isna().all()
    assert found.table[["weber", "weber_bound"]].notna().any(axis=None)
    assert reason in found.remarks[0]


def test_guessing_and_faultless_people_get_no_fraction_and_names_stay_text(numsense):
    own = CLEAN[:192]
    more = np.where(own["right_count"] > own["left_count"], "right", "left")
    table = pd.concat(
        [own.assign(participant="=1+1", choice="left"), own.assign(participant="007", choice=more)]
    )
    table.to_csv("a.csv", index=False)
    printed = numsense.csv("trials a.csv --people-only")
    assert printed["participant"].tolist() == ["'=1+1", "007"]
    assert printed["weber"].isna().all()
    assert printed["weber_bound"].notna().tolist() == [False, True]


def test_arrays_are_drawn_to_the_trials_features_at_one_scale():
    wanted = CLEAN[:96].filter(like="left_").rename(columns=lambda name: name[5:])
    design = Matched.to(wanted * [1, 30, 30], seed=0)
    measured = design.draw().measured
    assert measured["count"].tolist() == wanted["count"].tolist()
    factors = measured[["total_area", "hull"]] / wanted[["total_area", "hull"]]
    assert (factors / factors.median().median() - 1).abs().quantile(0.95).max() < 0.05

    training = design.for_training().draw().measured
    logs = np.log(training[["total_area", "hull"]].pow(2).div(training["count"], axis=0))
    assert logs.corrwith(np.log(training["count"])).abs().max() < 0.25
    assert not design.draw().pixels & design.for_training().draw().pixels


@pytest.mark.parametrize("given", [["count"], ["count", "hull"], ["count", "total_area"]])
def test_arrays_are_drawn_from_whatever_is_known_down_to_one_dot(given):
    wanted = pd.DataFrame({"count": [1, 2, 3, 8], "total_area": 900, "hull": [900, 4e3, 9e3, 2e4]})
    for design in (Matched.to(wanted[given], 0), Matched.to(wanted[given], 0).for_training()):
        measured = design.draw().measured
        assert measured["count"].tolist() == measured["numerosity"].tolist()


def test_a_counter_never_errs_and_brightness_weighs_size_as_much_as_number():
    counter = ns.trials(CLEAN, ns.Study(network="counter")).table.iloc[-1]
    assert (counter.kind, counter.accuracy, counter.training_images) == ("network", 1, 160)
    assert counter.weber_bound < 0.1

    ink = nn.Sequential(nn.AvgPool2d(224), nn.Flatten(), nn.Softplus())
    found = ns.trials(CLEAN, ns.Study(network=ink))
    assert found.table["accuracy"].iloc[-1] == pytest.approx(0.5, abs=0.1)
    assert found.finding.endswith("does not reliably follow number.")


@pytest.mark.parametrize("joint", [False, True])
def test_the_network_does_the_trials_on_the_images_that_they_name(joint, numsense):
    stimuli = ns.WholeNumbers(numerosities="4,6,8", levels=4).draw()
    write_folder(stimuli, Path("images"))
    labels, rng = stimuli.labels, np.random.default_rng(0)
    left, right = rng.permutation(48), rng.permutation(48)
    table = pd.DataFrame(
        {
            "left_n": labels["numerosity"][left].to_numpy(),
            "right_n": labels["numerosity"][right].to_numpy(),
        }
    )
    if joint:
        table["picture"] = [f"images/{n}.png" for n in range(48)]
        for name, a, b in zip(table["picture"], left, right, strict=True):
            Path(name).write_bytes(png(np.hstack([stimuli[a], stimuli[b]])))
    else:
        table["left_image"], table["right_image"] = (
            ("images\\" + labels["file"][s]).to_numpy() for s in (left, right)
        )
    Path("data").mkdir()
    table.assign(choice=rng.choice(["left", "right"], 48)).to_csv("data/anna.csv", index=False)

    numsense("trials data/anna.csv --people-only")
    assert not kept_sets()
    person, network = numsense.csv("trials data/anna.csv --network counter").itertuples()
    assert (person.participant, network.accuracy, network.trials) == ("anna", 1, 48)
    assert np.isfinite([person.size, person.spacing]).all()  # They were measured in the images.
    assert kept_sets()[0].table.shape[0] == 48

    Path("images", "0.png" if joint else "whole_0000.png").unlink()
    assert "were not found: images/" in numsense.exit_of("trials data/anna.csv --network counter")


def test_nothing_of_the_people_reaches_a_job_the_cache_or_the_library(study, cache):
    people = CLEAN.assign(participant="Secret " + CLEAN["participant"])
    analysis = PeoplesChoices(study=study, people=people)
    turned = analysis.replace(people=people.assign(choice="left", participant="x"))
    assert analysis.job == analysis.portable == turned.job
    assert "Secret" not in json.dumps(analysis.job.as_order())
    assert "Secret" in repr(analysis.compute())
    assert not [
        path for path in cache.rglob("*") if path.is_file() and b"Secret" in path.read_bytes()
    ]


def test_the_command_is_repeated_by_the_one_that_it_states(numsense):
    CLEAN.rename(columns={"choice": "side"}).to_csv("my trials.csv", index=False)
    printed = numsense(
        "trials 'my trials.csv' --columns choice=side --network tiny --save a.numsense"
    )
    command = ns.open_file("a.numsense").command
    assert command == "numsense trials 'my trials.csv' --network tiny --columns choice=side"
    assert numsense(command) == printed
    assert "has its own stimuli" in numsense.exit_of("control lines trials")


def test_a_table_is_read_once():
    people = attach(CLEAN)
    assert read_trials(people, (), ()) is read_trials(people, (), ())
