import json

import numpy as np
import pytest

import mofin
from mofin.tuning import parameters_of
from tests.helpers import random_prices

PAIRS = "tune pairs p.csv --trials 6 --param method=distance,cointegration --param entry=1:2"


@pytest.fixture
def prices(run):
    random_prices(4, 600).to_csv("p.csv")
    return mofin.load("p.csv").close


def test_each_setting_is_scored_on_earlier_bars_and_then_once_on_later_ones(run, prices):
    shown = run(f"{PAIRS} --param hedge=ols --worst sharpe=-5 --storage study.db --out run")
    assert all(
        x in shown for x in ("Probability of overfitting", "Deflated Sharpe", "Holdout Sharpe")
    )
    front = mofin.Front.load("run")
    own = parameters_of(front, 0)
    assert (own["hedge"], 1 < own["entry"] < 2) == ("ols", True)
    for bars, start, scores in ((421, 168, front.scores), (None, 420, front.holdout)):
        result = mofin.backtest(
            prices.iloc[:bars], mofin.pairs.Trader(**own), start=prices.index[start]
        )
        np.testing.assert_allclose(scores.loc[0], result.summary()[["sharpe", "max_drawdown"]])
    saved = mofin.Backtest.load("run/chosen").summary()[["sharpe", "max_drawdown"]]
    np.testing.assert_allclose(saved, front.holdout.loc[front.choose().name])
    assert "Following" in run("orders run/chosen p.csv --cash 10000")
    for flag, named in (("--delay 2", "(delay)"), ("--periods-per-year 12", "(data)")):
        assert named in run(f"{PAIRS} --param hedge=ols {flag} --storage study.db", status=2)


def test_agents_are_tuned_too(run, prices):
    document = json.loads(
        run("tune agent p.csv --tickers S0,S1 --trials 2 --param steps=20000 --json")
    )
    assert [trial["error"] for trial in document["trials"]] == ["", ""]
    assert {*document["holdout"][0]} == {"cagr", "max_drawdown"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tune pair p.csv", "Did you mean 'pairs'"),
        ("tune pairs p.csv --param entry=a:b", "LOW:HIGH"),
        ("tune pairs p.csv --param formation=300:400", "too few"),
        ("tune pairs p.csv --param close_at_end=yes,no --trials 2", "True or False, not 'yes'"),
        ("tune pairs p.csv --param entri=2", "Did you mean 'entry'"),
        ("tune pairs p.csv --param seed=1,2", "Unknown parameter 'seed'"),
        ("tune pairs p.csv --param count=1:2:3", "LOW:HIGH:log"),
        ("tune pairs p.csv --param method=distnce --trials 2", "{'method': 'distnce'"),
        ("tune portfolio p.csv --param lookback=none", "a number of bars"),
        ("tune portfolio p.csv --holdout 0", "a fraction such as"),
    ],
)
def test_mistakes(run, prices, line, message):
    assert message in run(line, status=2)
