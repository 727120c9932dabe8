"""Markets whose truth is known."""

import numpy as np
import pandas as pd


def frame(levels):
    names = [f"T{i:03}" for i in range(levels.shape[1])]
    return pd.DataFrame(np.exp(levels), pd.bdate_range("2018-01-01", periods=len(levels)), names)


def walks(seed, bars=756, assets=40, factor=True):
    """Random walks, independent or with one common factor."""
    rng = np.random.default_rng(seed)
    common = factor * rng.normal(0, 0.01, (bars, 1)) * rng.uniform(0.5, 1.5, assets)
    return frame(4 + np.cumsum(common + rng.normal(0, 0.014, (bars, assets)), axis=0))


def sign_flipped(prices, seed):
    changes = np.log(prices).diff().fillna(0)
    signs = np.random.default_rng(seed).choice([-1, 1], (len(prices), 1))
    return 100 * np.exp((changes * signs).cumsum())


def planted(prices, seed, count=8, persistence=0.87):
    """Make `count` tickers a dollar-neutral mix of two or three others, plus AR(1) noise."""
    rng, levels, truth = np.random.default_rng(seed), np.log(prices), []
    for chosen in rng.permutation(levels.columns.to_numpy())[: 4 * count].reshape(count, 4):
        target, *others = chosen[: rng.integers(3, 5)]
        mix = rng.uniform(0.5, 1.5, len(others))
        noise = rng.normal(0, 0.008, len(levels))
        noise[0] /= np.sqrt(1 - persistence**2)
        for bar in range(1, len(noise)):
            noise[bar] += persistence * noise[bar - 1]
        levels[target] = levels[others].to_numpy() @ (mix / mix.sum()) + noise
        truth.append({target, *others})
    return np.exp(levels), truth


def legs_of(front):
    return [set(row.index[row != 0]) for _, row in front.solutions.iterrows()]


def recovery(front, truth):
    """How many planted baskets lie within a selected one, and within a significant one."""
    found = list(zip(legs_of(front), front.details["significant"], strict=True))
    within = [[significant for legs, significant in found if basket <= legs] for basket in truth]
    return sum(map(bool, within)), sum(map(any, within))


def assert_valid(weights, max_legs=4, max_net=0.5, min_weight=0.05):
    legs = (weights != 0).sum(axis=1)
    assert ((legs >= 2) & (legs <= max_legs)).all()
    np.testing.assert_allclose(np.abs(weights).sum(axis=1), 1)
    assert np.abs(weights[weights != 0]).min() >= min_weight
    assert np.abs(weights.sum(axis=1)).max() <= max_net + 1e-15
    assert ((weights.min(axis=1) < 0) & (weights.max(axis=1) > 0)).all()
