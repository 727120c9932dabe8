import subprocess
import sys

import pandas as pd
import pytest

import mofin
from mofin.workflows import RunRecord, SavedRun, save_backtest, train_best_of_seeds

QUICK = {"method": "direct", "short": True, "steps": 20_000, "window": 3}


def test_validation_picks_among_the_agents_that_each_seed_gives(market, tmp_path):
    options = QUICK | {"method": "ppo"}  # whose seeds differ
    best = train_best_of_seeds(market, seeds=3, seed=5, capital=5000, folder=tmp_path, **options)
    table = best.seeds.set_index("seed")
    assert table.index.tolist() == [5, 6, 7]
    assert table["validation utility"].is_unique
    seed = int(table["validation utility"].idxmax())
    alone = mofin.rl.train(market, seed=seed, **options).test(market, capital=5000)
    pd.testing.assert_series_equal(best.result.equity, alone.equity)
    assert best.agent.config.seed == mofin.rl.Agent.load(tmp_path).config.seed == seed


def test_a_run_that_is_saved_with_its_agent_follows_the_agent(market, tmp_path):
    best = train_best_of_seeds(market, seeds=1, **QUICK)
    assert best.seeds is None
    save_backtest(tmp_path, best.result, RunRecord.of(market, QUICK), agent=best.agent)
    run = SavedRun.open(tmp_path)
    assert run.record.arguments == QUICK
    pd.testing.assert_series_equal(run.evaluate(market).equity, best.result.equity)


def test_ctrl_c_between_seeds_keeps_those_that_finished(market, monkeypatch):
    train = mofin.rl.train

    def until_seed_2(*arguments, seed, **options):
        if seed == 2:
            raise KeyboardInterrupt
        return train(*arguments, seed=seed, **options)

    monkeypatch.setattr(mofin.rl, "train", until_seed_2)
    assert train_best_of_seeds(market, seeds=4, **QUICK).seeds["seed"].tolist() == [0, 1]
    with pytest.raises(KeyboardInterrupt):
        train_best_of_seeds(market, seed=2, **QUICK)


def test_mistakes(market):
    with pytest.raises(ValueError, match="seeds must be at least 1"):
        train_best_of_seeds(market, seeds=0)
    with pytest.raises(ValueError, match=r"100 trainings .* GB"):
        train_best_of_seeds(market, seeds=100, window=100_000)


def test_workflows_import_without_the_extra_and_ask_for_it_when_they_need_it():
    code = (
        "import sys; sys.modules['torch'] = None; from mofin.workflows import *; print('imported');"
        "train_best_of_seeds(None)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "imported\n"
    assert ".[rl]" in done.stderr
