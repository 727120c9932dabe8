"""What trading and carrying positions cost."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from mofin.core import checks
from mofin.market import TRADING_DAYS

_MOST_BPS = 1_000
_SILENT_DAYS = 10


class LedgerParams(NamedTuple):
    """The ledger's rules, per bar."""

    cost_rate: float
    short_fee: float
    financing: float
    patience: int  # an asset is closed on its n-th bar in a row without a price
    maintenance: float = 0.0  # the least ratio of assets to liabilities


@dataclass(frozen=True)
class Costs:
    """Trading costs in basis points of traded value, and carrying costs as annual fractions.

    Args:
        commission_bps, slippage_bps: Charged on absolute traded value, netted per ticker.
        short_fee: Paid on the value of short positions.
        financing_spread: Paid, over the risk-free rate, on long positions beyond equity.
    """

    commission_bps: float = 1.0
    slippage_bps: float = 4.0
    short_fee: float = 0.005
    financing_spread: float = 0.015

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            most = _MOST_BPS if name.endswith("_bps") else 1
            object.__setattr__(self, name, checks.number(name, value, 0, most))

    @classmethod
    def none(cls) -> Self:
        """No costs at all."""
        return cls(0, 0, 0, 0)

    @classmethod
    def checked(cls, costs: object) -> Self:
        """The argument, if it is costs."""
        if not isinstance(costs, cls):
            raise TypeError("costs must be a mofin.Costs(...); mofin.Costs.none() has none.")
        return costs

    @property
    def rate(self) -> float:
        """The fraction of traded value that a trade costs."""
        return (self.commission_bps + self.slippage_bps) / 1e4

    def terms(self, periods_per_year: float, delist_after: int | None = None) -> LedgerParams:
        """These costs per bar. Unless given, an asset is closed after two silent weeks."""
        if delist_after is None:
            delist_after = max(round(_SILENT_DAYS * periods_per_year / TRADING_DAYS), 2)
        return LedgerParams(
            self.rate,
            self.short_fee / periods_per_year,
            self.financing_spread / periods_per_year,
            checks.whole_number("delist_after", delist_after, 1),
        )

    def describe(self) -> str:
        """The costs in a line, for a page."""
        if self == self.none():
            return "none"
        return (
            f"{self.commission_bps:g} bp commission, {self.slippage_bps:g} bp slippage, "
            f"{self.short_fee:.2%} a year on shorts, {self.financing_spread:.2%} on borrowing"
        )


DEFAULT_COSTS = Costs()
