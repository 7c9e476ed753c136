"""Reading the values along a sweep's axes: networks, and stimuli with their settings."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from natsort import natsorted

from numsense_core.counting import files
from numsense_core.errors import InputError
from numsense_core.networks.names import Name
from numsense_core.runtime.library import CLASSIFIER_NAMES
from numsense_core.spec import command_line
from numsense_core.stimuli.catalogue import Imported, design_fields, design_words, split_design
from numsense_core.stimuli.design import Design

CHECKPOINTS = (".pt", ".pth", ".ckpt", ".safetensors", ".bin", ".tar")
#: Hugging Face's trainer saves a folder for each step, with one of these in it.
_IN_FOLDERS = ("*/model.safetensors", "*/pytorch_model.bin")


def split_axis(value: object) -> object:
    """Commas or spaces part names. A path may hold spaces, and stimuli with settings may hold
    commas too, so those are parted by semicolons. A design becomes its words."""
    if isinstance(value, list | tuple):
        return [design_words(each) if isinstance(each, Design) else each for each in value]
    if not isinstance(value, str):
        return value
    items = [each.strip() for each in re.split(";" if " --" in value else "[,;]", value)]
    is_whole = re.compile(r" --|[@/\\]").search
    return [word for item in items for word in ([item] if is_whole(item) else item.split())]


def join_axis(items: Iterable[str]) -> str:
    items = list(items)
    return (";" if any(" --" in item for item in items) else ",").join(items)


def series(network: str) -> list[str]:
    """The networks that a name stands for: ``NAME@FOLDER`` has one for each checkpoint, in natural
    order, and ``CLASSIFIER-epochs`` one for each epoch that is kept."""
    if classifier := re.fullmatch(f"({CLASSIFIER_NAMES})-epochs", network):
        return natsorted(path.stem for path in files.epochs_of(classifier[1]))
    with suppress(InputError):  # A bad name fails in its own cells.
        if (name := Name.read(network)).file and (folder := Path(name.file).expanduser()).is_dir():
            return [str(replace(name, file=str(path))) for path in _checkpoints(folder)]
    return [network]


def varied(stimuli: Iterable[str], change: str) -> list[str]:
    """Each set with each value of a setting, which is given as ``shape=circle,triangle``."""
    setting, _, text = change.partition("=")
    setting = setting.strip().lstrip("-").replace("-", "_").replace("color", "colour")
    values = [each.strip() for each in text.split(";" if ";" in text else ",") if each.strip()]
    if setting not in design_fields() or not values:
        raise InputError(
            f"--vary takes a setting of the stimuli and its values, such as shape=circle,triangle, "
            f"and not '{change}'. `numsense settings STIMULI` lists the settings."
        )
    return [
        command_line([name], settings | {setting: value}).removeprefix("numsense ")
        for name, settings in (split_design(each, {}) for each in stimuli)
        for value in values
    ]


def is_imported(stimuli: str) -> bool:
    return stimuli.split()[:1] == [Imported.name]


def _checkpoints(folder: Path) -> list[Path]:
    found = [path for path in folder.glob("[!.]*") if path.suffix.lower() in CHECKPOINTS]
    found += [path for pattern in _IN_FOLDERS for path in folder.glob(pattern)]
    return natsorted(filter(Path.is_file, found), key=lambda path: str(path).lower())
