import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw

from numsense_core import InputError, WholeNumbers, import_stimuli
from numsense_core.stimuli.export import png
from numsense_core.stimuli.own import files, images
from numsense_core.stimuli.own.audit import audit
from numsense_core.stimuli.own.files import File, from_path, from_uploads
from numsense_core.stimuli.own.imported import Imported
from numsense_core.stimuli.own.labels import find_table
from numsense_core.stimuli.own.segment import find_items
from numsense_core.stimuli.own.table import read_table
from numsense_core.stimuli.presenting import write_folder


def saved(image, kind="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def dots(colours, background="grey", size=(300, 200)):
    image = Image.new("RGB", size, background)
    for n, colour in enumerate(colours):
        ImageDraw.Draw(image).rectangle(
            [20 + 40 * n, 30 + 15 * n, 39 + 40 * n, 49 + 15 * n], colour
        )
    return image


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return File.holding("set.zip", buffer.getvalue())


@pytest.mark.parametrize("quality", [None, 90, 40])
@pytest.mark.parametrize(
    ("colours", "background"),
    [
        (["white"] * 4, "black"),
        (["black"] * 3, "white"),
        (["black", "white"] * 3, "grey"),
        (["red", "blue", "yellow"], "green"),
        (["white", "#383838"], "black"),
    ],
)
def test_items_are_counted_and_measured_on_any_plain_background(colours, background, quality):
    image = dots(colours, background)
    found = find_items(
        images.decode(saved(image, "JPEG", quality=quality) if quality else saved(image))
    ).features
    assert found["count"] == len(colours)
    assert found["total_area"] == pytest.approx(400 * len(colours), rel=0.08 if quality else 0)


def test_every_colour_mode_reads_alike():
    grey = dots(["white", "black", "#404040"]).convert("L")
    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)
    copies = [saved(grey.convert(mode)) for mode in ("L", "P", "RGB", "RGBA", "LA")]
    for content in (*copies, saved(deep), saved(deep, "TIFF"), saved(grey, "BMP")):
        assert np.abs(images.decode(content).astype(int) - np.asarray(grey)[..., None]).max() <= 1


@pytest.mark.parametrize("colours", [["black"], ["white"], ["black", "white"]])
def test_items_on_a_transparent_background_stay_visible(colours):
    image = dots(colours, "red").convert("RGBA")
    image.putalpha(Image.fromarray((np.asarray(image)[..., :3] != (255, 0, 0)).any(axis=2)))
    backing = images.common_backing([saved(image)])
    assert find_items(images.decode(saved(image), backing)).features["count"] == len(colours)


def test_fitting_keeps_the_corners_and_the_proportions():
    wide = np.zeros((200, 600, 3), np.uint8)
    for rows in (slice(2, 32), slice(-32, -2)):
        wide[rows, 2:32] = wide[rows, -32:-2] = 255
    fitted = images.fit(wide, 224, 600)
    assert find_items(fitted).features["count"] == 4
    assert (fitted[:112, :112, 0] > 127).any(0).sum() == (fitted[:112, :112, 0] > 127).any(1).sum()


CLEAN = pd.DataFrame({"file": ["a.png", "b.png"], "numerosity": [2, 10], "dot_size": [0.5, 1.25]})


@pytest.mark.parametrize(
    "content",
    [
        b"file,numerosity,dot_size\na.png,2,0.5\nb.png,10,1.25\n",
        b"\xef\xbb\xbfFile;Numerosity;Dot Size\r\na.png;2;0,5\r\nb.png;10;1,25\r\n",
        b"My study,,\n\n FILENAME , numerosity , dot_size ,\n,,\n"
        b" a.png , 2 , .5,\n./b.png,10.0,1.25\n\n",
        "image\tnumerosity\tdot_size\na.png\t2\t50%\nb.png\t10\t5/4\n".encode("utf-16"),
        b'sep=,\nnumerosity,stimulus,dot_size\n2,a.png,"0,5"\n10,b.png,"1,25"\n',
    ],
)
def test_tables_as_people_save_them_read_like_a_clean_one(content):
    pd.testing.assert_frame_equal(read_table(File.holding("labels.csv", content)).labels, CLEAN)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("吃颗蹦睫", "utf-8"), ("Migu 👩‍🎨 ✅", "utf-8"), ("grün", "cp1252"), ("точки", "utf-16")],
)
def test_names_in_any_script_are_read_as_written(name, encoding):
    table = f'file,kind\n{name}.png,"two\nlines"\n'.encode(encoding)
    assert read_table(File.holding("labels.csv", table)).labels.iloc[0].tolist() == [
        f"{name}.png",
        "two\nlines",
    ]


