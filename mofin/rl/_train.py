"""`train`: an agent from a market, its objectives and a preference."""

from collections.abc import Iterable

from mofin import balancing
from mofin.backtesting import DEFAULT_COSTS, Costs, DataSettings
from mofin.core import (
    Note,
    NoteKind,
    Parameterised,
    PathLike,
    check_can_save,
    checks,
    counted,
    progress_bar,
)
from mofin.market import DateLike, Market, MarketLike, as_market
from mofin.objectives import ObjectiveLike
from mofin.pareto import Preference, preference_weights
from mofin.rl.agent.agent import Agent
from mofin.rl.agent.diagnostics import leak_notes
from mofin.rl.agent.networks import Actor
from mofin.rl.algorithms.direct.algorithm import DirectAlgorithm
from mofin.rl.algorithms.dqn.algorithm import DQNAlgorithm
from mofin.rl.algorithms.ppo.algorithm import PPOAlgorithm
from mofin.rl.algorithms.shared.algorithm import SharedDirect, SharedPPO
from mofin.rl.config import POPULATION, TrainingConfig
from mofin.rl.envs.features import Features, checked_features, features_on
from mofin.rl.envs.rewards import DEFAULT_REWARDS, Reward, RewardLike
from mofin.rl.inputs.limits import WeightLimits
from mofin.rl.interrupts import plain_interrupts
from mofin.rl.memory import KEPT_NETWORK_ROWS, check_fits
from mofin.rl.methods import (
    DIRECT,
    DQN,
    PPO,
    AgentObjective,
    Architecture,
    Method,
    get_method,
)
from mofin.rl.training.algorithm import Algorithm, Trainer
from mofin.rl.training.checkpoints import AGENT_FILES, try_to_save
from mofin.rl.training.data_split import DataSplit, common_history
from mofin.rl.training.early_stopping import EarlyStopping
from mofin.rl.training.isolation import isolated
from mofin.rl.training.population import Population

Objectives = RewardLike | ObjectiveLike | Iterable[RewardLike | ObjectiveLike]

ALGORITHMS: dict[Method, type[Algorithm]] = {
    PPO: PPOAlgorithm,
    DIRECT: DirectAlgorithm,
    DQN: DQNAlgorithm,
}
SHARED_ALGORITHMS: dict[Method, type[Algorithm]] = {PPO: SharedPPO, DIRECT: SharedDirect}
_DEFAULT_WINDOW = 10
_DEFAULT_POPULATION = 6
_LARGEST_POPULATION = 100


