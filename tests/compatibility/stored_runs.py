"""A saved example of every kind of run, and how each was made.

`format_1/` holds what mofin 0.1.0 wrote, less the pages and CSV copies, and `format_1/expected/`
what 0.1.0 gave on opening it. These stand for users' files, so never write them again with later
code. For a later format, store a new set beside them:

    python -m tests.compatibility.stored_runs FOLDER
"""

import contextlib
import json
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from typer.testing import CliRunner

import mofin
from mofin.cli import app
from tests.compatibility.records import (
    agent_results,
    backtest_results,
    front_results,
    write_record,
)

STORED = Path(__file__).parent / "format_1"

# Three cointegrated pairs, two of which move in waves: enough for a short search or training to
# find something, which on real prices it would not.
MADE_UP = "made_up.csv"

FOUR = ["AAPL", "KO", "PEP", "XOM"]
EIGHT = ["BAC", "CVX", "JNJ", "JPM", "KO", "PEP", "PG", "XOM"]
SECTORS = {"KO": "Staples", "PEP": "Staples", "PG": "Staples", "CVX": "Energy", "XOM": "Energy"}
SECTORS |= {"BAC": "Banks", "JPM": "Banks", "JNJ": "Health"}
YIELDS = {"AAPL": 0.005, "KO": 0.03, "PEP": 0.027, "XOM": 0.035}
COSTS = mofin.Costs(commission_bps=2, slippage_bps=6, short_fee=0.01, financing_spread=0.02)

INPUTS = {
    "holdings.csv": "ticker,shares\nKO,120\n",
    "made_up_holdings.csv": "ticker,shares\nA1,120\n",
    "weights.csv": "ticker,weight\nKO,0.5\nAAPL,0.5\n",
    "targets.csv": "date,KO,XOM\n2022-02-01,0.6,0.4\n2022-04-01,0.8,-0.2\n",
    "groups.csv": "ticker,group\n" + "".join(f"{x},{group}\n" for x, group in SECTORS.items()),
    "drinks.csv": "ticker,group\nKO,Drinks\nPEP,Drinks\n",
    "scores.csv": "ticker,yield\n" + "".join(f"{x},{score}\n" for x, score in YIELDS.items()),
}


class Data(NamedTuple):
    """The prices of a run. Orders are asked for on later dates than its end."""

    tickers: list[str]
    start: str
    end: str = "2022-06-30"
    source: str = "sample:stocks"
    holdings: str = "holdings.csv"
    # The first bar of a month, on which strategies rebalance, and a bar between two of those.
    order_dates: tuple[str, ...] = ("2022-08-01", "2022-08-17")

    def market(self, **settings):
        source = STORED / MADE_UP if self.source == MADE_UP else self.source
        return mofin.load(source, start=self.start, end=self.end, **settings).select(self.tickers)

    def __str__(self):
        tickers = ",".join(self.tickers)
        return f"{self.source} --tickers {tickers} --start {self.start} --end {self.end}"


SHORT = Data(FOUR, "2022-01-03")
LONG = Data(FOUR, "2021-06-01")
AGENTS = Data(["A1", "B1"], "2021-01-04", source=MADE_UP, holdings="made_up_holdings.csv")
ONE = AGENTS._replace(tickers=["A1"])
PAIRS = AGENTS._replace(
    tickers=["A1", "A2", "B1", "B2", "C1", "C2"],
    start="2021-04-01",
    order_dates=("2022-07-01", "2022-07-05", "2022-07-13", "2022-07-20", "2022-08-17"),
)
REAL_PAIRS = Data(EIGHT, "2021-03-01", order_dates=PAIRS.order_dates)


def command(line):
    return CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)


def features(data):
    return data.market().close["A1"].pct_change(5).fillna(0).round(4).to_frame("momentum")


def write_inputs():
    """Put the files that commands name in the current folder."""
    for name, text in INPUTS.items():
        Path(name).write_text(text)
    shutil.copy(STORED / MADE_UP, MADE_UP)
    features(AGENTS._replace(end="2022-08-31")).to_csv("features.csv")


def portfolio_front_results(front, data):
    return front_results(front) | {"stability": front.stability(front.choose())}


