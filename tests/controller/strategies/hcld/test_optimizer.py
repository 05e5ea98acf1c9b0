import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymoo.indicators.hv import HV

from controller.strategies.hcld import pymoo_engine, swarm
from controller.strategies.hcld.objectives import Index, estimate_resilience
from controller.strategies.hcld.optimizer import Optimizer, most_resilient
from controller.strategies.hcld.scene import Scene
from controller.strategies.hcld.settings import HcldParameters
from controller.strategies.hcld.swarm import Problem, SearchBudget, nondominated
from tests.support import built_in_site, make_frame

BUDGET = SearchBudget(30, 30, 100)
SCENES = {
    "fast platoon": [(0, 150, 30, False), *[(0, -170 - 70 * place, 30, False) for place in range(6)]],
    "slow traffic": [(0, 200, 25, False), *[(0, -60 - 50 * place, 18, False) for place in range(6)]],
    "yielding": [(0, 90, 27, False), *[(0, -70 - 60 * place, 27, True) for place in range(4)]],
}


def optimizer(others, yields=False, **settings):
    frame = make_frame(("merger", -1, 10, 17, True), *[(f"car{place}", *car) for place, car in enumerate(others)])
    return Optimizer(Scene.around(frame, built_in_site(), 0), yields, HcldParameters(**settings))


@pytest.mark.parametrize("name", SCENES)
def test_the_swarm_matches_a_dense_grid_and_pymoo(name):
    problem = optimizer(SCENES[name], name == "yielding").problem
    grid = np.stack(np.meshgrid(*np.linspace(problem.lower, problem.upper, 200).T), axis=-1).reshape(-1, 2)
    objectives, violations = problem.evaluate(grid)
    feasible = objectives[violations == 0]
    volume = HV(ref_point=feasible.max(axis=0))
    ours, theirs = (engine.search(problem, BUDGET, np.random.default_rng(1)) for engine in (swarm, pymoo_engine))
    assert volume(ours.objectives) >= 0.97 * volume(feasible)  # with 900 evaluations against 40,000
    assert volume(ours.objectives) >= 0.995 * volume(theirs.objectives)
    for front in (ours, theirs):
        assert len(front.points) and not problem.evaluate(front.points)[1].any()


def test_a_known_constrained_front():
    """Minimize (x, 1 - sqrt(x) + y) with x >= 0.25: the front is y = 0 from x = 0.25 to 1."""

    def evaluate(points):
        x, y = points.T
        return np.column_stack([x, 1 - np.sqrt(x) + y]), np.maximum(0, 0.25 - x)

    front = swarm.search(Problem(evaluate, np.zeros(2), np.ones(2)), SearchBudget(30, 30, 20), np.random.default_rng(0))
    assert len(front.points) == 20 and front.points[1:, 1].max() < 0.01  # nothing dominates the lowest x
    assert front.points[[0, -1], 0] == pytest.approx([0.25, 1], abs=0.02)


@pytest.mark.parametrize("engine", ["swarm", "pymoo"])
def test_engines_are_repeatable_and_may_find_nothing(engine):
    one, two = (optimizer(SCENES["slow traffic"], engine=engine).solve(np.random.default_rng(5)) for _ in range(2))
    assert one.trace() == two.trace()
    assert optimizer([(0, 12, 17, False), (0, 5, 17, False)], engine=engine).solve(np.random.default_rng(5)) is None


def test_each_constraint_binds():
    problem = optimizer(SCENES["fast platoon"]).problem
    too_slow, fine = problem.evaluate(np.array([[9.0, 0.0], [29.0, 0.0]]))[1]
    assert too_slow > 0 == fine
    frame = make_frame(("late", -1, 250, 20, True))
    late = Optimizer(Scene.around(frame, built_in_site(), 0), False, HcldParameters()).problem
    beyond_the_end, braking = late.evaluate(np.array([[20.0, 3.0], [19.0, -2.0]]))[1]
    assert beyond_the_end > 0 == braking


def test_the_pick():
    safety, efficiency, delay_s = np.array([[0.9, 0.7, 0.7], [0.7, 0.9, 0.9], [1, 3, 2]])
    assert [most_resilient(safety, efficiency, delay_s, mu) for mu in (0.7, 0.3, 0.5)] == [0, 2, 0]


def test_a_slow_merge_is_estimated_to_cost_the_followers():
    found = optimizer([(0, -80 - 45 * place, 26, True) for place in range(6)])
    maneuvers = np.array([[22.0, -1.0], [31.0, 1.0]])
    assert not found.problem.evaluate(maneuvers)[1].any()
    safety, efficiency = estimate_resilience(found.scene.cars, found.rules, maneuvers, Index(2.0, 4.5, 0.01, 0.005))
    assert safety[0] < safety[1] == 1 and efficiency[0] < 0.99 < efficiency[1]


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=1, max_size=30))
def test_nondominated_against_brute_force(points):
    expected = {p for p in points if not any(q != p and q[0] <= p[0] and q[1] <= p[1] for q in points)}
    assert [points[row] for row in nondominated(np.array(points, float))] == sorted(expected)
