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
_UNDEFINED_LOSS = 1e30


class Archive:
    """Every feasible solution seen so far that no other dominates.

    Args:
        variables: How many numbers make a solution.
        objectives: How many losses each has.

    Attributes:
        solutions: (points, variables).
        losses: (points, objectives), in which smaller is better.
    """

    def __init__(self, variables: int, objectives: int) -> None:
        self.solutions: Floats = np.empty((0, variables))
        self.losses: Floats = np.empty((0, objectives))

    def add(self, solutions: Floats, losses: Floats) -> None:
        """Take in new solutions, and drop whatever they dominate.

        Args:
            solutions: Feasible ones, (points, variables).
            losses: Theirs, (points, objectives).
        """
        merged = np.vstack([self.losses, losses])
        keep = non_dominated(merged)
        keep_old = keep[: len(self.losses)]
        keep_new = keep[len(self.losses) :]
        self.solutions = np.vstack([self.solutions[keep_old], solutions[keep_new]])
        self.losses = merged[keep]


class Search(ABC):
    """A problem with its batched operators. Solutions are rows of numbers within bounds.

    Attributes:
        lower: The least of each variable, (variables,).
        upper: The greatest of each.
        objective_count: How many losses `evaluate` gives for each solution.
    """

    lower: Floats
    upper: Floats
    objective_count: int

    @abstractmethod
    def evaluate(self, solutions: Floats) -> tuple[Floats, Floats]:
        """Score some valid solutions.

        Args:
            solutions: (points, variables).

        Returns:
            The losses to minimise, (points, objectives), and how far each solution breaks the
            limits that repair cannot meet, (points,).
        """

    @abstractmethod
    def repair(self, solutions: Floats) -> Floats:
        """Return valid solutions near some arbitrary rows.

        Args:
            solutions: (points, variables).
        """

    @abstractmethod
    def seed(self, rng: np.random.Generator) -> Floats:
        """Return the first generation, (points, variables).

        Args:
            rng: The search's random numbers.
        """

    @abstractmethod
    def breed(
        self, population: Floats, archive: Archive, progress: float, rng: np.random.Generator
    ) -> Floats:
        """Return valid offspring, (points, variables).

        Args:
            population: NSGA-II's survivors, (points, variables).
            archive: The best solutions so far, which may be parents too.
            progress: The share of the generations that is done, which rises to 1.
            rng: The search's random numbers.
        """


def evolve(
    search: Search, population: int, generations: int, seed: int, algorithm: Algorithm | None = None
) -> Archive:
    """Run an evolutionary search.

    Args:
        search: The problem and its operators.
        population: How many solutions survive each generation of NSGA-II.
        generations: How many are bred after the first.
        seed: The same seed gives the same archive.
        algorithm: A pymoo algorithm to run in place of NSGA-II. It keeps its own operators, and
            takes only `repair` from the search.

    Returns:
        Every feasible solution that was seen and that no other dominates.
    """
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
        _check_objective_count(algorithm, search.objective_count)
        algorithm = _with_repair(algorithm, _Repair(search))
    algorithm.setup(problem, termination=("n_gen", generations + 1), seed=seed).run()
    return problem.archive


def is_algorithm(candidate: object) -> bool:
    """Return whether something is a pymoo algorithm.

    Args:
        candidate: Anything, such as what a user gave as a method.
    """
    return isinstance(candidate, Algorithm)


class _Problem(Problem):  # type: ignore[misc]
    def __init__(self, search: Search) -> None:
        variables = len(search.lower)
        objectives = search.objective_count
        super().__init__(n_var=variables, n_obj=objectives, xl=search.lower, xu=search.upper)
        self.search = search
        self.archive = Archive(variables, objectives)

    def _evaluate(self, x: Floats, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        # Not every algorithm calls its repair operator, and only valid rows may be archived.
        solutions = self.search.repair(x)
        losses, violation = self.search.evaluate(solutions)
        valid = has_all_scores(losses) & (violation <= 0)
        self.archive.add(solutions[valid], losses[valid])
        out["F"] = np.where(valid[:, None], losses, _UNDEFINED_LOSS * (1 + violation[:, None]))


class _Breeding:
    """The search's own `breed`, as pymoo's mating operator."""

    def __init__(self, search: Search, generations: int, rng: np.random.Generator) -> None:
        self._search = search
        self._generations = generations
        self._rng = rng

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


def _check_objective_count(algorithm: Algorithm, count: int) -> None:
    # pymoo tells its single-objective algorithms from the rest only by their package.
    is_single_objective = ".soo." in type(algorithm).__module__
    directions = getattr(algorithm, "ref_dirs", None)
    if is_single_objective or (directions is not None and directions.shape[1] != count):
        raise ValueError(f"This algorithm is not set up for {count} objectives.")


def _with_repair(algorithm: Algorithm, repair: Repair) -> Algorithm:
    """A copy of the algorithm that uses this repair wherever it uses any."""
    repaired = copy.deepcopy(algorithm)
    initialization = getattr(repaired, "initialization", None)
    mating = getattr(repaired, "mating", None)
    for part in (repaired, initialization, mating):
        if part is not None and hasattr(part, "repair"):
            part.repair = repair
    return repaired
