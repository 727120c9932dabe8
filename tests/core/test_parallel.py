"""The one parallel map."""

import os
import subprocess
import sys

THREADS_AFTER_AN_IMPORT = """
from threadpoolctl import threadpool_info
from mofin.core import parallel_map

def threads(_):
    return [pool["num_threads"] for pool in threadpool_info()]

(before,) = parallel_map(threads, [0], 1)
import sklearn.cluster
(after,) = parallel_map(threads, [0], 1)
print(len(after) > len(before), set(after))
"""


def test_a_library_that_is_imported_between_two_maps_keeps_to_one_thread():
    done = subprocess.run(
        [sys.executable, "-c", THREADS_AFTER_AN_IMPORT],
        env=os.environ | {"OMP_NUM_THREADS": "2"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.strip() == "True {1}"
