"""Brokers' lists of positions. The numbers are made up; the shapes are those of real exports."""

import csv
import io
import random

import pandas as pd
import pytest

import mofin
from mofin.market import read_holdings

CASH_AND_TOTAL = """\
"Positions for account Example ...000 as of 03/24/2023"

"Symbol","Description","Quantity","Price","Market Value",
"AAA","ALPHA INC","10","$50.00","$500.00",
"Cash & Cash Investments","--","--","--","$75.00",
"Account Total","--","--","--","$575.00",
"""
SUMMARY_AND_LOTS = """\
Statement,Header,Field Name,Field Value
Statement,Data,Title,Activity Statement
Open Positions,Header,DataDiscriminator,Asset Category,Currency,Symbol,Open,Quantity,Close Price
Open Positions,Data,Summary,Stocks,USD,AAA,-,30,51
Open Positions,Data,Lot,Stocks,USD,AAA,2023-01-05,10,51
Open Positions,Data,Lot,Stocks,USD,AAA,2023-02-06,20,51
Open Positions,Total,,Stocks,USD,,,,
"""
POSITIONS_THEN_TRADES = """\
Account Number,Investment Name,Symbol,Shares,Share Price,Total Value,
0,ALPHA INC,AAA,10,50.00,500.00,


Account Number,Trade Date,Settlement Date,Transaction Type,Name,Symbol,Shares,Price,Net Amount,
0,01/05/2023,01/09/2023,Buy,ALPHA INC,AAA,10,49.00,-490.00,
"""
TRANSACTIONS = """\
Action,Time,Ticker,No. of shares,Price / share
Market buy,2023-01-05 15:00:00,AAA,100,50.10
Dividend,2023-02-01 12:00:00,AAA,100,0.20
Market sell,2023-03-01 15:00:00,AAA,100,52.00
Market buy,2023-03-02 15:00:00,BBB,40,20.00
"""
ACCOUNTS_IN_A_COLUMN = """\
Account Number,Account Name,Symbol,Description,Quantity,Last Price,Current Value,Type
X1,Individual,SPAXX**,HELD IN MONEY MARKET,,,$520.11,Cash,
X1,Individual,AAA,ALPHA INC,10.5,$50.00,$525.00,Cash,
X1,Individual,BBB,BETA INC,-20,$20.00,-$400.00,Short,
X1,Individual,PNY,PENNY MINES,300,$1.00,$300.00,Cash,
X1,Individual, -AAA240119C55,AAA JAN 19 2024 $55 CALL,-1,$1.20,-$120.00,Margin,
X1,Individual,Pending Activity,,,,-$10.00,,
X2,Roth IRA,AAA,ALPHA INC,4,$50.00,$200.00,Cash,
X2,Roth IRA,FZFXX,TREASURY FUND,80,$1.00,$80.00,Cash,
X2,Roth IRA,COWZ,US CASH COWS 100 ETF,7,$50.00,$350.00,Cash,

"The figures in this file are for your own use, and may be late or wrong."

"Date downloaded 03/24/2023 10:00 AM ET"
"""
A_TABLE_FOR_EACH_ACCOUNT = """\
"Positions for All-Accounts as of 10:00 AM ET, 03/24/2023"

"Individual ...123"
"Symbol","Description","Qty (Quantity)","Price","Mkt Val (Market Value)","Security Type"
"AAA","ALPHA INC","1,010","$50.00","$50,500.00","Equity"
"QYLD","INDEX 100 COVERED CALL ETF","5","$17.00","$85.00","ETFs & Closed End Funds"
"AAA 01/19/2024 55.00 C","CALL ALPHA INC $55 EXP 01/19/24","2","$1.20","$240.00","Option"
"SWVXX","VALUE ADVANTAGE INV","900","$1.00","$900.00","Cash and Money Market"
"Cash & Cash Investments","--","--","--","$75.00","Cash and Money Market"
"Account Total","--","--","--","$51,800.00","--"

"Roth IRA ...456"
"Symbol","Description","Qty (Quantity)","Price","Mkt Val (Market Value)","Security Type"
"AAA","ALPHA INC","5","$50.00","$250.00","Equity"
"Futures Cash","--","--","--","$0.00","--"
"Futures Positions Market Value","--","--","--","$0.00","--"
"Account Total","--","--","--","$250.00","--"
"""
A_WHOLE_STATEMENT = """\
Statement,Header,Field Name,Field Value
Statement,Data,Period,"March 24, 2023"
Account Information,Header,Field Name,Field Value
Account Information,Data,Name,Example Holder
Mark-to-Market,Header,Asset Category,Symbol,Prior Quantity,Current Quantity,Current Price,Code
Mark-to-Market,Data,Stocks,AAA,0,30,51,
Mark-to-Market,Data,Forex,USD,900,700,1,
Open Positions,Header,DataDiscriminator,Asset Category,Currency,Symbol,Quantity,Price,Value,Code
Open Positions,Data,Summary,Stocks,USD,AAA,30,51,1530,
Open Positions,Data,Summary,Stocks,USD,BBB,-40,20,-800,
Open Positions,Total,,Stocks,USD,,,,730,
Open Positions,Header,DataDiscriminator,Asset Category,Currency,Symbol,Quantity,Price,Value,Code
Open Positions,Data,Summary,Equity and Index Options,USD,AAA 19JAN24 55 C,-2,1.2,-240,
Open Positions,Data,Summary,Futures,USD,ESH4,1,4000,200000,
Forex Balances,Header,Asset Category,Currency,Description,Quantity,Cost Price
Forex Balances,Data,Forex,USD,EUR,120,1.08
Trades,Header,DataDiscriminator,Asset Category,Currency,Symbol,Date/Time,Quantity,T. Price
Trades,Data,Order,Stocks,USD,AAA,"2023-03-01, 10:00:00",30,49
Dividends,Header,Currency,Date,Description,Amount
Dividends,Data,USD,2023-03-15,AAA Cash Dividend,6
Securities Lent,Header,Asset Category,Currency,Symbol,Quantity
Securities Lent,Data,Stocks,USD,AAA,-10
"""
A_SUMMARY_AND_FILTERS_FIRST = """\
Account Summary
Account,Net Account Value,Total Gain $,Total Gain %
"Brokerage -0001",1012.20,10.00,1.0

View Summary - All Positions
Filters applied:
Symbol,Security type(s),Sort by,Sort order,
,All,Symbol,Asc,

Symbol,Last Price $,Change %,Qty #,Price Paid $,Total Gain $,Value $
AAA,50.00,-2.1,10.0000,49.00,10.00,500.00
  01/05/2023,50.00,-2.1,4.0000,49.00,4.00,200.00
  02/06/2023,50.00,-2.1,6.0000,49.00,6.00,300.00
BBB,20.00,0.2,25.0000,20.00,0.00,500.00
BBB Dec 15 '23 $15 Put,0.10,0.0,1.0000,0.50,-40.00,10.00
CASH,,,,,,12.20,
TOTAL,,,,990.00,10.00,1012.20,

Generated at Mar 24 2023 03:12 PM ET
"""
SECTIONS = """\
Account Statement for 000 (margin) since 3/1/23 through 3/24/23

Cash Balance
DATE,TIME,TYPE,REF #,DESCRIPTION,AMOUNT,BALANCE
3/2/23,09:30:00,TRD,1,BOT +10 AAA @49,-490,5000

Account Trade History
,Exec Time,Spread,Side,Qty,Symbol,Exp,Strike,Type,Price
,3/2/23 09:30:00,STOCK,BUY,+10,AAA,,,STOCK,49

Equities
Symbol,Description,Qty,Trade Price,Mark,Mark Value
AAA,ALPHA INC,+10,49.00,50.00,$500.00
BBB,BETA INC,-100,21.00,20.00,"($2,000.00)"
,OVERALL TOTALS,,,,"($1,500.00)"

Options
Symbol,Option Code,Exp,Strike,Type,Qty,Trade Price,Mark,Mark Value
AAA,AAA240119C55,19 JAN 24,55,CALL,+3,1.00,1.20,$360.00
,OVERALL TOTALS,,,,,,,$360.00

Profits and Losses
Symbol,Description,P/L Open,P/L %,Mark Value
AAA,ALPHA INC,$10.00,+2.04%,$500.00

Account Summary
Net Liquidating Value,"$3,860.00"
"""
A_DATE_ON_EVERY_LINE = """\
"COB Date","Security #","Symbol","Description","Account #","Quantity","Price ($)","Value ($)"
"3/24/2023","00380","AAA","ALPHA INC","11X","1,254","50.00","62,700.00"
"3/24/2023","00380","AAA","ALPHA INC","22X","6","50.00","300.00"
"3/24/2023","00415","BBB","BETA INC","22X","(20)","20.00","(400.00)"
"3/24/2023","94SX0","--","BANK DEPOSIT PROGRAM","22X","310","1.00","310.00"
"""
AMOUNTS_WITH_DECIMAL_COMMAS = """\
Product,Symbol/ISIN,Amount,Closing,Local value,,Value in EUR
CASH & CASH FUND & FTX CASH (EUR),,,,EUR,"12,40","12,40"
ALPHA NV,AAA,100,"14,25",EUR,"1425,00","1425,00"
BETA INC,BBB,"1,500","20,00",USD,"30,00","27,50"
"""
A_PIE = """\
"Slice","Name","Invested value","Value","Result","Owned quantity"
"AAA","Alpha","90.00","96.83","6.83","1.9366"
"Total","My pie","90.00","96.83","6.83","-"
"""

