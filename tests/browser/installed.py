"""Install the wheel, and then a git URL, outside the checkout, and use each from elsewhere.

The wheel gets only the libraries that it declares, each at its lowest allowed version. The quick
tests then run on those.
"""

import io
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import pandas as pd
from playwright.sync_api import expect

from tests.browser.driving import PATIENCE, chromium, finding, serving, settle

SMALL = {"network": "alexnet-untrained", "permutations": "99"}
QUICK_TESTS = ["tests/files", "tests/pins", "tests/stats", "tests/stimuli", "tests/test_text.py"]


def run(*command: object, **options: object) -> str:
    return subprocess.check_output(list(map(str, command)), text=True, **options)


def install(folder: Path, *what: object) -> None:
    run(sys.executable, "-m", "pip", "--python", folder, "install", "-q", "--no-compile", *what)


def use(numsense: Path, home: Path) -> None:
    home.mkdir()
    own = {"NUMSENSE_CACHE": "", "XDG_CACHE_HOME": str(home), "XDG_DATA_HOME": str(home / "data")}
    there = {"cwd": home, "env": os.environ | own}
    options = [f"--{name}={value}" for name, value in SMALL.items()]
    table = pd.read_csv(io.StringIO(run(numsense, "study", "whole", *options, "--csv", **there)))
    assert run(numsense, "cache", **there).startswith(str(home / "numsense"))
    with serving(command=[numsense], cwd=home, **own) as (address, _), chromium() as browser:
        page = browser.new_page()
        page.goto(f"{address}/number_sense?" + "&".join(map("=".join, SMALL.items())))
        expect(finding(page)).to_contain_text(f"{table['selective'].iloc[-1]:,}", timeout=PATIENCE)
        settle(page)


with tempfile.TemporaryDirectory() as temporary:
    scratch = Path(temporary)
    run(sys.executable, "-m", "build", "--outdir", scratch / "dist")
    shutil.unpack_archive(next(scratch.glob("dist/*.tar.gz")), scratch / "source")
    (repository,) = scratch.glob("source/*")
    git = ["git", "-C", repository, "-c", "user.name=CI", "-c", "user.email=ci@localhost"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Snapshot"]):
        run(*git, *step)
    (wheel,), place = scratch.glob("dist/*.whl"), scratch / "environment"
    lowest = scratch / "lowest.txt"
    lowest.write_text(Path("requirements.txt").read_text().replace(">=", "=="))
    venv.create(place)

    install(place, "--constraint", lowest, wheel)
    use(place / "bin" / "numsense", scratch / "wheel-home")
    print("The wheel runs a study and the dashboard.", flush=True)
    install(place, "--force-reinstall", "--no-deps", f"git+{repository.as_uri()}")
    use(place / "bin" / "numsense", scratch / "git-home")
    print("So does an install from a git URL.", flush=True)
    install(place, "--constraint", lowest, f"{wheel}[test]")
    subprocess.run([place / "bin" / "python", "-m", "pytest", "-q", *QUICK_TESTS], check=True)
