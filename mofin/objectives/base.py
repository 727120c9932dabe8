"""What every objective is: a name, a direction, a unit and a batched value."""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal, NamedTuple

from mofin.core import Floats
from mofin.objectives.batch import Batch
from mofin.objectives.forms import Form
from mofin.objectives.gradient import Gradient
from mofin.objectives.sample import Sample

Direction = Literal["min", "max"]

# Units that begin with "fraction" are shown as percentages.
ANNUAL = "fraction a year"
PER_BAR = "fraction a bar"
FRACTION = "fraction"
RATIO = "ratio"


class Parameter(NamedTuple):
    """The number after the colon in "cvar:0.99", and its range: low ≤ number < high."""

    name: str
    default: float
    low: float
    high: float
    whole: bool = False


class BaseObjective(ABC):
    """A quantity to minimise or maximise, measured for a whole batch of portfolios at once.

    Attributes:
        needs: What it reads from the sample, among "history", "risk_free", "benchmark",
            "traded_value", "holdings" and "spread"; and "weights" if it measures those
            themselves, and not their returns.
        reads_horizon: Whether it is measured over the investor's holding period.
        reads_assets: Whether it needs each asset's own history, which an account's lacks.
    """

    name: str
    direction: Direction
    unit: str
    definition: str
    needs: tuple[str, ...] = ("history",)
    reads_horizon: ClassVar[bool] = False
    reads_assets: ClassVar[bool] = False
    parameter: ClassVar[Parameter | None] = None

    def __init__(self, setting: float | None = None) -> None:
        if self.parameter is not None:
            self.setting = self.parameter.default if setting is None else setting

    @abstractmethod
    def value(self, batch: Batch) -> Floats:
        """One value per portfolio, NaN where it is undefined."""

    def gradient(self, batch: Batch) -> Gradient | None:
        """The derivative of `value`, or None if it is not known."""
        return None

    def form(self, sample: Sample) -> Form | None:
        """The convex form that lets an exact solver take it, if it has one."""
        return None

    def of(self, sample: Sample, weights: Floats) -> float:
        """The value of one portfolio."""
        return float(self.value(Batch(sample, weights[None]))[0])

    def as_ratio(self) -> "tuple[BaseObjective, BaseObjective] | None":
        """The reward and the risk on whose frontier its best lies, if it is their ratio."""
        return None

    @property
    def family(self) -> str:
        """The name without any parameter."""
        return self.name.partition(":")[0]

    @property
    def sign(self) -> int:
        """The factor that makes smaller better."""
        return 1 if self.direction == "min" else -1

    def __repr__(self) -> str:
        return f"<objective {self.name}: {self.direction}>"