READ = {
    "cash and a total": (CASH_AND_TOTAL, {"AAA": 10}),
    "a summary and its lots": (SUMMARY_AND_LOTS, {"AAA": 30}),
    "lots without a total": (SUMMARY_AND_LOTS.rsplit("Open", 1)[0], {"AAA": 30}),
    "positions, then trades": (POSITIONS_THEN_TRADES, {"AAA": 10}),
    "accounts in a column": (
        ACCOUNTS_IN_A_COLUMN,
        {"AAA": 14.5, "BBB": -20, "PNY": 300, "COWZ": 7},
    ),
    "a table for each account": (A_TABLE_FOR_EACH_ACCOUNT, {"AAA": 1015, "QYLD": 5}),
    "a whole statement": (A_WHOLE_STATEMENT, {"AAA": 30, "BBB": -40}),
    "a summary first": (A_SUMMARY_AND_FILTERS_FIRST, {"AAA": 10, "BBB": 25}),
    "sections": (SECTIONS, {"AAA": 10, "BBB": -100}),
    "a date on every line": (A_DATE_ON_EVERY_LINE, {"AAA": 1260, "BBB": -20}),
    "amounts": (AMOUNTS_WITH_DECIMAL_COMMAS, {"AAA": 100, "BBB": 1.5}),
    "a pie": (A_PIE, {"AAA": 1.9366}),
    "dated lots": (
        "Symbol,Acquired,Quantity,Term\nAAA,1/5/23,10,Long\nAAA,2/6/23,20,Short\nAAA,3/1/23,30,Short\n",
        {"AAA": 60},
    ),
    "lots by cost": ("ticker,shares,cost\nAAA,10,49\naaa,10,51\n", {"AAA": 20}),
    "a side": (
        "Symbol,Side,Qty\nAAA,Long,10\nBBB,Short,5\nCCC,Short,-2\n",
        {"AAA": 10, "BBB": -5, "CCC": -2},
    ),
    "headings": (
        "Symbol,Qty\nLong positions,\nAAA,10\nShort positions,\nBBB,5\n",
        {"AAA": 10, "BBB": -5},
    ),
    "an option under its stock": (
        "Symbol,Type,Strike,Qty\nAAA,Stock,,10\nAAA,Call,55,2\nBBB,Put,15,1\n",
        {"AAA": 10},
    ),
    "tickers that look like cash": (
        "Symbol,Name,Shares,Price\nCASH,Pathward,10,45\nUSD,Chips,5,30\nDG,Dollar General,2,200\n",
        {"CASH": 10, "USD": 5, "DG": 2},
    ),
    "a fund of bills": ("Symbol,Asset class,Shares,Price\nBIL,Cash,10,91.5\n", {"BIL": 10}),
    "subtotals": (
        "Account,Symbol,Shares\nA,AAA,10\nB,AAA,5\nTotal,AAA,15\n,AAA Total,15\n,,15\n",
        {"AAA": 15},
    ),
    "remarks": (
        'ticker,shares,note\nAAA,10,"sell in May,\nperhaps"\nBBB,5\n',
        {"AAA": 10, "BBB": 5},
    ),
    "a rating": ("ticker,shares,rating\nAAA,10,Buy\nBBB,5,Sell\n", {"AAA": 10, "BBB": 5}),
    "a name in the title": ("Name,Example Holder\n\nStock,Shares\nAAA,10\n", {"AAA": 10}),
    "a summary of dated lots": (
        "ticker,acquired,shares\nAAA,Various,30\nAAA,1/5/23,10\nAAA,2/6/23,20\n",
        {"AAA": 30},
    ),
    "cash and margin": ("Symbol,Qty,Type\nAAA,10,Cash\nAAA,5,Margin\n", {"AAA": 15}),
    "a list of what was sold": ("ticker,shares\nAAA,10\n\nClosed positions,\nBBB,5\n", {"AAA": 10}),
    "a deposit and footnotes": (
        "Class,Name,Ticker,Quantity,Price,Value\nEquity,Alpha,AAA,2,50,100\n"
        "Other,BANK DEPOSIT,BNK,,,30\n\nFOOTNOTES\nP,This letter marks a trade yet to settle.\n",
        {"AAA": 2},
    ),
    "parts of a position": ("Symbol,Position,Available Qty,Frozen Qty\nAAA,10,7,3\n", {"AAA": 10}),
    "lots with compact dates": (
        "Symbol,Trade Date,Purchase Price,Quantity\n"
        "AAA,20230105,19,2\nAAA,20230206,18,3\nAAA,20230307,17,5\n",
        {"AAA": 10},
    ),
    "a side with its size": ("Symbol,Position,Quantity\nAAA,20 Short,20\n", {"AAA": -20}),
    "wide digits": ("ticker,shares\nAAA,１０\n", {"AAA": 10}),
    "a class": ("Symbol,Share Type,Quantity\nAAA,B,10\n", {"AAA": 10}),
    "a direction": ("Symbol,Quantity,Position Direction\nAAA,10,SHORT\n", {"AAA": -10}),
    "the next dividend": ("Symbol,Quantity,Value,Ex-Date\nAAA,10,500,1/5/23\n", {"AAA": 10}),
    "a style": ("ticker,shares,type\nAAA,10,Dividend\nBBB,5,Growth\n", {"AAA": 10, "BBB": 5}),
    "days of purchase": ("ticker,shares,date\nAAA,1,1/5/23\nBBB,5,2/6/23\n", {"AAA": 1, "BBB": 5}),
    "nothing but cash": ("Symbol,Quantity,Value\nCash,,75\n", {}),
}

