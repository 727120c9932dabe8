"""One pair whose spread takes the z-scores that a test asks for."""

import numpy as np

import mofin
from mofin import Costs
from mofin.pairs import Trader
from tests.pairs.markets import frame

_SWINGS = np.tile([1.0, -1.0, 0.5, -0.5], 25)
FORMATION = _SWINGS / _SWINGS.std(ddof=1)
PAIR = {"T000": 0.5, "T001": -0.5}
# Settings for the `market` fixture.
WINDOWS = {"formation": 240, "trading": 70, "count": 3, "effort": 0.3}


def scripted_prices(scores):
    """100 bars of formation, and then these z-scores. At a NaN, the second leg has no price."""
    gap = np.append(FORMATION, scores) * 0.01
    return frame(np.column_stack([4 + np.nan_to_num(gap), 4 - gap]))


def scripted(scores, costs=Costs.none(), delay=0, **options):  # noqa: B008
    """Trades the pair through these z-scores."""
    trader = Trader(baskets=PAIR, formation=100, **{"trading": 50} | options)
    return mofin.backtest(scripted_prices(scores), trader, costs=costs, delay=delay, delist_after=3)


def story(result):
    """Each round trip's side, the bars after formation that it opened and closed on, and why."""
    bars = {date: bar - 1 for bar, date in enumerate(result.equity.index)}
    trips = result.round_trips[["side", "opened", "closed", "reason"]].itertuples(index=False)
    return [(side, bars[opened], bars.get(closed), why) for side, opened, closed, why in trips]
