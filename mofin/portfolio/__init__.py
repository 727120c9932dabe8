"""Efficient frontiers of portfolios."""

from mofin.portfolio.constraints import Constraints
from mofin.portfolio.frontiers import frontier

__all__ = ["Constraints", "frontier"]
