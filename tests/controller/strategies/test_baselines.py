"""Each baseline against its textbook behavior."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from controller.interface.frame import Loops
from controller.interface.roadside import LoopBank
from controller.strategies.baselines.adaptive_acc import AdaptiveAcc
from controller.strategies.baselines.alinea import next_rate_vph
from controller.strategies.baselines.fifo import Fifo
from controller.strategies.baselines.hero import Hero
from controller.strategies.baselines.occupancy import critical_occupancy_percent
from controller.strategies.baselines.optimal_fifo import OptimalFifo
from controller.strategies.baselines.settings import (
    AdaptiveAccSettings,
    AlineaSettings,
    FifoSettings,
    HeroSettings,
    MatchingSettings,
    OptimalFifoSettings,
)
from controller.strategies.baselines.speed_matching import SpeedMatching
from experiments import load_settings
from experiments.study.storage import run_files
from sumo_networks import Scenario
from sumo_networks.staging.stage import stage_scenario
from tests.networks import freeway
from tests.support import built_in_site, drive, make_frame, placed, simulate

RAMP, MAINLINE = "queue ramp merge downstream", "upstream merge downstream"
METERED = {"duration_s": 900, "warmup_s": 300, "traffic.vc": 0.6, "traffic.ramp_share": 0.45}


@pytest.mark.parametrize(("x_m", "speed_mps", "held"), [(10, 20, True), (10, 28.5, False), (130, 20, False)])
def test_speed_matching_holds_a_slow_merger_on_the_first_part_of_the_lane(x_m, speed_mps, held):
    frame = make_frame(("merger", -1, x_m, speed_mps, True), ("a", 0, -90, 29, False), ("b", 0, 200, 31, False))
    commands = SpeedMatching(built_in_site(), MatchingSettings(), None).step(frame).commands
    assert [(command.vehicle, command.hold_lane) for command in commands] == [("merger", True)] * held


def test_speed_matching_merges_faster_than_sumo(tmp_path):
    speeds_mps = []
    for name in ("noncooperative", "speed-matching"):
        run = simulate(tmp_path, name, {"duration_s": 200, "warmup_s": 0})[0]
        starts = run_files.read_events(run).query("is_cav == 1").rename(columns={"start_s": "time"})
        speeds_mps.append(
            run_files.read_tracks(run, "ramp").to_table().merge(starts[["vehicle", "time"]])["speed"].mean()
        )
    assert speeds_mps[1] > speeds_mps[0] + 3


@pytest.mark.parametrize(("position_m", "first"), [(365, "merger"), (425, "through")])
def test_fifo_passes_the_merge_point_in_order_of_entry_and_a_headway_apart(tmp_path, position_m, first):
    """Unhindered, the two would be there less than a second apart."""
    scenario = placed(
        tmp_path, [("merger", "cav", RAMP, 0, 10, 16.6), ("through", "cav", MAINLINE, 0, position_m - 20, 33.3)]
    )
    tracks = drive(tmp_path, scenario, (Fifo, FifoSettings()))[1].scorer.tracks.to_table()
    passed_s = pd.Series(
        {name: np.interp(120, own["x"], own["time"]) for name, own in tracks.groupby("vehicle", observed=True)}
    )
    assert passed_s.idxmin() == first and 1.3 < np.ptp(passed_s) < 3


def test_alineas_law():
    settings = AlineaSettings(gain_vph=70, min_rate_vph=240)
    rates_vph = [next_rate_vph(900, 18, occupancy, settings) for occupancy in (18, 20, 15, 40, 0)]
    assert rates_vph == [900, 760, 1110, 240, 1800]


def test_alinea_holds_occupancy_at_its_set_point_by_stopping_humans(tmp_path):
    changes = METERED | {"traffic.cav_share": 0, "alinea.queue_override": False}
    occupancies = {}
    for set_point in (3.0, 60):
        run, result = simulate(tmp_path, "alinea", changes | {"alinea.occupancy_percent": set_point})
        trace = pd.DataFrame(run_files.read_trace(run)).query("time_s > 400")
        occupancies[set_point] = trace["occupancy_percent"].mean(), result["outcomes"]["ramp_delay_s"]
    assert occupancies[3.0][0] == pytest.approx(3.0, abs=0.3) and occupancies[60][0] > 3.4
    assert occupancies[3.0][1] > occupancies[60][1] + 20


def test_alinea_releases_its_rate_unless_the_queue_overrides_it(tmp_path):
    changes = METERED | {"alinea.occupancy_percent": 0.01, "alinea.min_rate_vph": 400, "alinea.gain_vph": 500}
    released_vph = [
        6
        * run_files.read_events(simulate(tmp_path, "alinea", changes | {"alinea.queue_override": on})[0])
        .query("crossing_s > 300")
        .shape[0]
        for on in (False, True)
    ]
    assert released_vph[0] == pytest.approx(400, rel=0.06) and released_vph[1] > 600


@pytest.mark.parametrize("kind", ["parallel", "two-lane ramp"])
def test_a_ramp_without_a_light_gets_a_supplied_meter_that_keeps_its_rate(tmp_path, kind):
    flows = '<flow id="r" from="ramp" to="down" end="500" vehsPerHour="900" departLane="free"/>'
    flows += '<flow id="m" from="up" to="down" end="500" vehsPerHour="1200" departLane="free"/>'
    net = freeway(tmp_path, kind)
    (tmp_path / "own.rou.xml").write_text(f"<routes>{flows}</routes>")
    config = tmp_path / "metered.sumocfg"
    config.write_text(
        f'<configuration><n value="{net}"/><r value="own.rou.xml"/><step-length value="0.5"/></configuration>'
    )
    changes = {"duration_s": 500, "warmup_s": 140, "traffic.cav_share": 0}
    rate = {"alinea": {"occupancy_percent": 0.01, "min_rate_vph": 400, "gain_vph": 500, "queue_override": False}}
    runs = [
        simulate(tmp_path, name, changes | more, config) for name, more in (("noncooperative", {}), ("alinea", rate))
    ]
    free_vph, metered_vph = (10 * len(run_files.read_events(run).query("crossing_s > 140")) for run, _ in runs)
    assert free_vph > 850 and metered_vph == pytest.approx(400, rel=0.1)
    assert runs[1][1]["outcomes"]["collisions"] == 0 and runs[1][1]["blockages"] == []


@pytest.mark.parametrize(("strategy", "key"), [("hero", "hero.occupancy_percent"), ("vsl", "vsl.critical_share")])
def test_a_feedback_rival_holds_traffic_back_only_above_its_set_point(tmp_path, strategy, key):
    changes, values = (
        {"duration_s": 400, "drain": False, "road.upstream_m": 1500, "traffic.vc": 1.2},
        {"hero": (2, 60), "vsl": (0.3, 2)},
    )
    tight, loose = (
        simulate(tmp_path, strategy, changes | {key: value}, "rush-hour")[1]["outcomes"] for value in values[strategy]
    )
    held = "ramp_delay_s" if strategy == "hero" else "mainline_delay_s"
    assert tight[held] > loose[held] + 3 and tight["collisions"] == 0


def steady_minutes(*states):
    """The totals of one station every 10 s, from (minutes, occupancy in percent, flow in veh/h)."""
    percent, flow_vph = np.repeat([state[1:] for state in states], [6 * state[0] for state in states], axis=0).T
    counts, occupied_s = np.cumsum(flow_vph / 360)[:, None], np.cumsum(percent / 10)[:, None]
    station = (np.zeros(1), np.ones(1, int), np.zeros(1, bool))
    return [Loops(*station, 10.0 * at, own, own, occupied_s[at]) for at, own in enumerate(counts)]


def test_the_critical_occupancy_is_where_the_capacity_is_reached_at_65_percent_of_the_free_speed():
    free, full, jammed = (10, 5, 1000), (10, 10, 1950), (10, 30, 1700)
    assert critical_occupancy_percent(steady_minutes(free, full, jammed), 0) == pytest.approx(1950 / (0.65 * 200))
    # A short slow spell in light traffic says nothing about the capacity.
    assert critical_occupancy_percent(steady_minutes(free, (1, 7, 600), free), 0) == 17
    assert critical_occupancy_percent([], 0) == 17


def test_every_seed_gets_the_set_point_of_one_day_without_control(tmp_path):
    changes = {
        "duration_s": 600,
        "drain": False,
        "road.upstream_m": 600,
        "traffic.vc": 1.15,
        "alinea.critical_share": 1,
    }
    runs = [simulate(tmp_path, "alinea", changes, "rush-hour", seed)[0] for seed in (1, 2)]
    (set_point,) = {row["set_point_percent"] for run in runs for row in run_files.read_trace(run)}
    assert 13 < set_point < 20 and set_point != 17 and not (runs[0] / "history").exists()


def test_in_free_flow_hero_holds_nobody(tmp_path):
    changes = {"duration_s": 400, "drain": False, "road.upstream_m": 600, "traffic.vc": 0.7}
    free, metered = (
        simulate(tmp_path, name, changes, "rush-hour")[1]["outcomes"] for name in ("noncooperative", "hero")
    )
    assert metered["ramp_delay_s"] == pytest.approx(free["ramp_delay_s"], abs=0.5)


@pytest.mark.parametrize(
    ("queues", "percent", "slowed"),
    [
        ((0, 0, 5), 20, [False, False]),  # the last ramp has room
        ((0, 0, 15), 20, [False, True]),  # one more ramp's storage is enough
        ((0, 0, 30), 20, [True, True]),
        ((0, 0, 30), 8, [False, False]),  # its merge flows, so its own meter can empty it
        ((0, 20, 15), 20, [True, False]),  # the middle ramp holds its share already
    ],
)
def test_hero_lends_a_full_ramp_the_storage_of_those_upstream(queues, percent, slowed):
    """Each ramp gets 600 veh/h and stores about 34 cars. Only the last merge may be above its set point."""
    sites = [site.reaching(3000) for site in stage_scenario(load_settings("corridor")).sites]
    hero = Hero(sites, HeroSettings(occupancy_percent=15, period_s=30, activation=0.3), None)
    for time_s in (0.0, 30.0):
        frames = []
        for site, queue, own_percent in zip(sites, queues, (8, 8, percent), strict=True):
            empty = LoopBank.at_site(site, 500).read(0.0, *np.empty((1, 0), int), *np.empty((3, 0)), np.empty(0, bool))
            count = np.full(len(empty.x_m), (3600 + time_s) / 6) + (queue + 3) * (np.arange(len(empty.x_m)) == 0)
            occupied_s = empty.lanes * time_s * own_percent / 100
            loops = replace(empty, elapsed_s=3600 + time_s, count=count, occupied_s=occupied_s)
            frames.append(replace(make_frame(("car", 0, 0, 20, False), time_s=time_s), loops=loops))
        decisions = hero.decide(frames)
    assert [decision.trace[0]["rate_vph"] < 600 for decision in decisions[:2]] == slowed


def test_optimal_fifo_follows_its_law_when_that_asks_for_more_speed(tmp_path):
    vehicles = [("first", "hdv", RAMP, 0, 5, 14), ("cav", "cav", MAINLINE, 0, 600, 15)]
    scenario = placed(tmp_path, vehicles, model="EIDM").changed({"duration_s": 20})
    settings = OptimalFifoSettings(zone_m=400, headway_s=4, merge_speed_share=0.8)
    receipts = pd.DataFrame(drive(tmp_path, scenario, (OptimalFifo, settings))[0].receipts)
    rising = receipts[receipts["asked_cap_mps"] > receipts["speed_mps"].shift() + 0.1]
    assert len(rising) > 3 and (rising["asked_cap_mps"] - rising["speed_mps"]).median() < 0.02


def test_adaptive_acc_follows_closely_in_a_bottleneck_and_out_of_a_jam():
    stage = stage_scenario(Scenario())  # the ramp's nose is at 900 m
    strategy = AdaptiveAcc(stage.sites, AdaptiveAccSettings(before_m=300, after_m=300, leaving_kmh=10), None)
    strategy.corridors = stage.corridors
    steady = [("far", 0, 100, 25, True), ("merging", 0, 950, 25, True), ("human", 0, 1000, 25, False)]
    shares = []
    for speed_mps in (5, 5, 12, *[15] * 20, *[20] * 20):
        (decision,) = strategy.decide([make_frame(*steady, ("jammed", 0, 1700, speed_mps, True))])
        shares.append({command.vehicle: command.headway_share for command in decision.commands})
    assert shares[1] == shares[-1] == {"merging": 0.7} and shares[2] == shares[22] == {"merging": 0.7, "jammed": 0.5}
