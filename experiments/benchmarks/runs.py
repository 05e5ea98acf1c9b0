"""Times a run against bare SUMO and a plain TraCI script, and control steps against the control interval."""

from collections.abc import Iterator
from pathlib import Path

from controller.loading.registry import BUILT_IN
from controller.strategies.mv_hcld.game import MOST_MERGERS
from controller.strategies.mv_hcld.strategy import MvHcld
from controller.sumo.connection import over_socket
from experiments.benchmarks.measure import SEED, Pair, recipe_for, seconds, timed_run, warm_up
from experiments.study.planning.config import Settings, load_settings
from experiments.study.storage import run_files
from sumo_networks.staging.stage import staged_run
from sumo_networks.support.programs import run_program

REPEATS = 5  # the fastest repeat counts, because other work on the machine only ever adds time
CROWDED = {"road.lanes": 4, "traffic.vc": 1.2, "duration_s": 700, "drain": False}  # some 500 vehicles in view
BUSY_RAMP = {"traffic.cav_share": 0.5, "traffic.ramp_share": 0.35, "duration_s": 600, "drain": False}
STEP_SHARE = 1 / 3  # each strategy's control steps are timed over this share of the duration


def whole_run(settings: Settings) -> Iterator[Pair]:
    """Time a whole ro-hcld run against bare SUMO and a read-only TraCI script, and its scoring against bare SUMO."""
    warm_up("ro-hcld")
    recipe, runs_s, scorings_s, bares_s = recipe_for("ro-hcld", settings), [], [], []
    with staged_run(recipe.stage, settings, SEED) as config:
        for _ in range(REPEATS):
            bares_s.append(seconds(lambda: run_program("sumo", ["-c", config.name], config.parent)))
            with timed_run(recipe) as (taken_s, folder):
                runs_s.append(taken_s)
                scorings_s.append(run_files.read_timings(folder)["scoring"]["total_s"])
        work = f"A {recipe.stage.period.end_s:g} s ro-hcld run, scored and stored"
        yield Pair(work, "bare sumo", min(runs_s), min(bares_s))
        yield Pair("Its analysis", "bare sumo", min(scorings_s), min(bares_s))
        script_s = seconds(lambda: _read_with_getters(config, recipe.stage.period.end_s))
        yield Pair(work, "TraCI getters that only read", min(runs_s), script_s)


def rush_hour(_: Settings) -> Iterator[Pair]:
    """Time seed 1 of the bundled rush hour against bare SUMO, and pacing's control step on four crowded lanes.

    The rush hour is uncontrolled, so that both sides simulate the same traffic.
    """
    warm_up("pacing")
    settings = load_settings("rush-hour")
    recipe = recipe_for("noncooperative", settings)
    with staged_run(recipe.stage, settings, SEED) as config:
        bare_s = seconds(lambda: run_program("sumo", ["-c", config.name], config.parent))
    with timed_run(recipe) as (taken_s, _folder):
        yield Pair("A rush-hour run, scored and stored", "bare sumo", taken_s, bare_s)
    with timed_run(recipe_for("pacing", load_settings("rush-hour-3-lanes", CROWDED))) as (_taken_s, folder):
        steps = run_files.read_timings(folder)["control_step"]
    yield Pair("The median step of pacing, four crowded lanes", "a millisecond", steps["median_s"], 0.001)
    yield Pair("Its slowest 1%", "a millisecond", steps["p99_s"], 0.001)


def control_steps(settings: Settings) -> Iterator[Pair]:
    """Compare each built-in strategy's 99th-percentile time per control step with its control interval."""
    shorter = settings.changed({"duration_s": STEP_SHARE * (settings.duration_s or 0)})
    for name in BUILT_IN:
        recipe = recipe_for(name, shorter)
        if (strategy := recipe.strategy.classes()[0]).controls():
            warm_up(name)
            with timed_run(recipe) as (_, folder):
                slow_s = run_files.read_timings(folder)["control_step"]["p99_s"]
            yield Pair(f"Slowest 1% of control steps, {name}", "its interval", slow_s, strategy.interval_s)


def full_groups(_: Settings) -> Iterator[Pair]:
    """Time the slowest 1% of mv-hcld's control steps at a ramp so busy that most groups have six mergers."""
    warm_up("mv-hcld")
    with timed_run(recipe_for("mv-hcld", load_settings("rush-hour", BUSY_RAMP))) as (_taken_s, folder):
        slow_s = run_files.read_timings(folder)["control_step"]["p99_s"]
        are_full = [len(row["mergers"]) == MOST_MERGERS for row in run_files.read_trace(folder)]
    work = f"Slowest 1% of mv-hcld's steps, with six mergers in {sum(are_full) / len(are_full):.0%} of groups"
    yield Pair(work, "its interval", slow_s, MvHcld.interval_s)


def _read_with_getters(config: Path, duration_s: float) -> None:
    """Read the traffic as a typical TraCI script does, with one call per vehicle and value."""
    with over_socket(config) as sumo:
        vehicle = sumo.vehicle
        getters = [vehicle.getPosition, vehicle.getSpeed, vehicle.getAcceleration]
        getters += [vehicle.getLaneID, vehicle.getLanePosition, vehicle.getLateralLanePosition]
        while sumo.simulation.getTime() < duration_s:
            sumo.simulationStep()
            for name in vehicle.getIDList():
                for get in getters:
                    get(name)
