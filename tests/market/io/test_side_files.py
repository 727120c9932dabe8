"""Files of numbers by ticker."""

import csv
import io
import re

import openpyxl
import pandas as pd
import pytest

import mofin
from mofin.market import read_column, read_groupings, read_groups, read_numbers


@pytest.fixture
def written(tmp_path):
    def write(text):
        (tmp_path / "table.csv").write_text(text, encoding="utf-8")
        return tmp_path / "table.csv"

    return write


def test_numbers_are_read_by_ticker_beside_columns_of_words(written):
    path = written("name,Symbol,esg,weight\nNational Bank,NA,71,5%\nSamsung,005930,n/a,-0.25\n")
    table = read_numbers(path)
    assert table.index.tolist() == ["NA", "005930"]
    assert table.fillna(-1).to_dict("list") == {"esg": [71, -1], "weight": [0.05, -0.25]}
    with pytest.raises(mofin.DataError, match="one column of numbers, not esg, weight"):
        read_column(path, called="mean")
    assert read_column(path).to_dict() == {"NA": 0.05, "005930": -0.25}


def test_what_pandas_writes_is_read_back(tmp_path):
    weights = pd.Series({"A": 0.25, "B": 0.75})
    weights.to_csv(tmp_path / "w.csv")
    weights.to_frame("weight").to_parquet(tmp_path / "w.parquet")
    for name in ("w.csv", "w.parquet"):
        assert read_column(tmp_path / name).to_dict() == weights.to_dict()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ticker,esg\nA,1\nB,high\n", "B has 'high' under esg"),
        ("ticker,esg\nA,1\nB,inf\n", "B has 'inf' under esg"),
        ("ticker,esg\nA,1\nA,2\n", "Duplicate ticker: A"),
        ("ticker,esg\nA,1\n,2\n", "no ticker"),
        ("ticker,esg\nA,high\n", "no column of plain numbers"),
        ("ticker,esg,esg\nA,1,2\n", "Two columns are named esg"),
        ("A,5%\nB,6%\n", "must name the columns"),
    ],
)
def test_mistakes_are_named(written, text, message):
    with pytest.raises(mofin.DataError, match=message):
        read_numbers(written(text))


