import moocore
import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import log_ndtr
from scipy.stats import spearmanr

from mofin.tuning.acquisition import log_expected_improvement
from mofin.tuning.ehvi import MAX_BOXES, ExpectedHypervolumeImprovement


def ehvi(front, reference, means, deviations, **options):
    acquisition = ExpectedHypervolumeImprovement(
        np.array(front, float), np.array(reference, float), **options
    )
    return np.exp(acquisition.log_value(np.atleast_2d(means), np.atleast_2d(deviations)))


def sphere(count, objectives, seed):
    points = np.abs(np.random.default_rng(seed).standard_normal((count, objectives)))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def test_reference_values():
    two = ehvi([(1, 3), (2, 2), (3, 1)], (4, 4), (1.5, 1.5), (0.5, 1))
    three = ehvi([(1, 2, 3), (2, 3, 1), (3, 1, 2)], (4, 4, 4), (2, 2, 2), (0.5, 1, 1.5))
    assert [*two, *three] == pytest.approx([1.735501257324, 3.046596587753], abs=1e-9)


@pytest.mark.parametrize("objectives", [2, 3, 4, 6])
def test_a_sure_point_gains_what_it_adds_to_the_hypervolume(objectives):
    # Rounded for ties, with some points dominated and some beyond the reference.
    front, reference = sphere(15, objectives, 0).round(1), np.full(objectives, 0.95)
    means = 0.9 * sphere(10, objectives, 1)
    before = moocore.hypervolume(front, ref=reference)
    added = [moocore.hypervolume(np.vstack([front, x]), ref=reference) - before for x in means]
    found = ehvi(front, reference, means, np.full_like(means, 1e-12))
    assert found == pytest.approx(added, abs=1e-10)


def test_ten_objectives_get_a_lower_bound_that_ranks_alike():
    front, reference, means = sphere(20, 10, 0), np.full(10, 1.1), sphere(40, 10, 1)
    assert ExpectedHypervolumeImprovement(front, reference).box_count == MAX_BOXES
    bound, exact = (
        ehvi(front, reference, means, np.full_like(means, 0.1), max_boxes=most)
        for most in (MAX_BOXES, 10**7)
    )
    assert (bound <= exact).all()
    assert spearmanr(bound, exact).statistic > 0.9


@pytest.mark.parametrize("z", [9.0, 3.0, 0.0, -4.9, -5.1, -12.0, -60.0])
def test_log_improvement_holds_far_into_the_tail(z):
    area = quad(lambda t: np.exp(log_ndtr(t) - log_ndtr(z)), min(z, 0) - 12, z)[0]
    found = log_expected_improvement(z, np.zeros(1), np.ones(1))
    assert found == pytest.approx(log_ndtr(z) + np.log(area), abs=1e-7)
