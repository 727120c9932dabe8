"""A Yahoo that lives in memory. The real yfinance talks to it through a requests.Session."""

import io
import json
from urllib.parse import parse_qs, unquote, urlsplit

import pandas as pd
import pytest
import requests

from mofin.market.yahoo import clock

CHART = "/v8/finance/chart/"
NOT_FOUND = {"code": "Not Found", "description": "No data found, symbol may be delisted"}
DAY = 86_400
FX = {"zone": "Europe/London", "hours": ("00:00", "23:59"), "volume": 0, "kind": "CURRENCY"}


def refusal(status, description):
    return status, json.dumps({"chart": {"result": None, "error": {"description": description}}})


class FakeYahoo(requests.adapters.BaseAdapter):
    """Serves the tickers added to it, as of `now`.

    Attributes:
        now: The time, for mofin too. At first it is 11:00 in New York on Wednesday 2024-03-13.
        asked: The ticker of every request for prices.
        slept: Every wait that mofin made, in seconds.
        failure: An exception to raise, or a (status, text) to answer, for every request.
        failures: The same by ticker, as a list from which each request for prices takes one.
    """

    def __init__(self):
        super().__init__()
        self.now = pd.Timestamp("2024-03-13 15:00", tz="UTC")
        self.asked, self.slept, self.failure, self.failures = [], [], None, {}
        self._listings, self._replies = {}, {}
        self.session = requests.Session()
        self.session.trust_env = False
        for scheme in ("http://", "https://"):
            self.session.mount(scheme, self)

    def add(self, ticker, close, start="2024-03-04", freq="B", interval="1d", **listing):
        """List a ticker. `close` is a Series by local date or time, or values from `start` on."""
        if not isinstance(close, pd.Series):
            close = pd.Series(close, pd.date_range(start, periods=len(close), freq=freq), float)
        self._listings[ticker, interval] = Listing(close, interval, **listing)

    def add_rows(self, ticker, rows, **listing):
        """List a ticker from a table with yfinance's columns, by local date."""
        self.add(
            ticker,
            rows["Close"],
            adjusted=rows["Adj Close"],
            volume=rows["Volume"],
            quoted={name.lower(): rows[name] for name in ("Open", "High", "Low")},
            events=rows.filter(["Dividends", "Capital Gains", "Stock Splits"]),
            **listing,
        )

    def forget(self, ticker):
        """Delist a ticker, as Yahoo does: with its whole history."""
        del self._listings[ticker, "1d"]

    def replay(self, ticker, path, status=200):
        """Answer for a ticker with a saved reply."""
        self._replies[ticker] = status, path.read_text()

    def wait(self, duration):
        self.now += pd.Timedelta(duration)

    def send(self, request, **_):
        answer = self._answer(urlsplit(request.url))
        if isinstance(answer, Exception):
            raise answer
        response = requests.Response()
        response.status_code, response.raw = answer[0], io.BytesIO(answer[1].encode())
        response.url, response.request, response.encoding = request.url, request, "utf-8"
        return response

    def close(self):
        pass

    def _answer(self, url):
        if not url.path.startswith(CHART):
            return self.failure or (200, "crumb" if url.path.endswith("getcrumb") else "")
        ticker, query = unquote(url.path.removeprefix(CHART)), parse_qs(url.query)
        self.asked.append(ticker)
        if self.failure or self.failures.get(ticker):
            return self.failure or self.failures[ticker].pop(0)
        if ticker in self._replies:
            return self._replies[ticker]
        if (listing := self._listings.get((ticker, query["interval"][0]))) is None:
            return 404, json.dumps({"chart": {"result": None, "error": NOT_FOUND}})
        # yfinance's repair asks for an exchange rate by its range.
        period = {"period1": [0], "period2": [self.now.timestamp()]} | query
        since, until = (int(period[name][0]) for name in ("period1", "period2"))
        if query["interval"] == ["1m"]:
            if since < self.now.timestamp() - 30 * DAY:
                return refusal(422, "The requested range must be within the last 30 days.")
            if until - since > 8 * DAY:
                return refusal(422, "Only 8 days worth of 1m granularity data are allowed.")
        result = listing.chart(ticker, since, until, self.now)
        return 200, json.dumps({"chart": {"result": [result], "error": None}})


