import os
from pathlib import Path

import pytest
from hypothesis import settings

import mofin
from mofin.core import jit

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _no_notice_of_compiling():
    """What a test reads on stderr must not depend on numba's cache."""
    jit.WAIT_NOTICE.is_due = False


@pytest.fixture(scope="session")
def test_data():
    """Real data that may not be redistributed."""
    folder = os.environ.get("MOFIN_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        # In CI a skip would let these tests lapse unnoticed.
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("MOFIN_TEST_DATA does not name a folder")
    return Path(folder)


@pytest.fixture(scope="session")
def stocks():
    """Five years of the 20 sample stocks."""
    return mofin.load("sample:stocks").between("2018", "2022")
