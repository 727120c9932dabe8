"""Names, options, chains, a user's own balancer, and mistakes."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mofin.balancing import BALANCERS, Balancer, CAGrad, chain, get
from tests.balancing.gradients import gram_of, random_gradients

GRAM = gram_of(random_gradients(1))


class Longest(Balancer):
    def weigh(self, gram, losses, preference):
        return gram.diagonal() == gram.diagonal().max()


def test_importing_loads_nothing_heavy():
    code = "import sys, mofin.balancing; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "numba", "scipy", "pandas"} & set(loaded)


def test_all_thirteen_are_documented():
    page = (Path(__file__).parents[2] / "docs/balancers.md").read_text()
    assert len([name for name in BALANCERS if f"| `{name}` |" in page]) == len(BALANCERS) == 13


def test_options_go_to_the_links_that_take_them():
    made = get("gradnorm + pcgrad + cagrad", alpha=1, c=0.2, seed=3)
    assert made.name == "gradnorm+pcgrad+cagrad"
    assert repr(made) == (
        "Chain(GradNorm(alpha=1.0, learning_rate=0.025), PCGrad(seed=3), CAGrad(c=0.2))"
    )


def test_using_a_copy_leaves_the_original_as_it_was():
    original = get("random", seed=1)
    assert_allclose(get(original).weights(GRAM), original.weights(GRAM))


def test_a_chain_rescales_the_matrix_and_applies_the_preference_once():
    losses, preference = [1, 2, 4], [3, 2, 1]
    first = get("famo").weights(None, losses)
    second = CAGrad(0.3).weights(GRAM * np.outer(first, first), preference=preference)
    assert_allclose(chain("famo", CAGrad(0.3)).weights(GRAM, losses, preference), first * second)


def test_a_chain_reads_what_its_links_read():
    assert_allclose(get("famo+fixed").weights(None, [1, 3]), [0.375, 0.125])


def test_a_subclass_needs_one_method():
    assert_allclose(get(Longest()).weights(np.diag([1, 3, 2])), [0, 1, 0])
    assert_allclose(chain(Longest(), "fixed").weights(np.diag([1, 3])), [0, 0.5])


@pytest.mark.parametrize(
    ("result", "message"), [([1], "1 weights for 3"), ([np.nan] * 3, "finite")]
)
def test_a_subclass_s_result_is_checked(result, message):
    class Broken(Balancer):
        def weigh(self, gram, losses, preference):
            return result

    with pytest.raises(ValueError, match=message):
        Broken().weights(GRAM)


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: get("cagard"), ValueError, "Did you mean 'cagrad'"),
        (lambda: get("mgda+"), ValueError, "Unknown balancer ''"),
        (lambda: get(CAGrad), TypeError, "a name or an instance"),
        (lambda: get("dwa", perod=3), TypeError, "no option 'perod'. Did you mean 'period'"),
        (lambda: get("nash", c=1), TypeError, "takes none"),
        (lambda: get(CAGrad(), c=1), TypeError, "already made"),
        (lambda: get("cagrad", c=-1), ValueError, "c must be at least 0"),
        (lambda: get("mgda", unit="yes"), TypeError, "True or False"),
        (lambda: chain(), ValueError, "at least one"),
        (lambda: get("fixed").weights(None), ValueError, "how many objectives"),
        (lambda: get("famo", floor=[0, 0]).weights(None, [1, 2, 3]), ValueError, "floor has 2"),
        (lambda: get("pareto_mtl").weights(GRAM, [1, -1, 1]), ValueError, "zero or above"),
    ],
)
def test_mistakes_name_their_cause(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()


@pytest.mark.parametrize(
    ("inputs", "error", "message"),
    [
        ({"gram": np.ones((2, 3))}, ValueError, "square"),
        ({"gram": np.ones((0, 0))}, ValueError, "square"),
        ({"gram": [[1, 0], [1, 1]]}, ValueError, "symmetric"),
        ({"gram": -GRAM}, ValueError, "squared lengths"),
        ({"gram": GRAM * np.inf}, ValueError, "gram must be finite"),
        ({"gram": "identity"}, TypeError, "array of numbers"),
        ({"losses": [1, np.nan, 1]}, ValueError, "losses must be finite"),
        ({"losses": 1}, ValueError, "one number for each objective"),
        ({"losses": [1, 2]}, ValueError, "gram has 3, losses has 2"),
        ({"preference": [1, -1, 1]}, ValueError, "no negative"),
        ({"preference": [0, 0, 0]}, ValueError, "a positive entry"),
    ],
)
def test_bad_arrays_are_refused(inputs, error, message):
    with pytest.raises(error, match=message):
        get("mgda").weights(**{"gram": GRAM} | inputs)
