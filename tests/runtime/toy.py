"""A job that a worker process can import."""

import os
import time
import warnings

from numsense_core.errors import InputError, Notice
from numsense_core.runtime.folders import cache_root
from numsense_core.runtime.job import Job


class Toy(Job):
    name: str
    #: Run until a file of this name appears in the cache.
    until: str = "."

    def is_done(self):
        return (cache_root() / self.name).exists()

    def work(self, progress):
        with (cache_root() / "log").open("a") as log:
            print(self.name, file=log)
        progress("Working", 0.5)
        while not (cache_root() / self.until).exists():
            time.sleep(0.02)
            if self.name != "deaf":
                progress("Working", 0.5)
        if self.name == "noisy":
            os.write(1, b"A library prints this.\n")
            warnings.warn("Mind this.", Notice, stacklevel=1)
        if self.name == "bad":
            raise InputError("It was bad.")
        (cache_root() / self.name).touch()
