"""Files of numbers by ticker."""

import pandas as pd
import pytest

import mofin
from mofin.market.io.side_files import read_column, read_numbers


@pytest.fixture
def written(tmp_path):
    def write(text):
        (tmp_path / "table.csv").write_text(text)
        return tmp_path / "table.csv"

    return write


def test_numbers_are_read_by_ticker_beside_columns_of_words(written):
    path = written("name,Symbol,esg,weight\nNational Bank,NA,71,5%\nSamsung,005930,n/a,-0.25\n")
    table = read_numbers(path)
    assert table.index.tolist() == ["NA", "005930"]
    assert table.fillna(-1).to_dict("list") == {"esg": [71, -1], "weight": [0.05, -0.25]}
    with pytest.raises(mofin.DataError, match="one column of numbers, not esg, weight"):
        read_column(path)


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
