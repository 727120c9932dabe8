"""The split of a market, in time order, into training, validation and test bars."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import pandas as pd

from mofin.core import DataError, NoteKind, checks, kind_of
from mofin.market import (
    TOLERATED_LOSS,
    DateLike,
    Market,
    Unfit,
    bars_before,
    is_holdout_fraction,
    missing_policy,
    shared_returns,
)
from mofin.rl.config import TrainingConfig
from mofin.rl.envs.accounts import Accounts
from mofin.rl.envs.features import Scaler, market_inputs
from mofin.rl.envs.spec import EnvSpec
from mofin.rl.history import TEST, TRAINING, VALIDATION, Periods
from mofin.rl.memory import check_fits
from mofin.rl.training.evaluation import evaluation_accounts

FEWEST_BARS = 30  # in each part
_LARGEST_FRACTION = 0.9
_EPISODE_BARS = 252
_FEWEST_EPISODES = 4  # episodes are short enough for this many to fit in the training bars


@dataclass(frozen=True, eq=False)
class DataSplit:
    """The bars that an agent learns from and is picked on. The test bars are not here.

    Attributes:
        market: The training bars and then the validation bars.
        training: The training bars alone.
        periods: The first and last date of each part, the test bars included.
        features: The user's own columns, or None.
        scaler: The scales of the inputs, from the training bars alone.
        env_spec: The observations, actions and rewards.
        config: The settings of the training.
    """

    market: Market
    training: Market
    periods: Periods
    features: pd.DataFrame | None
    scaler: Scaler
    env_spec: EnvSpec
    config: TrainingConfig

    @classmethod
    def in_time_order(
        cls,
        market: Market,
        features: pd.DataFrame | None,
        env_spec: EnvSpec,
        config: TrainingConfig,
        *,
        validation: float,
        test: float | DateLike,
    ) -> Self:
        """Return the split of a market, or fail if a part is too short.

        Args:
            market: All of the bars.
            features: What `checked_features` gave.
            env_spec: The observations, actions and rewards.
            config: The settings of the training.
            validation: The fraction of the bars that picks the best round.
            test: The fraction that is left alone, or its first date.
        """
        test_start = bars_before_test(market, test)
        fraction = checks.positive("validation", validation, _LARGEST_FRACTION)
        validation_bars = round(fraction * len(market))
        validation_start = test_start - validation_bars
        decision_bars = validation_start - env_spec.window
        if min(decision_bars, validation_bars) < FEWEST_BARS:
            raise DataError(
                f"{market} leaves {max(decision_bars, 0):,} dates to train on and "
                f"{validation_bars:,} to validate on. Each needs at least {FEWEST_BARS}."
            )
        test_bars = len(market) - test_start
        if test and test_bars < FEWEST_BARS:
            raise DataError(
                f"{market} leaves {test_bars} dates to test on, and that needs at least "
                f"{FEWEST_BARS}."
            )
        dates = market.dates
        periods = {
            TRAINING: (dates[0], dates[validation_start - 1]),
            VALIDATION: (dates[validation_start], dates[test_start - 1]),
        }
        if test_bars:
            periods[TEST] = (dates[test_start], dates[-1])
        training = market.bars(0, validation_start)
        inputs = market_inputs(training, features, env_spec.delist_after)
        return cls(
            market=market.bars(0, test_start),
            training=training,
            periods=periods,
            features=features,
            scaler=Scaler.fit(inputs, env_spec.assets),
            env_spec=env_spec,
            config=config,
        )

    @cached_property
    def accounts(self) -> dict[str, Accounts]:
        """For TRAINING and for VALIDATION, the accounts that `evaluate_policy` plays them with."""
        # The first validation return is decided at the last training bar, from a whole window.
        validation = self.market.bars(len(self.training) - self.env_spec.window - 1, None)
        return {
            TRAINING: self._accounts_on(self.training),
            VALIDATION: self._accounts_on(validation),
        }

    def check_fits(self, rows: int) -> None:
        """Refuse a training that would hold too many observations at once.

        Args:
            rows: How many it would hold.
        """
        spec = self.env_spec
        features = 0 if self.features is None else self.features.shape[1]
        fewer = ["assets"] if spec.assets > 1 else []
        if features:
            fewer.append("features")
        if self.config.population is not None:
            fewer.append("learners")
        if not self.config.sees_account:
            fewer.append("bars")
        check_fits(
            f'method="{self.config.method.name}"',
            rows,
            spec.assets,
            spec.window,
            features + spec.account_values,
            fewer=" or ".join(fewer or ["steps"]),
        )

    def env_options(self) -> dict[str, Any]:
        """Return the keywords of a `TradingVectorEnv` of short episodes of the training bars."""
        config = self.config
        decision_bars = len(self.training) - config.window
        return {
            "market": self.training,
            "window": config.window,
            "short": config.short,
            "discrete": config.discrete,
            "costs": config.costs,
            "capital": config.capital,
            "delay": config.delay,
            "features": self.features,
            "flat_at_close": config.flat_at_close,
            "episode_bars": min(_EPISODE_BARS, decision_bars // _FEWEST_EPISODES),
            "scaler": self.scaler,
        }

    def _accounts_on(self, market: Market) -> Accounts:
        return Accounts(
            market,
            self.env_spec,
            evaluation_accounts(len(market)),
            self.config.costs,
            capital=self.config.capital,
            features=self.features,
            scaler=self.scaler,
            flat_at_close=self.config.flat_at_close,
        )


def bars_before_test(market: Market, test: float | DateLike) -> int:
    """Return how many bars precede the test bars.

    Args:
        market: All of the bars.
        test: The fraction of them that is kept for the test, or its first date.
    """
    if is_holdout_fraction(test):
        return len(market) - round(checks.number("test", test, 0, _LARGEST_FRACTION) * len(market))
    return bars_before(market.dates, test)  # type: ignore[arg-type]


def common_history(market: Market, test: float | DateLike) -> tuple[Market, list[str]]:
    """Apply the usual rule on short histories, judged without the test bars.

    An asset that goes bankrupt is no short history. It stays, or its loss would be left out.

    Args:
        market: All of the bars.
        test: The fraction of them that is kept for the test, or its first date.

    Returns:
        The market that is left, and a note of any tickers that were dropped.
    """
    # If there are too few, `DataSplit` is left to say so.
    seen = market.bars(0, max(bars_before_test(market, test), FEWEST_BARS))
    is_bankrupt = (seen.close == 0).any()
    if is_bankrupt.all():
        return market, []
    stale = Unfit(stale=seen.unfit().stale)
    shared = shared_returns(seen.close.loc[:, ~is_bankrupt], market.missing, stale)
    tickers = seen.close.columns[is_bankrupt | seen.close.columns.isin(shared.tickers)]
    first = shared.price_dates[0]
    last = shared.price_dates[-1]
    may_trim = missing_policy(market.missing).trims_dates
    ends_early = may_trim and (seen.dates > last).mean() > TOLERATED_LOSS
    kept = market.select(tickers).between(first, last if ends_early else None)
    return kept, [note for note in shared.notes if kind_of(note) is NoteKind.EXCLUSION]
