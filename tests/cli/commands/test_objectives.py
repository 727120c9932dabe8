import json

from mofin.objectives import VOCABULARY


def test_objectives_lists_them_all(run):
    assert [entry["name"] for entry in json.loads(run("objectives --json"))] == list(VOCABULARY)
    assert "cvar[:level]" in run("objectives")
