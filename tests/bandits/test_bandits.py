import numpy as np
import pytest

from benchmarks.bandits import regrets
from mofin.bandits import MOLP, MOOGDE, ContextualGini, ParetoUCB1, best_mixture

WEIGHTS = [1, 0.5]
MEANS = np.array([[0.8, 0.2], [0.2, 0.8], [0.9, 0.9]])
GINI = [MOOGDE, MOLP, ContextualGini]


def make(kind, arms=3, **options):
    return kind(arms, 2 if kind is ParetoUCB1 else WEIGHTS, **options)


def play(bandit, rounds):
    pulls = []
    for luck in np.random.default_rng(5).random((rounds, 2)):
        pulls.append(arm := bandit.choose())
        bandit.update(arm, luck < MEANS[arm])
    return pulls


@pytest.mark.parametrize("kind", [*GINI, ParetoUCB1])
def test_it_splits_its_pulls_between_the_two_good_arms(kind):
    one, other, dominated = np.bincount(play(make(kind), 1500)[500:], minlength=3)
    assert one == pytest.approx(other, rel=0.25)
    assert dominated < min(one, other) / 2


@pytest.mark.parametrize("kind", [*GINI, ParetoUCB1])
def test_the_seed_settles_the_pulls(kind):
    assert play(make(kind), 40) == play(make(kind, seed=0), 40) != play(make(kind, seed=1), 40)


@pytest.mark.parametrize("kind", [*GINI, ParetoUCB1])
def test_full_feedback_needs_no_floor_and_arms_can_be_withdrawn(kind):
    bandit = make(kind, explore=False)
    assert bandit.mixture == pytest.approx([1 / 3] * 3)
    for _ in range(600):
        bandit.update_all(MEANS)
    assert bandit.mixture == pytest.approx([0.5, 0.5, 0], abs=0.03)
    bandit.restrict([False, False, True])
    assert bandit.mixture == pytest.approx([0, 0, 1])
    assert bandit.choose() == 2


def test_each_arm_is_pulled_once_and_then_keeps_its_floor():
    bandit = MOOGDE(arms=3, weights=WEIGHTS)
    assert play(bandit, 1000)[:3] == [0, 1, 2]
    rate = 2**0.5 / (1 - 3**-0.5) * (np.log(20) / 1000) ** 0.5
    assert bandit.mixture[2] == pytest.approx(rate / 3)


def test_one_step_by_hand():
    bandit = MOOGDE(2, WEIGHTS, explore=False)
    bandit.update_all([[0.50, 0.2], [0.52, 0.2]])
    moved = 0.01 * 2**0.5 / (1 - 2**-0.5) * np.log(20) ** 0.5
    assert bandit.mixture == pytest.approx([0.5 + moved, 0.5 - moved])


def test_an_unseen_arm_is_not_a_zero_loss():
    bandit = MOLP(2, WEIGHTS)
    bandit.update_all([[0.2, 0.4], [0.6, 0.8]])
    bandit.update_all([[0.4, 0.4], [np.nan, np.nan]])
    assert bandit.means == pytest.approx(np.array([[0.3, 0.4], [0.6, 0.8]]))


@pytest.mark.parametrize("kind", GINI)
def test_rescaling_is_as_if_the_losses_had_come_scaled(kind):
    late, early = make(kind, explore=False), make(kind, explore=False)
    late.update_all(0.5 + (MEANS - 0.5) / 100)
    late.rescale(0.5)
    early.update_all(0.5 + (MEANS - 0.5) / 200)
    assert late.means == pytest.approx(early.means)
    assert late.mixture == pytest.approx(early.mixture)


def test_the_contextual_bandit_follows_the_features_to_any_arm():
    rng, bandit = np.random.default_rng(0), ContextualGini(3, WEIGHTS, features=2, ridge=0.1)
    for _ in range(600):
        means = MEANS[rng.permutation(3)]
        arm = bandit.choose(means - 0.5)
        bandit.update(arm, rng.random(2) < means[arm])
    bandit.observe(MEANS[::-1] - 0.5)
    assert bandit.mixture == pytest.approx([0.08, 0.46, 0.46], abs=0.08)


def test_equal_arms_share_alike_under_pareto_ucb():
    bandit = ParetoUCB1(3, 2, explore=False)
    bandit.update_all([[0.1, 0.1], [0.1, 0.1], [0.2, 0.1]])
    assert bandit.mixture.tolist() == [0.5, 0.5, 0]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: MOOGDE(0, WEIGHTS), "arms must be at least 1"),
        (lambda: MOOGDE(2, [0.5, 1]), "never rise"),
        (lambda: MOOGDE(2, [1, np.nan]), "never rise"),
        (lambda: MOLP(2, []), "one for each loss"),
        (lambda: MOLP(2, WEIGHTS, delta=0), "delta"),
        (lambda: make(MOOGDE).update(3, [0, 0]), "arm must be at most 2"),
        (lambda: make(MOOGDE).update(0, [0]), "shape"),
        (lambda: make(MOOGDE).update(0, [0, 1.5]), "between 0 and 1, not 1.5"),
        (lambda: make(ParetoUCB1).update(0, [0, np.nan]), "not nan"),
        (lambda: make(MOLP).restrict([0, 0, 0]), "At least one arm"),
        (lambda: make(ContextualGini, features=2).choose(), "features first"),
        (lambda: best_mixture([[1, 2, 3]], WEIGHTS), "a row of 2"),
    ],
)
def test_bad_arguments(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def mean_regrets(kind, problems, rounds):
    return np.mean([regrets(kind, seed, rounds) for seed in range(problems)], axis=0)


def test_regret_halves_in_four_times_the_rounds():
    early, late = mean_regrets(MOOGDE, 8, (250, 1000))
    assert early == pytest.approx(0.099, rel=0.35)
    assert late / early == pytest.approx(0.5, abs=0.1)


@pytest.mark.slow
def test_regret_is_near_the_reference_and_falls_like_the_root_of_time():
    rounds = (250, 1000, 5000)
    found = mean_regrets(MOOGDE, 40, rounds)
    assert found == pytest.approx([0.099, 0.051, 0.024], rel=0.2)
    assert np.polyfit(np.log(rounds), np.log(found), 1)[0] == pytest.approx(-0.5, abs=0.07)
