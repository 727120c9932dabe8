"""The data that scores a front's portfolios on an objective that is none of its axes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats
from mofin.objectives import (
    ActiveRisk,
    BaseObjective,
    Batch,
    FactorCovariance,
    Need,
    Sample,
    ScenarioRows,
    Scenarios,
    TradeCosts,
    over_horizon,
)


@dataclass(frozen=True, eq=False)
class Rescoring:
    """A front's portfolios on the sample that they were found on.

    Attributes:
        sample: The data, with the front's estimates applied.
        weights: (rows, assets)
        horizon: The holding period, in bars, over which the front measures risk.
        knows_holdings: Whether the sample's columns are real assets. They may instead be the
            returns of whole accounts, which do not show what those held.
    """

    sample: Sample
    weights: Floats
    horizon: int = 1
    knows_holdings: bool = True

    @property
    def risk_sample(self) -> Sample:
        """The data, over the holding period for which the front measures risk."""
        return self.sample.over(self.horizon) if self.horizon > 1 else self.sample

    def merits(self, objective: BaseObjective) -> Floats:
        """Return what ranks the rows by an objective, in its natural sign: (rows,).

        Args:
            objective: As it is measured on single bars.

        Raises:
            DataError: If it reads something that the front was not given.
        """
        if Need.WEIGHTS in objective.needs and not self.knows_holdings:
            raise DataError(f"{objective.name} reads weights, and this front has only returns.")
        sample = self.sample
        given = {
            Need.HISTORY: (sample.history, "prices, and Moments have none"),
            Need.BENCHMARK: (sample.benchmark, "a benchmark on all of this front's bars"),
            Need.TRADED_VALUE: (sample.traded_value, "volumes for all of this front's assets"),
            Need.HOLDINGS: (sample.holdings, "holdings, and this front was found without any"),
        }
        for need, (data, wanted) in given.items():
            if need in objective.needs and data is None:
                raise DataError(f"Choosing by {objective.name} needs {wanted}.")
        ranking = over_horizon(objective, self.horizon).for_ranking()
        return ranking.value(Batch(sample, self.weights))

    def to_saved(self) -> dict[str, Any]:
        """Return it as JSON and tables."""
        sample = self.sample
        risk = sample.active_risk
        costs = sample.trade_costs
        signals = list(sample.signals.values())
        arrays = {
            "weights": self.weights,
            "returns": None if sample.history is None else sample.returns,
            "mean": sample.stated_mean,
            "covariance": sample.stated_covariance,
            "benchmark": sample.benchmark_returns,
            "traded_value": sample.traded_value,
            "traded_corners": sample.traded_corners,
            "holdings": sample.holdings,
            "benchmark_weights": sample.benchmark_weights,
            "active_centre": None if risk is None else risk.centre,
            "trade_rates": None if costs is None else np.atleast_1d(costs.rates),
            "trade_impact": None if costs is None else np.atleast_1d(costs.impact),
        }
        return {
            **{key: _as_table(values) for key, values in arrays.items()},
            "signals": _as_table(np.column_stack(signals) if signals else None),
            "signal_names": list(sample.signals),
            "factor_model": _factors_to_saved(sample.factor_model),
            "tickers": sample.tickers.tolist(),
            "horizon": self.horizon,
            "knows_holdings": self.knows_holdings,
            "returns_are_scenarios": sample.scenarios is not None,
            "periods_per_year": sample.periods_per_year,
            "risk_free": sample.risk_free,
            "benchmark_is_equal_weight": sample.benchmark_is_equal_weight,
            "unexplained_active_variance": 0.0 if risk is None else risk.unexplained,
            "held_elsewhere": sample.held_elsewhere,
            "cash_rate": sample.cash_rate,
            "financing": sample.financing,
            "short_fee": np.asarray(sample.short_fee).tolist(),
            "bars_in_a_period": sample.horizon,
        }

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> Self:
        """Return what `to_saved` was called on, as far as any score depends on it.

        Args:
            saved: What that returned.
        """
        sample = Sample(
            pd.Index(saved["tickers"]),
            saved["periods_per_year"],
            history=_matrix(saved["returns"]),
            stated_mean=_vector(saved["mean"]),
            stated_covariance=_matrix(saved["covariance"]),
            factor_model=_factors_from_saved(saved["factor_model"]),
            benchmark_weights=_vector(saved["benchmark_weights"]),
            risk_free=saved["risk_free"],
            benchmark=_vector(saved["benchmark"]),
            benchmark_is_equal_weight=saved["benchmark_is_equal_weight"],
            traded_value=_vector(saved["traded_value"]),
            traded_corners=_matrix(saved["traded_corners"]),
            holdings=_vector(saved["holdings"]),
            held_elsewhere=saved["held_elsewhere"],
            cash_rate=saved["cash_rate"],
            financing=saved["financing"],
            short_fee=np.array(fee) if isinstance(fee := saved["short_fee"], list) else fee,
            horizon=saved["bars_in_a_period"],
        )
        if (centre := _vector(saved["active_centre"])) is not None:
            risk = ActiveRisk(centre, saved["unexplained_active_variance"])
            sample = replace(sample, active_risk=risk)
        if (signals := _matrix(saved["signals"])) is not None:
            by_name = dict(zip(saved["signal_names"], signals.T, strict=True))
            sample = replace(sample, signals=by_name)
        rates = _vector(saved["trade_rates"])
        impact = _vector(saved["trade_impact"])
        if rates is not None and impact is not None:
            sample = replace(sample, trade_costs=TradeCosts(rates, impact))
        if saved["returns_are_scenarios"]:  # which a horizon compounds in its own way
            rows = partial(ScenarioRows, sample.returns, sample.benchmark)
            sample = replace(sample, scenarios=Scenarios(rows))
        return cls(sample, saved["weights"].to_numpy(), saved["horizon"], saved["knows_holdings"])


def _factors_to_saved(model: FactorCovariance | None) -> dict[str, Any] | None:
    if model is None:
        return None
    return {
        "loadings": _as_table(model.loadings),
        "covariance": _as_table(model.factor_covariance),
        "specific": _as_table(model.specific),
        "names": list(model.names),
    }


def _factors_from_saved(saved: Mapping[str, Any] | None) -> FactorCovariance | None:
    if saved is None:
        return None
    return FactorCovariance(
        saved["loadings"].to_numpy(),
        saved["covariance"].to_numpy(),
        saved["specific"].to_numpy()[:, 0],
        tuple(saved["names"]),
    )


def _as_table(values: Floats | None) -> pd.DataFrame | None:
    return None if values is None else pd.DataFrame(np.asarray(values, float), copy=False)


def _matrix(table: pd.DataFrame | None) -> Floats | None:
    return None if table is None else table.to_numpy()


def _vector(table: pd.DataFrame | None) -> Floats | None:
    return None if table is None else table.to_numpy()[:, 0]
