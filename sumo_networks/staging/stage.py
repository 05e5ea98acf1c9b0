"""This module prepares the files that SUMO runs: the shared ones once per scenario, and the rest once per seed."""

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

from sumo_networks.builtin.build import build_network
from sumo_networks.builtin.demand import CAV_TRUCK_TYPE, CAV_TYPE, draw_departures, route_file
from sumo_networks.builtin.layout import on_ramps
from sumo_networks.builtin.rates import Rates, demand_rates
from sumo_networks.cavs import CavRule
from sumo_networks.corridor.carriageways import SurveyedRoad, survey_road
from sumo_networks.corridor.corridor import Corridor
from sumo_networks.corridor.network import read_network
from sumo_networks.corridor.site import MergeSite
from sumo_networks.events import Event
from sumo_networks.road import Road
from sumo_networks.scenario import Scenario, SiteChoice
from sumo_networks.staging.closures import Blockage, closure_file, cut_at_events, find_closures
from sumo_networks.staging.period import LEAST_FILL_S, Period, clock_period, find_period
from sumo_networks.staging.sumocfg import INPUT_OPTION, OUTPUT_FOLDER, Gatherer, input_path, read_options
from sumo_networks.staging.trips import StatedTrip, stated_trip
from sumo_networks.support.errors import InputError
from sumo_networks.support.settings import existing_file
from sumo_networks.support.xml_files import add, elements, is_true, to_bytes

CONFIG_FILE = "rampwise.sumocfg"
ROUTE_FILE = "demand.rou.xml"
EVENT_FILE = "rampwise-events.add.xml"
METERING_FILE = "rampwise.add.xml"
EMISSION_FILE = f"{OUTPUT_FOLDER}/rampwise-emissions.xml"
LOG_FILE = f"{OUTPUT_FOLDER}/rampwise-sumo.log"
CRUISE_CONTROL_STEP_S = 0.1  # SUMO's ACC and CACC collide at longer steps

# On the built-in road only a real overlap counts as a collision, and SUMO teleports nobody out of one or out of a jam.
BUILT_IN_OPTIONS = {
    "step-length": "0.5",
    "lanechange.duration": "3.0",
    "collision.action": "warn",
    "collision.mingap-factor": "0",
    "collision.check-junctions": "true",
    "time-to-teleport": "-1",
}
# These options belong to the run and override the scenario's; none changes the traffic. None removes an option.
OVERRIDES: dict[str, str | None] = {
    "keep-after-arrival": "1",  # so that the distance a vehicle drove can still be read after it arrives
    # The terminal stays quiet; warnings and errors go to the run's log.
    "no-step-log": "true",
    "no-warnings": "true",
    "error-log": LOG_FILE,
    **dict.fromkeys(["verbose", "duration-log.statistics", "print-options"]),
    # rampwise sets the run's seed, its output folder and its TraCI connection itself.
    **dict.fromkeys(
        ["seed", "random", "output-prefix", "output-suffix", "output.format", "remote-port", "num-clients"]
    ),
}
# Without these options, SUMO would write saved states and SSM output into the current directory.
UNNAMED_OUTPUTS = {
    "save-state.prefix": f"{OUTPUT_FOLDER}/state",
    "device.ssm.file": f"{OUTPUT_FOLDER}/rampwise-ssm.xml",
}


@dataclass(frozen=True)
class Stage:
    """Holds what all runs of one scenario share. `files` are stored once per study, in a folder named `digest`."""

    digest: str
    files: Mapping[str, bytes] = field(repr=False)
    run_files: Mapping[str, bytes] = field(repr=False)
    options: Mapping[str, str]
    overridden: Mapping[str, Mapping[str, str | None]]
    sites: tuple[MergeSite, ...]
    corridors: tuple[Corridor, ...]
    period: Period
    stated: Mapping[str, StatedTrip] = field(default_factory=dict, repr=False)
    rates: Rates | None = field(default=None, repr=False)  # the built-in road's demand; None for a .sumocfg
    closures: tuple[Blockage, ...] = ()

    @property
    def file_hashes(self) -> dict[str, str]:
        """Return the SHA-256 hash of each input file, by file name."""
        return {name: hashlib.sha256(data).hexdigest() for name, data in {**self.files, **self.run_files}.items()}

    @property
    def left_out(self) -> str:
        """Say what demand the run lacks: after its end, or before a period by the clock. It is empty if none."""
        if self.period.is_by_clock:
            is_filled = self.period.warmup_s >= LEAST_FILL_S
            return "" if is_filled else "The demand begins too near the period's start for the road to be filled first."
        return self.rates.left_out(self.period.end_s) if self.rates else ""

    def write_inputs(self, folder: Path) -> None:
        """Write the shared input files into `folder`, and skip those that are already there unchanged."""
        folder.mkdir(parents=True, exist_ok=True)
        for name, data in self.files.items():
            if not (path := folder / name).exists() or path.read_bytes() != data:
                path.unlink(missing_ok=True)  # an earlier study may share the file
                path.write_bytes(data)

    def without_contents(self) -> "Stage":
        """Return a copy without the shared files' contents, for a worker process that reads them from disk."""
        return replace(self, files=dict.fromkeys(self.files, b""))


