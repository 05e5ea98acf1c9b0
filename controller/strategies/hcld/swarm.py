"""Implements a seeded particle swarm for two objectives with constraints (Algorithm 1, steps 35 to 52)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sumo_networks.support.numerics import Floats, Ints, compiled

INERTIA = 0.4
ATTRACTION = 1.5
FIRST_MUTATION_RATE = 0.5  # falls to 0 over the search
# Good maneuvers lie at the edge of a constraint, which moving particles overshoot, so some sample near their guide.
REFINING_RATE = 0.3
REFINING_REACH = 0.2
# These index one particle's random numbers for one iteration. From PULLS on, there are two per variable.
KEEP, GUIDE, RIVAL, MUTATE, AXIS, PLACE, PULLS = range(7)


@dataclass(frozen=True)
class Problem:
    """Defines a minimization problem with two objectives, and with lower and upper bounds on its variables.

    `evaluate` maps points (n, variables) to objectives (n, 2) and constraint violations (n,), which are 0 if feasible.
    """

    evaluate: Callable[[Floats], tuple[Floats, Floats]]
    lower: Floats
    upper: Floats
    start: Floats | None = None  # a good point that is known already; the first particle starts there


class SearchBudget(NamedTuple):
    """Sets the size of a search: its particles, its iterations, and the most points that its front may keep."""

    particles: int
    iterations: int
    archive: int


class Front(NamedTuple):
    """Holds feasible, mutually nondominated points, sorted by rising first objective. It may be empty."""

    points: Floats
    objectives: Floats


def search(problem: Problem, budget: SearchBudget, rng: np.random.Generator) -> Front:
    """Run the particle swarm, and return the Pareto front of the feasible points that it found."""
    count, variables = budget.particles, len(problem.lower)
    # The particles start on a Latin hypercube, so that a narrow feasible band is not missed by chance.
    strata = rng.permuted(np.tile(np.arange(count), (variables, 1)), axis=1).T
    points = problem.lower + (strata + rng.random((count, variables))) / count * (problem.upper - problem.lower)
    points = np.ascontiguousarray(points)
    if problem.start is not None:
        points[0] = problem.start
    velocities, best = np.zeros_like(points), points.copy()
    best_objectives, best_violations = np.zeros((count, 2)), np.full(count, np.inf)
    archive, archive_objectives = np.empty((0, variables)), np.empty((0, 2))
    for iteration, chance in enumerate(rng.random((budget.iterations, count, PULLS + 2 * variables))):
        objectives, violations = problem.evaluate(points)
        _remember(points, objectives, violations, best, best_objectives, best_violations, chance)
        archive, archive_objectives = _archive(
            archive, archive_objectives, points, objectives, violations, budget.archive
        )
        guides = _guides(archive, archive_objectives, best, best_violations, chance)
        mutation_rate = FIRST_MUTATION_RATE * (1 - iteration / budget.iterations)
        _fly(points, velocities, best, guides, problem.lower, problem.upper, mutation_rate, chance)
    return Front(archive, archive_objectives)


@compiled
def nondominated(objectives: Floats) -> Ints:
    """Return the rows of the Pareto front, sorted by rising first objective. Of equal rows, the earliest is kept."""
    kept = np.empty(len(objectives), np.int64)
    count = 0
    for row in np.argsort(objectives[:, 0], kind="mergesort"):
        if count == 0 or objectives[row, 1] < objectives[kept[count - 1], 1]:
            if count and objectives[row, 0] == objectives[kept[count - 1], 0]:
                count -= 1
            kept[count] = row
            count += 1
    return kept[:count]


@compiled
def _crowding(objectives: Floats) -> Floats:
    """Return the crowding distance of each point of a sorted front. It is infinite at both ends."""
    room = np.full(len(objectives), np.inf)
    for row in range(1, len(objectives) - 1):
        room[row] = 0.0
        for axis in range(2):
            room[row] += (objectives[row + 1, axis] - objectives[row - 1, axis]) / (
                objectives[-1, axis] - objectives[0, axis]
            )
    return room


@compiled
def _archive(
    archive: Floats, archive_objectives: Floats, points: Floats, objectives: Floats, violations: Floats, size: int
) -> tuple[Floats, Floats]:
    feasible = np.flatnonzero(violations == 0)
    all_objectives = np.concatenate((archive_objectives, objectives[feasible]))
    kept = nondominated(all_objectives)
    while len(kept) > size:
        kept = np.delete(kept, np.argmin(_crowding(all_objectives[kept])))
    return np.concatenate((archive, points[feasible]))[kept], all_objectives[kept]


@compiled
def _remember(
    points: Floats,
    objectives: Floats,
    violations: Floats,
    best: Floats,
    best_objectives: Floats,
    best_violations: Floats,
    chance: Floats,
) -> None:
    """Update each particle's personal best. Less violation wins, then dominance, and a coin toss decides the rest."""
    for i in range(len(points)):
        gains = int(objectives[i, 0] < best_objectives[i, 0]) + int(objectives[i, 1] < best_objectives[i, 1])
        wins = gains == 2 or (gains == 1 and chance[i, KEEP] < 0.5)
        if violations[i] < best_violations[i] or (violations[i] == 0 and wins):
            best_objectives[i, 0], best_objectives[i, 1] = objectives[i, 0], objectives[i, 1]
            best_violations[i] = violations[i]
            for axis in range(points.shape[1]):
                best[i, axis] = points[i, axis]


@compiled
def _guides(
    archive: Floats, archive_objectives: Floats, best: Floats, best_violations: Floats, chance: Floats
) -> Floats:
    """Choose each particle's guide: the less crowded of two archive points, or without any, the least infeasible."""
    if len(archive) == 0:
        return best[np.full(len(best), np.argmin(best_violations))]
    room = _crowding(archive_objectives)
    chosen = np.empty(len(best), np.int64)
    for i in range(len(best)):
        guide, rival = int(chance[i, GUIDE] * len(archive)), int(chance[i, RIVAL] * len(archive))
        chosen[i] = guide if room[guide] >= room[rival] else rival
    return archive[chosen]


@compiled
def _fly(
    points: Floats,
    velocities: Floats,
    best: Floats,
    guides: Floats,
    lower: Floats,
    upper: Floats,
    mutation_rate: float,
    chance: Floats,
) -> None:
    for i in range(len(points)):
        for axis in range(len(lower)):
            own = chance[i, PULLS + 2 * axis] * (best[i, axis] - points[i, axis])
            social = chance[i, PULLS + 2 * axis + 1] * (guides[i, axis] - points[i, axis])
            velocities[i, axis] = INERTIA * velocities[i, axis] + ATTRACTION * (own + social)
            points[i, axis] = min(upper[axis], max(lower[axis], points[i, axis] + velocities[i, axis]))
        if chance[i, MUTATE] < mutation_rate:
            axis = int(chance[i, AXIS] * len(lower))
            points[i, axis] = lower[axis] + chance[i, PLACE] * (upper[axis] - lower[axis])
        elif chance[i, MUTATE] > 1 - REFINING_RATE:
            for axis in range(len(lower)):
                nudge = (2 * chance[i, PULLS + 2 * axis] - 1) ** 3 * REFINING_REACH * (upper[axis] - lower[axis])
                points[i, axis] = min(upper[axis], max(lower[axis], guides[i, axis] + nudge))
