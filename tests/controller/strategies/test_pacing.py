"""Pacing: its measurements, its states and its caps by worked numbers, and its effect in SUMO."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from controller.interface.frame import Loops
from controller.interface.roadside import LoopBank
from controller.strategies.pacing.settings import PacingSettings
from controller.strategies.pacing.slots import on_time_caps_mps, waits
from controller.strategies.pacing.strategy import Pacing
from controller.strategies.pacing.traffic import Traffic
from controller.strategies.pacing.unseen import UnseenTraffic
from experiments import Study, run_study
from experiments.report.strategy_states import state_table
from experiments.study.planning.config import load_settings
from experiments.study.storage import run_files
from sumo_networks import Scenario
from sumo_networks.staging.stage import stage_scenario
from tests.support import make_frame, simulate

SETTINGS = PacingSettings(headroom=1.2, storage_s_per_km=40, slow_share=0.6, patience_s=200)
# The exit forks at 1,200 m, and the on-ramp's lane runs from 2,200 to 2,450 m.
SECTIONS = [{"length_m": 1000}, {"kind": "off", "length_m": 200, "exit_share": 0}, {"length_m": 1000}]
SECTIONS += [{"kind": "on", "length_m": 250}, {"length_m": 2500}]


@cache
def stage():
    return stage_scenario(Scenario(road={"lanes": 2, "speed_limit_kmh": 108, "sections": SECTIONS}))


class Road:
    """Feeds pacing with made-up traffic: evenly spaced CAVs in two lanes, and the same flow at every station."""

    def __init__(self, settings=SETTINGS):
        self.pacing, self.time_s, self.count = Pacing(stage().sites, settings, None), 0.0, 0.0
        self.pacing.corridors = stage().corridors
        bank = LoopBank.along(stage().corridors[0], 500)
        self._loops = bank.read(0.0, np.empty(0, int), *np.empty((3, 0)), np.empty(0, bool))

    def watch(self, seconds, flow_vph=3600, slow=(), more=(), spacing_m=60, edit=lambda frame: frame):
        """`slow` holds (from x, to x, speed of lane 0, speed of lane 1). Returns the last trace rows by place."""
        cars = [
            (f"{lane}@{x_m}", lane, x_m, next((own[2 + lane] for own in slow if own[0] <= x_m < own[1]), 28), True)
            for lane in (0, 1)
            for x_m in range(30, 4900, spacing_m)
        ]
        frame, rows = make_frame(*cars, *more), {}
        frame = edit(replace(frame, physics=replace(frame.physics, interval_s=1), free_speed_mps=30 + 0 * frame.x_m))
        for _ in range(seconds):
            self.time_s, self.count = self.time_s + 1, self.count + flow_vph / 3600
            count = np.full(len(self._loops.x_m), self.count)
            loops = replace(self._loops, elapsed_s=self.time_s, count=count, speed_sum_mps=28 * count)
            (decision,) = self.pacing.decide([replace(frame, time_s=self.time_s, loops=loops)])
            rows = {row["place"]: row for row in decision.trace} or rows
        self.caps_mps = {command.vehicle: command.cap_mps for command in decision.commands if command.cap_mps}
        return rows

    def merge(self, *arguments, **keywords):
        return self.watch(*arguments, **keywords)["merge at km 2.3"]


LAGGING = [(2200, 2450, 8, 20)]


def test_a_vehicle_waits_for_those_before_it_in_whatever_order_they_are_given():
    assert waits(np.array([3.0, 20, 0, 1]), np.array([2.0, 2, 2, 5])).tolist() == [6, 0, 2, 6]


@given(st.lists(st.floats(0, 200), min_size=2, max_size=40), st.floats(0.3, 5))
def test_no_slot_is_too_early_or_too_close(arrivals, headway):
    waited = waits(np.array(arrivals), np.full(len(arrivals), headway))
    assert (waited >= 0).all() and (np.diff(np.sort(waited + arrivals)) >= headway - 1e-9).all()


def test_a_cap_uses_up_the_wait_before_the_release_and_falls_gently():
    frame = make_frame(*((str(x_m), 0, x_m, 25, True) for x_m in (-1110, -650, -400, -100, -2900)))
    settings = PacingSettings(decel_mps2=2, zone_m=2400)
    caps_mps = on_time_caps_mps(frame, np.arange(5), np.array([1.0, 30, -1, 30, 30]), 0.0, 25.0, settings)
    assert caps_mps.tolist() == pytest.approx([1000 / 41, 24, np.inf, np.inf, np.inf])


def counted(flows, lengths_m=(4.5,)):
    frame = make_frame(*((str(at), 0, 50 * at, 20, False) for at in range(len(lengths_m))))
    x_m, zeros = np.array([0.0, 500, 600, 1500, 1600]), np.zeros(5)
    frames = [
        replace(frame, length_m=np.array(lengths_m), loops=Loops(x_m, 2 + zeros, zeros > 0, s, s * flows, zeros, zeros))
        for s in range(600)
    ]
    traffic = Traffic(frames[0], np.array([550.0, 1550]))
    for frame in frames:
        traffic.update(frame)
    return traffic


def test_an_on_ramp_takes_its_flow_out_of_the_budget_and_an_exit_adds_its_share():
    traffic = counted(np.array([1.0, 1.0, 0.8, 0.8, 1.1]))
    assert traffic.allowed_flows(4, 1.0) == pytest.approx([0.875, 0.875, 0.7, 0.7, 1.0])


def test_a_truck_takes_more_room_than_the_usual_mix():
    assert counted(np.ones(5), (4.5, 4.5, 16.5)).sizes == pytest.approx([2 / 3, 2 / 3, 5 / 3])


def test_unseen_vehicles_are_those_that_the_loops_let_in_and_not_out():
    x_m, on_ramp = np.array([-400.0, -240, -5, -875, -375, 125]), np.arange(6) < 3
    count = np.array([0.0, 0, 1, 7, 3, 1])
    passed = Loops(x_m, np.ones(6, int), on_ramp, 1.0, count, 1e6 * count, 0 * count)
    unseen = UnseenTraffic(passed, np.zeros(2, bool))
    unseen.update(passed)
    # Four are between the first two stations, and two after them, of which one is a CAV that reports.
    assert unseen.positions_m(np.array([-100.0])) == pytest.approx([-125, -437.5, -562.5, -687.5, -812.5], abs=5)


@pytest.mark.parametrize(("flow_vph", "spacing_m"), [(3600, 60), (1200, 120)])
def test_the_budget_starts_with_a_breakdown_at_any_flow_and_follows_what_the_loaded_merge_carries(flow_vph, spacing_m):
    road, traffic = Road(), {"spacing_m": spacing_m}
    assert road.merge(100, flow_vph, **traffic)["state"] == "flowing" and not road.caps_mps
    row = road.merge(120, 0.85 * flow_vph, LAGGING, **traffic)
    assert row["state"] == "paced" and row["budget_vph"] == pytest.approx(1.2 * (1.05 + 0.85) / 2 * flow_vph, rel=0.01)
    assert "budget_vph" not in road.merge(210, flow_vph, **traffic) and not road.caps_mps


@pytest.mark.parametrize(
    ("flow_vph", "slow", "why"),
    [
        (900, LAGGING, "traffic is too light for a bottleneck"),
        (3600, [(1500, 2450, 13, 13)], "all lanes slow evenly and lose no capacity"),
        (3600, [(2600, 5000, 6, 6)], "the queue comes from downstream"),
    ],
)
def test_where_it_cannot_win_it_holds_nobody_and_says_why(flow_vph, slow, why):
    road = Road()
    road.watch(60, flow_vph)
    assert road.merge(200, flow_vph, slow)["state"] == f"left alone, since {why}" and not road.caps_mps
    assert road.pacing.why_idle() == f"the merge at km 2.3 was left alone, since {why}"


def test_it_holds_the_slow_lane_first_and_stores_traffic_past_the_exit():
    road = Road()
    road.watch(60)
    road.watch(20, slow=LAGGING)
    assert road.caps_mps and all(name.startswith("0@") and 1200 < int(name[2:]) < 2090 for name in road.caps_mps)
    road = Road(SETTINGS.model_copy(update={"storage_s_per_km": 0}))
    road.watch(60)
    road.watch(20, slow=LAGGING)
    assert min(int(name[2:]) for name in road.caps_mps) < 1200


def test_it_makes_room_for_a_starving_ramp():
    road, waiting = Road(), [(f"ramp{at}", -1, 2320 - 8 * at, 0, False) for at in range(6)]
    road.watch(60)
    assert road.merge(20, more=waiting)["state"] == "paced"
    assert "0@1950" in road.caps_mps and not any(name.startswith("1@") for name in road.caps_mps)


def blocked(frame, from_m=3800, caught_m=()):
    """Lane 0 is empty from `from_m` on, and its vehicles stand before that. Those at `caught_m` stand there too."""
    is_caught = np.isin(frame.x_m, caught_m)
    frame = replace(frame, speed_mps=np.where((frame.lane == 0) & (frame.x_m > from_m - 400), 0.0, frame.speed_mps))
    return frame.select((frame.lane == 1) | (frame.x_m < from_m) | is_caught)


def test_it_paces_a_blocked_lane_until_a_vehicle_uses_it_again():
    road, dense = Road(), {"spacing_m": 25}
    road.watch(60, **dense)
    assert road.watch(30, edit=blocked, **dense)["blocked lane at km 3.8"]["state"] == "paced"
    assert any(2700 < int(name[2:]) < 3300 for name in road.caps_mps)
    assert list(road.watch(10, **dense)) == ["merge at km 2.3"] and not road.caps_mps


def test_a_vehicle_that_is_caught_inside_a_closure_does_not_hide_where_it_starts():
    road, dense = Road(), {"spacing_m": 25}
    road.watch(60, **dense)
    assert "blocked lane at km 4.1" in road.watch(30, edit=partial(blocked, from_m=4110), **dense)
    places = road.watch(30, edit=partial(blocked, caught_m=[4105]), **dense)
    assert list(places) == ["merge at km 2.3", "blocked lane at km 3.8"]


def test_a_queue_for_an_exit_is_not_taken_for_a_blocked_lane():
    road, dense = Road(), {"spacing_m": 25}
    road.watch(60, **dense)
    assert list(road.watch(60, edit=partial(blocked, from_m=1100), **dense)) == ["merge at km 2.3"]


def test_a_queue_is_no_bottleneck_of_its_own_while_all_lanes_are_open():
    road = Road()
    road.watch(60, spacing_m=25)
    assert list(road.watch(120, slow=[(3400, 3800, 1, 10)], spacing_m=25)) == ["merge at km 2.3"] and not road.caps_mps


def test_it_reads_no_drivers_parameters():
    def hidden(frame):
        names = ("headway_s", "min_gap_m", "max_accel_mps2", "max_decel_mps2")
        return replace(frame, **dict.fromkeys(names, None))

    roads = Road(), Road()
    for road, edit in zip(roads, (lambda frame: frame, hidden), strict=True):
        road.watch(60, edit=edit)
        road.watch(30, slow=LAGGING, edit=edit)
    assert roads[0].caps_mps == roads[1].caps_mps != {}


def test_it_reads_no_future_demand(tmp_path):
    """Two demands that part at 330 s give the same commands until then."""
    commands = []
    for later in (0.3, 1.3):
        changes = {"road.upstream_m": 900, "drain": False, "traffic.profile": [[0, 1.1], [330, 1.1], [400, later]]}
        commands.append(run_files.read_commands(simulate(tmp_path, "pacing", changes, "rush-hour", 3)[0]))
    early, other = (own[own["time_s"] < 329] for own in commands)
    assert len(early) > 50 and not commands[0].equals(commands[1])
    pd.testing.assert_frame_equal(early, other)


def test_it_shortens_the_rush_hour_with_gentle_caps_on_cavs_alone(tmp_path):
    (_, free), (run, paced) = (simulate(tmp_path, name, {}, "rush-hour", 3) for name in ("noncooperative", "pacing"))
    free, paced = free["outcomes"], paced["outcomes"]
    assert paced["delay_s"] < 0.6 * free["delay_s"] and paced["ramp_delay_s"] < free["ramp_delay_s"]
    assert paced["collisions"] == paced["unserved"] == 0 and paced["vehicles"] == free["vehicles"]
    commands, cavs = run_files.read_commands(run), run_files.read_trips(run).query("is_cav == 1")["vehicle"]
    assert set() < set(commands["vehicle"]) <= set(cavs) and commands["asked_speed_mps"].isna().all()


def test_it_paces_a_closure_on_a_road_without_ramps_and_the_report_says_where(tmp_path):
    changes = {"road.sections": [{"length_m": 2500}], "duration_s": 400, "drain": False, "traffic.vc": 1.1}
    changes |= {"events": [{"kind": "closure", "at_m": 1600, "length_m": 300, "from_s": 100}]}
    study = Study(scenario=load_settings("work-zone", changes), strategies=["pacing"], seeds=1)
    results = run_study(study, tmp_path, report=False)
    (section,) = state_table(results, 0)
    paced = section.data[section.data["state"] == "paced"]
    assert results.runs["commands"].item() > 0 and paced["place"].str.match(r"blocked lane at km 1\.[56]").any()
    assert section.table.iloc[0, 0].split(";")[0].endswith("% paced")


def test_in_free_flow_it_commands_nobody(tmp_path):
    outcomes = simulate(tmp_path, "pacing", {"duration_s": 300, "traffic.vc": 0.6}, "rush-hour")[1]["outcomes"]
    assert outcomes["commands"] == 0 < outcomes["vehicles"]
