import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

import mofin
from mofin.backtesting import DataSettings
from mofin.workflows import RunRecord, save_front
from tests.helpers import random_prices

RELEASED = Path(__file__).parents[2] / "compatibility" / "format_1"


@pytest.fixture
def market():
    return mofin.load(random_prices(), risk_free=0.02, benchmark="S1", periods_per_year=250)


@pytest.fixture
def folder(market, tmp_path):
    front = mofin.frontier(market, points=4)
    arguments = {"points": np.int64(4), "file": Path("prices.csv")}
    page = save_front(tmp_path, front, RunRecord.of(market, arguments, seed=7), chosen=2)
    assert page == tmp_path / "report.html"
    return tmp_path


def test_a_run_s_provenance_is_read_back(market, folder):
    record = RunRecord.load(folder)
    assert record.arguments == {"points": 4, "file": "prices.csv"}
    assert (record.command, record.seed, record.chosen_row) == (None, 7, 2)
    assert record.versions["mofin"] == mofin.__version__
    assert record.versions["numpy"] == np.__version__
    assert record.data_hash == market.fingerprint()
    assert record.data_settings == DataSettings(0.02, "S1", 250)
    assert record.result_hash == hashlib.sha256((folder / "front.json").read_bytes()).hexdigest()


def test_the_keys_of_the_format(folder):
    saved = json.loads((folder / "run.json").read_text())
    assert (saved["format"], saved["format_version"]) == ("mofin run", 2)
    assert set(saved) - {"format", "format_version"} == {
        *("command", "arguments", "seed", "versions", "data_hash", "data_settings"),
        *("followed_run", "chosen", "result", "agent"),
    }


def test_records_of_version_1_open():
    record = RunRecord.load(RELEASED / "command_rebalance")
    assert (record.command, record.arguments["slippage_bps"]) == ("backtest", 20)
    assert record.data_settings == DataSettings(risk_free=0.03, benchmark="XOM")
    assert RunRecord.load(RELEASED / "command_evaluate").followed_run == Path("agent_conditioned")


def test_a_rate_of_version_1_may_be_a_ticker(tmp_path):
    saved = json.loads((RELEASED / "command_rebalance" / "run.json").read_text())
    saved["arguments"]["risk_free"] = "^IRX"
    (tmp_path / "run.json").write_text(json.dumps(saved))
    assert RunRecord.load(tmp_path).data_settings.risk_free == "^IRX"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "run.json is missing"),
        ("{", "is damaged"),
        ("[]", "is damaged"),
        ('{"format_version": 2}', "is damaged"),
        ('{"format_version": 3}', "Upgrade mofin"),
    ],
)
def test_a_record_that_cannot_be_read_says_why(tmp_path, content, message):
    if content is not None:
        (tmp_path / "run.json").write_text(content)
    with pytest.raises(mofin.DataError, match=message):
        RunRecord.load(tmp_path)
