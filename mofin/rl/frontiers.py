"""`frontier`: the trade-offs that agents reach, chosen on validation bars and judged on later."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mofin.core import DataError, checks, counted, limits, listing, parallel_map
from mofin.market import Market, MarketLike, as_market, period_label
from mofin.pareto import Axis, Front, non_dominated
from mofin.rl.agent import Agent
from mofin.rl.environments import DEFAULT_REWARDS
from mofin.rl.preferences import spread
from mofin.rl.results import IDLE_EXPOSURE
from mofin.rl.training import Objectives, objectives_for, train
from mofin.rl.trials import Trial, axes_for, trial

_MOST_POINTS = 200
_STRETCHES = ("validation", "test")


def frontier(
    market: MarketLike,
    objectives: Objectives = DEFAULT_REWARDS,
    *,
    method: str = "direct",
    points: int | None = None,
    portfolios: Callable[[Market], pd.DataFrame] | None = None,
    seeds: int = 1,
    seed: int = 0,
    n_jobs: int = 1,
    progress: bool = False,
    **options: Any,
) -> Front:
    """Agents for a range of preferences, without those that another beats on the validation bars.

    `scores` are from the validation bars, so `choose` never sees the test bars, whose scores are
    `holdout`. `solutions` holds the preferences, and `Agent.from_front` gives a row's agent.

    Args:
        market, objectives: As in `train`.
        method: "direct" and "dqn" train once for all preferences, and "ppo" once for each.
        points: How many preferences to try: 21, or 9 if each is trained apart, unless given.
        portfolios: A function from the training bars to rows of constant weights by ticker, which
            are traded under the same rules and drawn beside the agents.
        seeds: How many times to repeat all of it, from `seed` on.
        n_jobs: Processes for the trainings; −1 means every core. The result is the same.
        options: Those of `train`.
    """
    market, aims = as_market(market), objectives_for(method, objectives)
    if len(aims) < 2:
        raise ValueError("A front takes at least 2 objectives.")
    if refused := [name for name in ("preference", "checkpoint") if options.get(name) is not None]:
        raise ValueError(f"A frontier takes no {refused[0]}. Choose from it, and save it, after.")
    if not (portfolios is None or callable(portfolios)):
        raise TypeError("portfolios must be a function from the training bars to weights.")
    if options.get("test") == 0:
        raise ValueError("test must be above zero, since a frontier is reported on the test bars.")
    at_once = options.pop("conditioned", method != "ppo" and options.get("balance") != "population")
    points = (21 if at_once else 9) if points is None else points
    preferences = spread(len(aims), checks.whole_number("points", points, 2, _MOST_POINTS))
    first = checks.whole_number("seed", seed, 0)
    numbers = range(first, first + checks.whole_number("seeds", seeds, 1, limits.MAX_SEEDS))
    jobs = [(number, x) for number in numbers for x in ([None] if at_once else preferences)]

    def trained(job: tuple[int, Any]) -> Agent:
        own = {"seed": job[0], "preference": job[1], "progress": progress and len(jobs) == 1}
        agent = train(market, aims, method=method, conditioned=at_once, **options | own)
        if agent.settings.get("interrupted") and len(jobs) > 1:
            raise KeyboardInterrupt
        return agent

    label = "Training" if progress and len(jobs) > 1 else None
    trainings = parallel_map(trained, jobs, len(jobs), n_jobs, label)
    agents = (
        [x.with_preference(p) for x in trainings for p in preferences] if at_once else trainings
    )
    market = market.select(agents[0].tickers)
    mixes = _mixes(market, agents[0], portfolios)
    trials = [trial(market, agents, mixes, aims, stretch) for stretch in _STRETCHES]
    rows = pd.DataFrame(
        {
            "seed": np.repeat(numbers, len(preferences)),
            "training": np.arange(len(agents)) // (len(preferences) if at_once else 1),
        }
    )
    wishes = pd.DataFrame(np.tile(preferences, (seeds, 1)), columns=[aim.name for aim in aims])
    return _front(trainings, rows, wishes, axes_for(aims), *trials)


def _mixes(
    market: Market, agent: Agent, portfolios: Callable[[Market], pd.DataFrame] | None
) -> np.ndarray:
    """Equal weight, and then the portfolios."""
    equal = np.full((1, len(agent.tickers)), 1 / len(agent.tickers))
    if portfolios is None:
        return equal
    weights = portfolios(market.between(*agent.periods["training"]))
    if not isinstance(weights, pd.DataFrame) or not weights.columns.isin(agent.tickers).all():
        raise TypeError("portfolios must give a DataFrame of weights by the market's tickers.")
    return np.vstack([equal, weights.reindex(columns=agent.tickers).fillna(0)])


def _front(
    trainings: Sequence[Agent],
    rows: pd.DataFrame,
    wishes: pd.DataFrame,
    axes: list[Axis],
    chosen_on: Trial,
    tested: Trial,
) -> Front:
    """Trials have a row per agent, then equal weight, and then any portfolios."""
    count, names, first = len(rows), [axis.name for axis in axes], trainings[0]
    scores, later = (pd.DataFrame(x.scores, columns=names) for x in (chosen_on, tested))
    (kept,) = non_dominated(chosen_on.scores[:count] * [axis.sign for axis in axes]).nonzero()
    if not len(kept):
        undefined = listing(scores.columns[scores[:count].isna().any()])
        raise DataError(
            f"Every agent stayed in cash, where {undefined} is undefined: nothing that they learnt "
            "held on the validation bars."
        )
    kept = kept[np.argsort(chosen_on.scores[kept, 0], kind="stable")]
    beaten = np.setdiff1d(np.arange(count), kept)
    used, places = np.unique(rows["training"].iloc[kept], return_inverse=True)

    def of_kept(table: pd.DataFrame) -> pd.DataFrame:
        return table.iloc[kept].reset_index(drop=True)

    def others(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
        labels = [f"seed {rows['seed'][x]}: {_wish(wishes.iloc[x])}" for x in beaten.tolist()]
        static = table.iloc[count + 1 :]
        found = {
            "static portfolios": static.set_axis([f"Portfolio {x}" for x in range(len(static))]),
            "agents left out": table.iloc[beaten].set_axis(labels),
        }
        return {name: part for name, part in found.items() if len(part)}

    equal, labels = ["equal weight"], [*map(str, range(len(kept)))]
    return Front(
        of_kept(scores),
        of_kept(wishes),
        axes,
        details=of_kept(rows.join(tested.details.add_prefix("test "))).assign(training=places),
        baselines=scores.iloc[[count]].set_axis(equal),
        returns=chosen_on.returns.iloc[:, kept].set_axis(range(len(kept)), axis=1),
        baseline_returns=chosen_on.returns.iloc[:, [count]].set_axis(equal, axis=1),
        holdout=of_kept(later),
        holdout_baselines=later.iloc[[count]].set_axis(equal),
        holdout_returns=tested.returns.iloc[:, [*kept, count]].set_axis(labels + equal, axis=1),
        others=others(scores),
        holdout_others=others(later),
        stretches=_STRETCHES,
        kind="agent",
        facts=_facts(first, len(trainings), count),
        notes=_notes(
            trainings, chosen_on.details["gross_exposure"].iloc[kept], len(scores) - count - 1
        ),
        tables=_spread_by_seed(rows["seed"], wishes, later[:count], tested.details[:count], axes),
        attachments={
            "features": first.features,
            "agents": [trainings[x].data() | {"features": None} for x in used.tolist()],
        },
    )


def _wish(shares: pd.Series) -> str:
    return ", ".join(f"{name} {share:.0%}" for name, share in shares.items())


def _facts(agent: Agent, trainings: int, agents: int) -> dict[str, str]:
    return {
        "Assets": listing(agent.tickers),
        "Method": f"{agent.kind}: {counted(agents, 'agent')} from {counted(trainings, 'training')}",
        **{name.capitalize(): period_label(pd.Index(x)) for name, x in agent.periods.items()},
        "Costs": agent.costs.describe(),
        "Delay": counted(agent.task.delay, "bar"),
    }


def _notes(trainings: Sequence[Agent], exposures: pd.Series, portfolios: int) -> list[str]:
    notes = [
        "The validation bars picked each network and then these agents, so those scores flatter "
        "them. Only the test scores come from bars that took no part."
    ]
    rules = "costs and delay" + ", flat at each close" * trainings[0].flat_at_close
    static = " and the static portfolios, fitted on the training bars, are" if portfolios else " is"
    notes.append(f"Equal weight{static} restored at every bar, under the agents' {rules}.")
    if exposures.max() < IDLE_EXPOSURE:
        notes.append("These agents hold next to nothing: no more beat cash on the validation bars.")
    # What was said of only some of the agents does not describe the front.
    shared = [x for x in trainings[0].notes if all(x in other.notes for other in trainings)]
    return notes + [note.replace("The agent ", "Each agent ") for note in shared]


def _spread_by_seed(
    seeds: pd.Series,
    wishes: pd.DataFrame,
    scores: pd.DataFrame,
    details: pd.DataFrame,
    axes: list[Axis],
) -> dict[str, Any]:
    """Each preference's test scores over all the seeds, kept on the front or not."""
    if seeds.nunique() < 2:
        return {}
    measures = scores.assign(sharpe=details["sharpe"])
    groups = measures.groupby(np.arange(len(seeds)) % (len(seeds) // seeds.nunique()))
    medians, spans = groups.median(), groups.max() - groups.min()
    table = pd.DataFrame()
    units: dict[str, str] = {}
    for name, unit in ({axis.name: axis.unit for axis in axes} | {"sharpe": ""}).items():
        table[name], table[f"{name} spread"] = medians[name], spans[name]
        units |= {name: unit, f"{name} spread": unit}
    table.insert(0, "preference", [_wish(wishes.iloc[x]) for x in range(len(table))])
    caption = (
        f"On the test bars: the median of all {seeds.nunique()} seeds, on the front or not, and "
        "the gap between the highest and the lowest."
    )
    return {"seeds": {"table": table, "units": units, "caption": caption}}
