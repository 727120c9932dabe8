import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mofin.pairs.formation.constraints import BasketConstraints
from tests.pairs.markets import assert_valid


@given(st.integers(0, 999), st.integers(2, 6), st.sampled_from([0, 0.2, 0.5, 1]))
def test_repair_makes_any_basket_valid_and_leaves_a_valid_one(seed, width, max_net):
    rng = np.random.default_rng(seed)
    legs = np.argsort(rng.random((50, 20)))[:, :width]
    legs[:, 2:][rng.random((50, width - 2)) < 0.4] = -1
    rules = BasketConstraints(width, max_net=max_net)
    repaired = rules.repair(legs, rng.normal(size=legs.shape) ** 3 + rng.choice([0, 3]))
    assert_valid(repaired[1], width, max_net)
    np.testing.assert_allclose(rules.repair(*repaired), repaired, atol=1e-9)
