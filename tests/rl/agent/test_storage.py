import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest

import mofin
from mofin.core import NoteKind, kind_of
from mofin.rl import Agent, AgentBacktest, Outcome, train
from mofin.rl.agent.migrations import agent_from_version_1
from mofin.rl.agent.storage import AGENT_FORMAT
from mofin.rl.calibration import CompromiseCalibration, LinearCalibration

RELEASED = Path(__file__).parents[2] / "compatibility" / "format_1"


def released_settings(name):
    return json.loads((RELEASED / name / "agent.json").read_text())["values"]["settings"]


@pytest.mark.parametrize(
    ("name", "calibration"),
    [
        ("agent_ppo", LinearCalibration),
        ("agent_dqn", LinearCalibration),
        ("agent_lstm", CompromiseCalibration),
        ("agent_conditioned", CompromiseCalibration),
    ],
)
def test_a_released_agent_keeps_its_settings_also_when_saved_again(name, calibration, tmp_path):
    settings = released_settings(name)
    released = Agent.load(RELEASED / name)
    released.save(tmp_path)
    again = Agent.load(tmp_path)
    for agent in (released, again):
        assert type(agent.calibration) is calibration
        assert agent.calibration.ranges.tolist() == settings["ranges"]
        assert agent.config.method.name == settings["method"]
        assert agent.config.network.name == settings["network"]
        assert agent.config.costs == mofin.Costs(**settings["costs"])
        assert agent.discount == settings.get("discount")
    observations = np.random.default_rng(0).normal(size=(70, len(again.network.layers[0]) - 1))
    np.testing.assert_array_equal(again.network(observations), released.network(observations))
    assert again.files() == released.files()


def test_version_1_gives_up_its_outcome_its_interruption_and_its_first_preference():
    old = AGENT_FORMAT._replace(version=1).load(RELEASED / "agent_conditioned", dict)
    old["settings"] |= {"history_preference": [0.5, 0.5], "preference": [0.9, 0.1]}
    old["settings"]["interrupted"] = True
    old["notes"] = [
        "Training was interrupted after 20,480 of 400,000 steps.",
        "The agent holds a constant mix: nothing that it learnt beat that on validation bars.",
    ]
    agent = Agent._from_content(agent_from_version_1(old), [])
    assert agent.outcome is Outcome.CONSTANT
    assert agent.interrupted
    assert agent.notes == [old["notes"][0], *Outcome.CONSTANT.notes("The agent")]
    assert agent.preference == (0.9, 0.1)
    assert agent.config.preference == (0.5, 0.5)


def test_a_released_backtest_still_draws_its_learning_curves(tmp_path):
    page = AgentBacktest.load(RELEASED / "agent_backtest").report(tmp_path / "page.html")
    assert "Learning: variance" in page.read_text()
    assert "Its value over the whole period." in page.read_text()


def test_an_agent_of_a_later_version_inside_a_front_is_refused():
    front = mofin.Front.load(RELEASED / "agent_frontier")
    front.attachments["agents"][0]["version"] = 3
    with pytest.raises(mofin.DataError, match="format version 3.*Upgrade mofin"):
        Agent.from_front(front, 0)


def test_another_preference_changes_neither_the_configuration_nor_the_first_agent(market, tmp_path):
    agent = train(market, method="direct", conditioned=True, steps=1)
    agent.with_preference([9, 1]).save(tmp_path)
    bold = Agent.load(tmp_path)
    assert bold.preference == (0.9, 0.1)
    assert bold.config == agent.config
    assert agent.preference == agent.config.preference == (0.5, 0.5)
    assert "The learning curves are those of the preference 50%, 50%." in bold.test(market).notes
    with pytest.raises(dataclasses.FrozenInstanceError):
        agent.config.delay = 0


def test_a_dropped_ticker_is_noted_and_the_note_keeps_its_kind(market, tmp_path):
    prices = market.close.copy()
    prices.iloc[:500, 0] = np.nan
    train(mofin.load(prices, missing="drop"), method="direct", network="mlp", steps=1).save(
        tmp_path
    )
    note = Agent.load(tmp_path).notes[0]
    assert note == "Dropped for too short a history: S1."
    assert kind_of(note) is NoteKind.EXCLUSION
