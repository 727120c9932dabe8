"""Agreement with TorchJD, on every rule that it has."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mofin.balancing import get
from tests.balancing.gradients import gram_of, random_gradients, random_preference

torch = pytest.importorskip("torch")
aggregation = pytest.importorskip("torchjd.aggregation")
scalarization = pytest.importorskip("torchjd.scalarization")
linalg = pytest.importorskip("torchjd.linalg")

seeds = pytest.mark.parametrize("seed", range(12))
LOSSES = np.random.default_rng(0).uniform(0.5, 2, (30, 3)) * np.linspace(2, [1, 0.5, 0.1], 30)


def theirs(weighting, gram):
    return weighting(torch.tensor(gram)).numpy()


def weights_of(scalarizer, losses):
    """A scalarizer's weights are the gradient of its total in the losses."""
    losses = torch.tensor(losses, requires_grad=True)
    scalarizer(losses).backward()
    return losses.grad.numpy()


@seeds
def test_fixed(seed):
    gram, preference = gram_of(random_gradients(seed)), random_preference(seed)
    constant = aggregation.ConstantWeighting(torch.tensor(preference))
    assert_allclose(get("fixed").weights(gram), theirs(aggregation.MeanWeighting(), gram))
    assert_allclose(get("fixed").weights(gram, None, preference), theirs(constant, gram))


@seeds
def test_mgda_is_at_least_as_short(seed):
    gram = gram_of(random_gradients(seed))
    exact, rough = get("mgda").weights(gram), theirs(aggregation.MGDAWeighting(), gram)
    assert exact @ gram @ exact <= rough @ gram @ rough * (1 + 1e-12)


@seeds
def test_cagrad(seed):
    gram = gram_of(random_gradients(seed))
    expected = theirs(aggregation.CAGradWeighting(c=0.5), gram)
    assert_allclose(get("cagrad", c=0.5).weights(gram), expected, atol=1e-3)


@seeds
def test_upgrad(seed):
    pytest.importorskip("quadprog")
    gram, preference = gram_of(random_gradients(seed)), random_preference(seed)
    projector = linalg.QuadprogProjector(reg_eps=1e-12)
    expected = theirs(aggregation.UPGradWeighting(torch.tensor(preference), projector), gram)
    assert_allclose(get("upgrad").weights(gram, None, preference), expected, atol=1e-8)


@seeds
@pytest.mark.filterwarnings("ignore:You are solving a parameterized problem")
def test_nash_up_to_scale(seed):
    pytest.importorskip("ecos")
    gradients = random_gradients(seed)
    step = get("nash").weights(gram_of(gradients)) @ gradients
    nash = aggregation.NashMTL(len(gradients), optim_niter=100)
    expected = nash(torch.tensor(gradients, dtype=torch.float32)).numpy()
    assert_allclose(step / np.linalg.norm(step), expected / np.linalg.norm(expected), atol=1e-4)


def test_pcgrad_draws_from_the_same_outcomes():
    gram = gram_of([[2, 0, 0.5], [-1, 1, 0.2], [-1, -2, 1]])
    balancer, weighting = get("pcgrad"), aggregation.PCGradWeighting()
    with torch.random.fork_rng():
        torch.manual_seed(0)
        expected = np.unique([theirs(weighting, gram).round(9) for _ in range(100)], axis=0)
    outcomes = np.unique([balancer.weights(gram).round(9) for _ in range(100)], axis=0)
    assert len(outcomes) == 2**3  # each gradient meets the other two in either order
    assert_allclose(outcomes, expected, atol=1e-8)


def test_random_draws_from_the_same_distribution():
    balancer, weighting = get("random"), aggregation.RandomWeighting()
    with torch.random.fork_rng():
        torch.manual_seed(0)
        expected = [theirs(weighting, np.eye(3)) for _ in range(2000)]
    drawn = [balancer.weights(np.eye(3)) for _ in range(2000)]
    levels = [0.1, 0.5, 0.9]
    assert_allclose(np.quantile(drawn, levels), np.quantile(expected, levels), atol=0.02)


def test_dwa():
    balancer, scalarizer = get("dwa", period=5), scalarization.DWA()
    for period in LOSSES.reshape(-1, 5, 3):
        for losses in period:
            assert_allclose(balancer.weights(None, losses), weights_of(scalarizer, losses))
        scalarizer.step()


def test_uncertainty():
    balancer, scalarizer = get("uncertainty"), scalarization.UW(3).double()
    optimiser = torch.optim.Adam(scalarizer.parameters(), lr=balancer.learning_rate)
    for losses in LOSSES:
        optimiser.zero_grad()
        assert_allclose(balancer.weights(None, losses), weights_of(scalarizer, losses))
        optimiser.step()


def test_famo():
    balancer, scalarizer = get("famo"), scalarization.FAMO(3).double()
    for step, losses in enumerate(LOSSES):
        if step:
            scalarizer.update(torch.tensor(losses))
        assert_allclose(balancer.weights(None, losses), weights_of(scalarizer, losses), rtol=1e-6)
