"""The spec of a study: which stimuli go through which network."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, Annotated, Any, Self

import pandas as pd
from pydantic import AfterValidator, BeforeValidator, Field

from numsense_core.errors import InputError
from numsense_core.networks.architecture import ALL
from numsense_core.networks.catalogue import find_model
from numsense_core.networks.families.modules import is_own_module, network_name
from numsense_core.networks.layer import CLASS, MEAN, Layer, Pooled
from numsense_core.networks.model import Model
from numsense_core.recording.source import Source
from numsense_core.roles import Roles
from numsense_core.runtime.progress import Progress, silent
from numsense_core.spec import Listed, Spec, command_line
from numsense_core.stats.labelling import Labelling
from numsense_core.stats.shuffles import MOST_PERMUTATIONS
from numsense_core.stimuli.catalogue import AnyDesign, design_type
from numsense_core.stimuli.cues import CUES, FRACTION_CUES
from numsense_core.stimuli.design import Design, StimulusSet
from numsense_core.stimuli.whole import WholeNumbers
from numsense_core.studies import showing
from numsense_core.text import column_name, phrases, words

if TYPE_CHECKING:
    from numsense_core.networks.network import Network
    from numsense_core.stats.tiles import Recorded

#: Images × units. At worst, responses take 6 bytes each of scratch space while a study runs.
MOST_RESPONSES = 6 * 10**9
#: The command line's switch for ``relu=False``.
BEFORE_RELU = "before_relu"


class Study(Spec, Source):
    """Which stimuli go through which network. The criterion is chosen afterwards.

    ``stimuli`` is a design or its name, and ``network`` a name or any ``nn.Module``. With no
    ``layers``, the default ones are read. With ``relu=False``, they are read before the activation.
    ``cues`` are measured features, such as ``hull``, to add to a built-in set's confounds.
    ``permutations`` is the number of shuffles in each test.
    """

    stimuli: AnyDesign = WholeNumbers()
    network: Annotated[
        str,
        BeforeValidator(network_name),
        Field(
            description="A name from timm or torchvision, a Hugging Face id, a reference model "
            "such as blur, a classifier's name, or package.module:factory. Add -224px for an input "
            "size, and -untrained for random weights or @FILE for your own"
        ),
    ] = "vgg16"
    layers: Annotated[
        tuple[str, ...],
        Listed,
        Field(
            description="Such as conv1,conv13, or any that `numsense layers` lists. LAYER/mean has "
            "each channel's mean, LAYER/class the class token, and all stands for the default ones"
        ),
    ] = ()
    relu: bool = True
    cues: Annotated[
        tuple[str, ...],
        Listed,
        AfterValidator(lambda names: tuple(dict.fromkeys(map(column_name, names)))),
        Field(description="Measured cues to add to the confounds, such as hull,density"),
    ] = ()
    permutations: Annotated[
        int, Field(ge=1, le=MOST_PERMUTATIONS, description="Shuffles in the permutation test")
    ] = 3000

    @staticmethod
    def from_settings(name: str, settings: Mapping[str, Any]) -> "Study":
        """The inverse of ``settings``, given the name of the stimuli."""
        own = {key: value for key, value in settings.items() if key in Study.model_fields}
        rest = {key: value for key, value in settings.items() if key not in own}
        if rest.pop(BEFORE_RELU, None) == "true":
            own["relu"] = False
        return Study(**own | {"stimuli": design_type(name)(**rest)})

    def settings(self) -> dict[str, str]:
        """What differs from the defaults, the stimuli's settings included, as text."""
        own = {name: text for name, text in self.options().items() if name != "stimuli"}
        return self.stimuli.options() | own

    def command(self, *verb: str, **options: object) -> str:
        if is_own_module(self.network):
            return ""
        first, *rest = verb or ("study",)
        return command_line([first, self.stimuli.name, *rest], self.flags() | options)

    def flags(self) -> dict[str, object]:
        """Its settings as a command takes them."""
        settings: dict[str, object] = dict(self.settings())
        if settings.pop("relu", None):
            settings[BEFORE_RELU] = "true"
        return settings

    @property
    def model(self) -> Model:
        return find_model(self.network)

    @property
    def all_layers(self) -> tuple[Layer, ...]:
        """The default ones and the chosen ones."""
        return self.model.architecture.chosen([ALL, *self.layers] if self.layers else ())

    @property
    def chosen_layers(self) -> tuple[Layer, ...]:
        """By depth."""
        return self.model.architecture.chosen(self.layers)

    @property
    def seed(self) -> int:
        return self.stimuli.seed

    @property
    def label(self) -> str:
        network = "" if self.network == "vgg16" else f", {self.model.title}"
        cues = f", also against {phrases(self.cues)}" * bool(self.cues)
        return self.stimuli.label + network + ("" if self.relu else ", before ReLU") + cues

    @property
    def roles(self) -> Roles:
        return self.stimuli.roles.with_confounds(self.cues)

    @property
    def labelling(self) -> Labelling:
        return _labelling(self.draw(), self.cues)

    @property
    def measured(self) -> pd.DataFrame:
        return self.draw().measured

    @property
    def is_control(self) -> bool:
        return self.stimuli.is_control

    @property
    def reads_activations(self) -> bool:
        """Whether its layers are activation functions, and not the outputs of blocks."""
        return all(layer.is_activation for layer in self.chosen_layers)

    @property
    def description(self) -> str:
        side, layers, labelling = self.model.architecture.side, self.chosen_layers, self.labelling
        where = f" {'after' if self.relu else 'before'} the activation function"
        return (
            f"We showed {len(labelling):,} images of {side} × {side} px ({self._stimuli_label}; "
            f"{len(labelling.target_levels)} levels of {words(self.roles.target)}; seed "
            f"{self.seed}) to {self.model.title}, and read {sum(n.units for n in layers):,} units "
            f"in {len(layers)} of its layers{where * self.reads_activations}, in float32. "
            f"{self._pooling}{self.model.about}"
        ).rstrip()

    @property
    def _pooling(self) -> str:
        parts = dict.fromkeys(each.part for each in self.chosen_layers if isinstance(each, Pooled))
        what = {MEAN: "one channel's mean over positions", CLASS: "one channel of the class token"}
        return "".join(f"A unit of a /{part} layer is {what[part]}. " for part in parts)

    @property
    def _stimuli_label(self) -> str:
        return self.stimuli.label

    def layer(self, name: str) -> Layer:
        return self.model.architecture.layer(name)

    def draw(self) -> StimulusSet:
        """The stimuli, at the network's input size."""
        return self.stimuli.draw(self.model.architecture.side)

    def load(self, progress: Progress = silent) -> "Network":
        from numsense_core.networks.loading import load

        self._require_relu()
        return load(self.model, progress)

    def fingerprint(self) -> str | None:
        model = self.model
        stimuli = self.stimuli.draw(model.architecture.side)
        return (
            network := model.fingerprint()
        ) and f"{network}/{stimuli.fingerprint}/{self.relu}/{self.cues}"

    def fetch(self, progress: Progress) -> None:
        self.model.weights.fetch(progress)

    def record(self, layers: Collection[str], progress: Progress = silent) -> dict[str, "Recorded"]:
        return showing.record(self, layers, progress)

    def cache(self, recordings: Mapping[str, "Recorded"]) -> None:
        showing.cache_deepest(self, recordings)

    def recording_cost(self, layers: Collection[str]) -> float:
        missing = [name for name in layers if not showing.CachedResponses(self, name).is_listed()]
        cost = self.model.architecture.multiplications_to
        return max((cost(self.layer(name)) for name in missing), default=0)

    def only(self, *layers: str) -> Self:
        return self.replace(layers=layers)

    def on(self, stimuli: Design) -> Self:
        """The same network on other stimuli."""
        return self.replace(stimuli=stimuli)

    def with_network(self, network: str) -> Self:
        """The same stimuli in another network, with all its layers unless they are the same."""
        alike = find_model(network).architecture.names == self.model.architecture.names
        return self.replace(network=network, layers=self.layers if alike else ())

    def restyled(self, **changes: object) -> Self:
        """With some settings of its stimuli changed."""
        return self.on(self.stimuli.replace(**changes))

    def apart_from(self, other: Source) -> Self:
        """This study as a fair test of what was found in the other: on other layouts."""
        return self.on(self.stimuli.apart_from(other.stimuli)) if isinstance(other, Study) else self

    def split(self) -> tuple[Self, Self]:
        """The study to pick units in, and one on fresh images to check them in."""
        first, second = self.stimuli.split()
        return self.on(first), self.on(second)

    def control_twin(self) -> Self | None:
        return (
            self.replace(stimuli=twin, cues=()) if (twin := self.stimuli.control_twin()) else None
        )

    def check_size(self) -> None:
        images, units = self._images, sum(layer.units for layer in self.chosen_layers)
        if images * units > MOST_RESPONSES:
            raise InputError(
                f"{images:,} images × {units:,} units is more than a study can hold. Choose fewer "
                f"or deeper layers, or at most {MOST_RESPONSES // units:,} images."
            )
        self._require_relu()

    def _require_relu(self) -> None:
        if not (self.relu or self.reads_activations):
            raise InputError(
                f"These layers of {self.model.title} are not activation functions, so nothing can "
                "be read before the ReLU. Read the responses after it, as is the default."
            )

    def within_limit(self) -> Self:
        """With all layers if they fit in a study, and otherwise as many of the deepest as do."""
        layers = self.chosen_layers[::-1]
        totals = accumulate(layer.units for layer in layers)
        fitting = sum(self._images * units <= MOST_RESPONSES for units in totals)
        if self.layers or fitting in (0, len(layers)):
            return self
        return self.only(*(layer.name for layer in reversed(layers[:fitting])))

    @property
    def _images(self) -> int:
        return _size(self.stimuli)


@lru_cache(maxsize=64)
def _size(design: Design) -> int:
    return len(design.labels())


@lru_cache(maxsize=32)
def _labelling(stimuli: StimulusSet, cues: tuple[str, ...]) -> Labelling:
    offered = [cue for cue in (*CUES, *FRACTION_CUES) if cues and cue in stimuli.measured]
    if unknown := [cue for cue in cues if cue not in offered]:
        raise InputError(f"There is no cue '{unknown[0]}' here. Choose from {', '.join(offered)}.")
    labels = stimuli.labels.assign(**{cue: stimuli.measured[cue] for cue in cues})
    return Labelling(labels, stimuli.roles.with_confounds(cues))
