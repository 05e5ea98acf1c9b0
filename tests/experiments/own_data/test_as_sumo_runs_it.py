"""The baseline is plain SUMO, and everyone in it is counted by the clock. SUMO's own trip file is the oracle."""

import shutil

import pandas as pd
import pytest

from experiments import Study, load_settings, run_study
from experiments.report.findings import cautions
from experiments.study.storage import run_files
from sumo_networks.support.programs import run_program
from sumo_networks.support.xml_files import read_xml
from tests.networks import freeway
from tests.support import DATA, GAMES, needs_data, simulate

ROUTES = '<route id="main" edges="up merge down"/><route id="in" edges="ramp merge down"/>'
FLOWS = '<flow id="m" route="main" end="60" period="1.5"/><flow id="r" route="in" end="60" period="7"/>'
LANES = "up_0 up_1 merge_0 merge_1 merge_2 down_0 down_1"
REMOVER = '<calibrator id="c" edge="%s" pos="9"><flow begin="0" end="99" route="main" vehsPerHour="900"/></calibrator>'
SIGN = f'<variableSpeedSign id="v" lanes="{LANES}"><step time="0" speed="15"/></variableSpeedSign>'
CAP = """
from controller import Command, Decision, Model, Strategy
class Cap(Strategy):
    class Parameters(Model):
        top: float = 1000
    def step(self, frame):
        cavs = frame.ids[frame.commandable]
        return Decision([Command(name, frame.next_s, cap_mps=self.parameters.top) for name in cavs])
"""
NO_WARM_UP = {"warmup_s": 0}


@pytest.fixture(scope="module")
def net(tmp_path_factory):
    return freeway(tmp_path_factory.mktemp("net"), "parallel")


@pytest.fixture
def scenario(tmp_path, net):
    def write(options="", demand=FLOWS, additional=""):
        shutil.copy(net, tmp_path)
        (tmp_path / "cap.py").write_text(CAP)
        (tmp_path / "r.xml").write_text(f"<routes>{demand}</routes>")
        (tmp_path / "a.xml").write_text(f"<additional>{ROUTES}{additional}</additional>")
        files = '<n value="road.net.xml"/><r value="r.xml"/>' + '<a value="a.xml"/>' * ("<a " not in options)
        (tmp_path / "s.sumocfg").write_text(f"<configuration>{files}{options}</configuration>")
        return tmp_path / "s.sumocfg"

    return write


def trip_file(path):
    trips = pd.DataFrame(dict(trip.attrib) for trip in read_xml(path).iter("tripinfo")).set_index("id").sort_index()
    return trips.astype(dict.fromkeys(["depart", "departDelay", "arrival", "timeLoss"], float))


def check_against_plain_sumo(folder, config, changes=NO_WARM_UP, options=()):
    run, result = simulate(folder / "out", changes=changes, scenario=config, seed=7)
    assert result["status"] == "ok", result["note"]
    plain = ["--seed=7", f"--tripinfo-output={folder / 'plain.xml'}", "--device.tripinfo.probability=1", *options]
    run_program("sumo", ["-c", config.name, *plain], config.parent)
    theirs, ours = trip_file(folder / "plain.xml"), run_files.read_trips(run).set_index("vehicle").sort_index()
    ours, theirs = (
        ours[ours["fate"].isin(["arrived", "removed"])],
        theirs[theirs["depart"] - theirs["departDelay"] >= ours["due_s"].min() - 0.01],
    )
    assert len(ours) > 3 and ours.index.tolist() == theirs.index.tolist()
    assert ((ours["end_s"] - theirs["arrival"]).abs() <= 0.011 + (ours["fate"] == "removed")).all()
    assert ours["due_s"].tolist() == pytest.approx((theirs["depart"] - theirs["departDelay"]).tolist(), abs=0.011)
    assert (ours["fate"] == "removed").tolist() == theirs["vaporized"].ne("").tolist()
    return run, result["outcomes"]


