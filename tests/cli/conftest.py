import shlex

import pytest
from typer.testing import CliRunner

from mofin.cli import app
from tests.market.yahoo.fake import yahoo  # noqa: F401


@pytest.fixture
def run(yahoo, tmp_path, monkeypatch):  # noqa: F811
    """Runs a command in an empty folder, with a fake in place of Yahoo."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")

    def invoke(line, status=0):
        result = CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == status, result.output
        assert not (result.stdout if status else result.stderr)
        return result.stderr if status else result.stdout

    return invoke
