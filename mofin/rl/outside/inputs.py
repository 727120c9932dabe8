"""The market's part of an environment's observation, continued to bars that it never played."""

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats, listing
from mofin.market import Market, in_timezone_of, rows_known_at
from mofin.rl.envs.features import Features, Scaler, features_on, market_inputs
from mofin.rl.envs.setup import EnvSetup


class ContinuedInputs:
    """Scales any market as an environment would have, had its own gone on.

    Scales that expand start at the environment's first bar, wherever the other market starts.

    Args:
        setup: The environment's.

    Attributes:
        features: The environment's, as a table, or None.
        scaler: The scales of its own bars.
    """

    def __init__(self, setup: EnvSetup) -> None:
        if setup.scaler is not None and np.ndim(setup.scaler.std) > 1:
            raise ValueError(
                "The environment's scaler has a row for each of its bars, and so none for others. "
                "Give it fixed scales, or no scaler."
            )
        spec = setup.env_spec
        self._setup = setup
        self.features = features_on(setup.features, setup.market, spec.periods_per_year)
        self._played = market_inputs(setup.market, self.features, spec.delist_after)
        self.scaler = setup.scaler or Scaler.expanding(self._played, spec.assets)

    def scaled(self, market: Market, features: Features) -> Floats:
        """Return scaled returns and then features, (bars, assets + features).

        Args:
            market: The environment's tickers, in its order. No row of the result uses a later bar.
            features: Its features for these bars, or the function that gives them.
        """
        table = self._feature_table(market, features)
        inputs = market_inputs(market, table, self._setup.env_spec.delist_after)
        if self._setup.scaler is not None:
            return self._setup.scaler(inputs)

        assets = self._setup.env_spec.assets
        dates = market.dates
        is_later = np.asarray(dates > in_timezone_of(dates, self._setup.market.dates[-1]))
        continued = Scaler.expanding(np.vstack([self._played, inputs[is_later]]), assets)
        rows = rows_known_at(self._setup.market.dates, dates)
        rows[is_later] = np.arange(len(self._played), len(continued.std))
        scaler = Scaler(continued.mean[rows], continued.std[rows])
        is_earlier = rows < 0
        if is_earlier.any():
            scaler.mean[is_earlier], scaler.std[is_earlier] = Scaler.expanding(
                inputs[is_earlier], assets
            )
        return scaler(inputs)

    def _feature_table(self, market: Market, features: Features) -> pd.DataFrame | None:
        # The look-ahead check can end an asset's prices before a function has its first value. In
        # a market that starts later than the environment's, an empty column means too few bars.
        dates = market.dates
        has_history = dates[0] <= in_timezone_of(dates, self._setup.market.dates[0])
        periods_per_year = self._setup.env_spec.periods_per_year
        table = features_on(features, market, periods_per_year, allow_empty=has_history)
        if table is None or self.features is None:
            return None
        needed = self.features.columns
        if not needed.isin(table.columns).all():
            raise DataError(f"The environment's features are: {listing(needed)}.")
        return table[needed]
