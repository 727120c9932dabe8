"""Exact frontiers of one linear objective against one convex risk."""

from mofin.portfolio.exact.sweep import ConvexProblem, convex_problem

__all__ = ["ConvexProblem", "convex_problem"]
