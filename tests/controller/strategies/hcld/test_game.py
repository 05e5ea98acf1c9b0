from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from controller.strategies.hcld import payoffs
from controller.strategies.hcld.field import lane_end_field, vehicle_field
from controller.strategies.hcld.game import Cell, Choice, Game, equilibrium
from controller.strategies.hcld.gaps import Motion, advance, spare_gap, yield_accel
from controller.strategies.hcld.payoffs import Terms
from controller.strategies.hcld.scene import Scene
from controller.strategies.hcld.settings import GameSettings, HcldParameters
from controller.strategies.hcld.strategy import IuoCld, RoHcld
from tests.support import built_in_site, make_frame

SITE = built_in_site()
CHOICES = [Choice(*pair) for pair in product([False, True], repeat=2)]
STAY_KEEP, STAY_YIELD, CHANGE_KEEP, CHANGE_YIELD = CHOICES
WEIGHTS = Terms(0.25, 0.5, 0.25)


def scene(*others, speed=20):
    return Scene.around(make_frame(("merger", -1, 20, speed, True), *others), SITE, 0)


def matrix(*others, penalty=False, **settings):
    return Game(scene(*others), GameSettings(**settings), WEIGHTS, WEIGHTS, penalty).matrix()


def test_payoff_terms():
    assert (payoffs.speed_payoff(20, 25), payoffs.speed_payoff(0, 2)) == (0.25, 0.4)
    assert [payoffs.safety_payoff(*fields) for fields in ((2, 0.5), (1, 5), (0, 0.01))] == pytest.approx(
        [0.75, -1, -0.2]
    )
    assert (payoffs.comfort_payoff(-1.5, 3), payoffs.comfort_payoff(4, 3)) == (-0.5, -1)
    assert payoffs.own_payoff(Terms(0.25, 0.75, -0.5), Terms(0.2, 0.5, 0.3)) == pytest.approx(0.275)
    assert payoffs.cooperative_payoff(1.0, -0.5, 0.6) == pytest.approx(0.1)
    assert payoffs.disturbance_penalty([20, 30]) == -0.2


def test_fields():
    assert vehicle_field(Motion(0, 20, 0), Motion(24.5, 20, 0), 4.5, 1.5) == pytest.approx(1 / 3)
    assert vehicle_field(Motion(59.5, 0, 0), Motion(15, 15, 0), 4.5, 0) == 0.5  # reach 15 + 225 / 9 = 40 m
    assert lane_end_field(80, 14, 10) == 5  # reach 10 + 42 + 28 m


def test_a_whole_matrix_on_an_empty_road():
    """T = 1 s and the midpoint of [-2, 3] m/s2. Staying means 3 m/s2, which brings the lane's end closer."""
    cells = matrix()
    now, later = 10 / (1 + (297.75 / (70 + 400 / 7)) ** 2), 10 / (1 + (276.25 / (79 + 529 / 7)) ** 2)
    assert set(cells) == {STAY_KEEP, CHANGE_KEEP}
    assert (cells[CHANGE_KEEP].time_s, cells[CHANGE_KEEP].merger_accel_mps2) == (1, pytest.approx(0.5))
    assert cells[CHANGE_KEEP].merger_payoff == pytest.approx(0.25 * 0.025 + 0.5 * 1 - 0.25 / 6, abs=1e-5)
    assert cells[STAY_KEEP].merger_payoff == pytest.approx(0.25 * 0.15 + 0.5 * (now - later) / now - 0.25, abs=1e-5)


def test_the_penalty_is_the_spread_of_mainline_speeds():
    leader = ("leader", 0, 300, 30, False)
    plain, penalized = matrix(leader), matrix(leader, penalty=True)
    assert penalized[STAY_KEEP].merger_payoff == plain[STAY_KEEP].merger_payoff
    assert penalized[CHANGE_KEEP].merger_payoff - plain[CHANGE_KEEP].merger_payoff == pytest.approx(-4.75 / 25.25)


