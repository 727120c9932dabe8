"""Results stay as they were recorded. `golden_cases.py` says how to record them again."""

import pandas as pd
import pytest

from tests.compatibility.golden_cases import CASES, GOLDEN
from tests.compatibility.records import assert_unchanged, differences, read_record, record_of


@pytest.mark.parametrize("name", CASES)
def test_result_is_unchanged(name):
    case = CASES[name]
    assert_unchanged(case.run(), read_record(GOLDEN / f"{name}.json"), case.tolerance)


def test_every_record_has_a_case():
    assert {path.stem for path in GOLDEN.iterdir()} == set(CASES)


@pytest.mark.parametrize("rows", [5, 500])
def test_a_record_notices_one_changed_cell(rows):
    table = pd.DataFrame({"value": [1.0 + row for row in range(rows)], "reason": "entry"})
    recorded = record_of(table)
    assert not differences(record_of(table.assign(added=1)), recorded, 1e-9)
    for column, cell in (("value", 4.01), ("value", None), ("reason", "exit")):
        changed = table.copy()
        changed.loc[3, column] = cell
        assert differences(record_of(changed), recorded, 1e-9)
