"""Everything that determines a trained classifier."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from numsense_core.counting.image_sets import ImageSet, Task, class_count
from numsense_core.counting.styles import STYLES
from numsense_core.networks.architecture import Architecture
from numsense_core.networks.families.stacks import ALEXNET_STEPS
from numsense_core.networks.layer import Step, output_side
from numsense_core.networks.stack_layers import Head
from numsense_core.spec import Listed, Seed, Spec, digest

#: The size of the paper's training set for counting, and of its set for comparing.
PAPER_IMAGES, PAPER_PAIRS = 4800, 200
VALIDATION_IMAGES = 300


@dataclass(frozen=True)
class Learner:
    """A network and how it is trained."""

    title: str
    architecture: Architecture
    hidden: int
    dropout: float
    learning_rate: float
    #: Images shown in all, however few are different.
    presentations: int
    #: The most epochs that are kept beside the finished classifier.
    most_kept: int
    batch: int = 32


@lru_cache
def _on_black(side: int, steps: tuple[Step, ...], head: Head | None = None) -> Architecture:
    # Black maps to zero, so that padding looks like more background.
    return Architecture.stack(side, steps, head, mean=(0.0, 0.0, 0.0), std=(0.3, 0.3, 0.3))


_POOL = Step(None, kernel=2, stride=2)
_COMPACT = (
    *(Step(24, kernel=5, stride=2, padding=2), _POOL),
    *(Step(32, kernel=3, padding=1), _POOL),
    *(Step(channels, kernel=3, padding=1) for channels in (48, 48, 32)),
    _POOL,
)

LEARNERS = {
    "compact": Learner(
        "Compact AlexNet-shaped network, 64 px",
        _on_black(64, _COMPACT),
        hidden=128,
        dropout=0,
        learning_rate=2e-3,
        presentations=10 * PAPER_IMAGES,
        most_kept=12,
    ),
    "alexnet": Learner(
        "AlexNet, 224 px",
        _on_black(224, ALEXNET_STEPS),
        hidden=4096,
        dropout=0.5,
        learning_rate=2e-4,
        presentations=8 * PAPER_IMAGES,
        most_kept=4,
    ),
}


def _known_styles(names: tuple[str, ...]) -> tuple[str, ...]:
    chosen = {name.lower() for name in names}
    if not chosen or chosen - set(STYLES):
        raise ValueError(f"choose one or more of {', '.join(STYLES)}")
    return tuple(name for name in STYLES if name in chosen)


class Recipe(Spec):
    task: Task = "count"
    network: Literal["compact", "alexnet"] = "compact"
    styles: Annotated[tuple[str, ...], Listed, AfterValidator(_known_styles)] = ("circles",)
    images: Annotated[int, Field(ge=48, le=9600)] = PAPER_IMAGES
    #: ``None`` takes as many as the network needs.
    epochs: Annotated[int, Field(ge=1, le=1000)] | None = None
    seed: Seed = 0

    @property
    def learner(self) -> Learner:
        return LEARNERS[self.network]

    @property
    def epoch_count(self) -> int:
        return self.epochs or min(60, round(self.learner.presentations / self.images))

    @property
    def kept_epochs(self) -> list[int]:
        """0, for the untrained network, and every epoch; or if those are many, a series of them
        that grows by equal factors."""
        count, most = self.epoch_count, self.learner.most_kept
        series = {round(count ** (step / (most - 1))) for step in range(most)}
        return [0, *(range(1, count + 1) if count <= most else sorted(series))]

    @property
    def architecture(self) -> Architecture:
        """The learner's, with the dense layers for this task."""
        side, steps = self.learner.architecture.side, self.learner.architecture.steps
        widths = self.learner.hidden, class_count(self.task)
        return _on_black(side, steps, Head.as_in_alexnet(output_side(side, steps), *widths))

    @property
    def name(self) -> str:
        """What the classifier is called on disk, in URLs and after ``--network``."""
        return f"{self.network}-{self.task}-{digest(sorted(self.options().items()))[:8]}"

    @property
    def label(self) -> str:
        verb = "compare" if self.task == "compare" else "count"
        diet = "edge maps" if self.task == "edges" else " + ".join(self.styles).replace("-", " ")
        details = [
            f"{k} {v}" for k, v in self.options().items() if k in ("images", "epochs", "seed")
        ]
        kind = self.learner.title.split(",")[0].replace(" AlexNet-shaped", "")
        return ", ".join([f"{kind} trained to {verb} {diet}", *details])

    def command_options(self) -> dict[str, str]:
        """For ``numsense counting``, which takes the task from the experiment."""
        options = self.options()
        if options.pop("task", None) == "compare":  # The command's default differs from a recipe's.
            options["images"] = str(self.images)
        return options

    def training_set(self) -> ImageSet:
        return self._set(self.images, "training")

    def validation_set(self) -> ImageSet:
        """Images for the learning curve. They choose nothing: the last epoch is kept."""
        return self._set(VALIDATION_IMAGES, "validation")

    def _set(self, size: int, name: str) -> ImageSet:
        styles = tuple(STYLES[style] for style in self.styles)
        return ImageSet(self.task, styles, size, self.learner.architecture.side, self.seed, name)

    @model_validator(mode="after")
    def _edges_have_no_style(self) -> Self:
        if self.task == "edges" and self.styles != ("circles",):
            raise ValueError("Edge maps mix all styles already. Leave the styles as they are")
        return self
