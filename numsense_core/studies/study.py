"""The spec of a selectivity study."""

from functools import lru_cache
from typing import Annotated

from pydantic import Field

from numsense_core.errors import InputError
from numsense_core.networks.architecture import Layer
from numsense_core.networks.catalogue import Model
from numsense_core.spec import Listed, Spec
from numsense_core.stats.regression import Regression, regress
from numsense_core.stats.shuffles import MOST_PERMUTATIONS
from numsense_core.stimuli.catalogue import AnyDesign
from numsense_core.stimuli.design import Design, StimulusSet
from numsense_core.stimuli.whole import WholeNumbers
from numsense_core.studies.models import model_named

#: Images × units. At worst, responses take 6 bytes each of scratch space while a study runs.
MOST_RESPONSES = 6 * 10**9
#: Permutations × images × levels, which bounds the memory that the shuffles take.
MOST_SHUFFLED = 2 * 10**8


class Study(Spec):
    """Which stimuli go through which network. Thresholds are chosen afterwards."""

    stimuli: AnyDesign = WholeNumbers()
    network: str = "vgg16"
    #: None means all.
    layers: Annotated[tuple[str, ...], Listed] = ()
    #: Read responses after the ReLU, not before it.
    relu: bool = True
    permutations: Annotated[int, Field(ge=1, le=MOST_PERMUTATIONS)] = 3000

    @property
    def model(self) -> Model:
        return model_named(self.network)

    @property
    def chosen_layers(self) -> tuple[Layer, ...]:
        """By depth."""
        architecture = self.model.architecture
        chosen = {architecture.layer(name).name for name in self.layers or architecture.names}
        return tuple(layer for layer in architecture.layers if layer.name in chosen)

    @property
    def label(self) -> str:
        network = "" if self.network == "vgg16" else f", {self.model.title}"
        return self.stimuli.label + network + ("" if self.relu else ", before ReLU")

    @property
    def regression(self) -> Regression:
        return _regression(self.stimuli)

    def layer(self, name: str) -> Layer:
        return self.model.architecture.layer(name)

    def draw(self) -> StimulusSet:
        """The stimuli, at the network's input size."""
        return self.stimuli.draw(self.model.architecture.side)

    def restyled(self, **changes: object) -> "Study":
        """The same study on stimuli with some settings changed."""
        return self.replace(stimuli=self.stimuli.replace(**changes))

    def settings(self) -> dict[str, str]:
        """What differs from the defaults, the stimuli's settings included, as text."""
        own = {name: text for name, text in self.options().items() if name != "stimuli"}
        return self.stimuli.options() | own

    def check(self) -> None:
        """Raise ``InputError``, before any work, if the study cannot be run."""
        images, units = self.stimuli.count, sum(layer.units for layer in self.chosen_layers)
        if images * units > MOST_RESPONSES:
            raise InputError(
                f"{images:,} images × {units:,} units is more than a study can hold. Choose fewer "
                f"or deeper layers, or at most {MOST_RESPONSES // units:,} images."
            )
        per_shuffle = images * (self.regression.target.shape[1] + 1)
        if self.permutations * per_shuffle > MOST_SHUFFLED:
            raise InputError(
                f"{self.permutations:,} permutations of {images:,} images do not fit in memory. "
                f"Use fewer images, or at most {MOST_SHUFFLED // per_shuffle:,} permutations."
            )
        self.regression.require_shuffles()
        self.draw()


@lru_cache(maxsize=32)
def _regression(design: Design) -> Regression:
    labels, roles = design.labels(), design.roles
    return regress(
        labels[roles.target],
        {name: labels[name] for name in roles.confounds},
        {name: labels[name] for name in roles.cells},
    )
