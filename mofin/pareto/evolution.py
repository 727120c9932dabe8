"""The NSGA-II driver: pymoo runs the generations, and a problem's own operators do the work."""

import copy
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.algorithm import Algorithm
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.core.repair import Repair

from mofin.core import Floats
from mofin.pareto.indicators import has_all_scores, non_dominated

# pymoo's crowding distance cannot take NaN or inf.
_UNDEFINED_COST = 1e30


class Archive:
    """Every feasible solution seen so far that no other dominates."""

    def __init__(self, variables: int, objectives: int) -> None:
        self.solutions: Floats = np.empty((0, variables))
        self.losses: Floats = np.empty((0, objectives))

    @property
    def costs(self) -> Floats:  # TRANSITIONAL
        return self.losses

    def add(self, solutions: Floats, costs: Floats) -> None:
        """Take in new solutions, and drop whatever they dominate."""
        merged = np.vstack([self.losses, costs])
        keep = non_dominated(merged)
        old, new = keep[: len(self.losses)], keep[len(self.losses) :]
        self.solutions = np.vstack([self.solutions[old], solutions[new]])
        self.losses = merged[keep]


class Search(ABC):
    """A problem with its batched operators. Solutions are rows of numbers within bounds."""

    lower: Floats
    upper: Floats
    objective_count: int

    @abstractmethod
    def evaluate(self, solutions: Floats) -> tuple[Floats, Floats]:
        """Costs to minimise, and how far each solution breaks limits that repair cannot meet."""

    @abstractmethod
    def repair(self, solutions: Floats) -> Floats:
        """Make arbitrary rows valid."""

    @abstractmethod
    def seed(self, rng: np.random.Generator) -> Floats:
        """The first generation."""

    @abstractmethod
    def breed(
        self, population: Floats, archive: Archive, progress: float, rng: np.random.Generator
    ) -> Floats:
        """Valid offspring of NSGA-II's survivors and the archive. `progress` rises to 1."""


def evolve(
    search: Search, population: int, generations: int, seed: int, algorithm: Algorithm | None = None
) -> Archive:
    """Run NSGA-II with the search's operators, or another pymoo algorithm with only `repair`."""
    problem = _Problem(search)
    if algorithm is None:
        rng = np.random.default_rng(seed)
        algorithm = NSGA2(
            pop_size=population,
            sampling=search.seed(rng),
            mating=_Breeding(search, generations, rng),
            eliminate_duplicates=False,
        )
    else:
        directions = getattr(algorithm, "ref_dirs", None)
        if ".soo." in type(algorithm).__module__ or (
            directions is not None and directions.shape[1] != search.objective_count
        ):
            raise ValueError(
                f"This algorithm is not set up for {search.objective_count} objectives."
            )
        algorithm = _with_repair(algorithm, _Repair(search))
    algorithm.setup(problem, termination=("n_gen", generations + 1), seed=seed).run()
    return problem.archive


def is_algorithm(candidate: object) -> bool:
    """Whether this is a pymoo algorithm."""
    return isinstance(candidate, Algorithm)


class _Problem(Problem):  # type: ignore[misc]
    def __init__(self, search: Search) -> None:
        variables, objectives = len(search.lower), search.objective_count
        super().__init__(n_var=variables, n_obj=objectives, xl=search.lower, xu=search.upper)
        self.search, self.archive = search, Archive(variables, objectives)

    def _evaluate(self, x: Floats, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        # Not every algorithm calls its repair operator, and only valid rows may be archived.
        solutions = self.search.repair(x)
        costs, violation = self.search.evaluate(solutions)
        valid = has_all_scores(costs) & (violation <= 0)
        self.archive.add(solutions[valid], costs[valid])
        out["F"] = np.where(valid[:, None], costs, _UNDEFINED_COST * (1 + violation[:, None]))


class _Breeding:
    def __init__(self, search: Search, generations: int, rng: np.random.Generator) -> None:
        self._search, self._generations, self._rng = search, generations, rng

    def do(
        self, problem: _Problem, pop: Population, *_: Any, algorithm: Algorithm, **__: Any
    ) -> Population:
        progress = (algorithm.n_iter - 1) / self._generations
        parents = np.array([individual.X for individual in pop])
        return Population.new(X=self._search.breed(parents, problem.archive, progress, self._rng))


class _Repair(Repair):  # type: ignore[misc]
    def __init__(self, search: Search) -> None:
        super().__init__()
        self._search = search

    def _do(self, problem: Problem, x: Floats, **kwargs: Any) -> Floats:
        return self._search.repair(x)


def _with_repair(algorithm: Algorithm, repair: Repair) -> Algorithm:
    repaired = copy.deepcopy(algorithm)
    for part in (repaired, *(getattr(repaired, x, None) for x in ("initialization", "mating"))):
        if hasattr(part, "repair"):
            part.repair = repair  # type: ignore[union-attr]
    return repaired