def train(
    market: MarketLike,
    objectives: Objectives = DEFAULT_REWARDS,
    *,
    method: str = "ppo",
    network: str | None = None,
    balance: str | balancing.Balancer = "cagrad",
    population: int | None = None,
    preference: Preference = None,
    conditioned: bool = False,
    anchored: bool = True,
    short: bool = False,
    constraints: Parameterised | None = None,
    discrete: bool = False,
    costs: Costs = DEFAULT_COSTS,
    capital: float = 1e6,
    delay: int = 1,
    window: int = _DEFAULT_WINDOW,
    features: Features = None,
    flat_at_close: bool = False,
    validation: float = 0.2,
    test: float | DateLike = 0.2,
    steps: int | None = None,
    seed: int = 0,
    checkpoint: PathLike | None = None,
    progress: bool = False,
) -> Agent:
    """Train on the first bars, keep the agent that does best on the next, and leave the last alone.

    Args:
        market: A Market or a DataFrame of prices.
        objectives: Rewards; or for "direct", a frontier's objectives and "turnover".
        method: "ppo"; "direct", which backpropagates through the ledger; or "dqn", for one asset.
        network: "shared", whose weights are shared across assets; "mlp", a perceptron with weights
            for each; or for "direct", an LSTM on dense ("lstm") or "autoencoder" features. Unless
            given it is "shared", or "mlp" if positions are discrete.
        balance: A balancer or its name, or "population" to search for fixed weights.
        population: How many learners that search has, 6 unless given. Each takes `steps`.
        preference: Weights by name or in order; equal unless given. Each objective is measured by
            its range on the training bars, so its unit does not matter.
        conditioned: Train one network for all preferences, for `Agent.with_preference`.
        anchored: Follow the preference, nudged by the balancer. Otherwise follow only the balancer.
        short: Allow negative weights. Their sizes sum to at most 1 either way.
        constraints: In place of that, a `mofin.Constraints` with a budget, bounds or a limit on
            leverage. `mofin.Constraints()` is long and fully invested. It needs the shared network.
        discrete: For one asset, hold it flat, long or short, and nothing between.
        costs: What trading and carrying positions cost.
        capital: The size of the accounts that it learns on. Only market impact depends on it.
        delay: The bars from a decision to its trade.
        window: How many past returns it sees.
        features: Your own columns by date, each row of which must hold only what is known at its
            date. Or a function from the market to those, which `check_lookahead` can test.
        flat_at_close: Hold nothing after each day's last bar.
        validation: The fraction of the bars that picks the best round.
        test: The fraction of the bars that is left alone, or its first date.
        steps: The most bars to learn from, counting repeats. Each method has its own default.
        seed: The same seed gives the same agent.
        checkpoint: A folder to save the best agent in, whenever it improves.
        progress: Show a bar on stderr.

    Returns:
        The best agent on the validation bars. Ctrl-C ends training, and gives the best so far.
    """
    if checkpoint:
        check_can_save(checkpoint, AGENT_FILES)
    chosen_method = get_method(method)
    resolved = chosen_method.resolve_objectives(objectives)
    architecture = chosen_method.network_named(network, discrete)
    market = as_market(market)
    limits = _weight_limits(constraints, market, short, architecture)
    if steps is None:
        steps = chosen_method.steps_for(architecture)
    seed = checks.whole_number("seed", seed, 0)
    population = population_size(balance, population)
    balancer = balancing.get(balance if population is None else "fixed", seed=seed)
    names = [objective.name for objective in resolved]
    config = TrainingConfig(
        objectives=tuple(names),
        scored_by=tuple(map(_backtest_measure, resolved)),
        preference=tuple(preference_weights(preference, names).tolist()),
        method=chosen_method,
        network=architecture,
        balance=balancer.name if population is None else POPULATION,
        population=population,
        conditioned=conditioned,
        anchored=anchored,
        short=short if constraints is None else limits.allows_shorts,
        limits=None if constraints is None else limits,
        discrete=discrete or chosen_method.always_discrete,
        costs=Costs.checked(costs),
        capital=checks.positive("capital", capital),
        delay=checks.whole_number("delay", delay, 0),
        window=checks.whole_number("window", window, 1),
        flat_at_close=flat_at_close,
        steps=checks.whole_number("steps", steps, 1),
        seed=seed,
    )

    exclusions: list[str] = []
    if not architecture.is_shared:
        market, exclusions = common_history(market, test)
    rewards = [objective for objective in resolved if isinstance(objective, Reward)]
    env_spec = config.env_spec(len(market.tickers), market.periods_per_year, rewards)
    function = features if callable(features) else None
    if function is None:
        table = checked_features(features, market.periods_per_year)
    else:
        table = features_on(function, market, market.periods_per_year)
    split = DataSplit.in_time_order(
        market, table, env_spec, config, validation=validation, test=test
    )
    algorithm_class = (SHARED_ALGORITHMS if architecture.is_shared else ALGORITHMS)[chosen_method]
    split.check_fits(algorithm_class.observations_held(split))
    with isolated(), plain_interrupts():
        algorithm = algorithm_class(split, resolved)
        trainer: Trainer
        if population is None:
            trainer = algorithm.make_learner(balancer, seed)
        else:
            trainer = Population(algorithm, population)
        notes = exclusions + leak_notes(function, market)
        agent = _training_loop(algorithm, trainer, notes, checkpoint, progress)
    return agent if function is None else agent.with_features(function)


