"""From settings to the files that SUMO runs: once per scenario, then once per seed."""

import hashlib
import math
import tempfile
import xml.etree.ElementTree as ET
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from sumolib.miscutils import parseTime

from sumo_networks.builtin.build import RAMP_EDGE, build_network
from sumo_networks.builtin.demand import CAV_TYPE, draw_departures, route_file
from sumo_networks.cavs import CavRule
from sumo_networks.errors import InputError
from sumo_networks.programs import run_program
from sumo_networks.ramps.detect import required_sites
from sumo_networks.ramps.network import read_network
from sumo_networks.ramps.site import MergeSite
from sumo_networks.scenario import DEFAULT_DURATION_S, MAX_DURATION_S, Road, Scenario, SiteChoice
from sumo_networks.staging.sumocfg import INPUT_OPTION, OUTPUT_FOLDER, Gatherer, input_path, read_options
from sumo_networks.xml_files import add, is_true, to_bytes

CONFIG_FILE = "rampwise.sumocfg"
ROUTE_FILE = "demand.rou.xml"
TRIP_FILE = f"{OUTPUT_FOLDER}/rampwise-trips.xml"
LOG_FILE = f"{OUTPUT_FOLDER}/rampwise-sumo.log"
LANE_CHANGE_S = 3.0
BUILT_IN_SITE = SiteChoice(declare=(RAMP_EDGE,))  # declared, so that a slow road counts too

# What a scenario may not decide for itself. None removes an option.
OVERRIDES: dict[str, str | None] = {
    # A collision is a real overlap, and it is counted rather than teleported away.
    "collision.action": "warn",
    "collision.mingap-factor": "0",
    "collision.check-junctions": "true",
    "time-to-teleport": "-1",
    # Delay includes the vehicles that never finished or never got in.
    "max-depart-delay": "-1",
    "device.tripinfo.probability": None,
    "tripinfo-output.write-unfinished": "true",
    "tripinfo-output.write-undeparted": "true",
    # The terminal stays quiet; warnings and errors go to the run's log.
    "no-step-log": "true",
    "no-warnings": "true",
    "error-log": LOG_FILE,
    **dict.fromkeys(["verbose", "duration-log.statistics", "print-options"]),
    # The run's seed, folder and client are ours.
    **dict.fromkeys(["random", "output-prefix", "output-suffix", "output.format", "remote-port", "num-clients"]),
}


