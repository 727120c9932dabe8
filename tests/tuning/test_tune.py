import logging
import os
import random

import numpy as np
import optuna
import pandas as pd
import pytest

import mofin
from benchmarks import tuning as benchmark
from mofin.backtesting import deflated_sharpes, overfitting_probability
from mofin.core import NoteKind
from mofin.tuning import METHODS, TuningRecord, parameters_of, tune

SPACE = {"x": (0.0, 1.0), "n": (1, 9)}
AIMS = {"gain": "max", "pain": "min"}


def toy(x, n):
    return {"gain": x - (n - 4) ** 2 / 50, "pain": x**2}


def trials_of(front):
    return front.tables["trials"]["table"]


@pytest.mark.parametrize("method", METHODS)
def test_the_front_is_the_undominated_trials_and_nothing_global_changes(method, capfd):
    def globals_now():
        legacy = np.random.get_state()[1].tolist()  # noqa: NPY002
        return legacy, random.getstate(), logging.getLogger("optuna").level

    before = globals_now()
    front = tune(toy, SPACE, AIMS, method=method, trials=14)
    assert globals_now() == before
    assert capfd.readouterr() == ("", "")
    table = trials_of(front)
    unbeaten = [
        t.trial for t in table.itertuples() if table.query("gain > @t.gain & pain <= @t.pain").empty
    ]
    assert len(table) == 14
    assert sorted(front.details["trial"]) == unbeaten
    for row in front.scores.index:
        assert toy(**parameters_of(front, row)) == front.scores.loc[row].to_dict()
    assert type(front.choose()["n"]) is int


@pytest.mark.parametrize("method", METHODS)
def test_a_small_space_is_tried_once_and_no_more(method):
    calls = []

    def function(flag, n):
        calls.append((repr(flag), n))
        return {"gain": n, "pain": n + bool(flag)}

    front = tune(function, {"flag": [None, True, 1, "a"], "n": (1, 3)}, AIMS, method=method)
    assert len(calls) == len(set(calls)) == 12
    assert "Every setting was tried" in front.notes[-1]


def test_any_optuna_sampler():
    grid = optuna.samplers.GridSampler({"x": [0.25, 0.5], "n": [2, 4]})
    table = trials_of(tune(toy, SPACE, AIMS, method=grid, trials=4))
    assert set(zip(table.x, table.n, strict=True)) == {(0.25, 2), (0.25, 4), (0.5, 2), (0.5, 4)}


def test_parameters_keep_their_types_through_saving(tmp_path):
    space = {
        "rate": (1e-4, 1e-1, "log"),
        "size": (1, 1000, "log"),
        "error": [None, False, "=<b>", 2.5],
        "layers": [(8,), (8, 8)],
        "rule": [min, max],
    }
    calls = []

    def function(**keywords):
        calls.append(keywords)
        return {"gain": keywords["rate"], "pain": keywords["rate"]}

    front = tune(function, space, AIMS, trials=8)
    assert sum(call["rate"] < 10**-2.5 for call in calls) == 4
    front.save(tmp_path)
    loaded = mofin.Front.load(tmp_path)
    pd.testing.assert_frame_equal(loaded.solutions, front.solutions)
    for row, number in front.details["trial"].items():
        assert repr(parameters_of(front, row)) == repr(calls[number])
        assert repr(parameters_of(loaded, row, space)) == repr(calls[number])
    with pytest.raises(ValueError, match="Pass the space too"):
        parameters_of(loaded, 0)
    assert "=<b>" not in loaded.report(tmp_path / "page.html").read_text()

    del space["rule"]
    calls.clear()
    tune(function, space, AIMS, trials=1).save(tmp_path)
    assert repr(parameters_of(mofin.Front.load(tmp_path), 0)) == repr(calls[0])


def test_failures_are_recorded_and_the_search_learns_to_avoid_them():
    def function(x, n):
        if x > 0.75:
            raise RuntimeError("too far")
        return toy(x, n) | ({"gain": np.nan} if x > 0.5 else {})

    front = tune(function, SPACE, AIMS, trials=28)
    table = trials_of(front)
    expected = np.select(
        [table.x > 0.75, table.x > 0.5], ["RuntimeError: too far", "gain is nan"], ""
    )
    assert table["error"].tolist() == expected.tolist()
    assert (table.x[8:] > 0.5).mean() < 0.4
    assert "trials failed" in front.notes[0]


def test_if_all_fail_the_first_error_is_shown():
    with pytest.raises(mofin.MofinError, match=r"10 in all.*ZeroDivisionError"):
        tune(lambda x, n: 1 / 0, SPACE, AIMS, trials=10)
    with pytest.raises(ValueError, match=r"4 in all.*Did you mean 'gain'"):
        tune(toy, SPACE, {"gian": "max", "pain": "min"})


def test_ctrl_c_gives_the_front_so_far():
    lives = list(range(6))

    def function(x, n):
        if not lives:
            raise KeyboardInterrupt
        lives.pop()
        return toy(x, n)

    front = tune(function, SPACE, AIMS)
    assert front.notes == ["Interrupted after 6 of 40 trials."]
    assert front.notes[0].kind is NoteKind.EVENT
    assert TuningRecord.of(front).interrupted
    with pytest.raises(KeyboardInterrupt):
        tune(function, SPACE, AIMS)


@pytest.mark.parametrize("method", ["ehvi", "parego"])
def test_worst_steers_the_search(method):
    table = trials_of(tune(toy, SPACE, AIMS, method=method, trials=20, worst={"pain": 0.09}))
    assert (table.pain[8:] < 0.1).mean() > 0.7
    front = tune(toy, SPACE, AIMS, method=method, trials=12, worst={"gain": 5})
    assert "No trial meets" in front.notes[0]
    assert not front.details["meets_worst"].any()


