"""Facts about the running dashboard that every part of it needs."""

import os

from numsense_core.runtime.folders import SITE


def in_classroom() -> bool:
    """Whether visitors are strangers to the machine, who may not upload, cancel or delete."""
    return bool(os.environ.get("NUMSENSE_CLASSROOM"))


def page_path(file: str) -> str:
    return str(SITE / "pages" / f"{file}.py")
