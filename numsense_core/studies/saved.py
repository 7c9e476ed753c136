"""A study whose stimuli and results come from a saved file."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

from numsense_core.errors import WeightsError
from numsense_core.networks.catalogue import absent_model, find_model, model_titles
from numsense_core.networks.model import Model
from numsense_core.recording.steps import SourceEntry
from numsense_core.runtime.progress import Progress, silent
from numsense_core.runtime.store import Arrays
from numsense_core.stats.criteria.criterion import Criterion, Stops
from numsense_core.studies.study import Study
from numsense_core.studies.study_file import StudyFile, study_file

if TYPE_CHECKING:
    from numsense_core.networks.network import Network

OUTDATED = (
    "It comes from numsense 0.1.0, whose p could be wrong for unbalanced or continuous labels. "
    "Run it again before you rely on it."
)
#: The settings that decide what the responses are.
_DECIDING = ("stimuli", "network", "relu", "cues")


class SavedStudy(Study):
    from_file: ClassVar[bool] = True

    #: The id of its file in the library.
    saved: str

    @classmethod
    def named(cls, saved: str) -> "SavedStudy":
        return cls(**study_file(saved).settings, saved=saved)

    @property
    def file(self) -> StudyFile:
        return study_file(self.saved)

    @property
    def unsaved(self) -> Study:
        return Study(**{name: getattr(self, name) for name in Study.model_fields})

    def replace(self, **changes: Any) -> Any:
        """A validated copy. The file's results go with it only if they are still its own."""
        changed = self.unsaved.replace(**changes)
        if any(getattr(changed, name) != getattr(self, name) for name in _DECIDING):
            return changed
        return SavedStudy(**dict(changed), saved=self.saved)

    def settings(self) -> dict[str, str]:
        return self.unsaved.settings()

    @property
    def model(self) -> Model:
        # A file may name any network, so only one that is on offer here is looked up.
        if self.network in model_titles():
            model = find_model(self.network)
            ours, theirs = (
                [(layer.name, layer.shape) for layer in each.architecture.layers]
                for each in (model, self.file)
            )
            if ours == theirs:
                return model
        return absent_model(self.file.network_title, self.file.architecture)

    @property
    def label(self) -> str:
        return f"{self.file.title} (saved)"

    @property
    def outdated(self) -> bool:
        return self.file.method == 1 and not self.labelling.regression.balanced

    def draw(self) -> StudyFile:
        return self.file

    def load(self, progress: Progress = silent) -> "Network":
        network = super().load(progress)
        if self.model.weights.fingerprint() != self.file.weights:
            raise WeightsError(
                "This study was saved with other weights than this machine has, so nothing can be "
                "added to it here. Run the study afresh."
            )
        return network

    def fingerprint(self) -> str:
        return self.saved

    def fetch(self, progress: Progress) -> None:
        """Nothing: the weights are fetched only if the network has to run."""

    def saved_entry(self, entry: SourceEntry) -> Callable[[], Arrays] | None:
        return self.file.reader_of(entry)

    def stops_for(self, criterion: Criterion) -> Stops:
        covering = (stops for stops in self.file.stops if stops.index(criterion) is not None)
        return next(covering, criterion.stops)

    @property
    def _stimuli_label(self) -> str:
        return self.file.stimuli_title

    @property
    def _images(self) -> int:
        return len(self.file)

    def _require_relu(self) -> None:
        """Nothing: version 0.1.0 saved studies with a setting that had no effect."""