def test_backtests_are_judged_over_all_trials_on_common_bars(tmp_path):
    market, results = mofin.load("sample:stocks").between("2019", "2019"), []

    def momentum(lookback):
        ranks = market.close.pct_change(lookback).rank(axis=1, ascending=False)
        results.append(mofin.backtest(market, ((ranks <= 3) / 3).iloc[lookback::21]))
        return results[-1]

    for trials in (3, 6):
        space, storage = {"lookback": (5, 60)}, tmp_path / "study.db"
        front = tune(momentum, space, ["sharpe", "cvar:0.99"], trials=trials, storage=storage)
    common = pd.concat([result.returns for result in results], axis=1, sort=True).dropna()
    excess, best = common.to_numpy().T, front.details["trial"].tolist()
    assert len(results) == 6
    assert front.scores["sharpe"].tolist() == [results[i].summary()["sharpe"] for i in best]
    assert (front.scores["cvar:0.99"] > [results[i].summary()["cvar"] for i in best]).all()
    assert front.returns.index.equals(common.index)
    np.testing.assert_array_equal(front.returns.T, excess[best])
    deflated = np.array(deflated_sharpes(excess, 6))
    np.testing.assert_allclose(front.details["deflated_sharpe"], deflated[best])
    chance = overfitting_probability(excess)
    assert front.facts["Probability of overfitting"] == f"{chance:.0%}"
    assert f"{len(common)} days common to all" in front.notes[-1]
    front.save(tmp_path / "front")
    loaded = mofin.Front.load(tmp_path / "front")
    assert [note.kind for note in loaded.notes[-2:]] == [NoteKind.HINDSIGHT, NoteKind.METHOD]
    assert loaded.notes[:-2] == results[0].notes
    assert market.notes[0] in loaded.notes
    assert TuningRecord.of(loaded).overfitting_probability == chance


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"space": {}}, "1 to 100 parameters"),
        ({"space": {"x": (2, 1)}}, "from low to high"),
        ({"space": {"x": (0.0, 1.0, "log")}}, "above zero"),
        ({"space": {"x": ("ols", "kalman")}}, "list of values"),
        ({"space": {"x": []}}, "is empty"),
        ({"space": {"x": [1, 1]}}, "twice"),
        ({"objectives": ["gain", "pain"]}, "give directions"),
        ({"objectives": {"gain": "max"}}, "2 to 10"),
        ({"objectives": {"gain": "up", "pain": "min"}}, "Unknown direction"),
        ({"worst": {"gian": 0}}, "Did you mean 'gain'"),
        ({"method": "evhi"}, "Did you mean 'ehvi'"),
        ({"method": 3}, "Optuna sampler"),
        ({"trials": 0}, "at least 1"),
        ({"about": object()}, "must be JSON"),
    ],
)
def test_bad_arguments(change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        tune(toy, **{"space": SPACE, "objectives": AIMS} | change)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["ehvi", "motpe"])
def test_any_n_jobs_gives_the_same_trials(method):
    def function(x, n):
        return {"gain": x * n, "pain": x**2 + n}

    one, two = (tune(function, SPACE, AIMS, method=method, trials=14, n_jobs=n) for n in (1, 2))
    pd.testing.assert_frame_equal(trials_of(one), trials_of(two), check_exact=True)


@pytest.mark.slow
@pytest.mark.parametrize(("method", "least"), [("ehvi", 56.3), ("parego", 50)])
def test_branin_currin_nears_its_greatest_hypervolume(method, least):
    problem = benchmark.PROBLEMS["Branin-Currin"]
    fronts = [benchmark.ours(method)(problem, seed) for seed in range(3)]
    volumes = [benchmark.moocore.hypervolume(x, ref=problem.reference) for x in fronts]
    assert least < np.mean(volumes) < 59.36


@pytest.mark.slow
def test_ten_objectives():
    aims = {f"f{j}": "min" for j in range(10)}

    def function(x, y):
        return {f"f{j}": (x - np.cos(j)) ** 2 + (y - np.sin(j)) ** 2 for j in range(10)}

    table = trials_of(tune(function, dict.fromkeys("xy", (-4.0, 4.0)), aims, trials=28))
    # Only points within the unit circle, a twentieth of the space, are efficient.
    assert (np.hypot(table.x, table.y)[12:] < 1.2).mean() > 0.6


def test_the_choice_keeps_within_the_worst_scores():
    def line(x):
        return {"gain": x**0.5, "pain": x}

    aims = {"gain": "max", "pain": "min"}
    front = mofin.tune(line, {"x": [0.0, 0.1, 0.25, 1.0]}, aims, worst={"pain": 0.2})
    assert (len(front), front.choose()["x"], front.choose("gain")["x"]) == (4, 0.1, 0.1)
    assert front.choose("gain", limits={"pain": 1})["x"] == 1


def test_a_trial_that_kills_its_worker_is_recorded_and_the_rest_go_on():
    def crashing(x):
        return os._exit(1) if x == 2 else {"a": x, "b": -x}

    front = mofin.tune(crashing, {"x": [1, 2, 3]}, {"a": "min", "b": "min"}, n_jobs=2)
    assert front.solutions["x"].tolist() == [1, 3]
    assert "Its process died" in front.notes[0]


def test_the_front_repeats_the_cautions_of_your_own_strategy(stocks):
    class Tipped(mofin.Strategy):
        def fit(self, past):
            return {"KO": 1.0}

        def cautions(self):
            return ["KO was a tip."]

    def trial(every):
        return mofin.backtest(stocks, Tipped(every=every), start="2022")

    front = mofin.tune(trial, {"every": [20, 60]}, "sharpe,max_drawdown", trials=2)
    assert front.notes.count("KO was a tip.") == 1
