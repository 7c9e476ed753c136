"""Fetching a network's weights, as a job of its own: it outlasts the study that first needed it."""

from numsense_core.networks.catalogue import find_model
from numsense_core.runtime.job import Job
from numsense_core.runtime.progress import Progress


class Download(Job):
    network: str

    @property
    def title(self) -> str:
        return find_model(self.network).title

    def is_done(self) -> bool:
        return find_model(self.network).weights.is_here()

    def work(self, progress: Progress) -> None:
        find_model(self.network).weights.fetch(progress)


def download_for(job: Job) -> Download | None:
    """The download that must come before the job, if one must."""
    study = getattr(job, "study", None)
    if study is None or study.saved or (download := Download(network=study.network)).is_done():
        return None
    return download
