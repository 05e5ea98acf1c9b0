"""Whole runs in real SUMO."""

import pytest

from controller.loading.registry import BUILT_IN
from experiments.study.storage import run_files
from tests.support import GAMES, simulate

SHORT = {"duration_s": 240, "warmup_s": 60}


def stored(run):
    return {path.name: path.read_bytes() for path in run.iterdir() if path.is_file() and path.name != run_files.TIMINGS}


@pytest.mark.parametrize("strategy", BUILT_IN)
def test_every_strategy_is_safe_and_gives_the_same_bytes_on_both_back_ends(tmp_path, strategy):
    (one, result), (two, _) = (simulate(tmp_path, strategy, SHORT, backend=backend) for backend in ("libsumo", "traci"))
    assert stored(one) == stored(two)
    assert (result["outcomes"]["collisions"], result["outcomes"]["teleports"]) == (0, 0)
    assert run_files.read_events(one)["coupled"].between(0.3, 1).sum() >= 8


def test_another_seed_is_other_traffic(tmp_path):
    one, two = (run_files.read_events(simulate(tmp_path, changes=SHORT, seed=seed)[0]) for seed in (1, 2))
    assert one["crossing_s"].tolist() != two["crossing_s"].tolist()


def test_without_cavs_a_strategy_changes_nothing(tmp_path):
    runs = [simulate(tmp_path, name, SHORT | {"traffic.cav_share": 0})[0] for name in ("noncooperative", "ro-hcld")]
    results = [run_files.read_result(run) for run in runs]
    assert stored(runs[0]) | {"result.json": ""} == stored(runs[1]) | {"result.json": ""}
    assert results[0]["outcomes"] == results[1]["outcomes"] and results[1]["why_idle"] == "no vehicle is a CAV"


@pytest.mark.parametrize("engine", ["swarm", "pymoo"])
def test_every_decision_leaves_a_trace(tmp_path, engine):
    run, result = simulate(tmp_path, "ro-hcld", {"duration_s": 100, "warmup_s": 0, "hcld.engine": engine})
    planned = [row for row in run_files.read_trace(run) if row["result"] == "planned"]
    assert planned and result["outcomes"]["plan_share"] > 0.3
    for row in planned:
        assert row["matrix"][row["equilibrium"]]["feasible"]
        assert row["plan"]["move_speed_mps"] == pytest.approx(row["front"]["v_lc_mps"][row["pick"]], abs=1e-4)
    commands = run_files.read_commands(run).query("outcome == 'applied'").dropna(subset="asked_speed_mps")
    assert commands["speed_mps"].tolist() == pytest.approx(commands["asked_speed_mps"].tolist(), abs=0.1)


@pytest.mark.parametrize(("name", "step_s"), [("ramp", 0.2), ("A10KW", 0.5)])
def test_ro_hcld_controls_the_scenarios_that_sumo_ships(tmp_path, name, step_s):
    run, result = simulate(tmp_path, "ro-hcld", {"duration_s": 200, "warmup_s": 30}, GAMES / f"{name}.sumocfg")
    outcomes = result["outcomes"]
    assert outcomes["plan_share"] > 0 and outcomes["collisions"] == 0
    assert outcomes["achieved_cav_share"] == pytest.approx(0.5, abs=0.1) and outcomes["vehicles"] > 100
    assert (
        f'<step-length value="{str(step_s).removeprefix("0" * (name == "ramp"))}"'
        in (run / "sumo/rampwise.sumocfg").read_text()
    )


def test_a_short_lane_on_a_full_road_shows_its_stopped_vehicles_but_does_not_call_them_stuck(tmp_path):
    _, result = simulate(tmp_path, "ro-hcld", SHORT | {"road.acceleration_lane_m": 50, "traffic.vc": 1})
    outcomes = result["outcomes"]
    assert outcomes["stops"] > 3 > outcomes["stuck"] and outcomes["collisions"] == 0


def test_demand_that_cannot_enter_is_shown_and_counts_as_delay(tmp_path):
    outcomes = simulate(tmp_path, changes=SHORT | {"traffic.vc": 2})[1]["outcomes"]
    assert outcomes["demand"] == pytest.approx(9600 * 180 / 3600, rel=0.12)
    assert outcomes["unserved"] > 0.3 * outcomes["demand"] and outcomes["mainline_delay_s"] > 40


def test_the_queue_behind_a_tight_meter_includes_those_who_cannot_enter(tmp_path):
    metered = {"alinea.occupancy_percent": 0.1, "alinea.queue_override": False, "traffic.ramp_share": 0.45}
    changes = metered | {"duration_s": 400, "warmup_s": 0, "traffic.vc": 0.8}
    outcomes = simulate(tmp_path, "alinea", changes)[1]["outcomes"]
    assert outcomes["unserved"] > 80 and outcomes["acting_s"] > 200 and outcomes["commands"] == 0
    assert outcomes["max_ramp_queue_m"] == pytest.approx(7.5 * outcomes["unserved"], abs=150)
    assert outcomes["spillback_s"] > 300


@pytest.mark.parametrize(
    ("strategy", "changes", "why"),
    [
        ("pacing", {}, "no merge or lane drop was slow, and no queue stood before a blocked lane"),
        ("speed-matching", {"channel.loss": 1}, "it found no occasion to give a command"),
        ("vsl", {}, "the occupancy at the merge never stayed above its set point"),
    ],
)
def test_a_strategy_that_never_acts_says_why(tmp_path, strategy, changes, why):
    result = simulate(tmp_path, strategy, {"duration_s": 60, "warmup_s": 0, "traffic.vc": 0.2} | changes)[1]
    assert (result["outcomes"]["acting_s"], result["why_idle"]) == (0, why)
