"""Tables and sentences in a terminal of some width."""

import random

import pytest
from rich.text import Text

from mofin.cli.output.terminal import print_facts, print_table
from mofin.reporting import Table


@pytest.fixture
def terminal(monkeypatch, capsys):
    def printed(width, show, *what):
        for name, value in {"TTY_COMPATIBLE": 1, "COLUMNS": width, "TERM": "xterm"}.items():
            monkeypatch.setenv(name, str(value))
        show(*what)
        return Text.from_ansi(capsys.readouterr().out).plain

    return printed


@pytest.mark.parametrize("seed", range(10))
def test_a_table_fits_and_loses_no_number(terminal, seed):
    draw = random.Random(seed)
    width = draw.choice([60, 80, 120])
    header = ["#", *["Expected CVaR 95%, daily"] * draw.randint(1, 12), "Largest weights"]
    numbers = [[f"{draw.uniform(-99, 999):.3f}%" for _ in header[1:-1]] for _ in range(2)]
    rows = [["0", *numbers[0], "KO 60.00%, PEP 30.00%, XOM 10.00%"], ["", *numbers[1], "cash"]]

    text = terminal(width, print_table, Table("", header, rows, words=(0, len(header) - 1)))

    assert max(map(len, text.splitlines())) <= width
    assert {*numbers[0], *numbers[1]} <= set(text.split())
    for line in text.splitlines():
        if set(numbers[1]) & set(line.split()):
            assert "cash" in line


def test_notes_break_between_words_in_a_terminal_only(terminal, capsys):
    note = " ".join(["risk-free"] * 30)
    print_facts({}, [note])
    assert capsys.readouterr().out == f"Note: {note}\n"
    text = terminal(40, print_facts, {}, [note])
    assert max(map(len, text.splitlines())) <= 40
    assert text.split() == ["Note:", *note.split()]


def test_an_order_is_said_once_in_a_table_that_is_split(terminal):
    header = ["", "Ticker", *["Value"] * 8, "Reason"]
    row = ["buy", "KO", *["1,000,000.00"] * 8, "entry"]
    words = terminal(80, print_table, Table("", header, [row], words=(0, 1, 10))).split()
    assert words.count("buy") == 1
    assert words.count("KO") == 1 + words.count("continued") > 1


def test_a_row_stays_on_one_line_in_a_pipe(capsys):
    header = ["#", *["Expected volatility, yearly"] * 6, "Largest weights"]
    row = ["0", *["5.30%"] * 6, "IEF 70.08%, HYG 21.73%, XLF 4.91%"]
    print_table(Table("", header, [row], words=(0, 7)))
    assert capsys.readouterr().out.splitlines()[-1].split() == " ".join(row).split()
