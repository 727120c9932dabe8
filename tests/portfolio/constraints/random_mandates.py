"""Random mandates, stated a second time in cvxpy."""

import cvxpy as cp
import numpy as np
import pandas as pd

import mofin
from tests.helpers import prices_from, random_returns


def cdar(x):
    peaks, levels = cp.Variable(x.shape[0]), cp.cumsum(x)
    return tail_mean(peaks - levels), [peaks >= levels, peaks >= 0, peaks[1:] >= peaks[:-1]]


def tail_mean(losses):
    edge = cp.Variable()
    return edge + cp.mean(cp.pos(losses - edge)) / 0.05


class Case:
    """Prices, holdings and the keywords of some Constraints, which may be impossible."""

    def __init__(self, seed, sparse):
        rng = np.random.default_rng(seed)
        self.size = size = int(rng.choice([4, 9, 16]))
        self.returns = random_returns(seed, 90, size)
        self.market = mofin.load(prices_from(self.returns), risk_free=0.03)
        self.held = rng.dirichlet(np.ones(size)) * (rng.random(size) < 0.6)
        self.held[0] += 1 - self.held.sum()
        self.groups = rng.choice(list("XYZ"), size)
        offered = {
            "min_weight": -rng.choice([0.05, 0.4]),
            "max_weight": rng.choice([0.2, 0.35, 0.6]),
            "budget": rng.choice([0, 0.8, 1.2]),
            "max_leverage": rng.choice([1, 1.3, 2]),
            "max_turnover": rng.choice([0.05, 0.3, 0.7]),
            "group_limits": {
                x: (rng.choice([0, 0.15]), rng.choice([0.3, 0.6]))
                for x in sorted({*self.groups})[:2]
            },
        }
        if sparse:
            offered |= {
                "min_assets": int(rng.integers(2, 5)),
                "max_assets": int(rng.integers(4, 7)),
                "min_position": rng.choice([0.02, 0.1, 0.22]),
            }
        self.given = {name: x for name, x in offered.items() if rng.random() < 0.45}
        if self.given.get("budget") == 0:
            self.given.setdefault("min_weight", -0.3)

    def frontier(self, objectives, limits=None, **options):
        groups, held = (pd.Series(x, self.market.tickers) for x in (self.groups, self.held))
        constraints = mofin.Constraints(groups=groups, limits=limits, **self.given)
        return mofin.frontier(
            self.market, objectives, constraints=constraints, holdings=held, **options
        )

    def rules(self, w):
        """All but those on the number and least size of positions."""
        get = self.given.get
        rules = [
            cp.sum(w) == get("budget", 1),
            w >= get("min_weight", 0),
            w <= get("max_weight", 1),
        ]
        rules += [
            cp.norm1(w) <= get("max_leverage", 99),
            cp.norm1(w - self.held) / 2 <= get("max_turnover", 99),
        ]
        for name, (low, high) in get("group_limits", {}).items():
            rules += [(self.groups == name) @ w >= low, (self.groups == name) @ w <= high]
        return rules

    @property
    def counts(self):
        floor = self.given.get("min_position", 0.01 if "min_assets" in self.given else 0)
        return self.given.get("min_assets", 0), self.given.get("max_assets", self.size), floor

    def sparse_rules(self, w):
        (fewest, most, floor), (long, short) = (
            self.counts,
            (cp.Variable(self.size, boolean=True) for _ in "ls"),
        )
        count = cp.sum(long + short)
        sizes = [w >= floor * long - 2 * short, w <= 2 * long - floor * short]
        return [*self.rules(w), *sizes, long + short <= 1, count >= fewest, count <= most]

    def is_possible(self):
        problem = cp.Problem(cp.Minimize(0), self.sparse_rules(cp.Variable(self.size)))
        return problem.solve(solver="HIGHS") == 0

    def assert_allowed(self, front):
        fewest, most, floor = self.counts
        for weights in front.solutions.to_numpy():
            assert max(np.max(rule.violation()) for rule in self.rules(cp.Constant(weights))) < 1e-8
            assert fewest <= np.count_nonzero(weights) <= most
            assert np.abs(weights[weights != 0]).min(initial=1) >= floor - 1e-8

    def measure(self, name, w):
        """An objective of w, and any rules that go with it."""
        x = self.returns @ w + (1 - self.given.get("budget", 1)) * 0.03 / 252
        gap, traded, root = (
            x - self.returns.mean(axis=1),
            cp.norm1(w - self.held),
            (252 / 89) ** 0.5,
        )
        if name == "cdar":
            return cdar(x)
        return {
            "return": 252 * cp.mean(x),
            "net_return:200": 252 * cp.mean(x) - 0.02 * traded,
            "volatility": root * cp.norm(x - cp.mean(x)),
            "tracking_error": root * cp.norm(gap - cp.mean(gap)),
            "downside_risk:0.001": (252 / 90) ** 0.5 * cp.norm(cp.pos(0.001 - x)),
            "cvar": tail_mean(-x),
            "mad": cp.mean(cp.abs(x - cp.mean(x))),
            "worst_loss": cp.max(-x),
            "concentration": cp.sum_squares(w),
            "turnover": traded / 2,
        }[name], []
