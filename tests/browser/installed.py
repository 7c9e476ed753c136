"""Install the wheel, and then a git URL, outside the checkout, and use each from elsewhere."""

import io
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

import pandas as pd
from playwright.sync_api import expect

from tests.browser.driving import chromium, finding, serving, settle

SMALL = {"network": "alexnet-untrained", "permutations": "99"}


def run(*command: object, **options: object) -> str:
    return subprocess.check_output(list(map(str, command)), text=True, **options)


def install(source: object, folder: Path) -> Path:
    """Into a new environment that borrows this one's libraries, since torch takes gigabytes."""
    venv.create(folder)
    (packages,) = folder.glob("lib/python*/site-packages")
    run(sys.executable, "-m", "pip", "--python", folder, "install", "-q", "--no-deps", source)
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin" / "numsense"


def use(numsense: Path, home: Path) -> None:
    home.mkdir()
    os.environ.pop("NUMSENSE_CACHE", None)
    os.environ["XDG_CACHE_HOME"], os.environ["XDG_DATA_HOME"] = str(home), str(home / "data")
    options = [f"--{name}={value}" for name, value in SMALL.items()]
    table = pd.read_csv(io.StringIO(run(numsense, "study", "whole", *options, "--csv", cwd=home)))
    assert run(numsense, "cache", cwd=home).startswith(str(home / "numsense"))
    with serving(command=[numsense], cwd=home) as (address, _), chromium() as browser:
        page = browser.new_page()
        page.goto(f"{address}/number_sense?" + "&".join(map("=".join, SMALL.items())))
        expect(finding(page)).to_contain_text(f"{table['selective'].iloc[-1]:,}", timeout=60_000)
        settle(page)


with tempfile.TemporaryDirectory() as temporary:
    scratch = Path(temporary)
    run(sys.executable, "-m", "build", "--outdir", scratch / "dist")
    shutil.unpack_archive(next(scratch.glob("dist/*.tar.gz")), scratch / "source")
    (repository,) = scratch.glob("source/*")
    git = ["git", "-C", repository, "-c", "user.name=CI", "-c", "user.email=ci@localhost"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Snapshot"]):
        run(*git, *step)
    sources = {"wheel": next(scratch.glob("dist/*.whl")), "git": f"git+{repository.as_uri()}"}
    installed = {name: install(source, scratch / name) for name, source in sources.items()}
    for name, command in installed.items():
        use(command, scratch / f"{name}-home")
        print(f"The {name} install runs a study and the dashboard.")
