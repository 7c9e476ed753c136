"""The spec of a selectivity study."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import BeforeValidator, Field

from numsense_core.errors import InputError, WeightsError
from numsense_core.networks.architecture import Layer
from numsense_core.networks.catalogue import absent_model, find_model, model_titles
from numsense_core.networks.families.modules import register_network
from numsense_core.networks.model import Model
from numsense_core.runtime.progress import Progress, silent
from numsense_core.spec import Listed, Spec, command_line
from numsense_core.stats.regression import Regression, regress
from numsense_core.stats.shuffles import MOST_PERMUTATIONS
from numsense_core.stats.thresholds import Thresholds
from numsense_core.stimuli.catalogue import AnyDesign, design_type
from numsense_core.stimuli.design import Design, StimulusSet
from numsense_core.stimuli.whole import WholeNumbers
from numsense_core.studies.saved import saved_study

if TYPE_CHECKING:
    from numsense_core.networks.network import Network

#: Images × units. At worst, responses take 6 bytes each of scratch space while a study runs.
MOST_RESPONSES = 6 * 10**9
#: The settings that decide what the responses are.
_RESPONSES = ("stimuli", "network", "relu")


def _named(network: object) -> object:
    return register_network(network) if hasattr(network, "named_modules") else network


class Study(Spec):
    """Which stimuli go through which network. Thresholds are chosen afterwards."""

    stimuli: AnyDesign = WholeNumbers()
    #: A name, or from Python any ``nn.Module``.
    network: Annotated[str, BeforeValidator(_named)] = "vgg16"
    #: None means all.
    layers: Annotated[tuple[str, ...], Listed] = ()
    #: Read responses after the ReLU, not before it.
    relu: bool = True
    permutations: Annotated[int, Field(ge=1, le=MOST_PERMUTATIONS)] = 3000
    #: The id of the saved file that holds its stimuli and results, if it came from one.
    saved: str = ""

    @classmethod
    def from_settings(cls, name: str, settings: Mapping[str, Any]) -> Self:
        """The inverse of ``settings``, given the name of the stimuli."""
        if saved := settings.get("saved"):
            layers = {"layers": settings["layers"]} if settings.get("layers") else {}
            return cls(**saved_study(saved).settings | layers | {"saved": saved})
        own = {key: value for key, value in settings.items() if key in cls.model_fields}
        rest = {key: value for key, value in settings.items() if key not in own}
        return cls(**own | {"stimuli": design_type(name)(**rest)})

    def replace(self, **changes: Any) -> Self:
        """A validated copy. A saved file's results go with it only if they are still its own."""
        changed = super().replace(**changes)
        if "saved" in changes or all(getattr(changed, n) == getattr(self, n) for n in _RESPONSES):
            return changed
        return changed.replace(saved="")

    def settings(self) -> dict[str, str]:
        """What differs from the defaults, the stimuli's settings included, as text."""
        own = {name: text for name, text in self.options().items() if name != "stimuli"}
        return self.stimuli.options() | own

    def command(self, *verb: str, thresholds: Thresholds | None = None, **more: object) -> str:
        """The shell command that reproduces a result of this study."""
        options = self.replace(saved="").settings() | (thresholds.settings() if thresholds else {})
        if options.pop("relu", None):
            options["before_relu"] = "true"
        first, *rest = verb or ("study",)
        return command_line([first, self.stimuli.name, *rest], options | more)

    @property
    def model(self) -> Model:
        if not self.saved:
            return find_model(self.network)
        # A file may name any network, so only one that is on offer here is looked up.
        if self.network in model_titles():
            return find_model(self.network)
        saved = saved_study(self.saved)
        return absent_model(saved.network_title, saved.architecture)

    @property
    def chosen_layers(self) -> tuple[Layer, ...]:
        """By depth."""
        architecture = self.model.architecture
        chosen = {architecture.layer(name).name for name in self.layers or architecture.names}
        return tuple(layer for layer in architecture.layers if layer.name in chosen)

    @property
    def label(self) -> str:
        if self.saved:
            return f"{saved_study(self.saved).title} (saved)"
        network = "" if self.network == "vgg16" else f", {self.model.title}"
        return self.stimuli.label + network + ("" if self.relu else ", before ReLU")

    @property
    def regression(self) -> Regression:
        return _regression(self.draw())

    @property
    def reads_activations(self) -> bool:
        """Whether its layers are activation functions, and not the outputs of blocks."""
        return not any(layer.module for layer in self.chosen_layers)

    @property
    def outdated(self) -> bool:
        """Whether version 0.1.0 saved it, with numbers from a test that has been replaced."""
        is_old = bool(self.saved) and saved_study(self.saved).method == 1
        return is_old and not self.regression.balanced

    @property
    def testable(self) -> bool:
        """Whether its labels allow a p, at some threshold."""
        return self.outdated or not self.regression.refusal

    def layer(self, name: str) -> Layer:
        return self.model.architecture.layer(name)

    def draw(self) -> StimulusSet:
        """The stimuli, at the network's input size."""
        if self.saved:
            return saved_study(self.saved)
        return self.stimuli.draw(self.model.architecture.side)

    def load(self, progress: Progress = silent) -> "Network":
        from numsense_core.networks.loading import load

        self._require_relu()
        network = load(self.model, progress)
        if self.saved and self.model.weights.fingerprint() != saved_study(self.saved).weights:
            raise WeightsError(
                "This study was saved with other weights than this machine has, so nothing can be "
                "added to it here. Run the study afresh."
            )
        return network

    def on(self, stimuli: Design) -> Self:
        """The same network on other stimuli."""
        return self.replace(stimuli=stimuli)

    def with_network(self, network: str) -> Self:
        """The same stimuli in another network, with all its layers unless they are the same."""
        alike = find_model(network).architecture.names == self.model.architecture.names
        return self.replace(network=network, saved="", layers=self.layers if alike else ())

    def restyled(self, **changes: object) -> Self:
        return self.on(self.stimuli.replace(**changes))

    def apart_from(self, other: "Study") -> Self:
        """This study as a fair test of what was found in the other: on other layouts."""
        return self.on(self.stimuli.apart_from(other.stimuli))

    def require_layers_of(self, other: "Study") -> None:
        """Refuse to follow the other's units into a network that has no such units."""
        if not set(other.chosen_layers) <= set(self.model.architecture.layers):
            raise InputError(
                f"{self.model.title} has other layers than {other.model.title}, so their units "
                "cannot be matched. Use one architecture for both."
            )

    def split(self) -> tuple[Self, Self]:
        """The study to pick units in, and one on fresh images to check them in."""
        first, second = self.stimuli.split()
        return self.on(first), self.on(second)

    def check(self) -> None:
        """Raise ``InputError``, before any work, if the study cannot be run."""
        images, units = self._images, sum(layer.units for layer in self.chosen_layers)
        if images * units > MOST_RESPONSES:
            raise InputError(
                f"{images:,} images × {units:,} units is more than a study can hold. Choose fewer "
                f"or deeper layers, or at most {MOST_RESPONSES // units:,} images."
            )
        self._require_relu()
        self.regression.require_room(self.permutations)

    def _require_relu(self) -> None:
        if not (self.relu or self.saved or self.reads_activations):
            raise InputError(
                f"The layers of {self.model.title} are not activation functions, so nothing can be "
                "read before the ReLU. Read the responses after it, as is the default."
            )

    def within_limit(self) -> Self:
        """With all layers if they fit in a study, and otherwise as many of the deepest as do."""
        layers = self.chosen_layers[::-1]
        totals = accumulate(layer.units for layer in layers)
        fitting = sum(self._images * units <= MOST_RESPONSES for units in totals)
        if self.layers or fitting in (0, len(layers)):
            return self
        return self.replace(layers=[layer.name for layer in reversed(layers[:fitting])])

    @property
    def _images(self) -> int:
        return len(self.draw()) if self.saved else _size(self.stimuli)


@lru_cache(maxsize=64)
def _size(design: Design) -> int:
    return len(design.labels())


@lru_cache(maxsize=32)
def _regression(stimuli: StimulusSet) -> Regression:
    labels, roles = stimuli.labels, stimuli.roles
    return regress(
        labels[roles.target],
        {name: labels[name] for name in roles.confounds},
        {name: labels[name] for name in roles.cells},
    )