REFUSED = [
    (TRANSACTIONS, "history of transactions.*'Market buy' under Action"),
    ("Date,Action,Symbol,Quantity\n1/5/23,YOU BOUGHT ALPHA (AAA),AAA,10\n", "history"),
    ("Date,Product,ISIN,Quantity,Order ID\n1/5/23,Alpha,AAA,10,f3\n", "history.*Order ID"),
    ("Symbol,Acquired,Date sold,Quantity\nAAA,1/5/23,2/6/23,10\n", "history"),
    ("Date,Action,Symbol,Quantity\n1/5/23,Dividend,AAA,10\n", "history"),
    ("IRA\nticker,type,qty\nAAA,,1\n\nJoint\nticker,type,qty\nBBB,Sold,2\n", "'Sold' under"),
    ("Ticker,Operación,Cantidad\nAAA,Compra,10\nBBB,Venta,4\n", "history"),
    ("Symbol,Type,Quantity\nAAA,SELL_TO_CLOSE,4\n", "history"),
    ("Date,Symbol,Type,Quantity\n1/5/23,AAA,Dividend,10\n", "history"),
    ("Symbol,B/S,Quantity,Cost\nAAA,B,10,5\nAAA,S,4,6\n", "'B' under B/S"),
    ("Symbol,Transaction,Quantity,Cost\nAAA,Purchase,10,5\nAAA,Sale,4,6\n", "history"),
    ("Symbol,Description,Quantity,Cost\nAAA,Sold 4 AAA @ 6,4,24\n", "history"),
    ("Symbol,Status,Opened,Quantity\nAAA,Open,1/5/23,10\nAAA,Closed,1/6/22,7\n", "'Closed'"),
    ("Trade date,Symbol,Art,Qty\n1/5/23,AAA,Osto,10\n2/6/23,AAA,Myynti,4\n", "several days"),
    ("Date,Symbol,Quantity\n1/5/23,AAA,10\n2/6/23,BBB,-4\n", "several days under Date"),
    ("Symbol,Quantity Available,Quantity Discrepant\nAAA,10,0\n", "shares=LABEL"),
    ("Symbol,Acquired,Quantity\nAAA,Various,5\nAAA,1/5/23,5\n", "AAA is on 2 lines"),
    ("ticker,shares\nAAA,10\nAAA,5\n", "AAA is on 2 lines.*::lot=LABEL"),
    ("ticker,shares,cost\nAAA,10,49\nAAA,10,49\n", "AAA is on 2 lines"),
    ("ticker,shares,cost\nAAA,30,1500\nAAA,10,490\nAAA,20,1010\n", "AAA is on 3 lines"),
    ("January\nticker,shares\nAAA,10\n\nFebruary\nticker,shares\nAAA,15\n", "2 lines"),
    ("ticker,type,shares\nAAA,Summary,10\nAAA,Detail,10\n", "2 lines"),
    ("date,ticker,shares,cost\n1/5/23,AAA,10,49\n2/6/23,AAA,15,50\n", "AAA is on 2 lines"),
    ("As of 1/5/23\nticker,shares\nAAA,10\n\nAs of 2/6/23\nticker,shares\nAAA,15\n", "2 lines"),
    ("All accounts\nticker,shares\nAAA,10\n\nIRA\nticker,shares\nAAA,10\n", "2 lines"),
    ("ticker,shares,note\nAAA,10,short\n", "'Short' under note"),
    ("ticker,shares,value\nAAA,10,-500\n", "negative value"),
    ("ticker,shares\nAAA,$500\n", "no number of shares"),
    ("ticker,shares\nAAA,5%\n", "no number of shares"),
    ("ticker,shares\nAAA,10\nBBB,\n", "BBB has no number of shares"),
    ("ticker,name,shares,value\nAAA,Alpha,10,500\nDG,Dollar General,,90\n", "DG has no number"),
    ("ticker,name,shares\nAAA,Alpha,10\n,Beta,7\n", "'Beta' but no ticker"),
    ("ticker,shares\nAAA,10\n,10\nBBB,3\n", "no ticker"),
    ("ticker,shares\nAAA,10\n,10\n", "no ticker"),
    ("ticker,amount\nAAA,500\n", "It has ticker, amount.*::ticker=LABEL,shares=LABEL"),
    ("ticker,value\nAAA,500\n", "ticker and shares"),
    ("ticker,shares outstanding\nAAA,500\n", "ticker and shares"),
    ("ticker,long qty,short qty\nAAA,5,0\n", "ticker and shares, once each"),
    ("ticker,shares\nAAA,1,200\n", "more cells"),
    ("ticker,shares,\nAAA,1,200\n", "more cells"),
    ("ticker,shares,note\nAAA,1,200\n", "more cells"),
    ("ticker,name,shares,price\nAAA,10,50\n", "fewer cells"),
    ("ticker,name,shares,price,note\nAAA,10,50,keep\n", "fewer cells"),
    ('ticker,name,shares\nAAA,"Alpha,10\nBBB,Beta",5\n', "quote opens"),
    ('ticker,shares\nAAA,10\n"BBB,5\n\n"A notice that is rather long"\n', "quote opens"),
    ('ticker,shares\nAAA,10\n"BBB,5\n', "BBB,5 has no number"),
]


