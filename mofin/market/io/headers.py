"""The one table of what columns are called."""

import re
import unicodedata
from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from mofin.core import DataError, suggestion


class Field(StrEnum):
    """What a column holds. A field with the name of a panel is read into that panel."""

    DATE = "date"
    TIME = "time"
    TICKER = "ticker"
    ADJUSTED = "adjusted"
    CLOSE = "close"
    RETURN = "return"
    VOLUME = "volume"
    OPEN = "open"
    HIGH = "high"
    LOW = "low"
    SPLIT = "split"
    DIVIDEND = "dividend"
    SPLIT_FACTOR = "split factor"
    DIVIDEND_FACTOR = "dividend factor"
    DELISTING_RETURN = "delisting return"
    SERIES = "series"


# Codes that stay with a security when its ticker changes, or passes to another.
_IDS = """
    permno lpermno gvkey permid secid permaticker securityid assetid stockid permanentid figi isin
    cusip sedol"""
# In English, German, French, Spanish, Portuguese, Korean, Japanese and Chinese, as `plain` gives
# them. Of two columns for one field, the earlier name wins.
_NAMES = {
    Field.DATE: """
        date datetime snappedat 净值日期 timestamp tradedate tradingdate opentime dates
        datadate dlycaldt mthcaldt caldt namesdate traddt date1 pricedate exchangedate
        observationdate day month period year datum fecha data
        일자 날짜 거래일 기준일 기준일자 일시 日付
        年月日 日時 取引日 日期 交易日期""",
    Field.TIME: """
        time uhrzeit zeit heure hora 시간 시각 時刻 時間 时间""",
    Field.TICKER: f"""
        ticker symbol tickersymbol tckrsymb tickers code tscode sccode tic ric stock asset
        instrument security {_IDS}
        wkn kurzel symbole simbolo codigo ativo papel 종목코드 티커 코드 銘柄コード コード
        股票代码 证券代码 代码 代碼 name nom nombre nome 종목명 종목 銘柄 名称 股票名称""",
    Field.ADJUSTED: """
        adjclose 累计净值 adjustedclose closeadj closeadjusted adjcloseprice
        adjustedcloseprice adjustedclosingprice adjustedprice adjprice adjusted
        totreturnindexgrossdvds totreturnindexnetdvds
        bereinigterschlusskurs schlusskursbereinigt bereinigterschluss berschluss adjschluss
        adjschlusskurs clotureajustee coursdeclotureajuste coursajuste cierreajustado
        cierreajus cierreaj fechamentoajustado fechajustado 수정종가 수정주가 조정종가
        調整後終値 調整済み終値 終値調整値 修正終値 调整后收盘价 调整收盘价 复权收盘价
        后复权收盘价 前复权收盘价 調整後收盤價 經調整收市價""",
    Field.CLOSE: """
        close prc dlyprc mthprc dlyclose prccd prccm clspric priceclose clot 单位净值 closelast
        closeprice closingprice closing altprc priceorbidaskaverage pxlast trdprc1 last
        lastprice schlusskurs schluss schließen zuletzt letzter cloture coursdecloture
        fermeture fermer dernier cierre cerrar preciodecierre ultimo fechamento fechar
        precodefechamento 종가 終値 収値 收盘价 收盘 收盤價 收盤 收市價 price nav kurs preis
        cours prix precio preco cotacao 현재가 가격 価格 株価 基準価額 价格 value valor valeur
        wert""",
    Field.RETURN: """
        return returns ret dlyret mthret trt1m totalreturn rendite rendement rentabilidad retorno
        수익률 収益率 收益率""",
    Field.VOLUME: """
        volume vol pxvolume volumen stuck stucke volumes 거래량 出来高 売買高 成交量
        交易量 dlyvol cshtrd cshtrm tottrdqty ttltrdqnty ttltradgvol noofshrs""",
    Field.OPEN: """
        open openprice eroffnung eroffnungskurs erster ouverture ouv apertura abrir
        abertura 시가 始値 开盘价 开盘 開盤價 pxopen priceopen openprc dlyopen prcod opnpric""",
    Field.HIGH: """
        high highprice hoch tageshoch plushaut haut maximo maxima max 고가 高値 最高价
        最高 高 最高價 pxhigh pricehigh dlyhigh prchd prchm hghpric""",
    Field.LOW: """
        low lowprice tief tagestief plusbas bas minimo minima min 저가 安値 最低价 最低
        低 最低價 pxlow pricelow dlylow prcld prclm lwpric""",
    Field.SPLIT: """
        stocksplits stocksplit splitratio splitfactor splitcoefficient splits split
        aktiensplit""",
    Field.DIVIDEND: """
        dividends dividend exdividend divcash dividendamount cashdividend divamt dividende
        dividendes dividendo dividendos 배당금 配当金 股息""",
    # Running products. A close is adjusted by dividing by the first, and multiplying by the second.
    Field.SPLIT_FACTOR: "cfacpr dlycumfacpr mthcumfacpr ajexdi ajexm",
    Field.DIVIDEND_FACTOR: "trfd trfm adjfactor",
    Field.DELISTING_RETURN: "dlret delret delistingreturn delistingret delistreturn",
    Field.SERIES: "iid series sctysrs shareclass shrcls exchange",
}
# What Quandl, Tiingo, Alpha Vantage and CRSP call dividends. Their plain closes are as quoted.
_BESIDE_QUOTED_CLOSES = frozenset({"exdividend", "divcash", "dividendamount", "divamt"})
# Only in lower case, since in capitals they are tickers.
_INITIALS = {"o": "open", "h": "high", "l": "low", "c": "close", "v": "volume", "t": "time"}
# A leading number as in "4. close", a unit in brackets unless it says "adjusted", and punctuation.
_DECORATION = re.compile(r"^\d+\.\s|[(\[](?!.*(?:adj|ajus|berein)).*[)\]]$|[\W_]")


