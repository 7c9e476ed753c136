"""The pages that compare a network with people."""

import io
import re
import shutil
import zipfile

import numpy as np
import pandas as pd
from PIL import Image
from playwright.sync_api import expect

import numsense_core as ns
from tests.browser.driving import (
    button,
    choose,
    download,
    finding,
    go_to,
    holding_jobs,
    serving,
    settle,
)


def upload(page, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.locator("input[type=file]").first.set_input_files(file)


def test_a_cell_of_the_scorecard_opens_its_evidence(page):
    found = ns.illusion(ns.Study(network="blur", stimuli=ns.FieldSize()))
    with serving() as (address, _), holding_jobs():
        page.goto(f"{address}/scorecard?network=blur&rows=blur")
        expect(page.locator(".card td")).to_have_count(13)
        page.locator(".card td a").last.click()
        expect(page).to_have_title("Illusions · numsense")
        expect(page.get_by_text(found.finding)).to_be_visible()
        button(page, "Another pair").click()
        settle(page)
        go_to(page, "Like people?", "Behaviour")
        expect(page).to_have_url(re.compile("network=blur"))


def test_trials_with_a_lab_s_own_columns_are_mapped_and_stay_across_pages(page):
    trials = ns.simulated_trials(3).rename(columns={"left_count": "a", "right_count": "b"})
    with serving() as (address, _), holding_jobs():
        page.goto(f"{address}/people?network=blur")
        expect(finding(page)).to_contain_text("12 simulated people")
        upload(page, "lab.csv", trials.to_csv(sep=";", decimal=",").encode())
        choose(page, "Left count", "a")
        choose(page, "Right count", "b")
        expect(finding(page)).to_contain_text("Weber fraction of 3 people")
        go_to(page, "Like people?", "Illusions")
        go_to(page, "Like people?", "People's data")
        expect(finding(page)).to_contain_text("Weber fraction of 3 people")


def test_people_s_matrices_are_compared_with_the_network_s(page):
    logs = np.log([1, 2, 3, 4, 5])
    noise = np.random.default_rng(0).uniform(0, 0.05, (6, 10))
    np.save(buffer := io.BytesIO(), abs(logs - logs[:, None])[np.triu_indices(5, 1)] + noise)
    with serving() as (address, _):
        page.goto(f"{address}/people?people=Brains&network=blur&conditions=numerosity")
        expect(finding(page)).to_be_visible()
        upload(page, "IPS.npy", buffer.getvalue())
        expect(finding(page)).to_contain_text("IPS")
        settle(page)


def test_a_student_s_game_is_a_file_of_trials(page, tmp_path):
    with serving() as (address, _), holding_jobs():
        page.goto(f"{address}/tour")
        button(page, "Start").click()
        for trial in range(1, 21):
            expect(page.get_by_text(re.compile(f"^{trial} of 20"))).to_be_visible()
            page.wait_for_timeout(700)  # Until the dots have flashed.
            button(page, "Left").click()
        page.get_by_label("Your name").fill("A")
        page.keyboard.press("Enter")
        page.wait_for_timeout(1000)
        shutil.copy(download(page, "Your trials"), tmp_path / "game.csv")
    row = ns.trials(tmp_path / "game.csv", people_only=True).table.iloc[0]
    assert (row["participant"][:2], row["trials"]) == ("A-", 20)


def test_pairs_are_downloaded_at_a_chosen_size_with_their_conditions(page):
    with serving() as (address, _):
        page.goto(f"{address}/stimuli?stimuli=pairs&repeats=1&stimuli_view=For+an+experiment")
        page.get_by_role("spinbutton", name="Pixels").fill("300")
        page.keyboard.press("Enter")
        expect(button(page, "64 images of 300 px")).to_be_visible()
        with zipfile.ZipFile(download(page, "64 images of 300 px")) as archive:
            conditions = pd.read_csv(archive.open("conditions.csv"))
            assert Image.open(archive.open(conditions["right_image"][31])).size == (300, 300)
