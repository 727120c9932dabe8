"""Labels and explanations for people."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.backtesting.analysis.metrics import METRIC_UNITS
from mofin.objectives import (
    ANNUAL_TURNOVER,
    PER_BAR,
    PRICE,
    SHARES,
    VOCABULARY,
    as_unit,
    get_objective,
    over_horizon,
)
from mofin.pareto import Axis, axes_of
from mofin.reporting import bars_in_words, format_value, term_for

STORED = Path(__file__).parents[1] / "compatibility" / "format_1"


@pytest.mark.parametrize(
    ("name", "periods_per_year", "label"),
    [
        ("cvar", 252, "CVaR 95%, daily"),
        ("cvar:0.975", 52, "CVaR 97.5%, weekly"),
        ("cvar:0.99", 8760, "CVaR 99%, hourly"),
        ("cvar", None, "CVaR 95%, per bar"),
        ("return", 12, "Return, yearly"),
        ("half_life", 365, "Half-life, days"),
        ("min:spread_volatility", 252, "Spread volatility"),
        ("adf:3", 252, "ADF statistic (lags 3)"),
        ("cagr", 252, "Growth, yearly"),
        ("q_value", None, "q-value"),
        ("my_Score", 252, "my_Score"),
        ("var", 252, "var"),
    ],
)
def test_labels(name, periods_per_year, label):
    assert term_for(name, periods_per_year).label == label


def test_every_metric_has_a_label_of_its_own_and_a_sentence():
    terms = {name: term_for(name, 252) for name in [*VOCABULARY, *METRIC_UNITS]}
    assert len({term.label for term in terms.values()}) == len(terms)
    for term in terms.values():
        assert term.explanation.endswith(".")
        assert not {"_", "{"} & set(term.label + term.explanation)
        assert "bar" not in f"{term.label} {term.explanation} {term.unit}"


def test_a_horizon_or_a_period_is_not_called_a_day():
    (axis,) = axes_of([over_horizon(get_objective("cvar:0.99"), 21)])
    term = axis.term(252)
    assert (term.label, term.unit.label) == ("CVaR 99%, over 21 days", "% in 21 days")
    assert "worst 1% of stretches of 21 days" in term.explanation
    assert term_for("cvar", 252, unit=PER_BAR.over_period(5)).label == "CVaR 95%, per period"
    assert term_for("turnover", unit=ANNUAL_TURNOVER).label == "Turnover, yearly"


@pytest.mark.parametrize("name", ["return", "CVaR", "cvar:0.9", "concentration", "alpha", "assets"])
@pytest.mark.parametrize("unit", ["", "fraction"])
@pytest.mark.parametrize("definition", ["", "Mine"])
def test_a_users_objective_keeps_a_built_in_name_as_typed(name, unit, definition):
    term = Axis(name, "max", as_unit(unit), definition).term(252)
    assert (term.label, term.explanation) == (name, definition)


def test_stored_fronts_have_terms():
    front = mofin.Front.load(STORED / "frontier")
    assert [term.label for term in front.terms.values()] == ["Return, yearly", "CVaR 95%, daily"]
    moments = mofin.Front.load(STORED / "frontier_of_moments")
    assert moments.periods_per_year is None
    assert moments.terms["return"].label == "Return"


def test_bars_in_words():
    cases = pd.Series(
        {(21, 252): "21 days", (1, 252): "a day", (1, 1764): "an hour", (3, 999): "3 bars"}
    )
    assert [bars_in_words(*case) for case in cases.index] == cases.tolist()


@pytest.mark.parametrize(
    ("value", "price", "shares"),
    [
        (0.00001234, "0.00001234", "0.00001234"),
        (0.5, "0.50", "0.5"),
        (-12.0, "-12.00", "-12"),
        (65432.109, "65,432.11", "65,432.11"),
        (0.0, "0.00", "0"),
    ],
)
def test_small_prices_and_share_counts_keep_their_digits(value, price, shares):
    assert (format_value(value, PRICE), format_value(value, SHARES)) == (price, shares)


def test_every_built_in_objective_of_a_stored_front_is_recognised():
    for path in STORED.glob("*/front.json"):
        for name, term in mofin.Front.load(path.parent).terms.items():
            assert (term.label == name) == (name in ("near", "far", "yield"))


def test_terms_in_headings_and_sentences():
    assert term_for("return").qualified("expected") == "Expected return, yearly"
    assert term_for("sharpe").qualified("holdout") == "Holdout Sharpe ratio"
    assert term_for("Mine").qualified("test") == "Test Mine"
    assert term_for("cvar", 52).amount(0.0264) == "2.64% a week"


@pytest.mark.parametrize(
    ("frequency", "label", "noun"),
    [("W-FRI", "CVaR 95%, weekly", "week"), ("h", "CVaR 95%, hourly", "hour")],
)
def test_a_frontier_speaks_of_its_own_bars(frequency, label, noun):
    dates = pd.date_range("2021-01-04", periods=400, freq=frequency)
    prices = np.exp(np.random.default_rng(0).normal(0, 0.01, (400, 3)).cumsum(axis=0))
    front = mofin.frontier(pd.DataFrame(prices, dates, list("ABC")), "return,cvar", points=3)
    assert front.terms["cvar"].label == label
    assert front.facts["Data"].endswith(f"{noun}s a year")
    assert "bar" not in " ".join([*front.shown_facts.values(), *front.notes])