def path_front_results(front, data):
    return front_results(front) | {"path": mofin.portfolio.path_of(front, front.choose())}


def agent_front_results(front, data):
    agent = mofin.rl.Agent.from_front(front, front.choose())
    return front_results(front) | {"agent": agent_results(agent, data.market())}


def tuned_function_results(front, data):
    return front_results(front) | {"parameters": mofin.tuning.parameters_of(front, front.choose())}


def tuned_strategy_results(front, data):
    strategy = mofin.workflows.strategy_of(front, front.choose())
    summary = mofin.backtest(data.market(), strategy, costs=COSTS, delay=1, capital=1e6).summary()
    return tuned_function_results(front, data) | {"strategy": summary.to_dict()}


def tuned_agent_results(front, data):
    """The strategy is not run, since its many trainings differ between processors."""
    strategy = mofin.workflows.strategy_of(front, front.choose())
    settings = [strategy.describe(), strategy.lookback, strategy.every]
    return tuned_function_results(front, data) | {"strategy": settings}


class Kind(NamedTuple):
    """How to open a kind of folder, what to read from it, and how closely that must repeat."""

    load: Callable
    results: Callable
    tolerance: float


FRONT = Kind(mofin.Front.load, lambda front, data: front_results(front), 1e-9)
PORTFOLIOS = Kind(mofin.Front.load, portfolio_front_results, 1e-9)
PATHS = Kind(mofin.Front.load, path_front_results, 1e-9)
AGENT_FRONT = Kind(mofin.Front.load, agent_front_results, 1e-4)
TUNED_FUNCTION = Kind(mofin.Front.load, tuned_function_results, 1e-9)
TUNED_STRATEGY = Kind(mofin.Front.load, tuned_strategy_results, 1e-6)
TUNED_AGENT = Kind(mofin.Front.load, tuned_agent_results, 1e-9)
BACKTEST = Kind(mofin.Backtest.load, lambda result, data: backtest_results(result), 1e-9)
PAIRS_BACKTEST = BACKTEST._replace(load=mofin.pairs.PairsBacktest.load)
AGENT = Kind(mofin.rl.Agent.load, lambda agent, data: agent_results(agent, data.market()), 1e-4)


class Run(NamedTuple):
    """A stored folder.

    Attributes:
        kind: How it is opened.
        data: The prices that it was made from.
        make: A function from those prices to what is saved, a command with `{}` in their place,
            or None if another run's command makes it.
        choices: Further flags of `mofin orders`, for a set of orders each.
    """

    kind: Kind
    data: Data
    make: Callable | str | None
    choices: tuple[str, ...] = ()

    def order_arguments(self):
        account = f"--holdings {self.data.holdings} --cash 20000"
        lines = [f"{self.data._replace(end=date)} {account}" for date in self.data.order_dates]
        return lines + [f"{lines[0]} {choice}" for choice in self.choices]


def orders_of(folder, arguments):
    """What `mofin orders` says to trade, or only its status if it refuses."""
    result = command(f"orders {folder} {arguments} --json")
    if result.exit_code:
        return {"status": result.exit_code}
    printed = json.loads(result.stdout)
    return {"status": 0} | printed | {"orders": pd.DataFrame(printed["orders"])}


class Momentum(mofin.Strategy):
    """A strategy of the user's own."""

    lookback = 42
    every = "month"

    def fit(self, past):
        return pd.Series(0.5, (1 + past.returns).prod().nlargest(2).index)


def frontier(objectives, **settings):
    return lambda market: mofin.frontier(market, objectives, points=6, **settings)


def backtest(strategy, **settings):
    return lambda market: mofin.backtest(market, strategy, **settings)


def rebalance(*objectives, **settings):
    settings = {"lookback": 63, "every": "month", "points": 6} | settings
    return backtest(mofin.portfolio.Rebalance(*objectives, **settings), costs=COSTS)


def trader(method=None, **settings):
    settings = {"count": 2, "formation": 252, "trading": 63, "entry": 1.0} | settings
    return backtest(mofin.pairs.Trader(method, **settings), costs=COSTS)