def stage_scenario(scenario: Scenario, longest_step_s: float = math.inf) -> Stage:
    """Gather a scenario's files and SUMO options, and find its on-ramps. Only temporary files are written."""
    given = read_options(scenario.sumocfg, scenario.sumo_options) if scenario.sumocfg or scenario.sumo_options else {}
    home = scenario.sumocfg.parent if scenario.sumocfg else Path()
    gatherer, rates = Gatherer(home), None
    options = {name: gatherer.localize(name, value) for name, value in given.items()}
    ours = dict(OVERRIDES)
    begin_s = _begin_s(given, home)
    if scenario.sumocfg:
        road, closures = _users_road(scenario, scenario.sumocfg, given)
        own_end_s = parseTime(options.get("end", "-1"))
        demand_s = (begin_s, own_end_s if own_end_s > begin_s else math.inf)
    else:
        options, built = {**_built_in_options(scenario), **options}, cut_at_events(scenario.road, scenario.events)
        gatherer.shared["road.net.xml"] = build_network(built)
        road, closures = _built_in_road(built, scenario.sites, scenario.events)
        rates = demand_rates(built, scenario.traffic, by_clock=bool(scenario.period))
        demand_s = (float(rates.times_s[0]), rates.given_s or math.inf)
        if scenario.traffic.counts:
            gatherer.shared["counts.csv"] = scenario.traffic.counts.read_bytes()
    if scenario.period:
        period = clock_period(scenario, demand_s, max(corridor.length_m for corridor in road.corridors))
        if gatherer.has_flows_from_start:  # SUMO would squeeze their vehicles into a shorter run
            period = replace(period, begin_s=begin_s, warmup_s=period.begin_s + period.warmup_s - begin_s)
        ours |= {"begin": f"{period.begin_s}"} if period.begin_s != begin_s else {}
    else:
        period = find_period(scenario, options, begin_s, rates.duration_s(begin_s) if rates else math.inf)
    if rates:
        ours |= {"net-file": "road.net.xml", "end": None if scenario.drain else f"{period.end_s}"}
    # SUMO spreads a flow that has no end time over the whole run, so a shorter run must not move SUMO's end then.
    elif own_end_s != period.end_s < math.inf and (0 <= own_end_s < period.end_s or not gatherer.has_endless_flows):
        ours["end"] = f"{period.end_s}"
    if closures:
        _check_events_happen(scenario, period)
        gatherer.shared[EVENT_FILE] = closure_file(closures)
        options["additional-files"] = ",".join(filter(None, [options.get("additional-files"), EVENT_FILE]))
    if step_length_s(options) > longest_step_s:
        ours["step-length"] = f"{longest_step_s}"
    options = UNNAMED_OUTPUTS | options
    _refuse_overridden(scenario, ours)
    overridden = {
        name: {"scenario": given[name], "used": value}
        for name, value in ours.items()
        if given.get(name, value) != value
    }
    options = {name: value for name, value in {**options, **ours}.items() if value is not None}
    files = (gatherer.shared, gatherer.per_run)
    stage = Stage("", *files, options, overridden, *road, period, gatherer.stated, rates, closures)
    return replace(stage, digest=hashlib.sha256(repr(sorted(stage.file_hashes.items())).encode()).hexdigest()[:12])


def write_sumo_files(stage: Stage, scenario: Scenario, seed: int, folder: Path, inputs: str) -> Path:
    """Write one seed's files and return its .sumocfg. `inputs` is the path from `folder` to the shared files."""
    (folder / OUTPUT_FOLDER).mkdir(parents=True)
    for name, data in stage.run_files.items():
        (folder / name).write_bytes(data)
    options = {**stage.options, "seed": str(seed)}
    for name in filter(INPUT_OPTION.fullmatch, options):
        files = options[name].split(",")
        options[name] = ",".join(f"{inputs}/{file}" if file in stage.files else file for file in files)
    if stage.rates:
        road, period = cut_at_events(scenario.road, scenario.events), stage.period
        departures = draw_departures(road, scenario.traffic, stage.rates, period.end_s, seed)
        departures = [departure for departure in departures if departure.time_s >= period.begin_s]
        (folder / ROUTE_FILE).write_bytes(route_file(road, scenario.traffic, departures))
        options["route-files"] = ",".join(filter(None, [ROUTE_FILE, options.get("route-files")]))
    (folder / METERING_FILE).write_bytes(_emission_meter(stage))
    if METERING_FILE not in stage.run_files:
        options["additional-files"] = ",".join(filter(None, [options.get("additional-files"), METERING_FILE]))
    root = ET.Element("configuration")  # needs no schema: SUMO refuses an option it does not know
    for name, value in options.items():
        add(root, name, value=value)
    (folder / CONFIG_FILE).write_bytes(to_bytes(root))
    return folder / CONFIG_FILE


@contextmanager
def staged_run(stage: Stage, scenario: Scenario, seed: int) -> Iterator[Path]:
    """Write one run's files into a temporary folder, and yield the path of its .sumocfg."""
    with tempfile.TemporaryDirectory() as folder:
        stage.write_inputs(Path(folder, "inputs"))
        yield write_sumo_files(stage, scenario, seed, Path(folder, "run"), "../inputs")


