"""A small road with known demand and drivers is recovered from its own detectors, in real SUMO."""

import xml.etree.ElementTree as ET
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from experiments import DetectorSource, Network, Selection, Study, calibrate, load_settings, read_detectors, run_study
from experiments.calibration.demand import _balanced, own_weight
from experiments.calibration.page import _cautions
from experiments.calibration.plan import make_plan
from experiments.calibration.road import ModelRamp
from experiments.calibration.simulated import SimulatedDay
from experiments.calibration.validation import Validation
from sumo_networks import InputError
from sumo_networks.builtin.build import build_network
from sumo_networks.support.programs import run_program
from tests.detector_data import made_up_road

TRUTH = load_settings(
    "commute",
    {
        "period": "07:00-08:00",
        "road.lanes": 2,
        "traffic.lane_capacity_vph": 2050,
        "traffic.profile": [[24300, 0.6], [25200, 0.7], [25800, 1], [27000, 1], [27600, 0.6], [28800, 0.6]],
    },
)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    study = Study(scenario=TRUTH, strategies=["noncooperative"], seeds=3, trajectories=False)
    return DetectorSource([run_study(study, tmp_path_factory.mktemp("truth"), report=False).folder])


@pytest.fixture(scope="module")
def fitted(source, tmp_path_factory):
    return calibrate(source, tmp_path_factory.mktemp("fitted"), Selection(period="07:00-08:00"), rounds=4, seeds=1)


def test_ramps_and_demand_are_recovered_although_the_queue_holds_the_counts_down(source):
    plan = make_plan(read_detectors(source), Selection(period="07:00-08:00"), None, None)
    assert [ramp.sign for ramp in plan.road.ramps] == [-1, 1]
    assert [ramp.x_m for ramp in plan.road.ramps] == pytest.approx([1750, 3250], abs=300)
    demand = plan.usual_demand
    at_peak = (demand.time_s >= 25_800) & (demand.time_s < 26_700)
    assert demand.entry_vph[at_peak].mean() == pytest.approx(0.83 * 4100, rel=0.08)
    assert demand.ramps[at_peak].mean(axis=0) == pytest.approx([0.12, 0.17 * 4100], rel=0.25)


def test_the_model_matches_a_day_that_it_has_not_seen(fitted):
    held_out = fitted.fit.set_index("role").loc["held out"]
    assert held_out["geh5_share"] >= 0.85 and held_out["speed_rmse_kmh"] < 22 and held_out["entry_delay_share"] < 0.1
    assert held_out["congestion_overlap"] > 0.45
    assert held_out["delay_veh_h"] == pytest.approx(held_out["measured_delay_veh_h"], rel=0.3)


def test_the_drivers_headway_and_the_merges_discharge_are_recovered(fitted):
    figures = fitted.scenario.parent / "figures"
    # At the merge itself, the fitted headway also stands for the true drivers' dawdling.
    before_it = pd.read_csv(figures / "headways.csv").query("500 < position_m < 2200")["headway_s"]
    assert before_it.mean() == pytest.approx(TRUTH.traffic.hdv.headway_s, abs=0.15)
    flows = pd.read_csv(figures / "over-time.csv").query("series.str.startswith('Flow') and time_h > 7.25")
    assert flows["simulated"].mean() == pytest.approx(flows["measured"].mean(), rel=0.04)


def test_plain_sumo_runs_it_and_nothing_adds_removes_or_slows_a_vehicle(fitted, tmp_path):
    model = fitted.scenario.parent / "model"
    outputs = ["--output-prefix", f"../{'../' * len(model.parts)}{tmp_path}/", "--statistic-output", "totals.xml"]
    run_program("sumo", ["-c", "mean-day.sumocfg", "--end", "40000", *outputs], model)
    totals, listed = ET.parse(tmp_path / "totals.xml"), len(ET.parse(model / "mean-day.rou.xml").findall("vehicle"))
    assert totals.find("vehicles").attrib == {
        "loaded": f"{listed}",
        "inserted": f"{listed}",
        "running": "0",
        "waiting": "0",
    }
    assert totals.find("teleports").get("total") == "0"
    flows = ET.parse(model / "drivers.add.xml").findall("calibrator/flow")
    assert {name for flow in flows for name in flow.attrib} == {"begin", "end", "type"}


def test_the_scenario_responds_to_control(fitted, tmp_path):
    study = Study(
        scenario=load_settings(fitted.scenario), strategies=["noncooperative", "pacing"], seeds=1, trajectories=False
    )
    runs = run_study(study, tmp_path, report=False).runs
    assert runs["delay_s"].nunique() == 2 and (runs["removed"] == 0).all() and runs["acting_s"][1] > 0


