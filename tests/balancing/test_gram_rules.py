"""The rules on Gram matrices meet their optimality conditions, and cases worked by hand."""

import numpy as np
import pytest
from numpy.linalg import norm
from numpy.testing import assert_allclose

from mofin.balancing import get
from tests.balancing.gradients import AWKWARD, gram_of, random_gradients, random_preference

seeds = pytest.mark.parametrize("seed", range(24))


def uneven_gradients(seed):
    """Lengths up to ten thousand times apart, as those of return and variance are."""
    gradients = random_gradients(seed)
    return gradients * 10 ** np.random.default_rng(seed).uniform(-4, 0, (len(gradients), 1))


@seeds
def test_no_gradient_shortens_the_mgda_step(seed):
    gradients = uneven_gradients(seed)
    weights = get("mgda").weights(gram_of(gradients))
    step = weights @ gradients
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)
    assert (gradients @ step >= step @ step * (1 - 1e-6)).all()


@pytest.mark.parametrize("name", ["mgda", "upgrad", "pcgrad"])
def test_opposite_gradients_cancel(name):
    gradients = np.array(AWKWARD["opposite and unequal"])
    assert_allclose(get(name).weights(gram_of(gradients)) @ gradients, 0, atol=1e-7)


def test_mgda_by_hand():
    gram = np.diag([9.0, 1.0])
    assert_allclose(get("mgda").weights(gram), [0.1, 0.9])
    assert_allclose(get("mgda", unit=True).weights(gram), [0.25, 0.75])
    # The second corner moves to ¼(0, 1) + ¾(0.8, 0.2).
    assert_allclose(get("mgda").weights(gram, preference=[0.8, 0.2]), [0.6, 0.4])


@pytest.mark.parametrize("name", ["mgda", "pareto_mtl", "nash"])
def test_an_objective_with_no_preference_takes_no_part(name):
    gram = gram_of(random_gradients(1))
    three = get(name).weights(gram, [1, 2, 3], [2, 1, 0])
    two = get(name).weights(gram[:2, :2], [1, 2], [2, 1])
    assert_allclose(three / three.sum(), [*two / two.sum(), 0], atol=1e-7)


@seeds
@pytest.mark.parametrize("c", [0.2, 0.5, 2])
def test_cagrad_closes_its_duality_gap(seed, c):
    gradients, preference = uneven_gradients(seed), random_preference(seed)
    weights = get("cagrad", c=c).weights(gram_of(gradients), preference=preference)
    mean, step = preference @ gradients, weights @ gradients
    mixture = (weights - preference) @ gradients / (weights - preference).sum()
    assert (weights >= preference - 1e-12).all()
    assert norm(step - mean) == pytest.approx(c * norm(mean))
    bound = mixture @ mean + c * norm(mean) * norm(mixture)
    assert (gradients @ step).min() == pytest.approx(bound, rel=1e-5, abs=0)


def test_cagrad_without_a_radius_is_the_mean():
    assert_allclose(get("cagrad", c=0).weights(gram_of(random_gradients(1))), 1 / 3)


def test_cagrad_harms_nothing_where_it_cannot_help_everything():
    gradients = np.array(AWKWARD["opposite beside a third"])
    weights = get("cagrad").weights(gram_of(gradients))
    assert_allclose(weights @ gradients, [0, 1 / 3], atol=1e-7)
    assert weights.max() < 1


@pytest.mark.parametrize("gap", [1e-2, 1e-3, 1e-4, 1e-5, 1e-7])
def test_cagrad_stays_near_the_mean_of_almost_opposite_gradients(gap):
    gradients = np.array([[1, gap, 0], [-1, gap, 0], [0, -2, 1]])
    mean = gradients.mean(axis=0)
    step = get("cagrad").weights(gram_of(gradients)) @ gradients
    assert norm(step - mean) <= 0.5001 * norm(mean)


@seeds
def test_upgrad_raises_no_loss(seed):
    gradients = uneven_gradients(seed)
    step = get("upgrad").weights(gram_of(gradients), None, random_preference(seed)) @ gradients
    assert (gradients @ step / norm(gradients, axis=1) >= -1e-9 * norm(step)).all()


def test_projections_by_hand():
    # (1, 0) gains half of (−1, 1), which gains all of (1, 0).
    gram = gram_of([[1, 0], [-1, 1]])
    assert_allclose(get("pcgrad").weights(gram), [2, 1.5])
    assert_allclose(get("upgrad").weights(gram), [1, 0.75])
    assert_allclose(get("pcgrad").weights(gram, preference=[1, 0]), [2, 1])


@seeds
def test_nash_solves_its_equation(seed):
    gram, preference = gram_of(uneven_gradients(seed)), random_preference(seed)
    weights = get("nash").weights(gram, preference=preference)
    assert weights.min() > 0
    assert_allclose(weights * (gram @ weights) / gram.trace(), len(gram) * preference, rtol=1e-6)


@pytest.mark.parametrize("case", ["opposite", "opposite and unequal", "surrounding zero"])
def test_nash_falls_back_on_the_preference(case):
    preference = np.arange(1.0, len(AWKWARD[case]) + 1)
    weights = get("nash").weights(gram_of(AWKWARD[case]), preference=preference)
    assert_allclose(weights, preference / preference.sum())


def test_pareto_mtl_is_mgda_inside_its_sector():
    gram = gram_of(random_gradients(1))
    weights = get("pareto_mtl").weights(gram, losses=[1, 2, 4], preference=[4, 2, 1])
    assert_allclose(weights, get("mgda").weights(gram))


def test_pareto_mtl_by_hand():
    # The losses are nearer the first axis than the diagonal, so the border between them is a row.
    border = np.array([np.sin(np.pi / 8), -np.cos(np.pi / 8)])
    weights = get("pareto_mtl", spread=1).weights(np.eye(2), losses=[5, 1])
    assert_allclose(weights, (border + np.array([0, 1])) / 2)
