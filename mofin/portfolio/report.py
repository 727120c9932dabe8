"""The facts and the notes on the page of a frontier of portfolios."""

from mofin.core import (
    BarSize,
    Floats,
    Note,
    NoteKind,
    bar_size,
    bars_in_words,
    counted,
    in_calendar_words,
)
from mofin.market import period_label
from mofin.objectives import Need, OverHorizon, Sample
from mofin.portfolio.default_choice import notes_on_choice
from mofin.portfolio.estimation.covariance import MIN_RETURNS_PER_ASSET
from mofin.portfolio.mandate import Mandate
from mofin.portfolio.problem import Solution
from mofin.reporting import risk_free_fact

_FULLY_INVESTED_TOLERANCE = 0.005
_LEVERAGE_TOLERANCE = 1e-6


def facts_of(mandate: Mandate, sample: Sample, solution: Solution) -> dict[str, str]:
    """Return how a front was made, by heading.

    Args:
        mandate: What was asked for.
        sample: The data that it was fitted to.
        solution: What was found.
    """
    assets = counted(len(sample.tickers), "asset")
    facts = {
        "Data": f"{assets}, {describe_bars(sample)}",
        "Constraints": mandate.describe(sample.periods_per_year),
    }
    has_benchmark = sample.benchmark_weights is not None
    if mandate.forecast is None:
        estimates = mandate.estimates.describe(sample.history is None, has_benchmark)
        facts["Estimates"] = in_calendar_words(estimates, sample.periods_per_year)
    else:
        facts["Forecast"] = in_calendar_words(mandate.forecast.describe(), sample.periods_per_year)
    if mandate.plans_with_costs:
        facts["Costs"] = mandate.costs.describe()
    if mandate.horizon > 1:
        facts["Horizon"] = bars_in_words(mandate.horizon, sample.periods_per_year)
    facts |= risk_free_fact(
        sample.risk_free, sample.risk_free_source, is_given=sample.has_risk_free
    )
    if has_benchmark or Need.BENCHMARK in mandate.needs:
        facts["Benchmark"] = sample.benchmark_name
    proof = "every point is a proven optimum" if solution.exact else "not proven optimal"
    facts["Method"] = f"{solution.method}; {proof}"
    return facts


def describe_bars(sample: Sample) -> str:
    """Return a sample's bars in a few words.

    Args:
        sample: Of prices, or of Moments, which have none.
    """
    if sample.dates is None:
        return "with means and covariance as given"
    noun = bar_size(sample.periods_per_year).noun
    return (
        f"{counted(len(sample.dates), 'return')} from {period_label(sample.dates)}, "
        f"{round(sample.periods_per_year, 1):,.10g} {noun}s a year"
    )


def notes_of(
    mandate: Mandate,
    sample: Sample,
    gross_exposures: Floats,
    worst_returns: Floats | None,
    has_holdout: bool,
) -> list[str]:
    """Return what a reader of a front should know.

    Args:
        mandate: What was asked for.
        sample: The data that it was fitted to.
        gross_exposures: Each portfolio's long plus short positions. (portfolios,)
        worst_returns: Each one's return in its worst bar, or None for Moments. (portfolios,)
        has_holdout: Whether they are also scored on later bars.
    """
    of_moments = sample.history is None
    notes = list(sample.notes)
    if not of_moments:
        notes += _on_fitting(sample, has_holdout)
    notes += mandate.estimates.cautions(
        mandate.measured, of_moments, sample.benchmark_weights is not None
    )
    notes += notes_on_choice(mandate)
    notes += [Note(text, NoteKind.METHOD) for text in _on_horizon(mandate, sample)]
    return [*notes, *notes_on_weights(mandate, sample, gross_exposures, worst_returns)]


def notes_on_weights(
    mandate: Mandate, sample: Sample, gross_exposures: Floats, worst_returns: Floats | None
) -> list[Note]:
    """Return notes on the holdings, on limits that cannot be kept, and on leverage.

    Args:
        mandate: What was asked for.
        sample: The data that the portfolios are scored on.
        gross_exposures: Each portfolio's long plus short positions. (portfolios,)
        worst_returns: Each one's return in its worst bar, if that is known. (portfolios,)
    """
    texts = [
        *_on_holdings(sample),
        *mandate.constraints.group_notes(sample.tickers),
        *mandate.constraints.missed_outside(sample),
        *_on_positions(mandate, gross_exposures, worst_returns, bar_size(sample.periods_per_year)),
    ]
    return [Note(text, NoteKind.METHOD) for text in texts]


def _on_fitting(sample: Sample, has_holdout: bool) -> list[Note]:
    if has_holdout:
        outlook = "Only the holdout scores come from later prices, which the fit never saw."
    else:
        outlook = "Expect worse on later prices, above all for return."
    in_sample = (
        "In sample: the same prices chose these portfolios and scored them, rebalanced every "
        f"{bar_size(sample.periods_per_year).noun} at no trading cost. {outlook}"
    )
    notes = [Note(in_sample, NoteKind.HINDSIGHT)]
    bars, assets = sample.observed.returns.shape
    risk_is_estimated = sample.has_stated_risk and sample.scenarios is not None
    if bars < MIN_RETURNS_PER_ASSET * assets and not risk_is_estimated:
        too_few = f"{bars} returns are too few for {assets} assets: risk is far understated."
        notes.append(Note(too_few, NoteKind.METHOD))
    return notes


def _on_horizon(mandate: Mandate, sample: Sample) -> list[str]:
    if mandate.horizon == 1:
        return []
    if not any(isinstance(objective, OverHorizon) for objective in mandate.measured):
        return ["None of these objectives depends on the horizon."]
    separate = len(sample.observed.returns) // mandate.horizon
    size = bar_size(sample.periods_per_year)
    texts = [
        f"Returns over {size.counted(mandate.horizon)} overlap: there are only "
        f"{separate:,} separate ones, so tails rest on few events."
    ]
    if sample.has_stated_risk:
        texts.append(
            f"The estimates give one {size.noun}'s covariance, so variance does not depend on the "
            "horizon."
        )
    return texts


def _on_holdings(sample: Sample) -> list[str]:
    if sample.holdings is None or abs(sample.holdings.sum() - 1) <= _FULLY_INVESTED_TOLERANCE:
        return []
    cash = "cash" if sample.cash_rate else "cash that earns nothing"
    return [
        f"The current holdings among these assets sum to {sample.holdings.sum():.1%}. The rest is "
        f"scored as {cash}."
    ]


def _on_positions(
    mandate: Mandate, gross_exposures: Floats, worst_returns: Floats | None, size: BarSize
) -> list[str]:
    texts = []
    leverage = gross_exposures.max()
    if leverage > 1 + _LEVERAGE_TOLERANCE:
        texts.append(f"Long plus short positions reach {leverage:.2f} times the capital.")
    ruined = 0 if worst_returns is None else int((worst_returns <= -1).sum())
    if ruined:
        texts.append(f"{ruined} of these portfolios would have lost everything in one {size.noun}.")
    if mandate.constraints.margin is not None:
        texts.append(f"Rebalancing every {size.noun} hides margin calls, which a backtest shows.")
    return texts