FUND = """\
Example Index Fund
Fund Holdings as of,"Mar 24, 2023"
Shares Outstanding,"1,000.00"
Stock,"-"
Bond,"-"
\xa0
Ticker,Name,Sector,Weight (%)
"AAA","ALPHA INC","Tech","50.00"
"BBB","BETA INC","Energy","30.00"
"CCC","GAMMA INC","Tech","20.00"
\xa0
"A legal notice that runs
over two lines."
"""
FUNDS = {
    "a title block and a notice": FUND,
    "cash and futures": """\
Ticker,Name,Sector,Asset Class,Market Value,Weight (%),Quantity,Price,Currency
"AAA","ALPHA INC","Tech","Equity","5,000.00","50.00","100.00","50.00","USD"
"BBB","BETA INC","Energy","Equity","3,000.00","30.00","150.00","20.00","USD"
"CCC","GAMMA INC","Tech","Equity","2,000.00","20.00","25.00","80.00","USD"
"XTSLA","CSH FND","Cash and/or Derivatives","Money Market","9.00","0.09","9.00","1.00","USD"
"USD","USD CASH","Cash and/or Derivatives","Cash","-9.00","-0.09","-9.00","100.00","USD"
"EUR","EUR CASH","Cash and/or Derivatives","Cash","1.08","0.01","1.00","108.00","EUR"
"ESH4","EMINI MAR 24","Cash and/or Derivatives","Futures","0.00","0.00","1.00","4,000.00","USD"
"-","DELTA INC RIGHTS","Tech","Equity","0.01","0.00","1.00","0.01","USD"
""",
    "a ticker in the title": """\
Fund Name:,Example Fund
Ticker Symbol:,EXF
Holdings:,As of 24-Mar-2023

Name,Ticker,Identifier,SEDOL,Weight,Sector,Shares Held,Local Currency
ALPHA INC,AAA,037833100,2046251,50.0,Tech,100,USD
BETA INC,BBB,02079K305,BYVY8G0,30.0,Energy,150,USD
GAMMA INC,CCC,594918104,2588173,20.0,Tech,25,USD
US DOLLAR,-,999USDZ92,-,0.04,-,4,USD

Past performance is no guide to the future, and prices may fall, as well as rise.
""",
    "the fund's ticker and a date on each line": """\
Fund Ticker,Id,Holding Ticker,Shares/Par Value,MarketValue,Weight,Name,Class of Shares,Sector,Date
EXF,037833100,AAA  ,100,"5,000",50.0,Alpha Inc,Common Stock,Tech,03/27/2023
EXF,02079K305,BBB  ,150,"3,000",30.0,Beta Inc,Common Stock,Energy,03/27/2023
EXF,594918104,CCC  ,25,"2,000",20.0,Gamma Inc,Common Stock,Tech,03/27/2023
EXF,CASHUSD00,-CASH-,4,4,0.04,Cash & Equivalents,Currency,,03/27/2023
""",
    "a holding without a ticker": """\
date,fund,company,ticker,sector,shares,market value ($),weight (%)
03/27/2023,EXF,ALPHA INC,aaa,Tech,100,"$5,000.00",50.00%
03/27/2023,EXF,BETA INC,bbb,Energy,150,"$3,000.00",30.00%
03/27/2023,EXF,GAMMA INC,ccc,Tech,25,"$2,000.00",20.00%
03/27/2023,EXF,PRIVATE CO,,Tech,1,$3.00,0.03%
"Investors should consider the aims, risks and fees of a fund before they invest."
""",
    "a table for each class": """\
Holdings details
Equity,as of 02/28/2023

,SEDOL,HOLDINGS,TICKER,% OF FUNDS*,SECTOR,MARKET VALUE*,SHARES
,2046251,Alpha Inc.,AAA,50.00%,Tech,"$5,000.00",100
,BYVY8G0,Beta Inc.,BBB,30.00%,Energy,"$3,000.00",150
,2588173,Gamma Inc.,CCC,20.00%,Tech,"$2,000.00",25

Short-term reserves,as of 02/28/2023

,SEDOL,HOLDINGS,TICKER,% OF FUNDS*,FACE AMOUNT
,---,Liquidity Fund,---,0.01%,"$1.00"
""",
    "decimal commas": """\
Fondsposition per;24.März2023

Emittententicker;Name;Sector;Gewichtung (%)
AAA;ALPHA;Tech;50,00
BBB;BETA;Energy;30,00
CCC;GAMMA;Tech;20,00
Summe;;;100,00
""",
}
PRICES = pd.DataFrame(
    {"AAA": 50.0, "BBB": 20.0, "CCC": 80.0}, pd.bdate_range("2023-03-13", "2023-03-24")
)
SECTORS = {"AAA": "Tech", "BBB": "Energy", "CCC": "Tech"}
WEIGHTS = {"AAA": 0.5, "BBB": 0.3, "CCC": 0.2}


def check_fund(path):
    assert read_groups(path, tickers=PRICES.columns).to_dict() == SECTORS
    groupings = read_groupings(path, tickers=PRICES.columns).rename(columns=str.lower)
    assert groupings["sector"].to_dict() == SECTORS
    weights = mofin.load(PRICES, benchmark_weights=path).benchmark_weights
    assert weights.iloc[-1].to_dict() == pytest.approx(WEIGHTS)


@pytest.mark.parametrize("shape", FUNDS)
def test_a_funds_holdings_give_groups_and_benchmark_weights(written, shape):
    check_fund(written(FUNDS[shape]))


def test_a_funds_holdings_are_found_on_any_sheet_of_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read the prospectus", "first"])
    sheet = book.create_sheet("Holdings")
    for row in csv.reader(io.StringIO(FUND)):
        sheet.append(
            [float(cell) if cell.endswith("0.00") and "," not in cell else cell for cell in row]
        )
    book.save(tmp_path / "fund.xlsx")
    check_fund(tmp_path / "fund.xlsx")


def test_a_long_fund_may_hold_a_few_tickers_without_prices(written):
    tickers = [f"T{number}" for number in range(25)]
    path = written("Ticker,Weight (%)\n" + "".join(f"{ticker},4\n" for ticker in tickers))
    market = mofin.load(pd.DataFrame(1.0, PRICES.index, tickers[1:]), benchmark_weights=path)
    assert market.benchmark_weights.iloc[-1].tolist() == pytest.approx([1 / 24] * 24)
    assert "no prices for T0" in " ".join(market.notes)


