import gzip
import json

import numpy as np
import pytest
import requests

from mofin import DataError, download


def test_a_covered_request_makes_no_call(yahoo):
    yahoo.add("A", np.linspace(1, 2, 60) / 3, start="2024-01-01")
    fetched = download("A", "2024")
    yahoo.wait("4h")
    assert download("A", "2024").fingerprint() == fetched.fingerprint()
    yahoo.wait("400D")
    assert len(download("a", "2024-02", "2024-02")) == 21
    assert len(download("A", "2024-02", "2024-02", interval="1wk")) == 4
    assert yahoo.asked == ["A"]


def test_a_split_replaces_the_whole_history(yahoo):
    yahoo.add("A", [100] * 7)
    download("A", "2024-03-04")
    yahoo.wait("2D")
    yahoo.add("A", [50] * 9)
    assert download("A", "2024-03-12").close["A"].tolist() == [50] * 3
    assert download("A", "2024-03-04").close["A"].tolist() == [50] * 9
    assert yahoo.asked == ["A", "A"]


def test_an_earlier_start_or_a_refresh_fetches_again(yahoo):
    yahoo.add("A", [1, 2, 3, 4])
    download("A", "2024-03-07")
    assert download("A", "2024-03-04").close["A"].tolist() == [1, 2, 3, 4]
    yahoo.add("A", [5, 6, 7, 8])
    assert download("A", "2024-03-04", "2024-03-05", refresh=True).close["A"].tolist() == [5, 6]


def test_an_outage_serves_a_stale_cache_and_says_how_old(yahoo):
    yahoo.add("A", [1, 2, 3])
    download("A", "2024")
    yahoo.wait("3D 2h")
    yahoo.failure = requests.ConnectionError()
    market = download("A", "2024")
    assert market.close["A"].tolist() == [1, 2, 3]
    assert market.notes == (
        "Yahoo is unavailable (the connection failed with ConnectionError), so A came from a "
        "stale cache, 3 days old (2024-03-13 15:00 UTC). Later bars are missing.",
    )
    with pytest.raises(DataError, match="cache does not hold this period for A"):
        download("A", "2023")
    with pytest.raises(DataError, match=r"No 1d prices .* stale cache"):
        download("A", "2024-03-14")


def test_offline_never_calls(yahoo):
    yahoo.add("A", [1, 2, 3])
    download("A")
    assert download("A", offline=True).notes == ()
    yahoo.wait("7h")
    assert "offline, so A came from a stale cache, 7 hours" in download("A", offline=True).notes[0]
    with pytest.raises(DataError, match="offline, and the cache does not hold this period for B"):
        download("A B", offline=True)
    assert yahoo.asked == ["A"]


def test_the_cache_keeps_intraday_bars_that_yahoo_no_longer_serves(yahoo):
    yahoo.add("A", [1, 2, 3], "2024-03-12 09:30", "1min", "1m")
    download("A", interval="1m")
    yahoo.wait("30D")
    assert len(download("A", "2024-03-12", "2024-03-12", interval="1m")) == 3


def in_another_format(content):
    return gzip.compress(json.dumps(json.loads(gzip.decompress(content)) | {"format": 2}).encode())


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-9],
        lambda content: content[:60] + bytes([content[60] ^ 1]) + content[61:],
        lambda content: gzip.compress(b"[]"),
        in_another_format,
    ],
)
def test_a_damaged_entry_is_fetched_again(yahoo, tmp_path, damage):
    yahoo.add("A", [1, 2])
    download("A", cache=tmp_path)
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    for _ in ("fetched", "cached"):
        assert download("A", cache=tmp_path).close["A"].tolist() == [1, 2]
    assert yahoo.asked == ["A", "A"]


def test_odd_tickers_reach_yahoo_intact_and_get_a_file_each(yahoo, tmp_path):
    tickers = ["^GSPC", "GSPC", "EURUSD=X", "EURUSD_X", "BRK-B", "BRK.B", "CON", "M&M.NS"]
    for price, ticker in enumerate(tickers, 1):
        yahoo.add(ticker, [price, price])
    download(tickers, cache=tmp_path)
    assert sorted(yahoo.asked) == sorted(tickers)
    names = {path.name.lower() for path in tmp_path.iterdir()}
    assert len(names) == 8
    assert {"yahoo-1d-con.json.gz", "yahoo-1d-%5egspc.json.gz"} < names
    assert download(tickers, cache=tmp_path, offline=True).close.iloc[0].tolist() == [*range(1, 9)]


def test_the_cache_can_be_moved_or_turned_off(yahoo, tmp_path, monkeypatch):
    monkeypatch.setenv("MOFIN_CACHE", str(tmp_path))
    yahoo.add("A", [1, 2])
    download("A", cache=False)
    assert not list(tmp_path.iterdir())
    download("A")
    assert [path.name for path in tmp_path.iterdir()] == ["yahoo-1d-A.json.gz"]
    download("A", cache=False)
    assert yahoo.asked == ["A"] * 3
    with pytest.raises(DataError, match="Cannot write to the cache"):
        download("A", cache=tmp_path / "yahoo-1d-A.json.gz")


def test_a_default_folder_that_cannot_be_written_is_done_without(yahoo, tmp_path, monkeypatch):
    (tmp_path / "home").write_text("a file")
    monkeypatch.delenv("MOFIN_CACHE", raising=False)
    monkeypatch.setattr("platformdirs.user_cache_dir", lambda name: tmp_path / "home" / name)
    yahoo.add("A", [1, 2])
    assert download("A").close["A"].tolist() == [1, 2]
