import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.special import erfi

from mofin.pairs import optimal_threshold


@pytest.mark.parametrize("cost", [0.001, 0.1, 0.5, 2, 8])
def test_the_threshold_maximises_bertrams_rate_of_profit(cost):
    levels = np.linspace(1e-4, 6, 300_000)
    rates = (2 * levels - cost) / erfi(levels / np.sqrt(2))
    assert optimal_threshold(cost) == pytest.approx(levels[rates.argmax()], abs=1e-4)


def test_bertrams_own_example():
    # His speed is 180.9670, his volatility 0.1538 and his cost 0.001, and he finds 0.0047.
    deviation = 0.1538 / np.sqrt(2 * 180.9670)
    assert optimal_threshold(0.001 / deviation) * deviation == pytest.approx(0.0047, abs=5e-5)


@pytest.mark.slow
@pytest.mark.parametrize("cost", [0.1, 0.5, 1.5])
def test_no_other_level_earns_more_in_a_simulation(cost):
    speed = 0.002
    kept = np.exp(-speed)
    shocks = np.random.default_rng(0).normal(0, np.sqrt(1 - kept**2), 10_000_000)
    z = lfilter([1], [1, -kept], shocks)

    def profit_a_bar(level):
        at_turns = z[np.abs(z) >= level]
        at_turns = at_turns[np.diff(np.sign(at_turns), prepend=0) != 0]
        return (np.abs(np.diff(at_turns)) - cost).sum() / len(z)

    best = optimal_threshold(cost)
    in_theory = (2 * best - cost) * speed / (np.pi * erfi(best / np.sqrt(2)))
    assert profit_a_bar(best) == pytest.approx(in_theory, rel=0.04)
    others = {factor: profit_a_bar(factor * best) for factor in (0.4, 0.7, 1.3, 1.8)}
    assert max(others.values()) < 1.005 * profit_a_bar(best)
    assert max(others[0.4], others[1.8]) < 0.97 * profit_a_bar(best)
