"""What results show of themselves, their figures, and their workbooks."""

import pickle
from html.parser import HTMLParser

import numpy as np
import openpyxl
import pandas as pd
import pytest

import mofin
from mofin.core import Note, NoteKind, OverwriteError
from mofin.market.synthetic import autoregressive
from mofin.portfolio import ConstantMix, EqualWeight
from mofin.reporting import Brief, Notes, write_page
from tests.helpers import random_prices

ODD = "=1+1<b>$x$"
CAUTION = "=Mind <script>alert(1)</script> \x1b[2J"
KINDS = ["market", "front", "backtest", "pairs", "comparison", "orders", "stress"]


@pytest.fixture(scope="module")
def market():
    prices = random_prices(4, 300).iloc[:, :4].rename(columns={"S0": ODD})
    return mofin.Market(prices, notes=[Note(CAUTION, NoteKind.DATA)])


@pytest.fixture(scope="module")
def results(market):
    front = mofin.frontier(market, "return,volatility", points=12, holdout=0.3)
    backtest = mofin.backtest(market, ConstantMix({ODD: 0.7, "S1": 0.3}))
    trader = mofin.pairs.Trader(method="distance", count=2, formation=100, trading=50)
    return {
        "market": market,
        "front": front,
        "backtest": backtest,
        "pairs": mofin.backtest(market, trader),
        "comparison": mofin.compare({ODD: backtest, "base": mofin.backtest(market, EqualWeight())}),
        "orders": mofin.orders(market, {ODD: 0.7}, holdings={"S1": 10}, cash=1e5),
        "stress": front.stress(0, shocks={ODD: {"S1": -0.2}}),
    }


class Shown(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags = set()
        self.words = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.words += data.split()


def sheets_of(path):
    return pd.read_excel(path, sheet_name=None, index_col=0)


@pytest.mark.parametrize("kind", KINDS)
def test_html_and_text_say_the_same_and_keep_a_users_text_as_text(results, kind):
    text, shown = repr(results[kind]), Shown(results[kind]._repr_html_())
    assert shown.tags == {"div", "table", "thead", "tbody", "tr", "th", "td"} | shown.tags & {
        "span"
    }
    assert {word for word in shown.words if word.isprintable()} <= set(text.split())
    assert "\x1b" not in text
    assert len(text.splitlines()) < 40
    if kind != "stress":
        assert "<script>alert(1)</script>" in shown.words
    if kind not in ("front", "backtest", "pairs"):
        assert ODD in shown.words


def test_the_figures_shown_are_the_results_own(results):
    front, backtest = results["front"], results["backtest"]
    assert f"{front.holdout['return'].iloc[-1]:.2%}" in repr(front)
    assert f"{front.holdout_baselines.loc['equal weight', 'volatility']:.2%}" in repr(front)
    growth = (backtest.equity.iloc[-1] / 1e6) ** (backtest.periods_per_year / 300) - 1
    assert f"{growth:.2%}" in repr(backtest)
    assert str(results["market"]).startswith("Market(4 tickers, ")


def test_showing_starts_no_work_that_was_put_off(market):
    front = mofin.frontier(market, "return,cvar", points=5)
    backtest = mofin.backtest(market, EqualWeight())
    for name in ("ranges", "expectations", "landmarks", "rescoring", "review"):
        setattr(front, f"make_{name}", pytest.fail)
    backtest.make_baselines = pytest.fail
    assert "equal weight" in front._repr_html_()
    assert "Sharpe" in backtest._repr_html_()


def test_a_comparison_says_whom_a_caution_concerns(market, results):
    peeking = mofin.backtest(market, EqualWeight())
    peeking.notes.append(Note("In sample.", NoteKind.HINDSIGHT))
    comparison = mofin.compare({"a": peeking, "b": results["pairs"]}, resamples=100)
    assert comparison.notes == [CAUTION, "a: In sample."]
    assert Notes(comparison.notes) in comparison.page().blocks


def test_notes_on_method_give_way_to_cautions():
    notes = [*(Note(f"m{number}", NoteKind.METHOD) for number in range(12)), "mine"]
    cautions = Brief("", notes=notes).cautions
    assert (cautions[0], cautions[-1]) == ("mine", "And 3 more, in its notes.")


def test_empty_results_show_themselves(market, results):
    front = results["front"]
    empty = mofin.Front(front.scores[:0], front.solutions[:0], front.objectives)
    assert repr(empty) == "Front of 0 solutions"
    assert "empty" in repr(market.bars(0, 0))
    assert repr(mofin.orders(market, {"S1": 0.0}, cash=10)).startswith("Nothing to trade")


def test_orders_are_still_a_dataframe(results):
    orders = results["orders"]
    assert isinstance(orders, pd.DataFrame)
    assert type(orders[orders["shares"] > 0]) is pd.DataFrame
    changed = pickle.loads(pickle.dumps(orders))
    assert repr(changed) == repr(orders)
    changed["limit"] = 1.5
    assert "limit" in repr(changed)
    assert "limit" in changed._repr_html_()
    with pd.option_context("plotting.backend", "plotly"):
        assert orders.plot.bar(y="shares").data[0].y.tolist() == orders["shares"].tolist()


def test_each_figure_draws_its_results_numbers(results, market):
    def last(kind, trace=0):
        return results[kind].plot().data[trace].y[-1]

    assert last("market") == pytest.approx(market.close.iloc[-1, 0] / market.close.iloc[0, 0], 1e-4)
    assert last("comparison") == pytest.approx(results["backtest"].equity.iloc[-1] / 1e6, 1e-4)
    assert last("orders") == pytest.approx(results["orders"]["value"].max(), 1e-4)
    assert last("stress") == pytest.approx(results["stress"].table["return"].item(), 1e-4)


def test_a_large_market_is_drawn_from_its_best_ticker_to_its_worst():
    close = pd.DataFrame(
        np.random.default_rng(0).uniform(9, 10, (30, 40)), random_prices(4, 29).index
    ).add_prefix("T")
    growth = close.iloc[-1] / close.iloc[0]
    names = [trace.name for trace in mofin.Market(close).plot().data]
    assert (len(names), names[0], names[-1]) == (20, growth.idxmax(), growth.idxmin())


def test_capacity_shows_and_draws_itself(market):
    with_volume = market.replace(volume=market.close * 0 + 1e5)
    curve = mofin.backtesting.capacity(with_volume, EqualWeight()).capacity
    assert curve.describe().split()[-1] in repr(curve)
    assert curve.plot().data[0].y == pytest.approx(curve.table["excess_return"].tolist(), 1e-4)


def test_an_agent_shows_and_draws_itself(tmp_path):
    market = autoregressive(600, (0.8, -0.8))
    best = mofin.workflows.train_best_of_seeds(market, seeds=1, steps=5000)
    agent = best.agent
    assert f"{agent.inputs['size'][0]:.2%}" in agent._repr_html_()
    assert agent.facts["Validation"] in repr(agent)
    assert agent.plot().data[1].y == pytest.approx(agent.history["validation utility"], 1e-4)
    assert repr(best) == repr(best.result)
    with pytest.raises(ValueError, match="workbook"):
        agent.report(None, tmp_path / "agent.pdf")  # before it looks at the market


@pytest.mark.parametrize("kind", KINDS[1:])
def test_no_cell_of_a_workbook_is_a_formula(results, kind, tmp_path):
    book = openpyxl.load_workbook(results[kind].report(tmp_path / "x.xlsx"))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells} <= {"s", "n", "d", "b"}
    assert ODD in [cell.value for cell in cells]


