"""MV-HCLD: its forecast, game and optimizer on hand-made frames, and its effect in SUMO."""

from dataclasses import replace
from functools import cache
from itertools import chain

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from controller.strategies.mv_hcld import game, humans, optimizer
from controller.strategies.mv_hcld.group import make_rules, read_members
from controller.strategies.mv_hcld.settings import GroupParameters
from controller.strategies.mv_hcld.strategy import MvHcld, play
from experiments.study.storage import run_files
from tests.support import built_in_site, make_frame, simulate

site = cache(built_in_site)
HUMAN_MERGER = ("human", -1, -100, 16.7, False)  # due at the merge point after 10 s


def strategy(**settings):
    return MvHcld(site(), GroupParameters(**settings), np.random.default_rng(1))


def decide(*vehicles, **settings):
    """Returns the commands by vehicle, and each merger's chosen gap as (follower, response)."""
    decision = strategy(**settings).step(make_frame(*vehicles))
    mergers = [merger for row in decision.trace for merger in row["mergers"]]
    chosen = {own["vehicle"]: next(gap for gap in own["gaps"] if gap["chosen"]) for own in mergers}
    gaps = {name: (gap["follower"], gap["response"]) for name, gap in chosen.items()}
    return {command.vehicle: command for command in decision.commands}, gaps


def played(frame, **settings):
    own, members = strategy(**settings), read_members(frame, site())
    rules = make_rules(own.parameters, site(), frame.physics)
    return game.Round(members, *play(members, humans.first_guess(), rules, own._weights)), rules


def test_arrivals_at_the_merge_point_by_worked_numbers():
    frame = make_frame(("free", 0, -204, 30, True), ("catching up", 0, -274, 33, True), ("merger", -1, -66, 16.5, True))
    members = played(frame)[0].members
    arrivals = dict(zip(frame.ids[members["row"]], members["arrival"], strict=True))
    # The merge point is at 96 m. The merger takes 4 s to the nose, and then covers 16.5 t + 1.5 t^2.
    assert arrivals == pytest.approx({"free": 10, "catching up": 10 + 1.5 + 6 / 30, "merger": 4 + 4.208}, abs=0.01)


def test_a_cav_moves_over_for_a_human_merger_and_stays_over():
    own, through = strategy(), ("through", 0, -290, 33, True)
    (command,) = own.step(make_frame(through, HUMAN_MERGER)).commands
    assert (command.vehicle, command.lane) == ("through", 1)
    (command,) = own.step(make_frame(("through", 1, -100, 33, True), time_s=4)).commands
    assert command.hold_lane and command.lane is None
    (command,) = own.step(make_frame(("through", 1, 400, 33, True), time_s=20)).commands
    assert command.until_s == 20 and not command.hold_lane
    assert not decide(through)[0]


def test_a_cav_that_is_boxed_in_or_near_its_exit_yields_gently():
    through = ("through", 0, -290, 33, True)
    commands, gaps = decide(through, ("beside", 1, -290, 33, False), HUMAN_MERGER)
    assert gaps == {"human": ("through", "yield")} and list(commands) == ["through"]
    assert 32 <= commands["through"].cap_mps < 33 and commands["through"].role == "yielding"
    frame = make_frame(through, HUMAN_MERGER)
    assert [own.lane for own in strategy().step(replace(frame, exit_m=np.array([900, np.inf]))).commands] == [None]


def test_a_merger_takes_an_earlier_gap_that_a_cav_opens_and_spares_the_human_behind():
    cav, human = ("cav", 0, -440, 33, True), ("behind", 0, -495, 33, False)
    merger = ("merger", -1, -200, 16.7, False)  # it is due just after the CAV
    assert decide(cav, human, merger, move_over=False)[1] == {"merger": ("cav", "yield")}
    assert decide(cav, human, merger, group_game=False)[1] == {"merger": ("behind", "keep")}
    assert decide((*cav[:4], False), human, merger)[1] == {"merger": ("behind", "keep")}


def test_cooperation_intensity_blends_the_two_players_payoffs():
    def payoffs(eta):
        frame = make_frame(("through", 0, -290, 33, True), HUMAN_MERGER)
        tree = played(frame, eta=eta, move_over=False)[0].tree
        node = tree[tree[0]["best"]]
        return np.array([node["payoff"], node["follower_payoffs"][game.YIELD]])

    selfish = payoffs(0)
    assert selfish[0] != pytest.approx(selfish[1]) and payoffs(1) == pytest.approx(selfish[::-1])
    assert payoffs(0.3) == pytest.approx(0.7 * selfish + 0.3 * selfish[::-1])


def test_a_ramp_cav_gains_speed_first_only_if_someone_would_have_to_brake():
    merger = ("merger", -1, 15, 18, True)
    assert not decide(merger)[0]
    assert decide(merger, ("behind", 0, -100, 31, False))[0]["merger"].hold_lane


def test_a_calm_approach_is_made_only_where_it_costs_no_capacity():
    def capped(headway_s, **settings):
        cars = [(f"{lane}.{row}", lane, 300 - 60 * row, 20 + row % 3, True) for lane in range(3) for row in range(16)]
        frame = make_frame(*cars)
        frame.headway_s[:] = headway_s
        return len(strategy(**settings).step(frame).commands)

    assert capped(1.6) > 5 and capped(1.0) == capped(1.6, calm_s=0) == 0