class Listing:
    """One ticker's bars at one interval, and the exchange it trades on.

    The open, high and low equal the close, unless `quoted` gives them by name. `events` has
    any of yfinance's columns of dividends, capital gains and splits, on the rows of `close`.
    """

    def __init__(
        self,
        close,
        interval,
        adjusted=None,
        volume=1000,
        currency="USD",
        zone="America/New_York",
        hours=("09:30", "16:00"),
        kind="EQUITY",
        feed_delay="0s",
        states_hours=True,
        quoted=None,
        events=None,
        meta=None,
        paid_in=None,
    ):
        self.hours = [pd.Timedelta(f"{hour}:00") for hour in hours]
        starts = close.index + self.hours[0] if interval == "1d" else close.index
        adjusted = close if adjusted is None else adjusted
        bars = pd.DataFrame({"close": close, "adjclose": adjusted, "volume": volume})
        bars = bars.assign(**dict.fromkeys(("open", "high", "low"), close) | (quoted or {}))
        self.bars = bars.set_axis([int(start.timestamp()) for start in starts.tz_localize(zone)])
        self.zone, self.feed_delay, self.states_hours = zone, pd.Timedelta(feed_delay), states_hours
        self.meta = {
            "currency": currency,
            "instrumentType": kind,
            "exchangeTimezoneName": zone,
            "dataGranularity": interval,
            "validRanges": ["1mo"],
        }
        self.stated, self.paid_in = meta or {}, {"currency": paid_in} if paid_in else {}
        self.events = pd.DataFrame() if events is None else events.set_axis(self.bars.index)

    def chart(self, ticker, since, until, now):
        today = now.tz_convert(self.zone).tz_localize(None).normalize()
        opens, closes = (int((today + h).tz_localize(self.zone).timestamp()) for h in self.hours)
        seen = int((now - self.feed_delay).timestamp())
        session = {"start": opens, "end": closes, "gmtoffset": 0, "timezone": ""}
        meta = self.meta | {"symbol": ticker, "regularMarketTime": min(seen, closes)}
        if self.states_hours:
            meta["currentTradingPeriod"] = {"regular": session}
        meta["regularMarketPrice"] = next(iter(self.bars["close"].loc[:seen].dropna()[::-1]), 1)
        meta |= self.stated
        bars = self.bars.loc[since : min(seen, until - 1)]
        if bars.empty:
            return {"meta": meta, "indicators": {"quote": [{}]}}
        values = bars.astype(object).where(bars.notna(), None).to_dict("list")
        indicators = {
            "quote": [{name: values[name] for name in ("open", "high", "low", "close", "volume")}],
            "adjclose": [{"adjclose": values["adjclose"]}],
        }
        result = {"meta": meta, "timestamp": bars.index.tolist(), "indicators": indicators}
        return result | {"events": self._events_on(bars.index)}

    def _events_on(self, dates):
        names = {
            "Dividends": "dividends",
            "Capital Gains": "capitalGains",
            "Stock Splits": "splits",
        }
        return {
            names[name]: {
                str(date): {"date": date}
                | (
                    {"numerator": size, "denominator": 1, "splitRatio": f"{size}:1"}
                    if name == "Stock Splits"
                    else {"amount": size} | self.paid_in
                )
                for date, size in sizes.loc[dates][lambda sizes: sizes != 0].items()
            }
            for name, sizes in self.events.items()
        }


def _forbidden(*_, **__):
    pytest.fail("A real request was about to be made.")


@pytest.fixture
def yahoo(monkeypatch, tmp_path_factory):
    """A FakeYahoo that `mofin.download` reaches with no `session`, and an empty default cache."""
    import curl_cffi.requests
    import yfinance

    fake = FakeYahoo()
    yfinance.set_tz_cache_location(str(tmp_path_factory.getbasetemp() / "yfinance"))
    monkeypatch.setattr(yfinance.data.SingletonMeta, "_instances", {})
    monkeypatch.setattr(yfinance.data, "new_session", lambda: fake.session)
    # Should yfinance ever go round that session, it must fail rather than reach Yahoo.
    monkeypatch.setattr(curl_cffi.requests.Session, "request", _forbidden)
    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", _forbidden)
    monkeypatch.setattr(clock, "now", lambda: fake.now)
    monkeypatch.setattr(clock, "sleep", fake.slept.append)
    monkeypatch.setenv("MOFIN_CACHE", str(tmp_path_factory.mktemp("cache")))
    return fake
