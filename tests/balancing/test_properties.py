"""Promises that every balancer keeps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mofin.balancing import BALANCERS, get
from tests.balancing.gradients import AWKWARD, gram_of, random_gradients, random_preference

EVERY = {name: get(name) for name in [*BALANCERS, "gradnorm+cagrad"]}
EVERY["unit mgda"] = get("mgda", unit=True)
DRAWN = {"random", "pcgrad"}

pytestmark = pytest.mark.parametrize("name", EVERY)


def run(name, gram, preference=None, order=slice(None)):
    """The weights at each of four steps, over which the losses fall at different rates."""
    balancer = get(EVERY[name])
    rates = np.linspace(0.9, 0.6, len(gram))[order]
    return np.array([balancer.weights(gram, rates**step, preference) for step in range(1, 5)])


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_the_gradients_unit_does_not_matter(name, scale):
    for gradients in [*map(random_gradients, range(12)), AWKWARD["equal"], AWKWARD["opposite"]]:
        gram = gram_of(gradients)
        assert_allclose(run(name, gram * scale), run(name, gram), atol=1e-6)


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_gradients_give_a_modest_step(name, case):
    gradients = np.array(AWKWARD[case], dtype=float)
    count = len(gradients)
    for preference in [None, np.arange(1, count + 1), *np.eye(count)]:
        weights = run(name, gram_of(gradients), preference)
        assert weights.shape == (4, count)
        assert np.isfinite(weights).all()
        assert np.abs(weights @ gradients).max() <= 10 * np.abs(gradients).max()


def test_equal_gradients_are_followed(name):
    assert (run(name, gram_of(AWKWARD["equal"])).sum(axis=1) > 0.1).all()


def test_single_precision_may_leave_the_matrix_indefinite(name):
    for seed in range(20):
        gradients = np.random.default_rng(seed).normal(size=(5, 2)).astype(np.float32)
        assert np.isfinite(run(name, gradients @ gradients.T)).all()


def test_the_order_of_objectives_matters_only_to_random_draws(name):
    gram, preference, order = gram_of(random_gradients(2)), random_preference(2), [2, 0, 3, 1]
    shuffled = run(name, gram[order][:, order], preference[order], order)
    same = np.allclose(shuffled, run(name, gram, preference)[:, order], atol=1e-7)
    assert same or name in DRAWN


def test_a_uniform_preference_is_none_and_its_scale_does_not_matter(name):
    gram = gram_of(random_gradients(1))
    assert_allclose(run(name, gram, [7, 7, 7]), run(name, gram), atol=1e-9)
    assert_allclose(run(name, gram, [50, 30, 20]), run(name, gram, [0.5, 0.3, 0.2]), atol=1e-9)


def test_a_preferred_loss_ends_lower(name):
    targets = np.array([[1.0, 0.0], [-1.0, 0.0]])

    def first_loss_after_descent(preference):
        balancer, point = get(EVERY[name]), np.array([0.0, 3.0])
        for _ in range(150):
            gradients = point - targets
            losses = 0.5 * (gradients**2).sum(axis=1) + 0.1
            point -= 0.03 * balancer.weights(gram_of(gradients), losses, preference) @ gradients
        return losses[0]

    wanted, even, unwanted = (first_loss_after_descent([p, 1 - p]) for p in (0.8, 0.5, 0.2))
    assert wanted < 0.9 * even
    assert even < 0.9 * unwanted


def test_a_sole_preference_follows_its_own_gradient(name):
    weights = run(name, gram_of([[1, 0.5], [0.5, 1]]), [1, 0])
    assert (weights[:, 0] > 0).all()
    assert (weights[:, 0] >= weights[:, 1]).all()


def test_runs_repeat_and_leave_inputs_and_global_state_alone(name):
    gram, preference = gram_of(random_gradients(3)), random_preference(3)
    gram.flags.writeable = preference.flags.writeable = False
    state = repr(np.random.get_state())  # noqa: NPY002
    assert_array_equal(run(name, gram, preference), run(name, gram, preference))
    assert repr(np.random.get_state()) == state  # noqa: NPY002


def test_state_shares_no_memory_with_the_caller(name):
    gram, balancer, losses = gram_of(random_gradients(0)), get(EVERY[name]), np.ones(2)
    for expected in run(name, gram):
        losses *= [0.9, 0.6]
        weights = balancer.weights(gram, losses)
        assert_allclose(weights, expected, atol=1e-9)
        weights[:] = np.nan


def test_it_needs_exactly_what_it_says_it_reads(name):
    balancer, gram, losses = EVERY[name], gram_of(random_gradients(0)), [1, 2]
    for needed, word, inputs in [
        (balancer.reads_gram, "gram", (None, losses)),
        (balancer.reads_losses, "losses", (gram, None)),
    ]:
        if needed:
            with pytest.raises(ValueError, match=f"needs {word}"):
                get(balancer).weights(*inputs)
        else:
            assert_array_equal(get(balancer).weights(*inputs), get(balancer).weights(gram, losses))