@pytest.mark.parametrize(
    "text",
    [
        FUND,
        "ticker,weight,note\nAAA,0.5,2024\nBBB,0.3,see above\nCCC,0.2\nTOTAL,1.0,\n",
        "ticker,weight %\nAAA,0.5\nBBB,0.3\nCCC,0.2\n",
        "ticker,weight %\nAAA,50%\nBBB,30\nCCC,20%\nCash,0\n",
        "My weights, in March\n\nholding,part,why\nAAA,0.5,a\nBBB,0.3,b\nCCC,0.2,c\n",
        "ticker,weight\nAAA,0.5\n\nticker,weight\nBBB,0.3\nCCC,0.2\nAs of,2023-03-24\n",
    ],
)
def test_weights_as_they_are_typed(written, text):
    assert read_column(written(text), tickers=PRICES.columns).to_dict() == WEIGHTS


def test_expected_labels_are_found_however_they_are_typed(written):
    path = written("Ticker,Min weight,MAX-WEIGHT (%),Remarks\nAAA,5%,20,1\nBBB,,30,why not\n")
    table = read_numbers(path, expected=["min_weight", "max_weight"]).fillna(-1)
    assert table.to_dict("list") == {"min_weight": [0.05, -1], "max_weight": [0.2, 0.3]}
    with pytest.raises(mofin.DataError, match="AAA has 'a tenth' under max weight"):
        read_numbers(
            written("ticker,min_weight,max weight\nAAA,0,a tenth\n"), expected=["max_weight"]
        )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ticker,shares\nAAA,10\n", "numbers of shares, and no weight"),
        ("ticker,a,b\nAAA,1,2\n", "not a, b.*table.csv::weight=LABEL"),
        ("ticker,fee (%)\nAAA,0.3\n", "a fraction or a percentage"),
        ("ticker,weight,note\nAAA,0,5\n", "more cells"),
        ("ticker,low,high\nAAA,0.1\n", "fewer cells"),
    ],
)
def test_a_doubtful_column_is_refused(written, text, message):
    with pytest.raises(mofin.DataError, match=message):
        read_column(written(text))


def test_the_columns_of_every_side_file_can_be_named(written):
    path = written("Titre,Poids,Branche\nAAA,5,Tech\nBBB,3,Energy\nCCC,2,Tech\n")
    with pytest.raises(mofin.DataError, match="It has Titre, Poids, Branche.*::ticker=LABEL"):
        read_groups(path)
    assert read_groups(path, columns={"ticker": "Titre", "group": "Branche"}).to_dict() == SECTORS
    market = mofin.load(PRICES, benchmark_weights=f"{path}::ticker=Titre,weight=Poids")
    assert market.benchmark_weights.iloc[-1].to_dict() == pytest.approx(WEIGHTS)

    path = written("Titre,Du,Au,Note\nAAA,2023-03-01,2023-03-20,left\nbbb,2023-03-21,,\n")
    members = mofin.load(PRICES, members=f"{path}::ticker=Titre,start=Du,end=Au").members
    assert members.sum().to_dict() == {"AAA": 6, "BBB": 4, "CCC": 0}

    path = written("Jour,Titre,A,B\n2023-03-01,AAA,1,2\n2023-03-01,BBB,3,4\n")
    market = mofin.load(PRICES, signals={"value": f"{path}::date=Jour,ticker=Titre,value=B"})
    assert market.signals["value"].iloc[-1].dropna().to_dict() == {"AAA": 2, "BBB": 4}


def test_dated_side_files_may_have_titles_and_remarks(written):
    path = written("Index members\n\ndate,ticker,note\n2023-03-01,AAA,new\n2023-03-01,bbb,\n")
    assert mofin.load(PRICES, members=path).members.iloc[-1].tolist() == [True, True, False]
    path = written(
        "Index\n\ndate,ticker,weight,note\n2023-03-01,AAA,0.6,new\n2023-03-01,bbb,0.4,\n"
    )
    weights = mofin.load(PRICES, benchmark_weights=path).benchmark_weights
    assert weights.iloc[-1].tolist() == pytest.approx([0.6, 0.4, 0])


