import copy
import json
import pickle

import numpy as np
import pandas as pd
import pytest

import mofin
from mofin.core import Note, NoteKind, NotSavableError, from_saved, prefixed, to_saved


def through_json(value):
    return from_saved(json.loads(json.dumps(to_saved(value))))


def test_plain_values_come_back():
    value = {"type": [1, np.float32(0.5), None], 7: {"params": np.array([True, False])}}
    assert through_json(value) == {"type": [1, 0.5, None], 7: {"params": [True, False]}}


def test_labelled_values_come_back():
    table = pd.DataFrame([[1.0, 0.2], [0.2, 2.0]], ["A", "B"], ["A", "B"])
    pd.testing.assert_frame_equal(through_json(table), table)
    assert through_json(table["B"]).to_dict() == {"A": 0.2, "B": 2.0}


def test_objects_are_saved_under_their_own_names_with_their_defaults():
    assert to_saved(mofin.Costs(2)) == {
        "type": "costs",
        "params": {
            "commission_bps": 2,
            "slippage_bps": 4,
            "short_fee": 0.005,
            "financing_spread": 0.015,
            "impact": 0,
        },
    }


def test_code_is_neither_saved_nor_loaded():
    with pytest.raises(NotSavableError):
        to_saved({"estimator": np.cov})
    with pytest.raises(mofin.DataError, match="no saved 'builtins.dict'"):
        from_saved({"type": "builtins.dict", "params": {}})


def test_a_note_keeps_its_kind_between_processes():
    note = prefixed("Fund: ", Note("In sample.", NoteKind.HINDSIGHT))
    for same in (copy.deepcopy(note), pickle.loads(pickle.dumps(note))):
        assert (same, same.kind) == ("Fund: In sample.", NoteKind.HINDSIGHT)