def test_workbooks_hold_real_numbers_and_dates(results, tmp_path):
    front, backtest, comparison = results["front"], results["backtest"], results["comparison"]
    sheets = sheets_of(front.report(tmp_path / "x.XLSX"))
    np.testing.assert_allclose(sheets["Weights"], front.solutions)
    np.testing.assert_allclose(
        sheets["Scores"].iloc[:, :4], np.hstack([front.scores, front.holdout])
    )
    assert sheets["About"].loc["Chosen row"].item() == str(front.choose().name)

    sheets = sheets_of(backtest.report(tmp_path / "x.XLSX"))  # over the first
    assert sheets["Equity"].index.tolist() == backtest.equity.index.tolist()
    np.testing.assert_allclose(sheets["Equity"]["strategy"], backtest.equity)
    np.testing.assert_allclose(sheets["Summary"].loc["strategy"], backtest.summary())
    np.testing.assert_allclose(sheets["Trades"]["Shares"], backtest.trades["shares"])

    gaps = sheets_of(comparison.report(tmp_path / "y.xlsx"))["Differences"].set_index("Figure")
    np.testing.assert_allclose(gaps.T, comparison.differences)


def test_times_keep_their_own_clock(market, tmp_path):
    close = market.close[:30]
    close = close.set_axis(pd.date_range("2024-01-02 09:30", periods=30, freq="5min", tz="EST"))
    result = mofin.backtest(mofin.Market(close, periods_per_year=19656), EqualWeight())
    dates = sheets_of(result.report(tmp_path / "x.xlsx"))["Equity"].index
    assert dates[-1] == pd.Timestamp("2024-01-02 11:55")


def test_a_workbook_that_the_user_made_or_changed_is_kept(results, tmp_path):
    changed = results["orders"].report(tmp_path / "changed.xlsx")
    book = openpyxl.load_workbook(changed)
    book.create_sheet("mine")
    book.save(changed)
    (tmp_path / "text.xlsx").write_text("mine")
    for path in (changed, tmp_path / "text.xlsx"):
        before = path.read_bytes()
        with pytest.raises(OverwriteError):
            results["orders"].report(path)
        assert path.read_bytes() == before


@pytest.mark.parametrize("name", ["x.csv", "x.PDF", "x.xls", "x.png"])
def test_other_endings_are_refused_before_any_work(market, name, tmp_path):
    front = mofin.frontier(market, "return,volatility", points=3)
    front.make_ranges = front.make_expectations = front.make_landmarks = pytest.fail
    with pytest.raises(ValueError, match=r"page \(.html\) or a workbook \(.xlsx\)"):
        front.report(tmp_path / name)
    with pytest.raises(ValueError, match=r"ends in \.html"):
        write_page(tmp_path / "x.xlsx", None)
    assert not list(tmp_path.iterdir())
