import pytest

from mofin.rl import train
from mofin.rl.training.population import Population


@pytest.mark.parametrize("method", ["ppo", "direct"])
def test_a_population_copies_its_best_and_varies_its_weights(market, method, monkeypatch):
    train_round, seen = Population.train_round, []

    def watched(self):
        statistics = train_round(self)
        seen.append([x.actor().layers[0] for x in self.members])
        return statistics

    monkeypatch.setattr(Population, "train_round", watched)
    agent = train(
        market, method=method, balance="population", population=3, short=True, steps=62_000
    )
    distinct = [len({layer.tobytes() for layer in layers}) for layers in seen]
    assert distinct[:4] == [3, 3, 2, 3]
    assert agent.history["weight variance"].nunique() > 1
    assert agent.test(market).summary()["sharpe"] > 3