class JoinedLabel(NamedTuple):
    """The two parts of a label such as "AAPL.Close".

    Attributes:
        field_label: The field, as it was spelt.
        ticker: The ticker.
    """

    field_label: str
    ticker: str


@lru_cache(maxsize=1 << 16)
def plain(label: object) -> str:
    """Return a label without case, accents, punctuation, a leading number or a unit in brackets.

    Args:
        label: A column's label.
    """
    if label in _INITIALS:
        return _INITIALS[label]
    text = unicodedata.normalize("NFKD", str(label)).casefold()
    return _DECORATION.sub("", text.strip())


_FIELD_OF = {plain(name): field for field, names in _NAMES.items() for name in names.split()}
_PRECEDENCE = {name: place for place, name in enumerate(_FIELD_OF)}


def field_of(label: object) -> Field | None:
    """Return what a column holds, or None if its label is not a known one.

    Args:
        label: The column's label.
    """
    return _FIELD_OF.get(plain(label))


def fields_in(labels: Iterable[object]) -> dict[str, int]:
    """Return the position of the best column for each `Field` that some column holds.

    Args:
        labels: The label of each column.
    """
    known = [(place, name) for place, name in enumerate(map(plain, labels)) if name in _FIELD_OF]
    places: dict[str, int] = {}
    for place, name in sorted(known, key=lambda column: _PRECEDENCE[column[1]]):
        places.setdefault(_FIELD_OF[name], place)
    return places


def id_column(labels: Iterable[object]) -> int | None:
    """Return the position of the best column of permanent ids, or None if there is none.

    Args:
        labels: The label of each column.
    """
    names = list(map(plain, labels))
    return next((names.index(name) for name in _IDS.split() if name in names), None)


def named_column(labels: Iterable[object], name: str) -> int:
    """Return the position of the column that a user named, in any letter case, or raise.

    Args:
        labels: The label of each column.
        name: What the user typed.
    """
    names = [str(label).strip() for label in labels]
    folded = [label.casefold() for label in names]
    if name.strip().casefold() not in folded:
        raise DataError(f"There is no column {name!r}. {suggestion(name, names)}")
    return folded.index(name.strip().casefold())


def implies_quoted_closes(label: object) -> bool:
    """Return whether a label of dividends is that of a source which does not adjust its closes.

    Args:
        label: A column's label.
    """
    return plain(label) in _BESIDE_QUOTED_CLOSES


def is_unnamed(label: object) -> bool:
    """Return whether a label is empty, or pandas's stand-in for that.

    Args:
        label: A column's label.
    """
    return label == "" or str(label).startswith("Unnamed: ")


def split_label(label: str) -> JoinedLabel | None:
    """Return the field and ticker in a label, by its longest known field, or None if it has none.

    Args:
        label: Such as "AAPL.Close" or "Adj Close (AAPL)".
    """
    label = re.sub(r"[()']", " ", label).strip()
    splits = []
    for gap in re.finditer(r"[._ ,]+", label):
        before = label[: gap.start()]
        after = label[gap.end() :]
        for split in (JoinedLabel(before, after), JoinedLabel(after, before)):
            if field_of(split.field_label) and split.ticker:
                splits.append(split)
    return max(splits, key=lambda split: len(split.field_label), default=None)