def test_words_of_a_header_in_a_line_do_not_end_the_table(written):
    text = "ticker,name,class\nTROW,Price (T. Rowe),Stock\nLOW,Date,Value\nAAA,Alpha,Stock\n"
    assert read_groupings(written(text)).index.tolist() == ["TROW", "LOW", "AAA"]


BARS = """\
Date,Open,High,Low,Close,Volume,OpenInterest
2024-03-04,09:01:00,52.00,54.00,51.00,53.00,701,0
2024-03-04,09:02:00,53.00,55.00,52.00,54.00,702,0
"""


@pytest.mark.parametrize(
    "text",
    [
        BARS,
        BARS.replace(":00,", " AM,").replace(",0\n", ",0,\n"),
        BARS + '"A notice, on\ntwo lines."\n',
    ],
)
def test_a_time_without_a_label_shifts_no_price(written, text):
    market = mofin.load(written(text), column="Close")
    assert market.close.iloc[:, 0].tolist() == [53, 54]
    assert market.volume.iloc[:, 0].tolist() == [701, 702]


@pytest.mark.parametrize("cell", ["7", "0901", "AAA"])
def test_any_other_cell_without_a_label_is_refused(written, cell):
    with pytest.raises(mofin.DataError, match="2024-03-04 has more cells than the header"):
        mofin.load(written(re.sub(r"09:0\d:00", cell, BARS)), column="Close")


@pytest.mark.parametrize("cell", ["about 1.25", "inf", "#DIV/0!"])
def test_a_first_row_that_cannot_be_read_is_not_taken_for_a_title(written, cell):
    path = written(f"date,ticker,value\n2023-03-01,AAA,{cell}\n2023-03-01,BBB,2\n")
    with pytest.raises(mofin.DataError, match="2023-03-01"):
        mofin.load(PRICES, signals={"value": path})


def test_numbers_are_not_taken_for_tickers(written):
    with pytest.raises(mofin.DataError, match="It has min_weight, max_weight"):
        read_numbers(written("min_weight,max_weight\n0.05,0.5\n0.1,0.25\n"))


def test_a_ticker_in_two_spellings_is_told_of(written):
    path = written("date,ticker,value\n2023-03-01,AAA.,1\n2023-03-01,BBB.,2\n2023-03-02,AAA,3\n")
    market = mofin.load(PRICES, signals={"value": path})
    assert market.signals["value"].iloc[-1].dropna().to_dict() == {"AAA": 3, "BBB": 2}
    assert "AAA. is not AAA" in " ".join(market.notes)


def test_a_fund_s_smallest_holdings_and_foreign_namesakes_do_not_stop_it(written):
    path = written(
        "Ticker,Name,Sector,% of fund,Exchange\nAAA US,Alpha,Tech,99.5%,NYSE\n"
        "BBB,Beta,Oil,<0.01%,NYSE\nSAN,One,Banks,0.3%,Madrid\nSAN,Two,Health,0.2%,Paris\n"
    )
    weights = read_column(path, tickers=["AAA", "BBB"])
    assert weights.to_dict() == {"AAA": 0.995}
    assert "share a ticker: One, Two" in " ".join(weights.attrs["notes"])
    assert read_groups(path, tickers=["AAA"]).to_dict() == {"AAA": "Tech", "BBB": "Oil"}
    with pytest.raises(mofin.DataError, match="Duplicate ticker: SAN"):
        read_groups(path, tickers=["SAN"])


def test_groups_bounds_and_scores_match_tickers_in_any_case(written):
    market = mofin.load("sample:stocks", start="2022").select(["AAPL", "KO", "XOM"])
    table = pd.DataFrame({"sector": ["Tech", "Food", "Oil"], "esg": [1, 3, 2]}, market.tickers)

    def front(table):
        floor = {table.index[0]: 0.2}
        limits = mofin.Constraints(
            min_weight=floor, groups=table["sector"], group_limits={"Food": (0, 0.3)}
        )
        objectives = [mofin.objectives.Score("esg", table["esg"]), "volatility"]
        return mofin.frontier(market, objectives, constraints=limits, points=3)

    expected = front(table)
    found = front(table.rename(index=str.lower))
    pd.testing.assert_frame_equal(found.solutions, expected.solutions)
    assert (found.groups, found.notes) == (expected.groups, expected.notes)