@pytest.fixture
def written(tmp_path):
    def write(text):
        (tmp_path / "held.csv").write_text(text, "utf-8", newline="")
        return tmp_path / "held.csv"

    return write


@pytest.mark.parametrize("shape", READ)
def test_positions_are_read_as_exported_and_as_a_spreadsheet_saves_them(written, shape):
    text, expected = READ[shape]
    assert read_holdings(written(text)).to_dict() == expected
    rows = list(csv.reader(io.StringIO(text)))
    width = max(map(len, rows))
    saved = io.StringIO()
    csv.writer(saved, delimiter="\t").writerows(row + [""] * (width - len(row)) for row in rows)
    assert read_holdings(written(saved.getvalue())).to_dict() == expected


@pytest.mark.parametrize(("text", "message"), REFUSED)
def test_what_could_give_wrong_orders_is_refused(written, text, message):
    with pytest.raises(mofin.DataError, match=message):
        read_holdings(written(text))


def test_notes_tell_of_cash_options_and_sums(written):
    assert read_holdings(written(ACCOUNTS_IN_A_COLUMN)).attrs["notes"] == [
        "held.csv: Left out the cash: SPAXX** (520.11), Pending Activity (-10.00), FZFXX (80.00).",
        "held.csv: Left out the lines of options or futures: -AAA240119C55.",
        "held.csv: Added up the lots or accounts of AAA.",
    ]
    assert read_holdings(written(ACCOUNTS_IN_A_COLUMN), tickers=["FZFXX"])["FZFXX"] == 80


