"""A strategy that trains a new agent as it walks forward."""

import inspect
from dataclasses import asdict
from typing import Any

from mofin.backtesting import DEFAULT_COSTS, Backtest, BuyAndHold, Costs, Policy, Strategy
from mofin.core import listing
from mofin.market import Market
from mofin.rl.environments import DEFAULT_REWARDS
from mofin.rl.results import delay_cautions, trading_cautions
from mofin.rl.training import Objectives, objectives_for, train


class Retrain(Strategy):
    """Train on the last `lookback` returns, trade with that agent until the next fit, and repeat.

    The last `validation` of each window picks the agent, and the bars traded are its test.

    Args:
        objectives, method, options: As in `train`. Give it the backtest's `costs` and `delay`.
        lookback, every, min_history: As in `Strategy`.
    """

    saved_as = "retrain"

    def __init__(
        self,
        objectives: Objectives = DEFAULT_REWARDS,
        *,
        method: str = "direct",
        lookback: int | None = 1260,
        every: str | int = "year",
        min_history: int | None = None,
        **options: Any,
    ) -> None:
        if refused := [name for name in ("test", "checkpoint") if name in options]:
            raise TypeError(f"Retrain takes no {refused[0]}: it trades each agent, and drops it.")
        inspect.signature(train).bind(None, **options)  # a misspelling fails now, not at a fit
        if lookback is None and min_history is None:
            min_history = 1260
        super().__init__(every=every, lookback=lookback, min_history=min_history)
        self._aims = objectives_for(method, objectives)
        self._options: dict[str, Any] = options | {"method": method}
        self.objectives = objectives
        self.method = method
        self.flat_at_close = options.get("flat_at_close", False)
        self._costs = Costs.checked(options.get("costs", DEFAULT_COSTS))

    def fit(self, past: Market) -> Policy:
        # An asset that is ready can still have holes, and no user is there to decide about them.
        return train(past.replace(missing="trim"), self._aims, test=0, **self._options).fit(past)

    def rivals(self) -> dict[str, Strategy]:
        return {"buy and hold": BuyAndHold()}

    def review(self, result: Backtest, memory: dict[str, Any]) -> Backtest:
        result.notes += trading_cautions(result, asdict(self._costs), self._options.get("delay", 1))
        return result

    def order_cautions(self, market: Market) -> list[str]:
        return delay_cautions(self._options.get("delay", 1))

    def describe(self) -> str:
        return (
            f"Retrained {self._options['method']} agent for {listing(x.name for x in self._aims)}"
        )

    def get_options(self) -> dict[str, Any]:
        return {name: value for name, value in self._options.items() if name != "method"} | {
            "costs": self._costs
        }