SAMPLES = sorted([*DATA.glob("networks/*/run.sumocfg"), *DATA.glob("networks/multiramp/*.sumocfg")])


@pytest.mark.parametrize(
    "config",
    [
        GAMES / "ramp.sumocfg",
        GAMES / "A10KW.sumocfg",
        *(pytest.param(path, marks=needs_data) for path in SAMPLES if "cologne" not in str(path)),
    ],
    ids=lambda config: f"{config.parent.name}-{config.stem}",
)
def test_real_scenarios(tmp_path, config):
    # Plain SUMO would write the detectors' outputs beside the originals.
    for path in config.parent.glob("*"):
        if config.parent != GAMES or path.stem in (config.stem, "input_additional.add"):
            (shutil.copytree if path.is_dir() else shutil.copyfile)(path, tmp_path / path.name)
    check_against_plain_sumo(tmp_path, tmp_path / config.name, NO_WARM_UP | {"duration_s": 250}, ["--end=250"])


@pytest.mark.parametrize(
    "parts",
    [
        {},
        {
            "options": '<end value="300"/>',
            "demand": '<flow id="a" route="main" number="9"/><flow id="b" route="in" begin="50" number="9"/>',
        },
        {"options": '<tripinfo-output value="t.csv"/><lanechange.duration value="00:00:02"/><begin value="00:00:02"/>'},
        {"options": '<tripinfo-output value="t.parquet"/><a value="${HOME_OF_IT}/a.xml"/>'},
        {"options": '<tripinfo-output value="NUL"/><device.tripinfo.explicit value="m.0"/>'},
        {"additional": '<edgeData id="e" file="e.xml" edgesFile="edges.txt"/>'},
        {"demand": '<vType id="DEFAULT_VEHTYPE"><param key="profile" value="a/b"/></vType>' + FLOWS},
        {"additional": REMOVER % "merge"},
        {"additional": REMOVER % "down"},
        {"demand": FLOWS.replace('period="7"', 'period="7" arrivalPos="50"')},
    ],
    ids=range(10),
)
def test_whatever_plain_sumo_runs(tmp_path, scenario, monkeypatch, parts):
    monkeypatch.setenv("HOME_OF_IT", str(tmp_path))
    (tmp_path / "edges.txt").write_text("edge:merge\n")
    run, outcomes = check_against_plain_sumo(tmp_path, scenario(**parts))
    assert (outcomes["removed"] > 5) == ("calibrator" in parts.get("additional", ""))
    assert "outputs/b" not in "".join(path.read_text() for path in run.glob("sumo/*.xml"))


def test_a_stored_run_that_is_run_again_measures_fuel_after_its_new_warm_up(tmp_path, scenario):
    stored, whole = simulate(tmp_path / "out", changes=NO_WARM_UP, scenario=scenario())
    direct, again = (
        simulate(tmp_path / "out", changes={"warmup_s": 40}, scenario=config)[1]["outcomes"]["fuel_g_per_km"]
        for config in (scenario(), stored / "sumo/rampwise.sumocfg")
    )
    assert again == pytest.approx(direct) != whole["outcomes"]["fuel_g_per_km"]


def test_a_saved_state_sets_the_begin(tmp_path, scenario):
    long = FLOWS.replace('end="60"', 'end="400"')
    run_program(
        "sumo", ["-c", scenario(demand=long).name, "--save-state.times=300", "--save-state.files=state.xml"], tmp_path
    )
    run, _ = check_against_plain_sumo(tmp_path, scenario('<load-state value="state.xml"/>', long), {"warmup_s": 20})
    assert 320 <= run_files.read_trips(run)["due_s"].min() < 322