def test_columns_can_be_named(written):
    path = written("Depot 7\nPapier;Name;Bestand;Shares;Kauf\nAAA;Alpha;10;1;a\nAAA;Alpha;5;1;b\n")
    columns = {"ticker": "Papier", "shares": "bestand", "lot": "Kauf"}
    assert read_holdings(path, columns=columns).to_dict() == {"AAA": 15}
    assert read_holdings(f"{path}::ticker=Papier, shares=Bestand,lot=Kauf").to_dict() == {"AAA": 15}
    with pytest.raises(mofin.DataError, match="no column 'Bestnd'.*Bestand"):
        read_holdings(path, columns={"shares": "Bestnd"})


def test_orders_take_a_file_in_any_spelling_and_repeat_its_notes(written):
    prices = pd.DataFrame({"AAA": 50.0, "BRK-B": 100.0}, pd.bdate_range("2023-01-02", periods=9))
    text = CASH_AND_TOTAL.replace('"AAA"', '"OLD","OLD INC","0","$5.00","$0.00",\n"aaa"')
    trades = mofin.orders(prices, {"BRK-B": 1.0}, holdings=written(text), costs=mofin.Costs.none())
    assert trades["shares"].to_dict() == {"AAA": -10, "BRK-B": 5}
    assert "Cash & Cash Investments (75.00)" in " ".join(trades.attrs["notes"])
    for spelling in ("brk.b", "BRK B", "BRK/B", "BRKB", "BRK/B US Equity"):
        trades = mofin.orders(prices, {"AAA": 1.0}, holdings={spelling: 3})
        assert trades.loc["BRK-B", "shares"] == -3


