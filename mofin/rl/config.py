"""The settings of one training."""

from collections.abc import Sequence
from dataclasses import dataclass

from mofin.backtesting import BacktestConfig, Costs
from mofin.rl.envs.rewards import LogReturn, RewardLike
from mofin.rl.envs.spec import EnvSpec
from mofin.rl.history import IN_SAMPLE, VALIDATION
from mofin.rl.inputs.limits import WeightLimits
from mofin.rl.methods import Architecture, Method

POPULATION = "population"  # the `balance` that searches for fixed weights


@dataclass(frozen=True, kw_only=True)
class TrainingConfig:
    """The checked arguments of `train`. What a training measures is in its `Calibration`.

    Attributes:
        objectives: The names of the rewards or objectives.
        scored_by: For each, the objective that judges a backtest on it, or "" if there is none.
        preference: A weight for each. They sum to 1.
        method: The way of learning.
        network: The kind of network.
        balance: The name of the gradient balancer, or "population".
        population: How many learners search for fixed weights, or None if there is no search.
        conditioned: Whether the network was trained and picked for all preferences.
        anchored: Whether updates follow the preference, nudged by the balancer.
        short: Whether weights may be negative.
        limits: What the user's constraints state, or None if there are none.
        discrete: Whether the positions are only flat, long and short.
        costs: What trading cost in training.
        capital: The size of the accounts in training, which matters only to market impact.
        delay: The bars from a decision to its trade.
        window: How many past returns are observed.
        flat_at_close: Whether nothing is held after each day's last bar.
        steps: The most bars to learn from, counting repeats. An agent saved by mofin 0.1.0 has
            the steps that it took.
        seed: The seed of every random draw.
    """

    objectives: tuple[str, ...]
    scored_by: tuple[str, ...]
    preference: tuple[float, ...]
    method: Method
    network: Architecture
    balance: str
    population: int | None
    conditioned: bool
    anchored: bool
    short: bool
    limits: WeightLimits | None = None
    discrete: bool
    costs: Costs
    capital: float = BacktestConfig.capital
    delay: int
    window: int
    flat_at_close: bool
    steps: int
    seed: int

    def __post_init__(self) -> None:
        for name in ("conditioned", "anchored", "short", "discrete", "flat_at_close"):
            flag = getattr(self, name)
            if flag not in (True, False):
                raise TypeError(f"{name} must be True or False, not {flag!r}.")
        method = self.method
        if self.network not in method.networks:
            raise ValueError(f'The network "{self.network.name}" needs method="direct".')
        if self.network.is_shared and self.discrete and method.can_be_discrete:
            raise ValueError('Discrete positions need network="mlp".')
        if self.discrete and not method.can_be_discrete:
            raise ValueError(
                'Discrete positions have no gradient: use method="dqn" or method="ppo".'
            )
        if self.conditioned and not method.can_be_conditioned:
            raise ValueError(
                'One network for all preferences needs method="direct" or method="dqn".'
            )
        if self.population is not None and self.serves_all_preferences:
            raise ValueError(
                "A population searches for the weights that suit one preference, and this network "
                "would serve them all."
            )

    @property
    def learners(self) -> int:
        """How many networks learn side by side."""
        return self.population or 1

    @property
    def serves_all_preferences(self) -> bool:
        """Whether its network can act on another preference than its own."""
        return self.conditioned or self.method.always_conditioned

    @property
    def chosen_on(self) -> str:
        """The bars that a front of such agents is chosen on. A shared policy learns from all."""
        return IN_SAMPLE if self.network.is_shared else VALIDATION

    @property
    def sees_account(self) -> bool:
        """Whether its network reads its own holdings, and so must be asked at every bar."""
        return self.method.sees_account and not self.network.is_shared

    @property
    def frictionless(self) -> bool:
        """Whether trades are free and immediate, so that no decision bears on the next."""
        return self.costs.trades_are_free and not self.delay

    def env_spec(
        self, assets: int, periods_per_year: float, rewards: Sequence[RewardLike]
    ) -> EnvSpec:
        """Return the observations and actions that these settings give on a market.

        Args:
            assets: How many assets it has.
            periods_per_year: Its bars in a year.
            rewards: Those to pay and to observe. With none, the log return is paid, which adds
                nothing to an observation.
        """
        return EnvSpec(
            assets,
            periods_per_year,
            rewards or [LogReturn()],
            window=self.window,
            short=self.short,
            discrete=self.discrete,
            delay=self.delay,
        )
