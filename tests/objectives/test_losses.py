import numpy as np
import pandas as pd
import pytest

from mofin.objectives import VOCABULARY, Batch, Need, Sample, get_objective, over_horizon

pytestmark = pytest.mark.filterwarnings("error")
TICKERS = pd.Index(["A", "B"])
OF_RETURNS = [
    name for name, kind in VOCABULARY.items() if kind.needs <= {Need.HISTORY, Need.RISK_FREE}
]


def test_a_total_loss_is_the_return_of_each_run_that_holds_it():
    history = np.array([[0.1, 0.1, -1, 0, 0.2, 0.5], [0.1] * 6]).T
    held = Sample(TICKERS, 252, history).over(2).returns
    np.testing.assert_allclose(held.T, [[0.21, -1, -1, 0.2, 0.8], [0.21] * 5])


@pytest.mark.parametrize("name", OF_RETURNS)
@pytest.mark.parametrize("horizon", [1, 5])
def test_a_total_loss_leaves_values_and_gradients_defined(name, horizon):
    history = np.random.default_rng(0).normal(0, 0.01, (60, 2))
    history[30, 0] = -1
    batch = Batch(Sample(TICKERS, 252, history), np.array([[1, 0], [0.5, 0.5]]))
    objective = over_horizon(get_objective(name), horizon)
    ruined, halved = objective.value(batch)
    known = {"log_return": -np.inf, "wealth": 0, "profit": -1, "max_drawdown": 1, "worst_loss": 1}
    assert ruined == known[name] if name in known else np.isfinite(ruined)
    assert np.isfinite(halved)
    gradient = objective.gradient(batch)
    assert gradient is None or np.isfinite(gradient.in_weights(batch)).all()


@pytest.mark.parametrize("name", ["sharpe", "sortino"])
def test_a_losing_ratio_ranks_by_excess_times_risk(name):
    history = np.random.default_rng(0).normal([-0.004, 0.004], 0.01, (200, 2))
    sample = Sample(TICKERS, 252, history, risk_free=0.02)
    weights = np.array([[0.9, 0.1], [0.1, 0.9]])
    series = weights @ history.T
    excess = 252 * series.mean(axis=1) - 0.02
    downside = (np.minimum(series, 0) ** 2).mean(axis=1)
    risk = np.sqrt(252 * (series.var(axis=1, ddof=1) if name == "sharpe" else downside))
    merit = get_objective(name).for_ranking()
    batch = Batch(sample, weights)
    np.testing.assert_allclose(merit.value(batch), [excess[0] * risk[0], excess[1] / risk[1]])
    moved = [merit.value(Batch(sample, weights + step)) for step in 1e-7 * np.eye(2)]
    slopes = (np.array(moved) - merit.value(batch)).T / 1e-7
    np.testing.assert_allclose(merit.gradient(batch).in_weights(batch), slopes, rtol=1e-4)
