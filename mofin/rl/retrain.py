"""A strategy that trains a new agent as it walks forward."""

import inspect
from typing import Any

from mofin.backtesting import Backtest, BuyAndHold, Costs, Policy, Strategy
from mofin.core import listing
from mofin.market import Market
from mofin.rl._train import Objectives, population_size, train
from mofin.rl.agent.diagnostics import delay_notes, trading_notes
from mofin.rl.envs.rewards import DEFAULT_REWARDS
from mofin.rl.methods import get_method, get_network, objectives_for

_DEFAULT_LOOKBACK = 1260
_REFUSED = ("test", "checkpoint")  # of the keywords of `train`


class Retrain(Strategy):
    """Train on the last `lookback` returns, trade with that agent until the next fit, and repeat.

    The last `validation` of each window picks the agent, and the bars traded are its test.

    Args:
        objectives: Rewards; or for "direct", a frontier's objectives and "turnover".
        method: "direct", "ppo" or "dqn".
        lookback: How many returns each agent learns from, or None for all so far.
        every: When to train again: each "month", "quarter" or "year", or every so many bars.
        min_history: How many returns an asset needs before it is traded, and the market before the
            first training. It is `lookback` unless given, or 1,260 if that is None.
        options: The other keywords of `train`. Give it the backtest's `costs` and `delay`.
    """

    saved_as = "retrain"

    def __init__(
        self,
        objectives: Objectives = DEFAULT_REWARDS,
        *,
        method: str = "direct",
        lookback: int | None = _DEFAULT_LOOKBACK,
        every: str | int = "year",
        min_history: int | None = None,
        **options: Any,
    ) -> None:
        if lookback is None and min_history is None:
            min_history = _DEFAULT_LOOKBACK
        super().__init__(every=every, lookback=lookback, min_history=min_history)
        self.objectives = objectives
        self.method = method
        self.options = _with_defaults(method, options)
        self.flat_at_close = self.options["flat_at_close"]
        self._resolved = objectives_for(method, objectives)
        self._costs = Costs.checked(self.options["costs"])
        self._delay = self.options["delay"]

    def get_options(self) -> dict[str, Any]:
        return self.options

    def fit(self, past: Market) -> Policy:
        # An asset that is ready can still have holes, and no user is there to decide about them.
        trimmed = past.replace(missing="trim")
        return train(trimmed, self._resolved, method=self.method, test=0, **self.options).policy()

    def rivals(self) -> dict[str, Strategy]:
        return {"buy and hold": BuyAndHold()}

    def review(self, result: Backtest, memory: dict[str, Any]) -> Backtest:
        result.notes += trading_notes(result, self._costs, self._delay)
        return result

    def order_cautions(self, market: Market) -> list[str]:
        return delay_notes(self._delay)

    def describe(self) -> str:
        names = [objective.name for objective in self._resolved]
        return f"Retrained {self.method} agent for {listing(names)}"


def _with_defaults(method: str, options: dict[str, Any]) -> dict[str, Any]:
    """Every keyword of `train`, so that a change of a default cannot change a saved run."""
    for name in _REFUSED:
        if name in options:
            raise TypeError(f"Retrain takes no {name}: it trades each agent, and drops it.")
    call = inspect.signature(train).bind(None, **options)  # a misspelling fails now, not at a fit
    call.apply_defaults()
    whole = {
        name: value for name, value in call.kwargs.items() if name not in (*_REFUSED, "method")
    }
    if whole["steps"] is None:
        whole["steps"] = get_method(method).steps_for(get_network(whole["network"]))
    whole["population"] = population_size(whole["balance"], whole["population"])
    return whole
