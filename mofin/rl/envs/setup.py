"""What an environment was made from."""

from dataclasses import dataclass

from mofin.backtesting import Costs
from mofin.market import Market
from mofin.rl.envs.features import Features, Scaler
from mofin.rl.envs.spec import EnvSpec


@dataclass(frozen=True, eq=False)
class EnvSetup:
    """An environment's market and rules: all that it takes to show other bars in the same way.

    Attributes:
        market: The bars that it plays.
        env_spec: Its observations, actions and rewards.
        costs: What trading and carrying positions cost.
        capital: The money that an equity of 1 stands for.
        features: What `checked_features` gave, a function of the market, or None.
        scaler: Fixed scales for the inputs, or None if each bar is scaled by the bars so far.
        flat_at_close: Whether it holds nothing after each day's last bar.
    """

    market: Market
    env_spec: EnvSpec
    costs: Costs
    capital: float
    features: Features
    scaler: Scaler | None
    flat_at_close: bool
