"""What every objective is: a name, a direction, a unit, its traits and a batched value."""

from abc import ABC, abstractmethod
from enum import Enum, auto
from typing import Any, ClassVar, Literal, NamedTuple

from mofin.core import Floats, Parameterised
from mofin.objectives.batch import Batch
from mofin.objectives.forms import Form
from mofin.objectives.gradient import Gradient
from mofin.objectives.needs import Need
from mofin.objectives.sample import Sample
from mofin.objectives.units import Unit

Direction = Literal["min", "max"]
DIRECTIONS = ("min", "max")


class Parameter(NamedTuple):
    """The number after the colon in "cvar:0.99".

    Attributes:
        name: What it is called in messages, such as "level".
        default: Its value when there is no colon.
        low: The least value allowed.
        high: Every value allowed is below this.
        whole: Whether it must be a whole number.
    """

    name: str
    default: float
    low: float
    high: float
    whole: bool = False


class PathRule(Enum):
    """How an objective carries over the periods of a forecast's path.

    Attributes:
        MEAN: It is measured on each period's scenarios, and averaged.
        COMPOUND: The periods' growth is multiplied, and the objective's `stake` is taken off.
        UNDEFINED: It needs bars in order, which scenarios are not.
    """

    MEAN = auto()
    COMPOUND = auto()
    UNDEFINED = auto()


class BaseObjective(Parameterised, ABC):
    """A quantity to minimise or maximise, measured for a whole batch of portfolios at once.

    Other code learns what an objective does from the attributes below, and never from its name.

    Args:
        setting: The value of its `parameter`, if it has one and the default is not wanted.

    Attributes:
        name: The name of its column in results.
        direction: "min" or "max".
        unit: The unit of its value.
        definition: How it is computed, in a sentence that results keep.
        title: A built-in's name for people, such as "CVaR {level}". `wording.py` fills the braces.
        meaning: What a built-in tells a reader, in a plain sentence with the same braces.
        parameter: The number that may follow its name after a colon.
        bundle: A name, such as "fuzzy", that stands for it and the rest of its model together.
        needs: What it reads from the sample.
        reads_horizon: Whether it is measured over the investor's holding period.
        reads_assets: Whether it needs each asset's own history, which an account's lacks.
        reads_means: Whether it follows the estimate of expected returns.
        reads_covariance: Whether it follows the estimate of the covariance.
        reads_past_growth: Whether it rests on the means of the bars, and not on stated ones.
        reads_trade_costs: Whether it follows the costs that a frontier or a run was given.
        is_centred: Whether it stays the same when every bar gains the same amount.
        is_scale_free: Whether it stays the same when all positions are scaled up together.
        measures_spreads: Whether it can score a basket's spread.
        is_built_in: Whether its name is enough to find it again in the vocabulary.
        is_own_code: Whether it runs a function of the user's.
        has_fixed_scores: Whether it holds numbers that were stated once, and not known by date.
        signals: The names of the market's signals that it reads.
        path_rule: How it carries over a forecast's path.
        stake: What is taken off compounded wealth to give its value, if it compounds.
    """

    name: str
    direction: Direction
    unit: Unit
    definition: str
    title: ClassVar[str] = ""
    meaning: ClassVar[str] = ""
    parameter: ClassVar[Parameter | None] = None
    bundle: ClassVar[str | None] = None

    needs: frozenset[Need] = frozenset({Need.HISTORY})
    reads_horizon: bool = False
    reads_assets: bool = False
    reads_means: bool = False
    reads_covariance: bool = False
    reads_past_growth: bool = False
    reads_trade_costs: bool = False
    is_centred: bool = False
    is_scale_free: bool = False
    measures_spreads: bool = False
    is_built_in: bool = False
    is_own_code: bool = False
    has_fixed_scores: bool = False
    signals: tuple[str, ...] = ()
    path_rule: PathRule = PathRule.MEAN
    stake: float = 0.0

    def __init__(self, setting: float | None = None) -> None:
        if self.parameter is not None:
            self.setting = self.parameter.default if setting is None else setting

    @abstractmethod
    def value(self, batch: Batch) -> Floats:
        """Return its value for each portfolio, (portfolios,), and NaN where it is undefined.

        Args:
            batch: The portfolios, on their sample.
        """

    def gradient(self, batch: Batch) -> Gradient | None:
        """Return the derivative of `value`, or None if it is not known.

        Args:
            batch: The portfolios at which to take it.
        """
        return None

    def form(self, sample: Sample) -> Form | None:
        """Return the convex form that lets an exact solver take it, or None if it has none.

        Args:
            sample: The data that the form is built from.
        """
        return None

    def of(self, sample: Sample, weights: Floats) -> float:
        """Return the value of one portfolio.

        Args:
            sample: The data to measure it on.
            weights: The portfolio, (assets,).
        """
        return float(self.value(Batch(sample, weights[None]))[0])

    def as_ratio(self) -> "tuple[BaseObjective, BaseObjective] | None":
        """Return the reward and the risk on whose frontier its best lies, if it is their ratio."""
        return None

    def for_ranking(self) -> "BaseObjective":
        """Return the objective that says which of two portfolios is better at this one.

        That is itself, except for a ratio that more risk improves once it is below zero.
        """
        return self

    def for_account(self) -> "BaseObjective":
        """Return the objective that measures this on a running account, as in a backtest."""
        return self

    @property
    def divisor(self) -> "BaseObjective | None":
        """The risk that it is a ratio over, if it is one."""
        ratio = self.as_ratio()
        return None if ratio is None else ratio[1]

    @property
    def reads_bars(self) -> bool:
        """Whether it reads returns bar by bar, which are scenarios if the estimates make any."""
        return Need.HISTORY in self.needs and Need.TRADED_VALUE not in self.needs

    @property
    def family(self) -> str:
        """The name without any parameter, for messages."""
        return self.name.partition(":")[0]

    @property
    def sign(self) -> int:
        """The factor that makes smaller better."""
        return 1 if self.direction == "min" else -1

    def to_saved(self) -> Any:
        # A built-in is saved as the name that `get_objective` found it by.
        return self.name if self.is_built_in else super().to_saved()

    def __repr__(self) -> str:
        return f"<objective {self.name}: {self.direction}>"


class WrappedObjective(BaseObjective):
    """The base of an objective that measures another on other data, and keeps its traits.

    It does not keep `reads_horizon`, since the wrapper has settled the period.

    Args:
        inner: The objective that is measured.
    """

    def __init__(self, inner: BaseObjective) -> None:
        self.inner = inner
        self.name = inner.name
        self.direction = inner.direction
        self.unit = inner.unit
        self.definition = inner.definition
        self.needs = inner.needs
        self.reads_assets = inner.reads_assets
        self.reads_means = inner.reads_means
        self.reads_covariance = inner.reads_covariance
        self.reads_past_growth = inner.reads_past_growth
        self.reads_trade_costs = inner.reads_trade_costs
        self.is_centred = inner.is_centred
        self.is_scale_free = inner.is_scale_free
        self.measures_spreads = inner.measures_spreads
        self.is_own_code = inner.is_own_code
        self.has_fixed_scores = inner.has_fixed_scores
        self.signals = inner.signals
        self.path_rule = inner.path_rule
        self.stake = inner.stake
