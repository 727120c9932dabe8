"""`train`: an agent from a market, its objectives and a preference."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import pandas as pd

from mofin import balancing
from mofin.backtesting import DEFAULT_COSTS, Costs
from mofin.core import PathLike, checks, progress_bar
from mofin.market import TOLERATED_LOSS, DateLike, Market, MarketLike, as_market, shared_returns
from mofin.objectives import ObjectiveLike
from mofin.rl.agent import Agent
from mofin.rl.course import FEWEST_BARS, Course, bars_before_test
from mofin.rl.direct import DirectMethod
from mofin.rl.environments import DEFAULT_REWARDS
from mofin.rl.isolation import isolated
from mofin.rl.keeping import Keeper
from mofin.rl.method import Brief, Learner, Method
from mofin.rl.population import Population
from mofin.rl.preferences import Preference, preference_weights
from mofin.rl.rewards import RewardLike, resolve
from mofin.rl.scoring import account_objectives
from mofin.rl.surrogate import SurrogateMethod
from mofin.rl.task import Task, checked_features
from mofin.rl.valuing import ValueMethod

METHODS: dict[str, type[Method]] = {
    "ppo": SurrogateMethod,
    "direct": DirectMethod,
    "dqn": ValueMethod,
}
NETWORKS = ("mlp", "lstm", "autoencoder")
Objectives = RewardLike | ObjectiveLike | Iterable[RewardLike | ObjectiveLike]
_POPULATION = "population"


def train(
    market: MarketLike,
    objectives: Objectives = DEFAULT_REWARDS,
    *,
    method: str = "ppo",
    network: str = "mlp",
    balance: str | balancing.Balancer = "cagrad",
    population: int | None = None,
    preference: Preference = None,
    conditioned: bool = False,
    anchored: bool = True,
    short: bool = False,
    discrete: bool = False,
    costs: Costs = DEFAULT_COSTS,
    delay: int = 1,
    window: int = 10,
    features: pd.DataFrame | None = None,
    flat_at_close: bool = False,
    validation: float = 0.2,
    test: float | DateLike = 0.2,
    steps: int | None = None,
    seed: int = 0,
    checkpoint: PathLike | None = None,
    progress: bool = False,
) -> Agent:
    """Train on the first bars, keep the agent that does best on the next, and leave the last alone.

    Ctrl-C ends training, and returns the best agent so far.

    Args:
        market, short, discrete, costs, delay, window, features, flat_at_close: As in `TradingEnv`.
        objectives: Rewards; or for "direct", a frontier's objectives and "turnover".
        method: "ppo"; "direct", which backpropagates through the ledger; or "dqn", for one asset.
        network: For "direct": "mlp", or an LSTM on dense ("lstm") or "autoencoder" features.
        balance: A balancer or its name, or "population" to search for fixed weights.
        population: How many learners that search has, 6 unless given. Each takes `steps`.
        preference: Shares by name or in order; equal unless given. Each objective is measured by
            its range on the training bars, so its unit does not matter.
        conditioned: Train one network for all preferences, for `Agent.with_preference`.
        anchored: Follow the preference, nudged by the balancer. Otherwise follow only the balancer.
        validation, test: The fractions of the bars kept for each. `test` may be its first date.
        steps: The most bars to learn from, counting repeats. Each method has its own default.
        seed: The same seed gives the same agent.
        checkpoint: A folder to save the best agent in, whenever it improves.
        progress: Show a bar on stderr.
    """
    aims, searches = objectives_for(method, objectives), balance == _POPULATION
    _check_together(
        method, checks.one_of("network", network, NETWORKS), searches, conditioned, discrete
    )
    steps = (
        METHODS[method].default_steps * (1 if network == "mlp" else 4) if steps is None else steps
    )
    steps, seed = checks.whole_number("steps", steps, 1), checks.whole_number("seed", seed, 0)
    if population is not None and not searches:
        raise ValueError('A population needs balance="population".')
    population = checks.whole_number("population", 6 if population is None else population, 2, 100)
    for name, flag in {
        "conditioned": conditioned,
        "anchored": anchored,
        "short": short,
        "discrete": discrete,
        "flat_at_close": flat_at_close,
    }.items():
        if flag not in (True, False):
            raise TypeError(f"{name} must be True or False, not {flag!r}.")
    balancer = balancing.get("fixed" if searches else balance, seed=seed)
    names = [aim.name for aim in aims]
    shares = preference_weights(preference, names)
    market, notes = common_history(as_market(market), test)
    task = Task(
        len(market.tickers),
        market.periods_per_year,
        "log_return" if method == "direct" else aims,
        window,
        short,
        discrete or method == "dqn",
        delay,
    )
    course = Course.of(
        market,
        task,
        Costs.checked(costs),
        checked_features(features, task.periods_per_year),
        flat_at_close,
        validation,
        test,
    )
    settings: dict[str, Any] = {
        "objectives": names,
        "scored_by": [getattr(aim, "scored_by", aim.name) for aim in aims],
        "preference": shares.tolist(),
        "method": method,
        "network": network,
        "balance": _POPULATION if searches else balancer.name,
        "anchored": anchored,
        "costs": asdict(costs),
        "flat_at_close": flat_at_close,
        "seed": seed,
        **{
            name: getattr(task, name)
            for name in ("periods_per_year", "window", "short", "discrete", "delay")
        },
    }
    brief = Brief(aims, shares, conditioned, anchored, network, steps, seed, settings, notes)
    with isolated():
        way = METHODS[method](course, brief)
        learner = Population(way, population) if searches else way.learner(balancer, seed)
        return _taught(learner, Keeper(way), brief, checkpoint, progress)


def objectives_for(method: str, objectives: Any) -> list[Any]:
    """Resolve the objectives or the rewards that a method learns from."""
    is_direct = checks.one_of("method", method, METHODS) == "direct"
    return list(account_objectives(objectives) if is_direct else resolve(objectives))


def _check_together(
    method: str, network: str, searches: bool, conditioned: bool, discrete: bool
) -> None:
    if network != "mlp" and method != "direct":
        raise ValueError(f'The network "{network}" needs method="direct".')
    if discrete and method == "direct":
        raise ValueError('Discrete positions have no gradient: use method="dqn" or method="ppo".')
    if conditioned and method == "ppo":
        raise ValueError('One network for all preferences needs method="direct" or method="dqn".')
    if searches and (conditioned or method == "dqn"):
        raise ValueError(
            "A population searches for the weights that suit one preference, and this network "
            "would serve them all."
        )


def _taught(
    learner: Learner | Population,
    keeper: Keeper,
    brief: Brief,
    checkpoint: PathLike | None,
    progress: bool,
) -> Agent:
    try:
        with progress_bar("Training" if progress else None, brief.steps) as advance:
            while learner.steps < brief.steps and not keeper.stalled:
                figures = learner.advance()
                if keeper.consider(learner.actor(), learner.steps, figures) and checkpoint:
                    keeper.agent().save(checkpoint)
                advance(learner.steps)
    except KeyboardInterrupt:
        if not keeper.rounds:
            raise
        brief.settings["interrupted"] = True
        brief.notes.append(
            f"Training was interrupted after {learner.steps:,} of {brief.steps:,} steps."
        )
    agent = keeper.agent()
    if checkpoint:
        agent.save(checkpoint)
    return agent


def common_history(market: Market, test: float | DateLike) -> tuple[Market, list[str]]:
    """The usual rule on short histories, judged without the test bars."""
    # If there are too few, `Course` is left to say so.
    seen = market.bars(0, max(bars_before_test(market, test), FEWEST_BARS))
    shared = shared_returns(seen.close, market.missing)
    dates = shared.price_dates
    ends_early = market.missing == "trim" and (seen.dates > dates[-1]).mean() > TOLERATED_LOSS
    kept = market.select(shared.tickers).between(dates[0], dates[-1] if ends_early else None)
    return kept, [note for note in shared.notes if note.startswith("Dropped")]
