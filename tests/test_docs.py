"""The examples of each page run, in order, as a reader would type them."""

import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from mofin.cli import app
from mofin.objectives import VOCABULARY

ROOT = Path(__file__).parent.parent
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SESSION = re.compile(r"^```console\n\$ mofin (.*?)\n(.*?)^```", re.DOTALL | re.MULTILINE)
FILE = re.compile(r"^```csv (\S+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def offline_examples(page):
    return [code for code in EXAMPLE.findall(page.read_text()) if "download(" not in code]


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [*filter(offline_examples, PAGES)], ids=lambda page: str(page.relative_to(ROOT))
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for code in offline_examples(page):
        exec(compile(code, page.name, "exec"), names)
    assert "mofin" in names


@pytest.mark.slow
@pytest.mark.parametrize("job", ["portfolios", "pairs", "agents"])
def test_a_tutorial_shows_what_its_commands_print(job, tmp_path, monkeypatch):
    def words(text):  # the last digits differ between machines
        return " ".join(re.sub(r"[-+]?\d[\d,.]*|─+", "#", text).split())

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    page = (ROOT / f"docs/tutorials/{job}.md").read_text()
    for name, content in FILE.findall(page):
        Path(name).write_text(content)
    sessions = SESSION.findall(page)
    assert len(sessions) >= 3
    for command, shown in sessions:
        result = CliRunner().invoke(app, shlex.split(command))
        assert result.exit_code == 0, result.output
        for line in shown.splitlines():
            assert line == "..." or words(line) in words(result.stdout)


def test_the_index_lists_every_page():
    index = (ROOT / "docs/README.md").read_text()
    names = [page.relative_to(ROOT / "docs") for page in PAGES if page.name != "README.md"]
    assert not [name for name in names if f"({name.as_posix()})" not in index]


def anchors_of(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            assert not anchor or anchor in anchors_of(target), f"{page.name}: {name}#{anchor}"


def test_every_objective_is_documented():
    page = (ROOT / "docs/objectives.md").read_text()
    assert not [name for name in VOCABULARY if f"`{name}" not in page]
