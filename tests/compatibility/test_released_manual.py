"""The Python examples of the manual of 0.1.0 still run.

`manual_0_1_0/` has each page's examples, less those that download. Never edit them: they stand for
the code that users have written.
"""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
RELEASED = sorted((Path(__file__).parent / "manual_0_1_0").glob("*.txt"))
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


def offline_examples(page):
    examples = EXAMPLE.findall(page.read_text(encoding="utf-8"))
    return [code for code in examples if "download(" not in code]


def is_in_the_current_manual(page):
    current = (ROOT if page.stem == "README" else ROOT / "docs") / f"{page.stem}.md"
    return current.is_file() and offline_examples(current) == offline_examples(page)


@pytest.mark.slow
@pytest.mark.parametrize("page", RELEASED, ids=lambda page: page.stem)
def test_released_examples_run(page, tmp_path, monkeypatch):
    if is_in_the_current_manual(page):
        pytest.skip("tests/test_docs.py runs the same examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for code in offline_examples(page):
        exec(compile(code, page.name, "exec"), names)
    assert "mofin" in names
