"""A portfolio's volatility and tracking error, split so that the parts add up (Euler).

The part of a position w in the risk σ = √(wᵀΣw) is w·(Σw) / σ. Under a factor model, that of an
exposure x = Bᵀw is x·(Fx) / σ, and what is left is specific.
"""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from mofin.core import DataError, Floats
from mofin.objectives import NO_RISK, FactorCovariance, Sample
from mofin.pareto.risk.lines import REST_OF_BENCHMARK, group_members

SPECIFIC = "(specific)"


def asset_variances(sample: Sample, positions: Floats) -> Floats:
    """Return each asset's part of the variance, in the shape of the positions.

    Args:
        sample: The data, with its estimates applied.
        positions: (..., assets)
    """
    return np.asarray(positions * (positions @ sample.risk_model))


def factor_variances(model: FactorCovariance, positions: Floats) -> tuple[Floats, Floats]:
    """Return the exposures and their parts of the variance. The specific part is last in each.

    Args:
        model: The factor model.
        positions: (..., assets)
    """
    exposures = positions @ model.loadings
    common = exposures * (exposures @ model.factor_covariance)
    specific = np.asarray(positions**2 @ model.specific)[..., None]
    no_exposure = np.full(specific.shape, np.nan)
    return np.append(exposures, no_exposure, axis=-1), np.append(common, specific, axis=-1)


def by_asset(sample: Sample, weights: Floats) -> pd.DataFrame:
    """Return each asset's weight and part of the annual risk, and of any active risk.

    Args:
        sample: The data, with its estimates applied.
        weights: (assets,)
    """
    names = sample.tickers.rename("ticker")
    variances = pd.Series(asset_variances(sample, weights), names)
    table = _parts(sample, "weight", pd.Series(weights, names), variances)
    if sample.active_risk is None or sample.benchmark_weights is None:
        return table
    gaps = weights - sample.active_risk.centre
    active = pd.Series(weights - sample.benchmark_weights, names)
    return _with_active(sample, table, active, pd.Series(asset_variances(sample, gaps), names))


def by_group(of_assets: pd.DataFrame, group_of: Mapping[str, str]) -> pd.DataFrame:
    """Return the same columns, added up within groups.

    Args:
        of_assets: What `by_asset` gave.
        group_of: Each ticker's group.
    """
    is_asset = of_assets.index != REST_OF_BENCHMARK
    members = group_members(of_assets.index[is_asset], group_of)
    return pd.concat([members.T @ of_assets[is_asset], of_assets[~is_asset]]).rename_axis("group")


def by_factor(sample: Sample, weights: Floats) -> pd.DataFrame:
    """Return each factor's exposure and part of the annual risk, and then the specific part.

    Args:
        sample: The data, with a factor model.
        weights: (assets,)
    """
    model = sample.factor_model
    if model is None:
        raise DataError('Risk by factor needs a front that was found with covariance="factor".')
    names = pd.Index([*model.names, SPECIFIC], name="factor")

    def split(positions: Floats) -> tuple[pd.Series, pd.Series]:
        exposures, variances = factor_variances(model, positions)
        return pd.Series(exposures, names), pd.Series(variances, names)

    table = _parts(sample, "exposure", *split(weights))
    if sample.active_risk is None:
        return table
    return _with_active(sample, table, *split(weights - sample.active_risk.centre))


def _parts(sample: Sample, size_name: str, sizes: pd.Series, variances: pd.Series) -> pd.DataFrame:
    total = float(variances.sum())
    shares = variances / total if total > NO_RISK**2 else variances * 0
    risk = math.sqrt(max(total, 0) * sample.periods_per_year)
    columns = {size_name: sizes, "contribution": shares * risk, "share": shares}
    return pd.DataFrame(columns, variances.index) + 0.0  # which leaves no negative zero


def _with_active(
    sample: Sample, table: pd.DataFrame, sizes: pd.Series, variances: pd.Series
) -> pd.DataFrame:
    """Add the active columns, and a line for what no mix of the assets can track."""
    assert sample.active_risk is not None
    size_name = str(table.columns[0])
    if sample.active_risk.unexplained > 0:
        variances[REST_OF_BENCHMARK] = sample.active_risk.unexplained
        sizes[REST_OF_BENCHMARK] = np.nan
        table.loc[REST_OF_BENCHMARK] = [np.nan, 0, 0]
    active = _parts(sample, size_name, sizes, variances)
    names = [f"active_{size_name}", "active_contribution", "share_of_active"]
    return table.join(active.set_axis(names, axis=1))
