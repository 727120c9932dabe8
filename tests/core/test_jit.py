import os
import re
import subprocess
import sys
from pathlib import Path

import mofin


def test_functions_compile_where_numba_has_nowhere_to_keep_its_cache(tmp_path):
    # Permissions do not bind root, so numba is left only a folder that cannot be made.
    (tmp_path / "file").touch()
    settings = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache"),
    }
    script = """
import numba
import pytest
from mofin.core import compiled
import mofin.backtesting.engine.ledger

def double(x):
    return 2 * x

with pytest.raises(RuntimeError):
    numba.njit(cache=True)(double)
assert compiled()(double)(2) == 4
"""
    (tmp_path / "script.py").write_text(script)
    run = subprocess.run(
        [sys.executable, tmp_path / "script.py"], env=os.environ | settings, capture_output=True
    )
    assert run.returncode == 0, run.stderr.decode()
    assert "set NUMBA_CACHE_DIR" in run.stderr.decode()


def test_only_a_run_that_compiles_says_so_and_it_does_once(tmp_path):
    script = """
import numba
from mofin.core import compiled, compiled_part

@compiled_part()
def double(x):
    return 2 * x

@compiled()
def quadruple(x):
    return double(double(x))

assert numba.njit(lambda: 1)() == 1  # a user's own
print(quadruple(1), quadruple(0.5), double(3))
"""
    (tmp_path / "script.py").write_text(script)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    command = [sys.executable, tmp_path / "script.py"]
    first, later = (
        subprocess.run(command, env=environment, capture_output=True, text=True) for _ in range(2)
    )
    assert first.stdout == later.stdout == "4 2.0 6\n"
    assert first.stderr.count("is compiling") == 1
    assert later.stderr == ""


def test_nothing_else_asks_numba_for_a_cache():
    source = Path(mofin.__file__).parent
    asking = [x.name for x in source.rglob("*.py") if re.search(r"\bnjit\b", x.read_text("utf-8"))]
    assert asking == ["jit.py"]
