"""What a saved run's strategy must be given again before it gives orders."""

import pytest

import mofin
from mofin.pairs import Trader
from mofin.workflows import SavedRun

TICKERS = ["KO", "PEP", "XOM", "CVX"]


@pytest.mark.parametrize(
    ("benchmark", "lacking"),
    [
        ({"benchmark": "AAPL"}, "measured against AAPL"),
        ({"benchmark_weights": {"AAPL": 0.5, "KO": 0.5}}, "measured against benchmark weights"),
    ],
)
def test_a_beta_neutral_trader_needs_the_benchmark_of_its_betas(
    stocks, tmp_path, benchmark, lacking
):
    market = stocks.bars(-300, None).replace(**benchmark).select(TICKERS)

    def saved(sizing):
        trader = Trader("distance", count=2, formation=120, trading=60, entry=0.5, sizing=sizing)
        mofin.backtest(market, trader).save(tmp_path)
        return SavedRun.open(tmp_path)

    with pytest.raises(mofin.DataError, match=lacking):
        saved("equal:beta").orders(market.close, cash=1e6)
    run = saved("equal:dollar")
    assert run.orders(market.close, cash=1e6).equals(run.orders(market, cash=1e6))
