"""The settings of a sweep: networks × stimulus sets × seeds."""

from itertools import product
from typing import Annotated

from pydantic import Field

from numsense_core.spec import Listed, Ranged, Seed, Spec, as_text, command_line
from numsense_core.stats.thresholds import Thresholds
from numsense_core.studies.study import Study
from numsense_core.text import words

KEYS = ["network", "stimuli", "seed"]
Cell = tuple[str, str, int]


class Sweep(Spec):
    """A study for each combination of network, stimulus set and seed."""

    networks: Annotated[tuple[str, ...], Listed, Field(min_length=1)] = ("vgg16",)
    stimuli: Annotated[tuple[str, ...], Listed, Field(min_length=1)] = ("whole",)
    seeds: Annotated[tuple[Seed, ...], Ranged, Field(min_length=1)] = (0,)
    #: Settings of the studies and their stimuli, as name and text.
    settings: tuple[tuple[str, str], ...] = ()
    thresholds: Thresholds = Thresholds()

    @property
    def cells(self) -> list[Cell]:
        return list(dict.fromkeys(product(self.networks, self.stimuli, self.seeds)))

    @property
    def label(self) -> str:
        axes = (
            self.networks,
            self.stimuli,
            [f"seed {as_text(self.seeds)}"],
            [" ".join(s) for s in self.settings],
            [f"{words(name)} {text}" for name, text in self.thresholds.settings().items()],
        )
        return " × ".join(", ".join(axis) for axis in axes if axis)

    @property
    def command(self) -> str:
        options: dict[str, object] = {
            "networks": self.networks,
            "stimuli": self.stimuli,
            "seeds": self.seeds,
        }
        return command_line(["sweep"], options | dict(self.settings) | self.thresholds.settings())

    def study(self, cell: Cell) -> Study:
        network, stimuli, seed = cell
        return Study.from_settings(
            stimuli, {**dict(self.settings), "network": network, "seed": seed}
        )
