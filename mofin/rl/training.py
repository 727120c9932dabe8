"""`train`: an agent from a market, its objectives and a preference."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import pandas as pd

from mofin import balancing
from mofin.backtesting.costs import DEFAULT_COSTS, Costs
from mofin.core import checks
from mofin.core.files import PathLike
from mofin.core.parallel import progress_bar
from mofin.market import Market, MarketLike, as_market
from mofin.market.gaps import TOLERATED_LOSS, shared_returns
from mofin.rl import learner
from mofin.rl.agent import Agent
from mofin.rl.course import Course
from mofin.rl.environments import DEFAULT_REWARDS
from mofin.rl.keeping import Keeper
from mofin.rl.pilot import survey
from mofin.rl.preferences import Preference, shares_of
from mofin.rl.rewards import RewardLike
from mofin.rl.task import Task, checked_features

METHODS = ("ppo",)
_PILOT_SHARE = 0.15


def train(
    market: MarketLike,
    objectives: RewardLike | Iterable[RewardLike] = DEFAULT_REWARDS,
    *,
    method: str = "ppo",
    balance: str | balancing.Balancer = "cagrad",
    preference: Preference = None,
    anchored: bool = True,
    short: bool = False,
    discrete: bool = False,
    costs: Costs = DEFAULT_COSTS,
    delay: int = 1,
    window: int = 10,
    features: pd.DataFrame | None = None,
    flat_at_close: bool = False,
    validation: float = 0.2,
    test: float = 0.2,
    steps: int = 500_000,
    seed: int = 0,
    checkpoint: PathLike | None = None,
    progress: bool = False,
) -> Agent:
    """Train on the first bars, keep the agent that does best on the next, and leave the last alone.

    Ctrl-C ends training, and returns the best agent so far.

    Args:
        market, objectives, short, discrete, costs, delay, window, features, flat_at_close: As in
            `TradingEnv`.
        method: "ppo".
        balance: A balancer, or its name.
        preference: Shares by name or in order; equal unless given. The agent maximises
            Σ share·reward/range, where an objective's range is how far it moves between holding
            cash and seeking return alone. So the units of the rewards do not matter.
        anchored: Follow the preference, nudged by the balancer. Otherwise follow only the balancer.
        validation, test: The fractions of the bars kept for each.
        steps: The most steps of the environment to learn from.
        seed: The same seed gives the same agent.
        checkpoint: A folder to save the best agent in, whenever it improves.
        progress: Show a bar on stderr.
    """
    checks.one_of("method", method, METHODS)
    steps, seed = checks.whole_number("steps", steps, 1), checks.whole_number("seed", seed, 0)
    market, notes = _common_history(as_market(market), checks.number("test", test, 0, 0.9))
    task = Task(
        len(market.tickers), market.periods_per_year, objectives, window, short, discrete, delay
    )
    names, balancer = [reward.name for reward in task.rewards], balancing.get(balance, seed=seed)
    shares = shares_of(preference, names)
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
        "scored_by": [reward.scored_by for reward in task.rewards],
        "preference": shares.tolist(),
        "method": method,
        "balance": balancer.name,
        "anchored": anchored,
        "costs": asdict(costs),
        "flat_at_close": flat_at_close,
        "seed": seed,
        **{
            name: getattr(task, name)
            for name in ("periods_per_year", "window", "short", "discrete", "delay")
        },
    }
    with learner.isolated(), progress_bar("Training" if progress else None, steps) as advance:
        ranges, ideal, stake, base, unmoved = survey(
            course, shares, round(_PILOT_SHARE * steps), seed
        )
        notes += [
            f"Seeking return did not move {name}, so its range is a guess." for name in unmoved
        ]
        settings["ranges"] = ranges.tolist()
        model = course.learner(
            task.rewards,
            seed,
            stake,
            base,
            balance=balancer,
            preference=shares,
            ranges=ranges,
            ideal=ideal,
            anchored=anchored,
        )
        keeper = Keeper(course, shares / ranges, base, settings, notes)

        def after_round() -> bool:
            advance(model.num_timesteps)
            network = learner.actor_of(model, discrete).scaled(stake, base)
            is_first = not keeper.rounds
            if (
                keeper.consider(network, model.num_timesteps, model.figures) or is_first
            ) and checkpoint:
                keeper.agent().save(checkpoint)
            return not keeper.stalled

        try:
            learner.learn(model, steps, after_round)
        except KeyboardInterrupt:
            if not keeper.rounds:
                raise
            settings["interrupted"] = True
            notes.append(
                f"Training was interrupted after {model.num_timesteps:,} of {steps:,} steps."
            )
    agent = keeper.agent()
    if checkpoint:
        agent.save(checkpoint)
    return agent


def _common_history(market: Market, test: float) -> tuple[Market, list[str]]:
    """The usual rule on short histories, judged without the test bars."""
    seen = market.bars(0, len(market) - round(test * len(market)))
    shared = shared_returns(seen.close, market.missing)
    dates = shared.price_dates
    ends_early = market.missing == "trim" and (seen.dates > dates[-1]).mean() > TOLERATED_LOSS
    kept = market.select(shared.tickers).between(dates[0], dates[-1] if ends_early else None)
    return kept, [note for note in shared.notes if note.startswith("Dropped")]
