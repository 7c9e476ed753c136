"""Where a study's results lie in the store."""

from functools import lru_cache

from numsense_core.runtime.store import Arrays, store
from numsense_core.spec import digest
from numsense_core.stats.thresholds import Grid
from numsense_core.studies.study import Study

#: Raise this whenever the same pixels, labels, weights and settings would give other numbers.
METHOD = 1


class Entries:
    """A study's named entries. Studies that differ only in layers or permutations share them."""

    def __init__(self, study: Study) -> None:
        self.study = study
        model = study.model
        weights = model.weights.fingerprint()
        #: ``None`` until the weights are on this machine, when nothing can have been computed.
        self.source = weights and digest(
            METHOD, study.draw().fingerprint, weights, model.architecture, study.relu
        )

    def __contains__(self, name: str) -> bool:
        return bool(self.source) and self._key(name) in store()

    def get(self, name: str) -> Arrays | None:
        return store().get(self._key(name)) if self.source else None

    def remembered(self, name: str) -> Arrays | None:
        """As ``get``, for small entries that every redraw reads."""
        try:
            return _remember(self._key(name)) if name in self else None
        except KeyError:
            return None

    def put(self, name: str, arrays: Arrays) -> None:
        assert self.source
        store().put(self._key(name), arrays)

    def null_name(self, layer: str, grid: Grid) -> str:
        return f"null/{layer}/{digest(grid, self.study.permutations, self.study.stimuli.seed)}"

    def _key(self, name: str) -> str:
        return f"{self.source}/{name}"


@lru_cache(maxsize=256)
def _remember(key: str) -> Arrays:
    if (arrays := store().get(key)) is None:
        raise KeyError(key)
    return arrays
