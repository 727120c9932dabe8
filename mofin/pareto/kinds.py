"""What the rows of a front are, and all that follows from that."""

from collections.abc import Mapping
from typing import ClassVar

import pandas as pd

from mofin.core import checks
from mofin.objectives import ANNUAL, ANNUAL_TURNOVER, FRACTION, NO_UNIT, RATIO, Unit
from mofin.pareto.history import History, SpreadHistory, WealthHistory
from mofin.reporting import Part, format_value, largest_weights


class SolutionKind:
    """What one row of a front is. This plain kind is a row of values, and others override it.

    To add one, subclass this and list it in KINDS.

    Attributes:
        saved_as: Its name in saved fronts, which never changes.
        noun: What one row is called.
        default_rule: The rule that `choose` takes when it is given no rule and no goals.
        is_weighted: Whether a row is weights by ticker.
        holds_weights: Whether a row is target weights, which can be traded as they are.
        holds_agents: Whether a row is a preference, with an agent that trades by it.
        gives_orders: Whether `mofin orders` can follow a row that was scored on prices.
        in_python: What uses the row of some `{label}`, where no command does.
        is_quick_to_find: Whether such a front is cheap enough to lose after an error.
        dates_its_rows: Whether a row carries the last bar that chose it, for whatever trades it.
        holdout_helps_choose: Whether that is the last bar of the holdout, and not of the fit.
        part_name: What one value in a row is called, in exports.
        front_title: What a page calls the whole front.
        parts_header: The heading of the column of parts in a table.
        parts_title: The heading of the selected row's parts on a page.
        parts_in_terminal: How many parts of each row a terminal shows.
        tables_in_terminal: Whether the front's further tables are short enough to print.
        tests: The units of the statistical tests that `details` may hold, by column.
        history: How a row's returns are drawn through time.
    """

    saved_as = "solution"
    noun = "solution"
    default_rule: str | None = None
    is_weighted = False
    holds_weights = False
    holds_agents = False
    gives_orders = False
    in_python = "front.choose(row={label})"
    is_quick_to_find = False
    dates_its_rows = False
    holdout_helps_choose = False
    part_name = "value"
    front_title = "Efficient frontier"
    parts_header = "solution"
    parts_title = "Settings"
    parts_in_terminal = 9
    tables_in_terminal = True
    tests: ClassVar[Mapping[str, Unit]] = {}
    history: History = WealthHistory()

    def parts(self, solution: pd.Series, most: int) -> list[Part]:
        """Return what one solution is made of.

        Args:
            solution: A row of a front's `solutions`.
            most: How many parts are wanted at most.
        """
        values = solution.iloc[:most].to_dict()
        return [Part(str(name), None, format_value(value)) for name, value in values.items()]

    def __reduce__(self) -> tuple[object, tuple[str]]:
        # Each kind is one object, in a copy and in another process too.
        return kind_named, (self.saved_as,)

    def __repr__(self) -> str:
        return f"<kind {self.noun}>"


class _Weighted(SolutionKind):
    is_weighted = True
    parts_header = "largest weights"
    parts_title = "Weights"

    def parts(self, solution: pd.Series, most: int) -> list[Part]:
        weights = largest_weights(solution, most).to_dict()
        return [Part(str(ticker), weight, f"{weight:.2%}") for ticker, weight in weights.items()]


class _Portfolio(_Weighted):
    saved_as = "portfolio"
    dates_its_rows = True
    noun = "portfolio"
    holds_weights = True
    gives_orders = True
    is_quick_to_find = True
    part_name = "weight"
    parts_in_terminal = 3


class _Basket(_Weighted):
    saved_as = "basket"
    noun = "basket"
    dates_its_rows = True
    holdout_helps_choose = True
    in_python = "mofin.pairs.Trader(baskets=front.solutions.loc[[{label}]])"
    tests: ClassVar = {"q_value": NO_UNIT, "search_p_value": NO_UNIT, "significant": NO_UNIT}
    history = SpreadHistory()


class _Agent(SolutionKind):
    saved_as = "agent"
    noun = "agent"
    # A front of agents is often straight, and then its knee is anywhere.
    default_rule = "tchebycheff"
    holds_agents = True
    gives_orders = True
    parts_header = "preference"
    parts_title = "Preference"

    def parts(self, solution: pd.Series, most: int) -> list[Part]:
        """Return the whole preference, since some of its weights say little without the rest.

        Args:
            solution: The preference, by objective.
            most: Not used.
        """
        preference = solution.to_dict()
        return [Part(str(name), weight, f"{weight:.0%}") for name, weight in preference.items()]


class _Setting(SolutionKind):
    saved_as = "setting"
    noun = "setting"
    gives_orders = True
    front_title = "Front"
    parts_header = "setting"
    tables_in_terminal = False
    tests: ClassVar = {"deflated_sharpe": FRACTION}


class _Strategy(SolutionKind):
    saved_as = "strategy"
    noun = "point"
    gives_orders = True
    front_title = "Realised frontier"
    parts_header = "place, and average holdings"
    parts_title = "Place on each date's frontier"
    tests: ClassVar = {
        "cagr": ANNUAL,
        "sharpe": RATIO,
        "max_drawdown": FRACTION,
        "turnover": ANNUAL_TURNOVER,
    }

    def parts(self, solution: pd.Series, most: int) -> list[Part]:
        """Return its position, or all of its preference.

        Args:
            solution: The place that it holds on each date's frontier.
            most: Not used.
        """
        return [Part(str(name), None, f"{share:.1%}") for name, share in solution.items()]


SOLUTION: SolutionKind = SolutionKind()
PORTFOLIO: SolutionKind = _Portfolio()
BASKET: SolutionKind = _Basket()
AGENT: SolutionKind = _Agent()
SETTING: SolutionKind = _Setting()
STRATEGY: SolutionKind = _Strategy()
KINDS = {kind.saved_as: kind for kind in (SOLUTION, PORTFOLIO, BASKET, AGENT, SETTING, STRATEGY)}


def kind_named(saved_as: str) -> SolutionKind:
    """Return the kind that a saved front names.

    Args:
        saved_as: The kind's `saved_as`, such as "portfolio".
    """
    return KINDS[checks.one_of("kind of solution", saved_as, KINDS)]
