"""Fetching a network's weights, as a job of its own: it outlasts the study that first needed it."""

from numsense_core.runtime.job import Job
from numsense_core.runtime.progress import Progress
from numsense_core.studies.models import model_named


class Download(Job):
    network: str

    @property
    def title(self) -> str:
        return model_named(self.network).title

    def is_done(self) -> bool:
        return model_named(self.network).weights.is_here()

    def work(self, progress: Progress) -> None:
        model_named(self.network).weights.fetch(progress)


def download_for(job: Job) -> Download | None:
    """The download that must come before the job, if one must."""
    study = getattr(job, "study", None)
    if study is None or study.saved or (download := Download(network=study.network)).is_done():
        return None
    return download
