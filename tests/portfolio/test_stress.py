import mofin
from mofin.core import Note, NoteKind
from tests.helpers import random_prices


def test_a_stress_repeats_the_warnings_on_its_prices():
    warning = Note("S0 halved overnight, as in a split.", NoteKind.DATA)
    market = mofin.load(random_prices()).replace(notes=[warning])
    assert mofin.stress(market, {"S0": 1}, periods="2020-02").notes.count(warning) == 1
    front = mofin.frontier(market)
    assert front.stress(market=market, periods="2020-02").notes.count(warning) == 1
