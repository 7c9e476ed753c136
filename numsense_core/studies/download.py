"""Fetching a network's weights, as a job of its own: it outlasts the study that first needed it."""

from numsense_core.networks import offering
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


class Adding(Job):
    """Makes a network from the dashboard's search ready, and puts it on the list."""

    network: str

    @property
    def title(self) -> str:
        return self.network

    def is_done(self) -> bool:
        return self.network in offering.found()

    def work(self, progress: Progress) -> None:
        progress("Finding its layers", 0)
        find_model(self.network).weights.fetch(progress)
        offering.add_found(self.network)


def download_for(job: Job) -> Download | None:
    """The download that must come before the job, if one must."""
    alone = [job.study] if hasattr(job, "study") else []
    for source in job.sources() if isinstance(job, Work) else alone:
        if isinstance(source, Study) and source.fingerprint() is None:
            return Download(network=source.network)
    return None