def test_an_excel_table_with_a_title_reads_like_a_clean_one():
    buffer = io.BytesIO()
    pd.DataFrame([["Pilot", "", ""], [""] * 3, list(CLEAN), *CLEAN.to_numpy().tolist()]).to_excel(
        buffer, header=False, index=False
    )
    pd.testing.assert_frame_equal(
        read_table(File.holding("labels.xlsx", buffer.getvalue())).labels, CLEAN
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"file,n,N\na.png,1,2", "two columns called 'n'"),
        (b"file,n\na.png,0,5", "more cells than the header"),
        (b"a,b\n1,2", "header row"),
    ],
)
def test_ambiguous_tables_name_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read_table(File.holding("labels.csv", content))


def test_each_row_is_its_own_image_and_mac_clutter_is_ignored():
    names = ["1.png", "10.png", "a.PNG", "r_0.2.png", "r_0.4.png", "sub/1.png"]
    members = {f"set/{name}": saved(dots(["white"] * n)) for n, name in enumerate(names, 1)}
    rows = [f"{name.lower().replace('/', chr(92))},{n}" for n, name in enumerate(names, 1)]
    members |= {
        "set/labels.csv": "\n".join(["file,n", *rows[::-1]]),
        "__MACOSX/set/._1.png": "x",
        "set/.DS_Store": "x",
    }
    found = from_uploads([zipped(members)])
    checked = audit(found, find_table(found))
    assert not checked.problems
    assert checked.table["n"].tolist() == checked.table["count"].tolist() == [1, 2, 3, 4, 5, 6]


def test_every_problem_is_named():
    good = saved(dots(["white"]))
    members = {
        "ok.png": good,
        "blank.png": saved(dots([])),
        "broken.png": good[:60],
        "extra.png": good,
        "twice.png": good,
    }
    table = "file,n\nok.png,1\nblank.png,1\nbroken.png,1\n"
    table += "twice.png,1\ntwice.png,2\ngone.png,1\n../ok.png,1"
    found = from_uploads([zipped(members | {"labels.csv": table})])
    checked = audit(found, find_table(found)).for_features(Imported(target="n"))
    causes = {problem.file: problem.cause for problem in checked.problems}
    expected = {
        "blank.png": "blank frame",
        "broken.png": "cannot be read",
        "extra.png": "no row",
        "twice.png": "disagree on n",
        "gone.png": "no image",
        "../ok.png": "no image",
    }
    assert causes.keys() == expected.keys()
    assert all(expected[name] in cause for name, cause in causes.items())
    assert checked.usable()["file"].tolist() == ["ok.png"]


def test_nothing_reaches_outside_the_set(tmp_path):
    with pytest.raises(InputError, match="points outside"):
        from_uploads([zipped({"../a.png": "x"})])
    (tmp_path / "set").mkdir()
    (tmp_path / "secret.png").write_bytes(b"x")
    (tmp_path / "set" / "a.png").symlink_to(tmp_path / "secret.png")
    with pytest.raises(InputError, match="link to a file outside"):
        from_path(tmp_path / "set")


def test_limits_are_checked_before_anything_is_unpacked(monkeypatch):
    monkeypatch.setattr(files, "MOST_BYTES", 10_000)
    with pytest.raises(InputError, match="unpacks to at most"):
        from_uploads([zipped({"a.png": bytes(20_000)})])
    with pytest.raises(InputError, match="at most 5,000 images"):
        from_uploads(File.holding(f"{n}.png", b"") for n in range(5001))
    with pytest.raises(InputError, match="25 million pixels"):
        images.decode(saved(Image.new("1", (6000, 6000))))


@pytest.fixture
def folder(tmp_path):
    write_folder(WholeNumbers(levels=2).draw(), tmp_path / "dots")
    return tmp_path / "dots"


def test_an_exported_set_comes_back_pixel_for_pixel_and_any_change_is_another_set(folder):
    design, original = (
        import_stimuli(folder, "Numerosity", "SIZE, spacing"),
        WholeNumbers(levels=2).draw(),
    )
    assert all((a == b).all() for a, b in zip(design.draw(), original, strict=True))
    assert import_stimuli(folder, "numerosity", ["size", "spacing"]) == design
    changed = original[0]
    changed[0, 0, 0] = 1
    (folder / "whole_0000.png").write_bytes(png(changed))
    assert (
        import_stimuli(folder, "numerosity", "size,spacing").draw().fingerprint
        != design.draw().fingerprint
    )


def test_empty_labels_duplicates_and_unknown_columns_are_named(folder):
    with pytest.raises(InputError, match=r"no column 'colour'. Use numerosity"):
        import_stimuli(folder, "colour")
    labels = pd.read_csv(folder / "labels.csv")
    labels.assign(size=labels["size"].mask(labels.index == 3)).to_csv(
        folder / "labels.csv", index=False
    )
    with pytest.raises(InputError, match=r"whole_0003\.png has an empty label for size"):
        import_stimuli(folder, "numerosity", "size")
    (folder / "whole_0001.png").write_bytes((folder / "whole_0000.png").read_bytes())
    with pytest.raises(InputError, match=r"whole_0001\.png is a duplicate of whole_0000\.png"):
        import_stimuli(folder, "numerosity")