def test_a_repeat_simulates_nothing_and_gives_the_same_files(source, fitted, capsys):
    folder = fitted.scenario.parent
    before = (folder / "model/drivers.add.xml").read_bytes()
    calibrate(source, folder, Selection(period="07:00-08:00"), rounds=4, seeds=1)
    said = capsys.readouterr().err
    assert said.count("is stored") == 4 and "0 to simulate" in said and not (folder / "earlier").exists()
    assert (folder / "model/drivers.add.xml").read_bytes() == before


def test_the_users_own_network_takes_the_data(source, tmp_path):
    (tmp_path / "own.net.xml").write_bytes(build_network(TRUTH.road))
    data, period = read_detectors(source), Selection(period="07:00-08:00")
    plan = make_plan(data, period, "2", Network(tmp_path / "own.net.xml"))
    assert [ramp.name for ramp in plan.road.ramps] == ["exit1", "ramp"] and plan.held_out == "day 2"
    assert plan.usual_demand.ramps[3:, 0].mean() == pytest.approx(0.12, abs=0.03)
    with pytest.raises(InputError, match="set --net-start"):
        make_plan(data, period, None, Network(tmp_path / "own.net.xml", start=2))


def test_the_held_out_days_queues_shape_neither_the_road_nor_the_mean_day():
    data = made_up_road(days=3)
    other = replace(data, flow_vph=data.flow_vph.copy(), speed_kmh=data.speed_kmh.copy())
    other.speed_kmh[2, 3:20, 1:5] = 20
    other.flow_vph[2, :, 1:] *= 1.05
    first, second = (make_plan(own, Selection(), data.days[2], None) for own in (data, other))
    assert first.road.net_xml == second.road.net_xml and first.fitted == second.fitted == list(data.days[:2])
    np.testing.assert_array_equal(first.usual_demand.ramps, second.usual_demand.ramps)
    np.testing.assert_array_equal(*(plan.whole_day(plan.fitted).speed_kmh for plan in (first, second)))


def test_a_large_on_ramp_gives_way_if_the_exit_after_it_would_need_two_lanes():
    ramps = (ModelRamp(0, 1, ("on",), "counted"), ModelRamp(500, -1, ("off",), ""))
    counted_vph, net_vph = np.array([[1000.0] * 3, [0] * 3]), np.array([400.0, -700, -1300])
    assert _balanced(counted_vph, ramps, net_vph).tolist() == [[1000, 300, 0], [600, 1000, 1300]]


def test_a_days_own_flows_count_as_demand_only_if_capacity_stays_the_same():
    queues, busier = made_up_road(days=2), made_up_road(days=2)
    for data in (queues, busier):
        data.flow_vph[1], data.speed_kmh[1] = data.flow_vph[0], data.speed_kmh[0]
    queues.speed_kmh[1, 6:18, 1:5] *= 0.7
    busier.flow_vph[1] *= 1.05
    assert own_weight(queues) == pytest.approx(1) and own_weight(busier) < 0.1


def test_a_model_that_matches_every_detector_is_unfit_if_its_ramps_starve():
    plan = make_plan(made_up_road(days=3), Selection(), None, None)

    def verdict(wait_s):
        days = {day: SimulatedDay(plan.mainline.on([day]), 0.0, {"ramp": wait_s}, 0) for day in plan.data.days}
        return " ".join(Validation(plan, days).verdict())

    assert verdict(5).startswith("The model is fit for use")
    assert "NOT fit" in verdict(1140) and "ramp: 1140 s" in verdict(1140) and "no detector would see" in verdict(1140)


@pytest.mark.parametrize(("count_vph", "cautions"), [(900, 0), (1500, 1)])
def test_the_report_names_an_on_ramp_whose_count_the_mainline_has_no_room_for(count_vph, cautions):
    data = made_up_road(days=3, stations=9)
    data.stations.loc["717008", ["position_m", "lanes", "kind"]] = 12_250, 1, "on"
    data.flow_vph[:, :, 8] = count_vph + np.resize([-60, 0, 60], (3, 24))
    plan = make_plan(data, Selection(), None, None)
    assert [ramp.station for ramp in plan.road.ramps] == ["717008"]
    days = {day: SimulatedDay(plan.mainline.on([day]), 0.0, {}, 0) for day in plan.data.days}
    said = [line for line in _cautions(Validation(plan, days)) if line.startswith("The on-ramp")]
    assert len(said) == cautions and all("counts 1,500 veh/h" in line for line in said)
