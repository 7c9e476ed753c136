"""Fetching a network's weights, as a job of its own: it outlasts the study that first needed it."""

from numsense_core.networks.catalogue import find_model
from numsense_core.runtime.job import Job
from numsense_core.runtime.progress import Progress
from numsense_core.studies.study import Study
from numsense_core.studies.work import Work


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
    alone = [job.study] if hasattr(job, "study") else []
    for source in job.sources() if isinstance(job, Work) else alone:
        if isinstance(source, Study) and source.fingerprint() is None:
            return Download(network=source.network)
    return None
