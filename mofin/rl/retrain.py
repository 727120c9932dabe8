"""A strategy that trains a new agent as it walks forward."""

import copy
import inspect
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from mofin.backtesting import Backtest, BacktestConfig, Costs, DailyBars, Policy, Strategy
from mofin.balancing import Balancer
from mofin.core import Parameterised, and_listing
from mofin.market import Market
from mofin.pareto import Preference
from mofin.rl._train import Objectives, population_size, train
from mofin.rl.agent.diagnostics import delay_notes, trading_notes
from mofin.rl.agent.rivals import rivals_of_agents
from mofin.rl.envs.features import Features
from mofin.rl.envs.rewards import DEFAULT_REWARDS
from mofin.rl.inputs.limits import without_bounds_on
from mofin.rl.methods import get_method, objectives_for
from mofin.rl.preferences import objective_noun

# Five years. Fewer than 180 bars would leave too few to validate on.
DEFAULT_LOOKBACK = DailyBars(1260, fewest=180)
_REFUSED = ("test", "checkpoint")  # of the keywords of `train`


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingOptions(Parameterised):
    """The keywords of `train` for each fit. None is left to a default, which could change.

    Attributes:
        network: The kind of network.
        balance: A balancer or its name, or "population".
        population: How many learners search for fixed weights, or None if there is no search.
        preference: Weights by name or in order, or None for equal ones.
        conditioned: Whether one network is trained for all preferences.
        anchored: Whether updates follow the preference, nudged by the balancer.
        short: Whether weights may be negative.
        constraints: Limits on the weights in place of that, or None.
        discrete: Whether the positions are only flat, long and short.
        costs: What trading costs in training.
        capital: The size of the accounts in training, which matters only to market impact.
        delay: The bars from a decision to its trade.
        window: How many past returns are observed.
        features: The user's own columns by date, a function of the market, or None.
        flat_at_close: Whether nothing is held after each day's last bar.
        validation: The fraction of each window that picks the best round.
        steps: The most bars to learn from, counting repeats.
        seed: The seed of each training.
        progress: Whether each training shows a bar on stderr.
    """

    network: str
    balance: str | Balancer
    population: int | None
    preference: Preference
    conditioned: bool
    anchored: bool
    short: bool
    constraints: Parameterised | None
    discrete: bool
    costs: Costs
    capital: float
    delay: int
    window: int
    features: Features
    flat_at_close: bool
    validation: float
    steps: int
    seed: int
    progress: bool

    @classmethod
    def with_defaults(cls, method: str, **given: Any) -> Self:
        """Return the options that `train` would use.

        Args:
            method: "direct", "ppo" or "dqn".
            given: Some keywords of `train`. A misspelling fails now, and not at a fit.
        """
        for name in _REFUSED:
            if name in given:
                raise TypeError(f"Retrain takes no {name}: it trades each agent, and drops it.")
        call = inspect.signature(train).bind(None, **given)
        call.apply_defaults()
        left_out = (*_REFUSED, "method")
        whole = {name: value for name, value in call.kwargs.items() if name not in left_out}
        network = get_method(method).network_named(whole["network"], whole["discrete"])
        whole["network"] = network.name
        if whole["steps"] is None:
            whole["steps"] = get_method(method).steps_for(network)
        whole["population"] = population_size(whole["balance"], whole["population"])
        whole["costs"] = Costs.checked(whole["costs"])
        return cls(**whole)


class Retrain(Strategy):
    """Train on the last `lookback` returns, trade with that agent until the next fit, and repeat.

    The last `validation` of each window picks the agent, and the bars traded are its test.

    Args:
        objectives: Rewards; or for "direct", a frontier's objectives and "turnover".
        method: "direct", "ppo" or "dqn".
        lookback: How many returns each agent learns from, or None for all so far. Unless given
            it is 1,260 daily bars, or what suits bars of another size.
        every: When to train again: each "month", "quarter" or "year", or every so many bars.
        min_history: How many returns an asset needs before it is traded, and the market before the
            first training. It is `lookback` unless given, or that default if it is None.
        options: The other keywords of `train`. `costs`, `capital` and `delay` are the run's unless
            given.
    """

    saved_as = "retrain"

    def __init__(
        self,
        objectives: Objectives = DEFAULT_REWARDS,
        *,
        method: str = "direct",
        lookback: int | None = DEFAULT_LOOKBACK,
        every: str | int = "year",
        min_history: int | None = None,
        **options: Any,
    ) -> None:
        if lookback is None and min_history is None:
            min_history = DEFAULT_LOOKBACK
        super().__init__(every=every, lookback=lookback, min_history=min_history)
        self.objectives = objectives
        self.method = method
        self.options = TrainingOptions.with_defaults(method, **options)
        self._left_to_the_run = {"costs", "capital", "delay"} - options.keys()
        self.flat_at_close = self.options.flat_at_close
        self._resolved = objectives_for(method, objectives)
        self._universe: pd.Index | None = None

    def get_options(self) -> dict[str, Any]:
        return self.options.get_params()

    def planning_for(self, config: BacktestConfig) -> Self:
        planned = copy.copy(self)
        rules = {name: getattr(config, name) for name in self._left_to_the_run}
        planned.options = replace(self.options, **rules)
        return planned

    def prepare(self, tickers: pd.Index) -> None:
        self._universe = tickers

    def fit(self, past: Market) -> Policy:
        # An asset that is ready can still have holes, and no user is there to decide about them.
        trimmed = past.replace(missing="trim")
        options = self.get_options()
        if self._universe is not None and hasattr(options["constraints"], "for_tickers"):
            absent = self._universe.difference(past.tickers)
            constraints = options["constraints"].for_tickers(self._universe)
            options["constraints"] = without_bounds_on(constraints, absent)
        agent = train(trimmed, self._resolved, method=self.method, test=0, **options)
        if agent.interrupted:  # or the backtest would go on, with an agent that is half trained
            raise KeyboardInterrupt
        agent.delist_after = self.delist_after
        return agent.policy()

    def rivals(self) -> dict[str, Strategy]:
        return rivals_of_agents()

    def review(self, result: Backtest, memory: dict[str, Any]) -> Backtest:
        options = self.options
        result.notes += trading_notes(result, options.costs, options.delay, options.capital)
        return result

    def order_cautions(self, market: Market) -> list[str]:
        return delay_notes(self.options.delay)

    def describe(self) -> str:
        names = [objective_noun(objective.name) for objective in self._resolved]
        return f"Retrained {self.method} agent for {and_listing(names)}"