@dataclass(frozen=True)
class Stage:
    """What all runs on one road share. `files` are stored once per study, in a folder named `digest`."""

    digest: str
    files: Mapping[str, bytes] = field(repr=False)
    run_files: Mapping[str, bytes] = field(repr=False)
    options: Mapping[str, str]
    overridden: Mapping[str, Mapping[str, str | None]]
    sites: tuple[MergeSite, ...]
    begin_s: float
    duration_s: float

    @property
    def file_hashes(self) -> dict[str, str]:
        return {name: hashlib.sha256(data).hexdigest() for name, data in {**self.files, **self.run_files}.items()}

    def write_inputs(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, data in self.files.items():
            (folder / name).write_bytes(data)

    def without_contents(self) -> "Stage":
        """A light copy for a worker that finds the inputs on disk."""
        return replace(self, files=dict.fromkeys(self.files, b""))


def stage_scenario(scenario: Scenario, longest_step_s: float = math.inf) -> Stage:
    """Gather and check a scenario's files and find its on-ramps. Writes nothing that lasts."""
    gatherer = Gatherer()
    given = read_options(scenario.sumocfg, scenario.sumo_options) if scenario.sumocfg or scenario.sumo_options else {}
    home = scenario.sumocfg.parent if scenario.sumocfg else Path()
    options = {name: gatherer.localize(name, value, home) for name, value in given.items()}
    if scenario.sumocfg:
        sites = _users_sites(scenario.sumocfg, given, scenario.sites)
    else:
        options = {"step-length": "0.5", **options, "net-file": "road.net.xml"}
        gatherer.shared["road.net.xml"] = build_network(scenario.road)
        sites = _built_in_sites(scenario.road)
    begin_s, duration_s = _period(scenario, options)
    ours = {**OVERRIDES, "end": f"{begin_s + duration_s}", "tripinfo-output": options.get("tripinfo-output", TRIP_FILE)}
    if not any(float(options.get(name, 0)) > 0 for name in ("lanechange.duration", "lateral-resolution")):
        ours["lanechange.duration"] = f"{LANE_CHANGE_S}"  # otherwise a lane change is a jump
    if step_length_s(options) > longest_step_s:
        ours["step-length"] = f"{longest_step_s}"
    overridden = {
        name: {"scenario": given.get(name), "used": value}
        for name, value in {**options, **ours, "seed": "the run's seed"}.items()
        if value != given.get(name) and not INPUT_OPTION.fullmatch(name)
    }
    options = {name: value for name, value in {**options, **ours}.items() if value is not None}
    stage = Stage("", gatherer.shared, gatherer.per_run, options, overridden, sites, begin_s, duration_s)
    stage = replace(stage, digest=hashlib.sha256(repr(sorted(stage.file_hashes.items())).encode()).hexdigest()[:12])
    if given:
        _check_that_sumo_starts(stage, scenario)
    return stage


def write_sumo_files(stage: Stage, scenario: Scenario, seed: int, folder: Path, inputs: str) -> Path:
    """Write one seed's files and return its configuration. `inputs` leads from `folder` to the shared files."""
    (folder / OUTPUT_FOLDER).mkdir(parents=True)
    for name, data in stage.run_files.items():
        (folder / name).write_bytes(data)
    options = {**stage.options, "seed": str(seed)}
    for name in filter(INPUT_OPTION.fullmatch, options):
        files = options[name].split(",")
        options[name] = ",".join(f"{inputs}/{file}" if file in stage.files else file for file in files)
    if not scenario.sumocfg:
        departures = draw_departures(scenario.road, scenario.traffic, stage.begin_s + stage.duration_s, seed)
        (folder / ROUTE_FILE).write_bytes(route_file(scenario.traffic, departures))
        options["route-files"] = ",".join(filter(None, [ROUTE_FILE, options.get("route-files")]))
    root = ET.Element("configuration")  # needs no schema: SUMO refuses an option it does not know
    for name, value in options.items():
        add(root, name, value=value)
    (folder / CONFIG_FILE).write_bytes(to_bytes(root))
    return folder / CONFIG_FILE


@contextmanager
def staged_run(stage: Stage, scenario: Scenario, seed: int) -> Iterator[Path]:
    """The configuration of a run whose files do not last."""
    with tempfile.TemporaryDirectory() as folder:
        stage.write_inputs(Path(folder, "inputs"))
        yield write_sumo_files(stage, scenario, seed, Path(folder, "run"), "../inputs")


def step_length_s(options: Mapping[str, str]) -> float:
    return float(parseTime(options.get("step-length", "1")))


def cav_rule(scenario: Scenario, seed: int) -> CavRule:
    return CavRule(scenario.traffic.cav_types if scenario.sumocfg else (CAV_TYPE,), scenario.traffic.cav_share, seed)


def _users_sites(config: Path, options: Mapping[str, str], choice: SiteChoice) -> tuple[MergeSite, ...]:
    if "net-file" not in options:
        raise InputError(f"{config} names no net-file")
    if is_true(options.get("mesosim", "")):
        raise InputError(f"{config} is mesoscopic (mesosim); merging needs the microscopic model")
    network = input_path(config.parent, options["net-file"])
    return required_sites(read_network(network), choice, network)


@cache
def _built_in_sites(road: Road) -> tuple[MergeSite, ...]:
    """Surveyed from the network like any other."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "road.net.xml")
        path.write_bytes(build_network(road))
        return required_sites(read_network(path), BUILT_IN_SITE, path)


def _period(scenario: Scenario, options: Mapping[str, str]) -> tuple[float, float]:
    begin_s, end_s = parseTime(options.get("begin", "0")), parseTime(options.get("end", "-1"))
    duration_s = scenario.duration_s or (end_s - begin_s if end_s > begin_s else DEFAULT_DURATION_S)
    if duration_s > MAX_DURATION_S:
        raise InputError(
            f"the scenario lasts {duration_s:.0f} s, over the limit of {MAX_DURATION_S:.0f}; set --duration"
        )
    if duration_s <= scenario.warmup_s:
        raise InputError(
            f"the run's {duration_s:g} s end within the warm-up of {scenario.warmup_s:g} s; "
            "raise --duration or lower warmup_s"
        )
    return float(begin_s), float(duration_s)


def _check_that_sumo_starts(stage: Stage, scenario: Scenario) -> None:
    with staged_run(stage, scenario, 0) as config:
        run_program("sumo", ["-c", config.name, f"--end={stage.begin_s + 1}"], config.parent)
