import numpy as np
import pytest
import statsmodels.api as sm
from statsmodels.tsa.adfvalues import mackinnoncrit

import mofin
from mofin.pairs import Trader
from mofin.pairs.formation.anchors import AnchorSearch
from mofin.pairs.formation.constraints import BasketConstraints
from mofin.pairs.formation.fronts import DEFAULT_OBJECTIVES, basket_objectives
from mofin.pairs.formation.islands import SubsetSearch
from mofin.pairs.universe import Universe
from mofin.pareto import non_dominated


@pytest.fixture(scope="module")
def window(stocks):
    return stocks.bars(0, 520)


def formed(window, **options):
    return mofin.backtest(window, Trader(**options))


def test_the_search_finds_nearly_all_of_the_fronts_that_trying_every_basket_gives(window):
    universe = Universe.of(window)
    constraints = BasketConstraints(max_net=0, cointegrated=False)
    search = AnchorSearch(
        basket_objectives(DEFAULT_OBJECTIVES), universe, universe.log_prices, constraints
    )
    fronts = search.run(effort=1, seed=0)
    subsets = np.array([subset for subset in range(1, 64) if subset.bit_count() <= 3])
    exact = set()
    for anchor in range(len(universe.tickers)):
        losses = search.losses(np.full(len(subsets), anchor), subsets)
        exact |= {tuple(row) for row in np.abs(losses[non_dominated(losses)]).round(9)}
    found = {tuple(row) for row in np.abs(fronts.scores).round(9)}
    assert len(found & exact) > 0.9 * max(len(exact), len(found))


def test_evolution_beats_as_many_random_subsets():
    values = np.random.default_rng(0).random((200, 10, 2)) - 0.5
    bits = 1 << np.arange(10)

    def evaluate(problems, subsets):
        return np.einsum("sc,sco->so", (subsets[:, None] & bits) > 0, values[problems])

    search = SubsetSearch(200, 10, 10, 2, evaluate)
    search.run(bits, 6, np.random.default_rng(0))
    tried = int(np.isfinite(search.losses[..., 0]).sum(axis=1).max())
    at_random = np.random.default_rng(1).integers(1, 1024, 200 * tried)
    by_chance = evaluate(np.repeat(np.arange(200), tried), at_random).reshape(200, tried, 2)
    best = values.sum(axis=2).clip(max=0).sum(axis=1)
    shortfall = (search.losses.sum(axis=2).min(axis=1) - best).mean()
    assert shortfall < 0.3 * (by_chance.sum(axis=2).min(axis=1) - best).mean()


@pytest.mark.parametrize(
    "choice",
    [{}, {"choose": "adf_margin"}, {"choose": "gini"}, {"preference": {"zero_crossings": 0.8}}],
    ids=str,
)
def test_each_traded_basket_is_what_the_rule_chooses_from_its_front(window, choice):
    result = formed(window, **choice)
    legs = result.records["legs"].set_index("ticker")
    assert len(result.baskets) >= 17
    for name in result.baskets.index:
        front = result.front(name)
        signs = [axis.sign for axis in front.objectives]
        assert non_dominated(front.scores.to_numpy() * signs).all()
        chosen = front.choose(choice.get("choose"), preference=choice.get("preference"))
        assert chosen.name == front.chosen
        traded = legs.loc[legs["basket"] == name, "weight"]
        assert chosen[chosen != 0].to_dict() == pytest.approx(traded.to_dict())


def test_weights_and_scores_agree_with_statsmodels_and_pandas(window):
    front = formed(window).front("JPM")
    row = front.details["legs"].idxmax()
    weights = front.solutions.loc[row][lambda x: x != 0]
    levels = np.log(window.close[:504])
    returns = levels.diff().dropna()
    fit = sm.OLS(returns["JPM"], sm.add_constant(returns[weights.index.drop("JPM")])).fit()
    slopes = fit.params.drop("const")
    assert len(slopes) > 1
    assert (fit.tvalues.drop("const") >= 3).all()
    np.testing.assert_allclose(weights[slopes.index], -0.5 * slopes / slopes.sum(), atol=1e-8)

    spread = levels[weights.index] @ weights
    forgetting = spread.diff().fillna(0).ewm(halflife=7, adjust=False).mean() / (1 - 0.5 ** (1 / 7))
    assert front.scores.loc[row, "spread_volatility"] == pytest.approx(forgetting.std())
    adf = sm.tsa.adfuller(spread - spread.mean(), 1, "n", autolag=None)[0]
    critical = mackinnoncrit(len(weights), "c", 503)[1]
    assert front.scores.loc[row, "adf_margin"] == pytest.approx(adf - critical)


def test_opposite_objectives_change_most_picks_whether_named_or_the_users_own(window):
    def picks(objectives):
        legs = formed(window, objectives=objectives).records["legs"]
        return set(legs.groupby("basket")["ticker"].agg(tuple))

    usual = picks(["spread_volatility", "spread_magnitude", "zero_crossings"])
    named = picks(["min:spread_volatility", "max:spread_magnitude", "min:zero_crossings"])
    own = picks(
        [
            mofin.Objective("narrow", lambda x: x.std(axis=-1), "min"),
            mofin.Objective("far", lambda x: np.abs(x).max(axis=-1), "max"),
            mofin.Objective("slow", lambda x: np.diff(x > 0).sum(axis=-1), "min"),
        ]
    )
    assert named == own
    assert len(usual & named) < 0.3 * len(usual)


def test_a_count_takes_the_rules_best_among_the_picks(window):
    def margins(**options):
        result = formed(window, choose="adf_margin", **options)
        return [result.front(name).scores["adf_margin"].min() for name in result.baskets.index]

    assert margins(count=4) == sorted(margins())[:4]


def test_baskets_stay_within_groups_and_never_hold_twins(window):
    prices = window.close.assign(KO2=window.close["KO"] * 2)
    groups = {"KO": 1, "KO2": 1, "PEP": 1, "PG": 1, "XOM": 2, "CVX": 2, "AMD": 3}
    legs = formed(prices, groups=groups).records["legs"].groupby("basket")["ticker"].agg(set)
    assert list(legs).count({"XOM", "CVX"}) == 1
    assert all(found <= {"KO", "PEP", "PG"} for found in legs if found != {"XOM", "CVX"})