def agent(*objectives, **settings):
    settings = {"window": 3, "steps": 20_000, "short": True} | settings
    return lambda market: mofin.rl.train(market, *objectives, **settings)


def on_rates_and_benchmark(market):
    market = SHORT.market(risk_free=0.03, benchmark="XOM")
    strategy = mofin.portfolio.Rebalance(["sharpe", "tracking_error"], lookback=63, effort=0.05)
    return mofin.backtest(market, strategy, delay=2, capital=250_000, delist_after=3)


def over_strategies(market):
    arms = {
        "calm": mofin.backtest(market, mofin.portfolio.InverseVolatility(21)),
        "apple": market.returns["AAPL"],
    }
    funds, own_costs = mofin.bandits.market_of(arms)
    return mofin.backtest(funds, mofin.bandits.Allocator(own_costs=own_costs))


def bowl(x, steps, shape):
    return {"near": (x - 0.2) ** 2 + steps / 100, "far": (x - 0.8) ** 2 + (shape is None) / steps}


def tune_bowl(trials, function=bowl, **settings):
    space = {"x": (1e-2, 1.0, "log"), "steps": (1, 9), "shape": ["flat", None]}
    objectives = {"near": "min", "far": "min"}
    settings |= {"method": "ehvi", "worst": {"near": 0.5}, "batch": 2, "seed": 0}
    return mofin.tune(function, space, objectives, trials=trials, about={"bowl": 1}, **settings)


SCORE = mofin.Score("yield", YIELDS, "max", unit="fraction")
FORECAST = mofin.Forecast("ridge", periods=2, step=5, lags=2)
BORROWING = mofin.Constraints(min_weight=-0.5, margin=mofin.DebtMargin(0.6, 0.7, 1.25))
RICH = mofin.Constraints(
    min_weight={"KO": 0.05, "*": -0.1},
    max_weight=0.6,
    groups={"KO": "Drinks", "PEP": "Drinks"},
    group_limits={"Drinks": (None, 0.7)},
    budget=0.95,
    max_leverage=1.2,
    max_turnover=0.3,
)
FEW = mofin.Constraints(min_assets=2, max_assets=3, min_position=0.1, limits={"volatility": 0.5})
VIEWS = mofin.Estimates(
    covariance="ledoit_wolf",
    views=["XOM = 8%", "AAPL - KO = 2% @ 75%"],
    confidence=0.4,
    market_weights={"AAPL": 21, "KO": 3, "PEP": 2, "XOM": 4},
    risk_aversion=3,
    tau=0.1,
)
OWN_NUMBERS = mofin.Estimates(
    mean={"AAPL": 0.1, "KO": 0.05, "PEP": 0.06, "XOM": 0.08},
    covariance=SHORT.market().returns.cov().round(6) * 252,
)
GOALS = {"return": mofin.Goal(0.4, 0.01, nil=0.9), "volatility": (0.15, 0, 0.2, 0.5)}

PICKS = ("--choose return", "--prefer return=1 --prefer cvar=3", "--choose return --limit cvar=3%")
PREFER = ("--prefer variance=0.8",)
LATER_FEATURES = ("--features features.csv",)
ROLLING = "backtest {} --lookback 63 --points 6"
TRADING = "pairs backtest {} --count 2 --formation 252 --trading 63 --entry 1"
TRAINING = "train {} --window 3 --steps 20000 --short"
TUNING = "--trials 4 --batch 2 --holdout 0.25"