def test_planted_positions_survive_any_order_of_lines_and_columns(written):
    draw = random.Random(0)
    header = ["Account", "Symbol", "Description", "Quantity", "Price", "Value"]
    for _ in range(15):
        planted = {}
        rows = [["A", "Cash", "", "", "", "75.00"], ["A", "Total", "", "", "", "9.00"]]
        for account in "AB":
            for ticker in draw.sample(["AAA", "NA", "CASH", "LOW", "0700", "TRUE"], 3):
                shares = draw.choice([-1, 1]) * draw.randint(1, 3000)
                planted[ticker] = planted.get(ticker, 0) + shares
                rows.append(
                    [account, ticker, "A, Inc", f"{shares:,}", "2.50", f"{2.5 * shares:.2f}"]
                )
        draw.shuffle(rows)
        order = draw.sample(range(6), 6)
        text = io.StringIO()
        csv.writer(text).writerows([row[i] for i in order] for row in [header, *rows])
        assert read_holdings(written(text.getvalue())).to_dict() == planted


def test_a_mistyped_file_is_offered_the_one_beside_it(tmp_path):
    (tmp_path / "positions.csv").write_text("ticker,shares\nAAA,10\n")
    with pytest.raises(mofin.DataError, match=r"no file .* Did you mean 'positions.csv'"):
        read_holdings(tmp_path / "position.csv")
