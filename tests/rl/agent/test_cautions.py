"""What an agent refuses, and what it passes on."""

import pandas as pd
import pytest

import mofin
from mofin.core import Note, NoteKind, kind_of
from mofin.rl import Agent, frontier, train
from tests.rl.learning import LosingStreak

SPLIT = Note("S1 may have an unadjusted split.", NoteKind.DATA)


@pytest.fixture(scope="module")
def agent(market):
    return train(market.replace(notes=[SPLIT]), method="direct", steps=1)


@pytest.mark.parametrize("size", ["W", "2B", "h"])
def test_bars_of_another_size_are_refused(market, agent, size):
    prices = market.close.set_axis(pd.date_range("2000", periods=len(market), freq=size))
    with pytest.raises(mofin.DataError, match="another length"):
        mofin.backtest(prices, agent)
    with pytest.raises(mofin.DataError, match="another length"):
        mofin.orders(prices, agent, cash=1e4)


def test_the_notes_of_its_data_reach_each_result_once(market, agent, tmp_path):
    agent.save(tmp_path)
    agent = Agent.load(tmp_path)
    assert SPLIT in agent.notes
    for data in (market, market.replace(notes=[SPLIT])):
        orders = mofin.orders(data, agent, cash=1e4)
        for notes in (agent.test(data).notes, orders.attrs["notes"]):
            assert [kind_of(note) for note in notes if SPLIT in note] == [NoteKind.DATA]
            assert len(set(notes)) == len(notes)
    assert SPLIT in agent.report(market, tmp_path / "page.html").read_text()


def test_a_front_carries_them_and_gives_the_agent_that_was_chosen(market, tmp_path):
    front = frontier(market.replace(notes=[SPLIT]), points=5, steps=20_000, short=True)
    assert SPLIT in front.notes
    assert [kind_of(note) for note in front.notes if "flatter" in note] == [NoteKind.HINDSIGHT]
    row = front.choose(preference={"variance": 0.1})
    assert row.name == front.choose(preference={"log_return": 0.9, "variance": 0.1}).name
    front.save(tmp_path, chosen=front.solutions.index[-1])
    chosen = Agent.from_front(mofin.Front.load(tmp_path))
    assert chosen.preference == pytest.approx(front.solutions.iloc[-1].tolist())


def test_a_missing_reward_is_not_called_damage(market, tmp_path):
    own = LosingStreak("streak")
    train(market, ["log_return", own], steps=1).save(tmp_path)
    with pytest.raises(mofin.DataError, match=r"^The agent observes streak"):
        Agent.load(tmp_path)
    with pytest.raises(TypeError, match="Reward objects"):
        Agent.load(tmp_path, rewards=[LosingStreak])
    assert Agent.load(tmp_path, rewards=own).env_spec.stateful_rewards == [own]


def test_a_checkpoint_is_checked_first_and_a_later_failure_keeps_the_agent(
    market, tmp_path, monkeypatch
):
    (tmp_path / "agent.json").write_text("mine")
    with pytest.raises(FileExistsError):
        train(market, steps=10**9, checkpoint=tmp_path)

    def full_disk(self, folder):
        raise OSError("No space left on device")

    monkeypatch.setattr(Agent, "save", full_disk)
    agent = train(market, method="direct", steps=1, checkpoint=tmp_path / "new")
    assert any("could not be saved" in note for note in agent.notes)