# Following a Retrain trains it again, so it is brief and long-only: else processors would differ.
RUNS = {
    "frontier": Run(PORTFOLIOS, SHORT, frontier(["return", "cvar"]), PICKS),
    "frontier_with_holdout": Run(
        PORTFOLIOS,
        SHORT,
        frontier(["return", "cvar"], holdout=0.3, estimates=VIEWS, holdings={"KO": 1}),
    ),
    "frontier_with_forecast": Run(
        PATHS, LONG, frontier("wealth,variance", forecast=FORECAST, effort=0.05)
    ),
    "frontier_on_margin": Run(
        PORTFOLIOS,
        SHORT,
        frontier("intervals", constraints=BORROWING, effort=0.05),
        ("--choose knee:1/2",),
    ),
    "frontier_with_score": Run(
        PORTFOLIOS, SHORT, frontier([SCORE, "volatility"]), ("--choose yield",)
    ),
    "frontier_of_moments": Run(
        FRONT,
        SHORT,
        lambda market: mofin.frontier(
            mofin.Moments(market.returns.mean(), market.returns.cov()), points=6
        ),
    ),
    "pairs_search": Run(FRONT, PAIRS, lambda x: mofin.pairs.search(x, points=4, effort=0.1)),
    "pairs_select": Run(FRONT, PAIRS, lambda x: mofin.pairs.select(x, count=2, effort=0.1)),
    "equal_weight": Run(BACKTEST, SHORT, backtest(mofin.portfolio.EqualWeight("quarter"))),
    "inverse_volatility": Run(
        BACKTEST, SHORT, backtest(mofin.portfolio.InverseVolatility(42, every=10))
    ),
    "buy_and_hold": Run(
        BACKTEST,
        SHORT,
        backtest(mofin.portfolio.BuyAndHold({"KO": 0.3, "XOM": 0.6}), start="2022-03-01"),
    ),
    "constant_mix": Run(
        BACKTEST, SHORT, backtest(mofin.portfolio.ConstantMix({"KO": 0.9, "PEP": -0.4}, "week"))
    ),
    "constant_mix_on_margin": Run(
        BACKTEST,
        SHORT,
        backtest(mofin.portfolio.ConstantMix({"KO": 2.5, "PEP": 2.5}), margin=mofin.DebtMargin()),
    ),
    "rebalance": Run(BACKTEST, SHORT, rebalance(), ("--choose return",)),
    "rebalance_constrained": Run(
        BACKTEST,
        SHORT,
        rebalance(
            ["return", "cvar:0.9"], constraints=RICH, preference={"cvar:0.9": 2, "return": 1}
        ),
    ),
    "rebalance_few_assets": Run(BACKTEST, SHORT, rebalance(constraints=FEW, effort=0.05, seed=3)),
    "rebalance_with_views": Run(BACKTEST, SHORT, rebalance(estimates=VIEWS, choose="gini")),
    "rebalance_with_own_numbers": Run(BACKTEST, SHORT, rebalance(estimates=OWN_NUMBERS)),
    "rebalance_expanding": Run(
        BACKTEST,
        SHORT,
        rebalance(
            estimates=mofin.Estimates(covariance="ewma", half_life=20, mean="shrunk"),
            lookback=None,
            min_history=63,
            horizon=2,
        ),
    ),
    "rebalance_with_score": Run(
        BACKTEST,
        SHORT,
        rebalance([SCORE, "volatility"], choose="yield", limits={"volatility": 0.22}),
    ),
    "rebalance_with_limits": Run(
        BACKTEST, SHORT, rebalance(choose="return", limits={"volatility": (0.1, 0.24)})
    ),
    "rebalance_with_goals": Run(BACKTEST, SHORT, rebalance(choose="goals", goals=GOALS)),
    "rebalance_with_forecast": Run(
        BACKTEST, LONG, rebalance("wealth,variance", forecast=FORECAST, lookback=200, effort=0.05)
    ),
    "rebalance_on_margin": Run(
        BACKTEST,
        SHORT,
        rebalance("intervals", constraints=BORROWING, choose="knee:2/3", effort=0.05),
    ),
    "rebalance_with_rates": Run(BACKTEST, SHORT, on_rates_and_benchmark),
    "trader_by_search": Run(PAIRS_BACKTEST, PAIRS, trader("nsga2", effort=0.1, max_legs=3)),
    "trader_in_groups": Run(
        PAIRS_BACKTEST, REAL_PAIRS, trader("distance", groups=SECTORS, stop=None, max_hold=40)
    ),
    "trader_of_given_baskets": Run(
        PAIRS_BACKTEST,
        PAIRS,
        trader(baskets=[["A1", "A2"], {"B1": 0.52, "B2": -0.48}], leverage=1.5),
    ),
    "allocator": Run(
        BACKTEST, SHORT, backtest(mofin.bandits.Allocator(feedback="bandit", step=3, seed=2))
    ),
    "allocator_over_strategies": Run(BACKTEST, SHORT, over_strategies),
    "retrain": Run(
        BACKTEST,
        AGENTS,
        backtest(mofin.rl.Retrain(lookback=250, every="quarter", window=3, steps=4000)),
    ),
    "own_strategy": Run(BACKTEST, SHORT, backtest(Momentum())),
    "weights_table": Run(
        BACKTEST, SHORT, lambda x: mofin.backtest(x, (x.close.iloc[::21] > 100) / 4)
    ),
    "agent_ppo": Run(
        AGENT, AGENTS, agent(["sharpe", "max_drawdown"], costs=COSTS, steps=60_000), PREFER
    ),
    "agent_direct": Run(AGENT, AGENTS, agent(["return", "cvar"], method="direct", delay=0)),
    "agent_lstm": Run(AGENT, AGENTS, agent(method="direct", network="lstm")),
    "agent_dqn": Run(AGENT, ONE, agent(method="dqn", steps=40_000), PREFER),
    "agent_conditioned": Run(AGENT, AGENTS, agent(method="direct", conditioned=True), PREFER),
    "agent_with_features": Run(
        AGENT, AGENTS, agent(method="direct", features=features(AGENTS)), LATER_FEATURES
    ),
    "agent_backtest": Run(BACKTEST, AGENTS, lambda x: agent(method="direct")(x).test(x)),
    "agent_frontier": Run(
        AGENT_FRONT,
        AGENTS,
        lambda x: mofin.rl.frontier(x, points=4, window=3, steps=20_000, short=True),
        ("--choose log_return", *PREFER),
    ),
    "tuned_function": Run(TUNED_FUNCTION, SHORT, lambda market: tune_bowl(6, storage="bowl.db")),
    "tuned_strategy": Run(
        TUNED_STRATEGY,
        LONG,
        lambda x: mofin.workflows.tune_strategy(x, "portfolio", trials=4, holdout=0.25),
    ),
    "command_frontier": Run(PORTFOLIOS, SHORT, "frontier {} --points 6"),
    "command_frontier_with_holdout": Run(
        PORTFOLIOS,
        SHORT,
        "frontier {} --points 6 --objectives return,cvar --holdout 0.3 --choose cvar",
        PICKS,
    ),
    "command_frontier_with_forecast": Run(
        PATHS, LONG, "frontier {} --points 4 --forecast ridge --periods 2 --step 5 --effort 0.05"
    ),
    "command_frontier_on_margin": Run(
        PORTFOLIOS, SHORT, "frontier {} --points 6 --debt-margin 0.5:0.5:1.3 --effort 0.05"
    ),
    "command_frontier_with_score": Run(
        PORTFOLIOS,
        SHORT,
        "frontier {} --points 6 --scores scores.csv --objectives max:yield,volatility "
        "--holdings weights.csv --max-turnover 40% --goal volatility=20%:0:5%:10%",
    ),
    "command_pairs_search": Run(FRONT, PAIRS, "pairs search {} --points 4 --effort 0.1"),
    "command_pairs_select": Run(FRONT, PAIRS, "pairs select {} --count 2 --effort 0.1"),
    "command_equal_weight": Run(BACKTEST, SHORT, "backtest {} --strategy equal-weight --no-costs"),
    "command_inverse_volatility": Run(
        BACKTEST, SHORT, "backtest {} --strategy inverse-volatility --lookback 42 --every week"
    ),
    "command_buy_and_hold": Run(
        BACKTEST, SHORT, "backtest {} --strategy buy-and-hold --trade-from 2022-03-01"
    ),
    "command_weights_table": Run(BACKTEST, SHORT, "backtest {} --weights targets.csv"),
    "command_rebalance": Run(
        BACKTEST,
        SHORT,
        ROLLING + " --groups drinks.csv --group-limit Drinks=0.2:0.7 --view 'XOM = 8%' "
        "--risk-free 3% --benchmark XOM --slippage-bps 20 --objectives return,tracking_error",
    ),
    "command_rebalance_on_margin": Run(
        BACKTEST, SHORT, ROLLING + " --debt-margin 0.5:0.5:1.3 --effort 0.05 --choose return"
    ),
    "command_trader": Run(PAIRS_BACKTEST, PAIRS, TRADING + " --method cointegration"),
    "command_trader_of_given_baskets": Run(
        PAIRS_BACKTEST, PAIRS, TRADING + " --basket A1,A2 --basket C1,C2 --hedge kalman"
    ),
    "command_allocate": Run(BACKTEST, SHORT, "allocate {} --method lp --gini-weights 1,0.4,0.1"),
    "command_allocate_over_runs": Run(BACKTEST, SHORT, "allocate equal_weight constant_mix"),
    "command_train": Run(AGENT, AGENTS, TRAINING + " --method direct --seeds 2 --risk-free 2%"),
    "command_train_ppo": Run(AGENT, ONE, TRAINING + " --discrete"),
    "command_train_with_features": Run(
        AGENT,
        AGENTS,
        TRAINING + " --method direct --conditioned --features features.csv",
        (*LATER_FEATURES, *PREFER),
    ),
    "command_train_frontier": Run(
        AGENT_FRONT,
        AGENTS,
        TRAINING + " --frontier --points 3 --seeds 2 --choose log_return",
        PREFER,
    ),
    "command_retrain": Run(
        BACKTEST,
        AGENTS,
        "train {} --retrain quarter --lookback 250 --window 3 --steps 4000",
    ),
    "command_evaluate": Run(
        BACKTEST, AGENTS, "evaluate agent_conditioned {} --prefer variance=0.3"
    ),
    "command_tune_portfolio": Run(TUNED_STRATEGY, LONG, "tune portfolio {} " + TUNING),
    "command_tune_portfolio/chosen": Run(BACKTEST, LONG, None),
    "command_tune_pairs": Run(
        TUNED_STRATEGY, PAIRS, "tune pairs {} --param method=distance --param count=2 " + TUNING
    ),
    "command_tune_pairs/chosen": Run(PAIRS_BACKTEST, PAIRS, None),
    "command_tune_agent": Run(
        TUNED_AGENT,
        AGENTS,
        "tune agent {} --param steps=4000 --param window=3 --param balance=fixed "
        "--param short=False --param risk=variance " + TUNING,
    ),
    "command_tune_agent/chosen": Run(BACKTEST, AGENTS, None),
}

