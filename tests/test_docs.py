"""The Python examples of each page run, in order, as a reader would type them."""

import re
from pathlib import Path

import pytest

from mofin.objectives import VOCABULARY

ROOT = Path(__file__).parent.parent
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def offline_examples(page):
    return [code for code in EXAMPLE.findall(page.read_text()) if "download(" not in code]


@pytest.mark.parametrize("page", [*filter(offline_examples, PAGES)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for code in offline_examples(page):
        exec(compile(code, page.name, "exec"), names)
    assert "mofin" in names


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_every_objective_is_documented():
    page = (ROOT / "docs/objectives.md").read_text()
    assert not [name for name in VOCABULARY if f"`{name}" not in page]
