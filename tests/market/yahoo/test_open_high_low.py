import gzip
import json

import numpy as np

from mofin import download
from tests.market.yahoo.fake import FX

# A cache file as version 0.1.0 wrote it, and the fingerprint of its market.
STORED = {
    "format": 1,
    "currency": "USD",
    "zone": None,
    "since": "2024-03-04T00:00:00",
    "pending": "2024-03-13T00:00:00",
    "fetched": "2024-03-13T15:00:00+00:00",
    "expires": "2024-03-13T20:30:00+00:00",
    "seconds": [1709510400, 1709596800, 1709683200],
    "bars": {"close": [9.0, 20.0, 30.0], "unadjusted": [10.0, 20.0, 30.0], "volume": [1000.0] * 3},
}
STORED_FINGERPRINT = "4b776a601ebbb80562e234ae21530865c34ee16195a3a30cde5580b4a8e1ab64"


def first_ticker(market):
    return [market.panels[name].iloc[:, 0].tolist() for name in ("open", "high", "low")]


def test_they_are_adjusted_converted_and_cached_with_the_close(yahoo):
    quoted = {"open": [800, 1000], "high": [1200, 1600], "low": [400, 900]}
    yahoo.add("A", [1000, 1200], adjusted=[500, 1200], currency="GBp", quoted=quoted)
    yahoo.add("GBPUSD=X", [2, 1.5], **FX)
    for offline in (False, True):
        market = download("A", currency="USD", offline=offline)
        assert market.close["A"].tolist() == [10, 18]
        assert first_ticker(market) == [[8, 15], [12, 24], [4, 13.5]]


def test_a_bad_one_is_missing_and_its_bar_stays(yahoo):
    quoted = {"open": [0, None, 3], "high": [None] * 3, "low": [-1, 2, 3]}
    yahoo.add("A", [1, 2, 3], quoted=quoted)
    market = download("A")
    assert (market.close["A"].tolist(), market.notes) == ([1, 2, 3], ())
    np.testing.assert_array_equal(market.open["A"], [np.nan, np.nan, 3])
    np.testing.assert_array_equal(market.low["A"], [np.nan, 2, 3])
    assert market.high is None


def test_a_week_has_its_first_open_and_its_extremes_unless_a_day_lacks_them(yahoo):
    quoted = {
        "open": [11, 12, 13, 14, 15, None, 12, 13, 14, 15],
        "high": [21, 29, 23, 24, 25, 21, None, 23, 24, 25],
        "low": [5, 4, 3, 4, 5, 5, 4, 2, 4, 5],
    }
    yahoo.add("A", [10] * 10, start="2024-02-26", quoted=quoted)
    weeks = first_ticker(download("A", interval="1wk"))
    np.testing.assert_array_equal(weeks, [[11, np.nan], [29, np.nan], [3, 2]])


def test_a_cache_file_without_them_is_read_and_the_next_fetch_adds_them(yahoo, tmp_path):
    (tmp_path / "yahoo-1d-A.json.gz").write_bytes(gzip.compress(json.dumps(STORED).encode()))
    yahoo.add("A", [10, 20, 30], adjusted=[9, 20, 30])
    yahoo.add("B", [1, 2, 3])
    download("B", cache=tmp_path)
    stored = download("A", "2024-03-04", cache=tmp_path, offline=True)
    assert (stored.fingerprint(), stored.open) == (STORED_FINGERPRINT, None)
    both = download("A B", "2024-03-04", cache=tmp_path, offline=True)
    assert both.open.count().tolist() == [0, 3]
    renewed = download("A", "2024-03-04", cache=tmp_path)
    assert renewed.open["A"].tolist() == [9, 20, 30]
    assert renewed.fingerprint() == STORED_FINGERPRINT
