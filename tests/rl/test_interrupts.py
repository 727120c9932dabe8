"""Ctrl-C keeps what has finished."""

import os
import signal
import subprocess
import sys
import time

import pytest

import mofin
from mofin.rl import Agent, _frontier, finishing, frontier
from mofin.rl.interrupts import plain_interrupts
from mofin.workflows import train_best_of_seeds

BRIEF = {"steps": 20_000, "short": True, "window": 3}
# The first seed never ends, so the second's result is still waiting its turn at the Ctrl-C.
OUT_OF_TURN = """
import pathlib, sys, time
import mofin
from mofin.market.synthetic import autoregressive

def train_one(seed):
    if seed != 1:
        pathlib.Path(sys.argv[1], str(seed)).touch()
        time.sleep(600)
    return mofin.rl.train(autoregressive(400), method="direct", steps=1, seed=seed)

trainings = mofin.rl.train_several(train_one, 3, n_jobs=2)
print([agent.config.seed for agent in trainings.agents.values()], *trainings.notes)
"""


def interrupt_training(monkeypatch, finished):
    calls = []

    def train(*arguments, **options):
        calls.append(options)
        if len(calls) > finished:
            raise KeyboardInterrupt
        return mofin.rl.train(*arguments, **options)

    monkeypatch.setattr(_frontier, "train", train)


@pytest.mark.slow
def test_a_front_keeps_the_seeds_that_finished(market, monkeypatch):
    whole = frontier(market, points=3, seeds=2, **BRIEF)
    interrupt_training(monkeypatch, 2)
    front = frontier(market, points=3, seeds=4, **BRIEF)
    assert front.notes[0] == "Interrupted after 2 of 4 trainings. Those are kept."
    assert front.scores.equals(whole.scores)


@pytest.mark.parametrize("finished", [1, 4])
def test_a_front_keeps_the_preferences_that_finished(market, monkeypatch, tmp_path, finished):
    interrupt_training(monkeypatch, finished)
    frontier(market, conditioned=False, points=3, seeds=2, **BRIEF).save(tmp_path)
    front = mofin.Front.load(tmp_path)
    assert f"after {finished} of 6" in front.notes[0]
    for row, preference in front.solutions.iterrows():
        assert Agent.from_front(front, row).preference == pytest.approx(preference.tolist())
    front.report(tmp_path / "page.html")


def test_with_nothing_to_keep_it_is_raised(market, monkeypatch):
    interrupt_training(monkeypatch, 0)
    with pytest.raises(KeyboardInterrupt):
        frontier(market, seeds=2, **BRIEF)


def test_slow_static_portfolios_can_be_skipped(market):
    front = frontier(market, portfolios=lambda _: signal.raise_signal(signal.SIGINT), **BRIEF)
    assert "static portfolios, which are left out" in front.notes[0]


def test_judging_is_finished(market, monkeypatch, capsys):
    def pressed_before(function):
        def call(*arguments, **options):
            signal.raise_signal(signal.SIGINT)
            return function(*arguments, **options)

        return call

    monkeypatch.setattr(_frontier, "select_front", pressed_before(_frontier.select_front))
    monkeypatch.setattr(Agent, "test", pressed_before(Agent.test))
    assert len(frontier(market, **BRIEF))
    assert train_best_of_seeds(market, seeds=1, method="direct", **BRIEF).agent
    assert capsys.readouterr().err.count("Ctrl-C again") == 2


def test_a_second_press_abandons_it():
    with finishing():
        signal.raise_signal(signal.SIGINT)
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)


def test_it_is_recognised_inside_an_error_of_compiled_code():
    with pytest.raises(KeyboardInterrupt), plain_interrupts():
        raise SystemError from KeyboardInterrupt()


@pytest.mark.slow
def test_a_real_signal_keeps_what_another_process_finished_out_of_turn(tmp_path):
    command = [sys.executable, "-c", OUT_OF_TURN, str(tmp_path)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as run:
        deadline = time.monotonic() + 200
        while not (tmp_path / "2").exists() and run.poll() is None and time.monotonic() < deadline:
            time.sleep(0.2)
        os.killpg(run.pid, signal.SIGINT)
        printed, _ = run.communicate(timeout=60)
    assert printed == "[1] Interrupted after 1 of 3 trainings. Those are kept.\n"


@pytest.fixture(autouse=True)
def ctrl_c_is_heard():
    """A shell starts its background jobs with it ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
