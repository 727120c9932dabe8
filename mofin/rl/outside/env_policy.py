"""`EnvPolicy`: a model that learnt on a trading environment, as a strategy."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from mofin.backtesting import Backtest, Book, Decision, Strategy
from mofin.core import DataError, Floats, listing
from mofin.market import Market, date_label
from mofin.pareto import Preference
from mofin.rl.agent.diagnostics import check_bar_size, delay_notes, leak_notes, trading_notes
from mofin.rl.agent.inference import AccountPolicy
from mofin.rl.agent.rivals import rivals_of_agents
from mofin.rl.envs.features import FeatureFunction, continued_features
from mofin.rl.outside.inputs import ContinuedInputs
from mofin.rl.outside.models import outside_model
from mofin.rl.outside.wrapping import wrapping_of
from mofin.rl.preferences import preference_terms


class EnvPolicy(Strategy):
    """A model from another library, for `mofin.backtest`, `check_lookahead` and `mofin.orders`.

    It is shown each bar as its environment would have shown it, and a run is one episode. The
    environment's last bar is `learnt_until`, where a backtest starts.

    Args:
        model: One with Stable-Baselines3's `predict`, an agent with morl-baselines'
            `eval(obs, w)`, or a function from an observation to an action. It is not copied.
        env: The `TradingEnv` or `TradingVectorEnv` that it learnt on, in any wrappers that it had.
        preference: For a model that takes one: weights by name or in order. morl-baselines' get
            equal weights unless given.
        ignore: Classes of wrappers that leave observations and actions as they are. A wrapper
            whose effect is unknown is refused.

    Attributes:
        tickers: What it trades.
    """

    def __init__(
        self, model: Any, env: Any, preference: Preference = None, *, ignore: Iterable[type] = ()
    ) -> None:
        if isinstance(model, type):
            raise TypeError(f"Pass a trained model, and not the class {model.__name__}.")
        self.model = model
        self.env = env
        self.preference = preference
        self.ignore = (ignore,) if isinstance(ignore, type) else tuple(ignore)
        self._wrapping = wrapping_of(env, model, self.ignore)
        setup = self._setup = self._wrapping.setup
        self._reward_names = [reward.name for reward in setup.env_spec.rewards]
        self._model = outside_model(model, preference, self._reward_names)
        self._inputs = ContinuedInputs(setup)
        self._features = setup.features
        self._leak_notes = leak_notes(
            setup.features if callable(setup.features) else None, setup.market
        )
        self._episode: _Episode | None = None
        self.tickers = list(setup.market.tickers)
        self.min_history = setup.env_spec.window
        self.learnt_until = setup.market.dates[-1]
        self.flat_at_close = setup.flat_at_close

    def with_features(self, features: pd.DataFrame | FeatureFunction) -> Self:
        """Return the same strategy, with its features continued to later dates.

        Args:
            features: By date, with at least the environment's columns; or a function from a market
                to those.
        """
        known = self._features
        if not isinstance(known, pd.DataFrame):
            known = self._inputs.features
        if known is None:
            raise DataError("The environment has no features.")
        if not callable(features):
            features = continued_features(known, features, self._setup.env_spec.periods_per_year)
        continued = copy.deepcopy(self)
        continued._features = features
        return continued

    def for_run(self, periods_per_year: float, delist_after: int | None = None) -> Self:
        check_bar_size(self._setup.env_spec.periods_per_year, periods_per_year)
        return super().for_run(periods_per_year, delist_after)

    def plan(self, market: Market, start: pd.Timestamp) -> None:
        """Start an episode, and scale all of its bars at once. `decide` then gives the weights.

        Args:
            market: It runs to the end of the episode.
            start: The date of the first decision.
        """
        self._episode = self._new_episode(market)

    def decide(self, past: Market, book: Book) -> Decision:
        if self._episode is None:
            self._episode = self._new_episode(past)
        return self._episode.decide(past, book)

    def rivals(self) -> dict[str, Strategy]:
        return rivals_of_agents(len(self.tickers))

    def review(self, result: Backtest, memory: dict[str, Any]) -> Backtest:
        setup = self._setup
        result.notes += trading_notes(result, setup.costs, setup.env_spec.delay, setup.capital)
        return result

    def describe(self) -> str:
        name = getattr(self.model, "__name__", type(self.model).__name__)
        if self._model.preference is None:
            return f"Outside policy: {name}"
        terms = preference_terms(self._reward_names, self._model.preference.tolist())
        return f"Outside policy for {listing(terms)}: {name}"

    def cautions(self) -> list[str]:
        return list(self._leak_notes)

    def order_cautions(self, market: Market) -> list[str]:
        return delay_notes(self._setup.env_spec.delay)

    def _new_episode(self, market: Market) -> "_Episode":
        if lacking := [ticker for ticker in self.tickers if ticker not in market.close.columns]:
            raise DataError(f"The policy trades {listing(lacking)}, which the market lacks.")
        spec = self._setup.env_spec
        act = self._model.episode()

        def network(observations: Floats) -> Any:
            action = np.asarray(self._wrapping.action(act, observations[0]))
            if action.size != spec.assets:
                raise ValueError(
                    f"The model gave {action.size} number(s) as the action for {spec.assets} "
                    "asset(s)."
                )
            return action

        episode = _Episode(
            network,
            self.tickers,
            spec,
            self._inputs.scaler,
            self._features,
            self.delist_after or spec.delist_after,
            self._inputs,
        )
        episode.scale(market)
        return episode

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # Each run copies its strategy. A model may hold open files, or a replay buffer.
        fresh = copy.copy(self)
        fresh._episode = None
        return fresh

    def __repr__(self) -> str:
        learnt_until = date_label(self._setup.market.dates[-1])
        return f"EnvPolicy({self.describe()}; learnt until {learnt_until})"


@dataclass(eq=False, repr=False)
class _Episode(AccountPolicy):
    """An account's policy whose scales go on from an environment's, and so differ by bar."""

    inputs: ContinuedInputs
    _dates: pd.DatetimeIndex = field(init=False)
    _scaled: Floats = field(init=False)  # (bars, assets + features)

    def scale(self, market: Market) -> None:
        own = market.select(self.tickers)
        self._dates = own.dates
        self._scaled = self.inputs.scaled(own, self.features)

    def _inputs(self, prices: Floats, past: Market) -> Floats:
        date = past.dates[-1]
        if date > self._dates[-1]:  # another strategy is asking, bar by bar
            self.scale(past)
        stop = int(self._dates.searchsorted(date)) + 1
        return self._scaled[stop - self.env_spec.window : stop]

    def _shown_as_pending(self, wanted: Floats, ordered: Floats) -> Floats:
        return wanted  # as the environment does
