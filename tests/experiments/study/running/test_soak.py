"""Short random scenarios. For the full soak: RAMPWISE_SOAK=1000 pytest -k soak --dist=load"""

import os

import numpy as np
import pytest

from controller.loading.registry import BUILT_IN
from controller.sumo.simulation import Simulation
from experiments.study.storage import run_files
from resilience import INDICATORS
from tests.networks import KINDS, freeway, with_rules, with_traffic
from tests.support import DATA, GAMES, simulate

SCENARIOS = int(os.environ.get("RAMPWISE_SOAK", len(BUILT_IN)))
SUMO_DEFAULTS = (1621, 31)  # lane change mode and speed mode
BY_TURNS = list(BUILT_IN)


def draw_scenario(rng, folder):
    def pick(*values):
        return values[rng.integers(len(values))]

    changes = {
        "duration_s": pick(90, 90, 400),
        "warmup_s": 0,
        "traffic.cav_share": pick(0, 1, *rng.random(6).round(2).tolist()),
    }
    if rng.random() < 0.4:
        ranges = {"delay_s": 1, "computation_s": 0.5, "loss": 1, "position_noise_m": 5}
        changes["channel"] = {name: top * rng.random() * pick(0, 1) for name, top in ranges.items()}
    if rng.random() < 0.3:
        shape = {"radius_m": pick(None, 1200, -1200), "left_hand": pick(False, True), "speed": rng.uniform(22, 38)}
        flows = [("up", "down", rng.uniform(0.1, 0.9)), ("ramp", "down", rng.uniform(0.03, 0.3))]
        return with_traffic(
            freeway(folder, pick(*KINDS), **shape), step_s=pick(0.2, 0.5, 1), flows=flows, rules=pick(str, with_rules)
        ), changes
    changes["road"] = {
        "lanes": pick(1, 2, 3, 4),
        "lane_width_m": rng.uniform(3, 4),
        "upstream_m": rng.uniform(150, 700),
        "acceleration_lane_m": rng.uniform(40, 450),
        "downstream_m": rng.uniform(120, 500),
        "ramp_m": rng.uniform(80, 350),
        "ramp_angle_deg": rng.uniform(2, 30),
        "speed_limit_kmh": rng.uniform(70, 140),
        "ramp_speed_limit_kmh": rng.uniform(30, 100),
    }
    changes |= {"traffic.vc": rng.uniform(0.05, 1.3), "traffic.ramp_share": rng.uniform(0, 0.4)}
    return None, changes | {"traffic.hdv.model": pick("Krauss", "Krauss", "IDM")}


@pytest.mark.parametrize("seed", range(SCENARIOS))
def test_a_random_scenario(tmp_path, monkeypatch, seed):
    strategy, finish, left_behind = BY_TURNS[seed % len(BY_TURNS)], Simulation.finish, []

    def finish_and_look(simulation):
        finish(simulation)
        vehicle, fleet = simulation.sumo.vehicle, simulation.observer.fleet
        left_behind.append(
            [
                name
                for name in vehicle.getIDList()
                if (vehicle.getLaneChangeMode(name), vehicle.getSpeedMode(name)) != SUMO_DEFAULTS
                or vehicle.getMaxSpeed(name) != fleet.traits["max_speed_mps"][fleet[name]]
            ]
        )

    monkeypatch.setattr(Simulation, "finish", finish_and_look)
    scenario, changes = draw_scenario(np.random.default_rng(seed), tmp_path / "own")
    run, result = simulate(tmp_path, strategy, changes, scenario, seed)
    assert result["status"] == "ok", result["note"]
    assert left_behind == [[]]
    scores = run_files.read_events(run).query("excluded == ''")[list(INDICATORS)]
    assert ((scores >= 0) & (scores <= 1)).all(axis=None)
    if strategy != "noncooperative":
        assert result["outcomes"]["collisions"] == 0, (strategy, (run / "sumo/outputs/rampwise-sumo.log").read_text())


REAL = [
    GAMES / "A10KW.sumocfg",
    *sorted(DATA.glob("networks/[mr]*/run.sumocfg")),
    *DATA.glob("networks/multiramp/*.sumocfg"),
]


@pytest.mark.skipif("RAMPWISE_SOAK" not in os.environ, reason="part of the full soak")
@pytest.mark.parametrize("strategy", BY_TURNS[1:])
@pytest.mark.parametrize("config", REAL, ids=lambda config: config.parent.name)
def test_a_real_network_for_long_enough_to_jam(tmp_path, config, strategy):
    run, result = simulate(tmp_path, strategy, {"duration_s": 600}, config)
    if result["outcomes"]["collisions"]:  # on some networks SUMO's own drivers collide
        assert simulate(tmp_path, "noncooperative", {"duration_s": 600}, config)[1]["outcomes"]["collisions"]
    commands = run_files.read_commands(run)
    assert commands[commands["speed_mps"] < 0.2].groupby("vehicle")["time_s"].agg(np.ptp).le(120).all()