# 0.1.0 forgot the first run's margin, and ordered 5.4 times equity where the margin allows 3.
# It forgot the second's benchmark, and tracked equal weight.
WRONG_ORDERS = {"constant_mix_on_margin", "rebalance_with_rates"}

# A study knows its data by a hash. These files have volumes and more than the close.
STUDY_COMMAND = (
    "tune portfolio sample:ohlcv --tickers AAPL,IBM,MSFT --start 2011 --end 2012 --method ehvi "
    "--batch 2 --storage portfolio.db"
)


def expected_path(folder, name):
    return folder / "expected" / f"{name.replace('/', '_')}.json"


def trials_of(front):
    """A study's trials, less the column that later trials change."""
    return front.tables["trials"]["table"].drop(columns="on_front")


def store(folder):
    """Make every run in the current folder, and copy it to `folder` with what it gives."""
    write_inputs()
    for name, run in RUNS.items():
        if callable(run.make):
            run.make(run.data.market()).save(name)
        elif run.make:
            result = command(f"{run.make.format(run.data)} --out {name}")
            assert result.exit_code == 0, result.output
        ignored = shutil.ignore_patterns("*.csv", "*.html", "chosen")
        shutil.copytree(name, folder / name, ignore=ignored)
        expected = {"results": run.kind.results(run.kind.load(name), run.data)}
        if name not in WRONG_ORDERS:
            expected["orders"] = {line: orders_of(name, line) for line in run.order_arguments()}
        write_record(expected_path(folder, name), expected)
    command(f"{STUDY_COMMAND} --trials 4 --out study")
    for study, resumed in (("bowl", "tuned_function"), ("portfolio", "study")):
        shutil.copy(f"{study}.db", folder)
        write_record(expected_path(folder, f"{study}.db"), trials_of(mofin.Front.load(resumed)))


if __name__ == "__main__":
    destination = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        store(destination)