def population_size(balance: str | balancing.Balancer, population: int | None) -> int | None:
    """Return how many learners search for fixed weights, or None if there is no search.

    Args:
        balance: What `train` was given.
        population: The size that was asked for, if any.
    """
    if balance != POPULATION:
        if population is not None:
            raise ValueError('A population needs balance="population".')
        return None
    size = _DEFAULT_POPULATION if population is None else population
    return checks.whole_number("population", size, 2, _LARGEST_POPULATION)


def check_networks_fit(trainings: int, market: Market, window: int | None, fewer: str) -> None:
    """Refuse so many trainings that their agents would not fit in memory together.

    Args:
        trainings: How many there would be.
        market: What they would be trained on.
        window: What `train` would be given, or None for its default.
        fewer: What there could be fewer of, in words.
    """
    window = _DEFAULT_WINDOW if window is None else checks.whole_number("window", window, 1)
    what = f"The agents of {counted(trainings, 'training')}"
    check_fits(what, trainings * KEPT_NETWORK_ROWS, len(market.tickers), window, fewer=fewer)


def _weight_limits(
    constraints: Parameterised | None, market: Market, short: bool, architecture: Architecture
) -> WeightLimits:
    if constraints is None:
        return WeightLimits.default(short)
    if not architecture.is_shared:
        raise ValueError('constraints need network="shared", with method="direct" or "ppo".')
    limits = WeightLimits.of(constraints, market.tickers)
    if short and not limits.allows_shorts:
        raise ValueError(
            "short=True asks for shorts, and the constraints allow none. Give them a min_weight "
            "below 0."
        )
    return limits


def _backtest_measure(objective: AgentObjective) -> str:
    """The measure of a backtest's summary that judges it, or "" if there is none."""
    if isinstance(objective, Reward):
        return objective.scored_by
    return "" if objective.is_own_code else objective.name


def _training_loop(
    algorithm: Algorithm,
    trainer: Trainer,
    first_notes: list[str],
    checkpoint: PathLike | None,
    progress: bool,
) -> Agent:
    config = algorithm.config
    stopping = EarlyStopping(algorithm)
    notes = [*first_notes, *algorithm.notes]
    interrupted = False
    try:
        label = "Training" if progress else None
        with plain_interrupts(), progress_bar(label, config.steps) as show_progress:
            while trainer.steps < config.steps and not stopping.should_stop:
                statistics = trainer.train_round()
                has_improved = stopping.update(trainer.actor(), trainer.steps, statistics)
                if has_improved and checkpoint:
                    actor = stopping.best.actor
                    best = _agent_of(actor, algorithm, stopping, notes, interrupted=False)
                    try_to_save(best, checkpoint)
                show_progress(trainer.steps)
            actor = algorithm.final_actor(trainer, stopping.best.actor)
    except KeyboardInterrupt:
        if not stopping.has_started:
            raise
        interrupted = True
        actor = stopping.best.actor
        text = f"Training was interrupted after {trainer.steps:,} of {config.steps:,} steps."
        notes.append(Note(text, NoteKind.EVENT))
    agent = _agent_of(actor, algorithm, stopping, notes, interrupted)
    if checkpoint:
        agent.training_notes += try_to_save(agent, checkpoint)
    return agent


def _agent_of(
    actor: Actor, algorithm: Algorithm, stopping: EarlyStopping, notes: list[str], interrupted: bool
) -> Agent:
    split = algorithm.split
    config = algorithm.config
    best = stopping.best
    return Agent(
        tickers=split.training.tickers,
        config=config,
        calibration=algorithm.calibration,
        env_spec=split.env_spec,
        scaler=split.scaler,
        features=split.features,
        actor=actor,
        preference=config.preference,
        discount=algorithm.discount,
        periods=split.periods,
        history=stopping.history(),
        outcome=algorithm.outcome_of(actor, best.validation.exposure, best.steps),
        interrupted=interrupted,
        data_settings=DataSettings.of(split.market),
        data_notes=list(split.market.notes),
        training_notes=list(notes),
    )