def test_a_cav_that_is_held_back_overtakes_only_into_a_faster_lane():
    def command(*others, **settings):
        frame = make_frame(("cav", 0, -100, 30, True), ("slow", 0, -30, 24, False), *others)
        frame.free_speed_mps[0] = 33
        (own,) = strategy(**settings).step(frame).commands
        return own

    assert (command().lane, command().cap_mps, command().role) == (1, None, "")
    slow_ahead, beside = ("other", 1, 45, 27, False), ("other", 1, -100, 30, False)
    for own in (command(slow_ahead), command(beside), command(move_over=False)):
        assert own.lane is None and own.cap_mps == pytest.approx(29)


def traffic():
    def lane(number, first_m, most):
        vehicle = st.tuples(st.floats(8, 150), st.floats(0, 35), st.booleans())
        return st.lists(vehicle, min_size=1, max_size=most).map(
            lambda rows: [
                (f"{number}.{at}", number, first_m - sum(row[0] for row in rows[: at + 1]), speed, is_cav)
                for at, (_, speed, is_cav) in enumerate(rows)
            ]
        )

    return st.tuples(lane(-1, 250, 8), lane(0, 400, 14), lane(1, 400, 3)).map(lambda lanes: make_frame(*chain(*lanes)))


@given(traffic())
def test_it_commands_only_cavs_gently_and_reads_no_humans_parameters(frame):
    decision = strategy().step(frame)
    decision.check()
    for command in decision.commands:
        (row,) = np.flatnonzero(frame.ids == command.vehicle)
        assert frame.is_cav[row] and command.speed_mps is None
        assert command.cap_mps is None or command.cap_mps >= max(3, frame.speed_mps[row] - 1 - 1e-9)
    names = ("headway_s", "min_gap_m", "max_accel_mps2", "max_decel_mps2")
    hidden = replace(frame, **{name: np.where(frame.is_cav, getattr(frame, name), np.nan) for name in names})
    assert strategy().step(hidden) == decision


@given(traffic())
def test_in_the_equilibrium_no_player_gains_by_another_move_and_no_lane_changes_its_order(frame):
    own, rules = played(frame)
    parent = 0
    while best := own.tree[parent]["best"]:
        options, chosen = own.tree[parent * game.GAPS + 1 :][: game.GAPS], own.tree[best]
        values = options["payoff"] + rules["eta"] * options["value"]
        assert values.max() == chosen["payoff"] + rules["eta"] * chosen["value"]
        assert chosen["follower_payoffs"].argmax() == chosen["response"]
        parent = best
    for merging in (False, True):
        assert (np.diff(own.group["x"][own.group["merging"] == merging]) < 0).all()
    assert (own.group["slot"] >= own.group["arrival"]).all()


def test_the_optimizer_picks_the_most_resilient_point_and_loses_no_more_time_than_the_reference():
    cars = [(f"main{at}", 0, -280 - 130 * at, 32, at % 2 == 0) for at in range(6)]
    own, rules = played(make_frame(*cars, HUMAN_MERGER, ("cav", -1, -160, 16.7, True)), move_over=False)
    reference = own.group[["slower", "braking"]][own.group["plays"] & own.group["commandable"]].tolist()
    settings = GroupParameters(group_particles=30, group_iterations=20)
    fronts = [
        optimizer.optimize(own.group.copy(), rules, settings.model_copy(update=size), np.random.default_rng(1))
        for size in ({"group_particles": 1, "group_iterations": 1}, {})
    ]
    only_reference, found = fronts
    assert only_reference.front.points.tolist() == [np.ravel(reference).tolist()] and len(reference) >= 2
    delays_s = found.front.objectives[:, 1]
    assert delays_s.min() < delays_s.max() <= only_reference.front.objectives[0, 1]
    coupled = found.safety * found.efficiency
    assert coupled[found.pick] == pytest.approx(coupled.max())


@pytest.mark.parametrize("headway_s", [1.0, 2.2])
def test_the_humans_headway_is_learned_from_their_gaps(headway_s):
    frame = make_frame(*((str(at), 0, 300 - at * (7 + 25 * headway_s), 25, False) for at in range(12)))
    human, members = humans.first_guess(), read_members(frame, site())
    for _ in range(200):
        humans.learn(human, members, np.arange(12))
    assert human["headway"] == pytest.approx(headway_s, abs=0.01)


def test_it_keeps_a_rush_hour_flowing_with_half_the_vehicles_cavs(tmp_path):
    changes = {"traffic.cav_share": 0.5, "road.upstream_m": 1500, "traffic.profile": [[0, 1.02], [700, 1.02]]}
    (_, free), (run, own) = (
        simulate(tmp_path, name, changes, "rush-hour", 3) for name in ("noncooperative", "mv-hcld")
    )
    free, own = free["outcomes"], own["outcomes"]
    assert own["delay_s"] < 0.8 * free["delay_s"] and own["hard_brakes"] < 0.6 * free["hard_brakes"]
    assert own["collisions"] == own["unserved"] == own["stuck"] == 0 < own["optimizations"]
    assert not run_files.read_commands(run)["outcome"].str.contains("not a CAV").any()