def test_eta_trades_the_players_payoffs():
    follower = ("follower", 0, -150, 25, True)
    selfish, selfless = matrix(follower, eta=0), matrix(follower, eta=1)
    for choice in CHOICES:
        assert selfish[choice].merger_payoff == selfless[choice].follower_payoff != selfish[choice].follower_payoff


def test_a_gap_that_needs_yielding_is_open_only_before_a_cav():
    assert matrix(("follower", 0, -5, 32, False)) == {}
    cells = matrix(("follower", 0, -5, 32, True))
    assert not cells[CHANGE_KEEP].feasible and cells[CHANGE_YIELD].follower_accel_mps2 < 0
    assert cells[CHANGE_KEEP].follower_payoff == cells[STAY_KEEP].follower_payoff


def test_yielding_is_just_enough():
    _, merger, follower = scene(("follower", 0, -60, 28, True)).players
    merged = advance(merger, 1.0, 3.0)
    accel = yield_accel(follower, 0.0, -2.0, merger, merged, 3.0, 0.0, 0.25)
    assert -2 < accel < 0
    assert spare_gap(follower, advance(follower, accel, 3.0), merger, merged, 0.25) == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([(0, 1), (0, 0), (-1, 0), (2, 1)], CHANGE_YIELD),
        ([(0, 1), (0, 0), (-1, 2), (5, 1)], STAY_KEEP),  # the merger's best cell needs a yield that will not come
        ([(3, 0), (0, 1), (1, 1), (0, 0)], CHANGE_KEEP),
        ([(1, 1)] * 4, STAY_KEEP),
    ],
)
def test_backward_induction(cells, expected):
    assert equilibrium({choice: Cell(*cell) for choice, cell in zip(CHOICES, cells, strict=True)}) == expected


@given(st.permutations(range(8)))
def test_the_equilibrium_is_subgame_perfect(values):
    merger, follower = np.reshape(values, (2, 2, 2))
    change, yields = map(
        int,
        equilibrium(
            {
                choice: Cell(merger[int(choice[0]), int(choice[1])], follower[int(choice[0]), int(choice[1])])
                for choice in CHOICES
            }
        ),
    )
    assert follower[change, yields] == follower[change].max()
    assert merger[change, yields] > merger[1 - change, follower[1 - change].argmax()]


def test_weights_follow_their_dirichlet_means_and_stay_with_the_vehicle():
    frame = make_frame(*[(f"car{number}", 0, number, 20, number % 2 == 0) for number in range(1000)])
    one, other = (IuoCld(SITE, GameSettings(), np.random.default_rng(1)) for _ in range(2))
    weights = np.array([one._weights(frame, row) for row in range(1000)])
    assert weights[::2].mean(axis=0) == pytest.approx([2 / 8, 5 / 8, 1 / 8], abs=0.02)
    assert weights[1::2].mean(axis=0) == pytest.approx([1 / 3] * 3, abs=0.025)
    assert other._weights(frame, 7) == tuple(weights[7])


def test_two_mergers_and_one_gap():
    frame = make_frame(("rear", -1, 10, 20, True), ("front", -1, 60, 22, True), ("follower", 0, 5, 33, True))
    decision = IuoCld(SITE, GameSettings(), np.random.default_rng(1)).step(frame)
    assert [(row["vehicle"], row["result"]) for row in decision.trace] == [("front", "planned"), ("rear", "gap taken")]
    assert sorted(command.vehicle for command in decision.commands) == ["follower", "front", "rear"]


def test_sumo_drives_near_the_end_of_the_lane():
    decision = IuoCld(SITE, GameSettings(), np.random.default_rng(1)).step(make_frame(("late", -1, 201, 10, True)))
    assert not decision.commands and not decision.trace


def test_sumo_drives_if_the_game_finds_a_gap_but_the_optimizer_no_maneuver():
    frame = make_frame(("merger", -1, 10, 17, True), ("follower", 0, -50, 28, True), ("leader", 0, 70, 20, False))
    decision = RoHcld(SITE, HcldParameters(), np.random.default_rng(1)).step(frame)
    assert [(row["equilibrium"], row["result"]) for row in decision.trace] == [("change/yield", "no feasible maneuver")]
    assert not decision.commands
