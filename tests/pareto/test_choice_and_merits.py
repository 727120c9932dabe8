import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin import Front, InfeasibleError
from mofin.core import digest, store, write_files
from mofin.pareto import AGENT, BASKET, PORTFOLIO, SETTING, Axis, preference_weights

RELEASED = Path(__file__).parents[1] / "compatibility" / "format_1"


def curve(kind=PORTFOLIO, names=("return", "variance")):
    steps = np.linspace(0, 1, 11)
    scores = pd.DataFrame(dict(zip(names, (steps, steps**2), strict=True)))
    axes = [Axis(names[0], "max"), Axis(names[1], "min")]
    return Front(scores, pd.DataFrame({"A": steps, "B": 1 - steps}), axes, kind=kind)


@pytest.mark.parametrize(
    ("preference", "shares"),
    [
        (None, [1 / 3, 1 / 3, 1 / 3]),
        ({"cvar": 0.1}, [0.45, 0.1, 0.45]),
        ({"cvar": 0}, [0.5, 0, 0.5]),
        ({"return": 1}, [1, 0, 0]),
        ({"return": 1, "cvar:0.99": 3}, [0.25, 0.75, 0]),
        ({"return": 0.1, "cvar": 0.1, "mad": 0.2}, [0.25, 0.25, 0.5]),
        ([2, 1, 1], [0.5, 0.25, 0.25]),
    ],
)
def test_a_preference_is_shares(preference, shares):
    assert preference_weights(preference, ["return", "cvar:0.99", "mad"]) == pytest.approx(shares)


def test_a_preference_names_an_objective_once():
    with pytest.raises(ValueError, match="twice"):
        preference_weights({"cvar": 1, "cvar:0.99": 2}, ["return", "cvar:0.99"])


@pytest.mark.parametrize("kind", [PORTFOLIO, BASKET, AGENT, SETTING], ids=repr)
def test_every_front_reads_a_preference_alike(kind):
    # The greater of 0.9 (1 − x) and 0.1 x² is least at x = 0.9.
    assert curve(kind).choose(preference={"variance": 0.1}).name == 9


@pytest.mark.parametrize("name", ["weighted", "knee", "gini", "tchebycheff", "goals"])
@pytest.mark.parametrize(("kind", "default"), [(PORTFOLIO, 5), (AGENT, 6)], ids=repr)
def test_an_objective_may_have_a_rule_s_name(name, kind, default):
    front = curve(kind, (name, "variance"))
    assert front.choose(name).name == 10
    assert front.choose().name == default


def test_with_a_preference_the_name_is_the_rule_s():
    front = curve(names=("weighted", "variance"))
    assert front.choose("weighted", preference={"variance": 0.5}).name == 5


def test_the_choice_survives_saving_again(tmp_path):
    front = curve()
    front.save(tmp_path, chosen=front.choose("variance"))
    Front.load(tmp_path).save(tmp_path)
    (tmp_path / "chosen.csv").unlink()
    loaded = Front.load(tmp_path)
    assert (front.chosen, loaded.chosen, loaded.chosen_solution().name) == (None, 0, 0)
    assert loaded.page().blocks[1].selected == 0
    front.save(tmp_path)
    assert Front.load(tmp_path).chosen is None
    with pytest.raises(ValueError, match="no row 11"):
        front.save(tmp_path, chosen=11)


@pytest.fixture
def released(tmp_path):
    """A version 1 run that chose row 0, with the chosen.csv that was saved beside it."""
    folder = Path(shutil.copytree(RELEASED / "command_frontier_with_holdout", tmp_path / "run"))
    weights = Front.load(folder).solutions.loc[0]
    rows = "".join(f"{ticker},{weight!r}\n" for ticker, weight in weights.to_dict().items())
    (folder / "chosen.csv").write_text(f"ticker,weight\n{rows}", newline="\n")
    entries = [f"{digest(path.read_bytes())} {path.name}" for path in folder.glob("[!.]*")]
    (folder / ".mofin-files").write_text(json.dumps({"front": entries}))
    return folder


