"""Where a study's results lie: in its saved file, if it has one, or in the store."""

from collections.abc import Callable
from functools import lru_cache

from numsense_core.errors import MissingResult
from numsense_core.runtime.progress import Progress
from numsense_core.runtime.store import Arrays, store
from numsense_core.spec import digest
from numsense_core.stats.thresholds import Grid
from numsense_core.studies.saved import saved_study
from numsense_core.studies.study import Study

#: Raise this whenever the same pixels, labels, weights and settings would give other numbers.
METHOD = 2


class Entries:
    """A study's named entries. Studies that differ only in layers or permutations share them."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._saved = saved_study(study.saved) if study.saved else None
        weights = self.weights = (
            self._saved.weights if self._saved else study.model.weights.fingerprint()
        )
        network = weights if self._saved else study.model.fingerprint()
        self.source = weights and digest(METHOD, study.draw().fingerprint, network, study.relu)

    @classmethod
    def for_writing(cls, study: Study, progress: Progress) -> "Entries":
        """Fetch the weights first, since every key depends on them."""
        if not study.saved:
            study.model.weights.fetch(progress)
        return cls(study)

    def __contains__(self, name: str) -> bool:
        if self._saved and name in self._saved.entries:
            return True
        return bool(self.source) and self._key(name) in store()

    def get(self, name: str) -> Arrays | None:
        if self._saved and name in self._saved.entries:
            return self._saved.entry(name)
        return store().get(self._key(name)) if self.source else None

    def remembered(self, name: str, *, large: bool = False) -> Arrays | None:
        """As ``get``, for what every redraw reads. The arrays are shared, and so read-only."""
        if name not in self:
            return None
        slot = (_large if large else _small)(self._key(name))
        if not slot and (arrays := self.get(name)):
            for array in arrays.values():
                array.flags.writeable = False
            slot.update(arrays)
        return slot or None

    def require(self, name: str, *, large: bool = True) -> Arrays:
        if (arrays := self.remembered(name, large=large)) is None:
            raise MissingResult("A result has left the cache. Run it again.")
        return arrays

    def put(self, name: str, arrays: Arrays) -> None:
        assert self.source
        store().put(self._key(name), arrays)

    def null_name(self, layer: str, grid: Grid) -> str:
        draws = self.study.permutations, self.study.stimuli.seed
        return f"null/{layer}/{digest(grid.targets, grid.confounds, grid.free_shuffle, *draws)}"

    def _key(self, name: str) -> str:
        return f"{self.source}/{name}"


def _slots(count: int) -> Callable[[str], Arrays]:
    """An empty dict per key, to be filled; those used least recently are dropped."""
    return lru_cache(maxsize=count)(lambda key: {})


_small, _large = _slots(256), _slots(4)
