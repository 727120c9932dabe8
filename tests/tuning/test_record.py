import json

import numpy as np
import pytest

import mofin
from mofin.tuning import TuningRecord, parameters_of, tune

SPACE = {"rate": (1e-3, 1.0, "log"), "size": (1, 9), "rule": [np.int64(2), (8, 8), max]}


@pytest.fixture
def front():
    def scores(rate, size, rule):
        return {"gain": rate, "pain": rate}

    return tune(scores, SPACE, {"gain": "max", "pain": "min"}, trials=4)


def test_the_saved_space_is_the_json_that_identifies_users_studies(front):
    options = [
        2,
        {"text": "(8, 8)", "literal": True},
        {"text": "<built-in function max>", "literal": False},
    ]
    expected = [
        {"name": "rate", "low": 0.001, "high": 1.0, "whole": False, "log": True, "options": []},
        {"name": "size", "low": 1.0, "high": 9.0, "whole": True, "log": False, "options": []},
        {"name": "rule", "low": 0, "high": 2, "whole": True, "log": False, "options": options},
    ]
    # As text, in which 1 is not 1.0.
    assert json.dumps(TuningRecord.of(front).space.to_saved()) == json.dumps(expected)


def test_a_record_without_a_version_is_read_and_a_later_one_is_refused(front):
    parameters = parameters_of(front, 0)
    del front.attachments["version"], front.attachments["overfitting_probability"]
    record = TuningRecord.of(front)
    assert (record.interrupted, record.overfitting_probability) == (False, None)
    assert parameters_of(front, 0) == parameters
    front.attachments["version"] = 2
    with pytest.raises(mofin.DataError, match="Upgrade mofin"):
        TuningRecord.of(front)


def test_another_space_or_another_kind_of_front_is_refused(front):
    with pytest.raises(ValueError, match="not the space"):
        parameters_of(front, 0, SPACE | {"size": (1, 10)})
    plain = mofin.Front(front.scores, front.solutions, front.objectives)
    with pytest.raises(ValueError, match="did not come from mofin.tune"):
        TuningRecord.of(plain)