@pytest.mark.parametrize("lost", ["run.json", "chosen.csv", ".mofin-files"])
@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_a_version_1_choice_is_recovered(released, tmp_path, lost, ending):
    (released / lost).unlink()
    for path in [*released.glob("*.json"), *released.glob("*.csv")]:
        path.write_bytes(path.read_bytes().replace(b"\n", ending))
    Front.load(released).save(tmp_path / "again")
    front = Front.load(tmp_path / "again")
    assert front.chosen == 0 != front.choose().name


def test_a_damaged_record_does_not_lose_the_choice(released):
    (released / "run.json").write_text("{")
    assert Front.load(released).chosen == 0


@pytest.mark.parametrize("lost", ["run.json", "chosen.csv"])
def test_an_earlier_front_s_choice_is_not_taken(released, lost):
    for path in (RELEASED / "command_frontier_with_score").glob("front*"):
        shutil.copy(path, released)
    (released / lost).unlink()
    assert Front.load(released).chosen is None


@pytest.fixture
def losers():
    """Both lose 5% a year. CALM has 10% volatility and WILD 40%, and they are uncorrelated."""
    tickers = ["CALM", "WILD"]
    covariance = pd.DataFrame(np.diag([0.1**2, 0.4**2]), tickers, tickers)
    return mofin.Moments(pd.Series(-0.05, tickers), covariance)


@pytest.mark.parametrize("other", ["volatility", "concentration"])
def test_the_best_losing_ratio_is_not_the_riskiest(losers, other, tmp_path):
    mofin.frontier(losers, ["sharpe", other], points=10).save(tmp_path)
    front = Front.load(tmp_path)
    # The least variance has weights in the ratio 16 to 1.
    volatility = (1 / 0.1**2 + 1 / 0.4**2) ** -0.5
    for best in (front.choose("sharpe"), front.choose(goals={"sharpe": 1})):
        assert best["WILD"] == pytest.approx(1 / 17, abs=1e-3)
        assert front.scores.loc[best.name, "sharpe"] == pytest.approx(-0.05 / volatility, rel=1e-4)
    assert front.solutions["WILD"].max() < 0.51
    assert any("No portfolio on this front beats cash" in note for note in front.notes)


def test_limits_and_vetoes_read_the_true_ratio():
    scores = pd.DataFrame({"sharpe": [-0.5, -0.125], "other": [0.0, 1.0]})
    front = Front(scores, scores, [Axis("sharpe", "max"), Axis("other", "max")])
    front.rank_by(np.array([[-0.005, 0], [-0.02, 1]]))
    assert front.choose("sharpe").name == 0
    assert front.choose("sharpe", limits={"sharpe": -0.2}).name == 1
    assert front.choose(goals={"sharpe": (0, 0, None, 0.2)}).name == 1
    with pytest.raises(InfeasibleError, match=r"-0\.5 to -0\.125"):
        front.choose(limits={"sharpe": -0.1})


@pytest.mark.parametrize("ratio", ["sharpe", "sortino"])
def test_a_walk_forward_among_losers_holds_the_calm_one(ratio):
    calm, wild = np.tile([[0.005, -0.005, 0.005, -0.005], [0.03, 0.03, -0.03, -0.03]], 20)
    returns = pd.DataFrame({"CALM": calm, "WILD": wild}, pd.bdate_range("2020", periods=80)) - 0.002
    once = {"lookback": 60, "every": "never", "effort": 0.1, "estimates": "historical"}
    strategy = mofin.portfolio.Rebalance([ratio, "concentration"], choose=ratio, **once)
    result = mofin.backtest(100 * (1 + returns).cumprod(), strategy)
    assert result.weights["CALM"].iloc[-1] > 0.85


def test_a_version_1_front_is_ranked_by_its_rows_risks(tmp_path):
    scores = pd.DataFrame({"sharpe": [-0.5, -0.125], "volatility": [0.1, 0.4]})
    saved = dict.fromkeys(["baselines", "components", "returns", "baseline_returns"]) | {
        "scores": scores,
        "solutions": scores,
        "details": scores[[]],
        "objectives": [["sharpe", "max", "ratio", ""], ["volatility", "min", "fraction", ""]],
        "kind": "portfolio",
        "exact": False,
        "facts": {},
        "notes": [],
    }
    write_files(tmp_path, "front", store.Format("front", 1).encode(saved))
    assert Front.load(tmp_path).choose("sharpe").name == 0