@pytest.mark.parametrize(
    ("vehicle", "additional"),
    [
        ('route="in" departSpeed="0">', ""),
        ('route="main">', SIGN),
        ('route="main">', SIGN.replace("</var", '<step time="30" speed="25"/></var')),
        (
            'route="main"><stop lane="up_0" endPos="400" duration="40"/><stop lane="down_0" endPos="50" until="150"/>',
            "",
        ),
    ],
    ids=["from a standstill", "under a sign", "under a changing sign", "with stops"],
)
def test_a_vehicle_alone_has_no_delay(tmp_path, scenario, vehicle, additional):
    demand = f'<vType id="t" sigma="0"/><vehicle id="v" type="t" depart="0" {vehicle}</vehicle>'
    config = scenario('<step-length value="0.1"/>', demand, additional)
    outcomes = simulate(tmp_path / "out", changes=NO_WARM_UP, scenario=config)[1]["outcomes"]
    assert outcomes["delay_s"] == pytest.approx(0, abs=8 if 'time="30"' in additional else 1)


def test_a_difference_in_delay_is_the_difference_in_trip_times(tmp_path, scenario):
    config, delays_s, trip_times_s = scenario('<tripinfo-output value="t.xml"/>', additional=SIGN), [], []
    for strategy, changes in (("noncooperative", {}), ("cap.py:Cap", {}), ("cap.py:Cap", {"plugin.top": 9})):
        run, result = simulate(
            tmp_path / "out", strategy.replace("cap", f"{tmp_path}/cap"), NO_WARM_UP | changes, config
        )
        delays_s.append(result["outcomes"]["delay_s"])
        trip_times_s.append(trip_file(run / "sumo/outputs/t.xml").eval("arrival - depart + departDelay").mean())
    assert delays_s[1] == delays_s[0] < delays_s[2] - 30
    assert delays_s[2] - delays_s[0] == pytest.approx(trip_times_s[2] - trip_times_s[0], abs=0.01)


@pytest.mark.parametrize(
    ("rule", "lost"),
    [
        ('<max-depart-delay value="3"/>', "unserved"),
        ('<max-depart-delay value="0"/>', "unserved"),
        ('<time-to-teleport value="2"/>', "teleports"),
        ('<time-to-teleport value="2"/><time-to-teleport.remove value="true"/>', "removed"),
    ],
)
def test_vehicles_that_sumo_loses_never_make_a_strategy_look_better(tmp_path, scenario, rule, lost):
    config = scenario(f'{rule}<end value="200"/>', FLOWS.replace('end="60"', 'end="120"'))
    free, blocked = (
        simulate(tmp_path / "out", f"{tmp_path}/cap.py:Cap", NO_WARM_UP | {"plugin.top": top}, config)[1]["outcomes"]
        for top in (1000, 0)
    )
    assert blocked[lost] > free[lost] + 10 and blocked["delay_s"] > free["delay_s"]
    assert blocked["demand"] == free["demand"] == 80 + 18


def test_a_vehicle_rerouted_onto_the_ramp_counts_as_the_ramps(tmp_path, scenario):
    config = scenario(demand='<flow id="t" from="ramp" to="down" end="30" number="5"/>')
    outcomes = simulate(tmp_path / "out", changes=NO_WARM_UP, scenario=config)[1]["outcomes"]
    assert outcomes["ramp_delay_s"] == outcomes["delay_s"] and outcomes["demand"] == 5


def test_cavs_can_take_a_type_of_their_own(tmp_path, scenario):
    config = scenario('<tripinfo-output value="t.xml"/>', additional='<vType id="robot" tau="1.2"/>')
    run, _ = simulate(tmp_path / "out", changes=NO_WARM_UP | {"traffic.cav_type": "robot"}, scenario=config)
    is_cav = run_files.read_trips(run).set_index("vehicle").sort_index()["is_cav"]
    assert (
        trip_file(run / "sumo/outputs/t.xml")["vType"] == "robot"
    ).tolist() == is_cav.tolist() and 10 < is_cav.sum() < 40


def test_demand_within_the_warm_up_is_named(tmp_path, scenario, in_this_process):
    study = Study(scenario=load_settings(scenario('<end value="200"/>')), strategies=("noncooperative",), seeds=1)
    assert "--set warmup_s=0" in " ".join(cautions(run_study(study, tmp_path / "out", report=False)))
