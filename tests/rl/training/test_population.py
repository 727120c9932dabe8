import pytest

from mofin.rl import train
from mofin.rl.training.population import Population


def parameters_of(actor, network):
    return actor.coefficients if network == "shared" else actor.layers[0]


@pytest.mark.slow
@pytest.mark.parametrize("method", ["ppo", "direct"])
@pytest.mark.parametrize(("network", "steps"), [("shared", 160_000), ("mlp", 62_000)])
def test_a_population_copies_its_best_and_varies_its_weights(
    market, method, network, steps, monkeypatch
):
    train_round, seen = Population.train_round, []

    def watched(self):
        statistics = train_round(self)
        seen.append([parameters_of(x.actor(), network) for x in self.members])
        return statistics

    monkeypatch.setattr(Population, "train_round", watched)
    options = {"method": method, "network": network, "steps": steps}
    agent = train(market, balance="population", population=3, short=True, **options)
    distinct = [len({layer.tobytes() for layer in layers}) for layers in seen]
    assert distinct[:4] == [3, 3, 2, 3]
    assert agent.history["weight variance"].nunique() > 1
    assert agent.test(market).summary()["sharpe"] > 3
