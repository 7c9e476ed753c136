"""Keeping, finding again, deleting and restoring a set of one's own."""

import io
import re
import zipfile

import pandas as pd
from playwright.sync_api import expect

from numsense_core import WholeNumbers, import_stimuli
from numsense_core.stimuli.export import png
from numsense_core.stimuli.own.library import kept_sets
from numsense_core.stimuli.presenting import write_folder
from tests.browser.driving import button, choose, download, finding, go_to, serving, settle

SMALL = "network=alexnet-untrained"


def upload(page, images, labels):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("labels.csv", labels.to_csv(index=False))
        for name, image in images.items():
            archive.writestr(name, png(image))
    file = {"name": "dots.zip", "mimeType": "application/zip", "buffer": buffer.getvalue()}
    page.locator("input[type=file]").first.set_input_files(file)


def drawn(design):
    stimuli = design.draw()
    return dict(zip(stimuli.labels["file"], stimuli, strict=True)), stimuli.labels.copy()


def test_problems_are_listed_before_keeping_and_the_set_reopens_as_it_was_kept(page):
    images, labels = drawn(WholeNumbers(levels=3))
    images["whole_0001.png"] = images["whole_0000.png"]
    labels.loc[5, "size"] = None
    labels.insert(1, "trial", range(45))
    with serving() as (address, _):
        page.goto(f"{address}/own_stimuli?{SMALL}")
        upload(page, images, labels)
        expect(page.get_by_text("0001.png is a duplicate of whole_0000.png")).to_be_visible()
        expect(page.get_by_text("0005.png has an empty label for size")).to_be_visible()
        assert not button(page, "Keep this set").count()
        page.get_by_text("Go on without").click()
        page.get_by_label("Name").fill(" ")
        page.get_by_label("Name").press("Enter")
        button(page, "Keep this set").click()
        expect(finding(page)).to_contain_text("are selective")
        expect(page.get_by_text("under 0.05 for size and spacing")).to_be_visible()
        count = re.search(r"\([\d,]+\)", finding(page).inner_text())[0]

        page.goto(f"{address}/library")
        expect(page.get_by_text("numerosity, against size and spacing")).to_be_visible()
        page.get_by_role("link", name="Stimuli: dots").click()
        expect(page.get_by_text("Test the network on these 43 images")).to_be_visible()
        choose(page, "Network", "AlexNet, untrained")
        expect(page).to_have_url(re.compile(SMALL))
        go_to(page, "Number neurons?", "Number sense")
        expect(finding(page)).to_contain_text(count)


def test_the_parts_of_the_files_names_are_named_on_the_page(page):
    images, labels = drawn(WholeNumbers(levels=2))
    names = (f"{n}_{place % 2}_{place}.png" for place, n in enumerate(labels["numerosity"]))
    files = [
        {"name": name, "mimeType": "image/png", "buffer": png(image)}
        for name, image in zip(names, images.values(), strict=True)
    ]
    with serving() as (address, _):
        page.goto(f"{address}/own_stimuli?{SMALL}")
        page.locator("input[type=file]").first.set_input_files(files)
        page.get_by_label(re.compile("1, 2, 3, 4, 5")).fill("dots")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Labels from the files' names: dots (1,")).to_be_visible()
        choose(page, "Target", "dots")
        button(page, "Keep this set").click()
        expect(page.get_by_text("above 0.1 for dots")).to_be_visible()


def test_a_set_too_large_for_all_of_vgg16_is_kept_and_a_refused_one_is_not(page):
    images, labels = drawn(WholeNumbers(repeats=4))
    missing = pd.DataFrame({"file": [f"gone{n}.png" for n in range(230)], "numerosity": 1})
    with serving() as (address, _):
        page.goto(f"{address}/own_stimuli?network=vgg16-untrained")
        upload(page, images, pd.concat([labels.assign(same=1), missing]))
        expect(page.get_by_text("There are 30 more problems")).to_be_attached()
        assert len(pd.read_csv(download(page, "Every problem"))) == 230
        page.get_by_text("Go on without").click()

        choose(page, "Target", "same")
        expect(finding(page)).to_contain_text("Every image has the same")
        button(page, "Keep this set").click()
        expect(page.get_by_text("The set was not kept")).to_be_visible()
        assert not kept_sets()

        choose(page, "Target", "numerosity")
        expect(finding(page)).to_contain_text("numerosity away")
        button(page, "Keep this set").click()
        expect(page.get_by_text("a study holds the layers from conv2 on")).to_be_visible()
        expect(page.get_by_role("progressbar")).to_be_visible()


def test_a_deletion_names_its_item_takes_no_other_and_can_be_undone(page, tmp_path):
    for seed, name in enumerate(["apples", "pears", "plums"]):
        write_folder(WholeNumbers(levels=2, seed=seed).draw(), tmp_path / name)
        import_stimuli(tmp_path / name)
    listed = page.get_by_role("link", name="Stimuli: ")

    def delete_the_first():
        name = listed.first.inner_text().split()[-1]
        button(page, "Delete").click()
        expect(page.get_by_role("dialog")).to_contain_text(f"Stimuli: {name}")
        button(page, "Delete it").dblclick(delay=150)
        expect(button(page, "Restore")).to_be_visible()
        settle(page)
        page.reload()
        expect(listed).to_have_count(2)
        assert {kept.title for kept in kept_sets()} == {"apples", "pears", "plums"} - {name}
        return name

    with serving() as (address, _):
        page.goto(f"{address}/library")
        delete_the_first()
        button(page, "Restore").dblclick()
        expect(listed).to_have_count(3)

        name = delete_the_first()
        button(page, "Empty the bin").click()
        expect(page.get_by_role("dialog")).to_contain_text(f"Erase “Stimuli: {name}” for good")
        button(page, "Erase 1 item").click()
        expect(button(page, "Restore")).to_be_hidden()
        expect(listed).to_have_count(2)
