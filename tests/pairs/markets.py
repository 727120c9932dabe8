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


def planted_variously(
    prices, seed, count=8, half_lives=(2, 10), noises=(0.004, 0.012), degrees=None, shared=False
):
    """Make `count` tickers a mix of one to three others, of any sign and size, plus AR(1) noise.

    Each basket draws its half-life and the size of its innovations from the ranges. Those are
    normal, or Student's with `degrees`. With `shared`, every leg gets such noise of its own.
    The weights are within `select`'s default limits, and need not be dollar-neutral.
    """
    rng, levels, truth = np.random.default_rng(seed), np.log(prices), []

    def noise(persistence, size):
        bars = len(levels)
        shocks = rng.standard_t(degrees, bars) if degrees else rng.normal(size=bars)
        shocks *= size / shocks.std()
        shocks[0] /= np.sqrt(1 - persistence**2)
        for bar in range(1, bars):
            shocks[bar] += persistence * shocks[bar - 1]
        return shocks

    for chosen in rng.permutation(levels.columns.to_numpy())[: 4 * count].reshape(count, 4):
        target, *others = chosen[: rng.integers(2, 5)]
        while True:
            mix = rng.uniform(0.25, 1.25, len(others)) * rng.choice([-1, 1], len(others))
            if abs(1 - mix.sum()) <= 0.45 * (1 + np.abs(mix).sum()):
                break
        process = 0.5 ** (1 / rng.uniform(*half_lives)), rng.uniform(*noises)
        hedges = levels[others].to_numpy()
        levels[target] = 4 + (hedges - hedges[0]) @ mix + noise(*process)
        for other in others if shared else []:
            levels[other] += noise(*process)
        truth.append({target, *others})
    return np.exp(levels), truth