def step_length_s(options: Mapping[str, str]) -> float:
    """Return the simulation step that SUMO's options set, or SUMO's default of 1 s."""
    return float(parseTime(options.get("step-length", "1")))


def cav_rule(scenario: Scenario, seed: int) -> CavRule:
    """Build the rule that tells which vehicles are CAVs in this scenario and seed."""
    traffic = scenario.traffic
    types = traffic.cav_types if scenario.sumocfg else (CAV_TYPE, CAV_TRUCK_TYPE)
    return CavRule(types, traffic.cav_share, seed, traffic.cav_type)


def stated_trips(stage: Stage, config: Path) -> Mapping[str, StatedTrip]:
    """Return what the run's route files state about departure and arrival, by vehicle or flow id."""
    stated = dict(stage.stated)
    for element in elements(config.parent / ROUTE_FILE) if stage.rates else ():
        stated |= stated_trip(element)
    return stated


def _emission_meter(stage: Stage) -> bytes:
    """Measure emissions from the warm-up's end. A stored run that is staged again brings its earlier meter along."""
    root = ET.fromstring(stage.run_files.get(METERING_FILE, b"<additional/>"))
    root[:] = [element for element in root if element.get("id") != "rampwise"]
    begin_s = stage.period.begin_s + stage.period.warmup_s
    meter = {"type": "emissions", "withInternal": True, "excludeEmpty": True, "writeAttributes": "fuel_abs CO2_abs"}
    add(root, "edgeData", id="rampwise", file=EMISSION_FILE, begin=begin_s, **meter)
    return to_bytes(root)


def _built_in_options(scenario: Scenario) -> dict[str, str]:
    traffic, options = scenario.traffic, dict(BUILT_IN_OPTIONS)
    if {traffic.hdv.model, traffic.cav.model, traffic.truck.model} & {"ACC", "CACC"}:
        options["step-length"] = f"{CRUISE_CONTROL_STEP_S}"
    return options | ({"extrapolate-departpos": "true"} if traffic.enter_with_flow else {})


def _refuse_overridden(scenario: Scenario, ours: Mapping[str, str | None]) -> None:
    asked = read_options(None, scenario.sumo_options) if scenario.sumo_options else {}
    for name, value in asked.items():
        is_same = name == "end" and parseTime(value) == parseTime(ours.get(name) or "-1")
        if ours.get(name, value) != value and not is_same:
            why = {"seed": "give --seed or --first-seed", "end": "give --duration alone"}.get(
                name, "it belongs to the run"
            )
            why = f"a chosen strategy needs {ours[name]} s or less" if name == "step-length" else why
            raise InputError(f"sumo_options.{name} would be overridden; {why}")


def _begin_s(options: Mapping[str, str], home: Path) -> float:
    """Return the simulation's start time. Without `begin`, SUMO starts at the time of the state that it loads."""
    if "begin" not in options and "load-state" in options:
        state = next(elements(existing_file(input_path(home, options["load-state"].split(",")[0]))))
        return float(parseTime(state.get("time", "0")) - parseTime(options.get("load-state.offset", "0")))
    return float(parseTime(options.get("begin", "0")))


def _check_events_happen(scenario: Scenario, period: Period) -> None:
    for event in scenario.events:
        if event.from_s >= period.last_s or (event.to_s or math.inf) <= period.begin_s:
            raise InputError(
                f"events: one from {event.from_s:g} s lies outside the run, "
                f"which lasts from {period.begin_s:g} to {period.last_s:g} s on SUMO's clock"
            )


def _users_road(
    scenario: Scenario, config: Path, options: Mapping[str, str]
) -> tuple[SurveyedRoad, tuple[Blockage, ...]]:
    if "net-file" not in options:
        raise InputError(f"{config} names no net-file")
    if is_true(options.get("mesosim", "")):
        raise InputError(f"{config} is mesoscopic (mesosim); merging needs the microscopic model")
    if scenario.period and "load-state" in options:
        raise InputError(f"{config} starts from a saved state, which sets its time; use --duration, not a period")
    net = read_network(path := input_path(config.parent, options["net-file"]))
    return survey_road(net, scenario.sites, path, needs_site=False), find_closures(net, scenario.events, None)


@cache
def _built_in_road(
    road: Road, choice: SiteChoice, events: tuple[Event, ...]
) -> tuple[SurveyedRoad, tuple[Blockage, ...]]:
    """Find the built-in road's sites, corridors and closed lanes from its network, as for any user's network."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "road.net.xml")
        path.write_bytes(build_network(road))
        net = read_network(path)
    surveyed = survey_road(net, built_in_choice(road, choice), Path("the built-in road"), needs_site=False)
    return surveyed, find_closures(net, events, road)


def built_in_choice(road: Road, choice: SiteChoice) -> SiteChoice:
    """Return `choice` with all the built-in road's on-ramps declared, so that they count on a slow road too."""
    return choice.model_copy(update={"declare": (*on_ramps(road), *choice.declare)})
