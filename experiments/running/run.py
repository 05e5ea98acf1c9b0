"""One run: write its SUMO files, simulate, score, and fill its folder."""

import gc
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from controller.errors import SimulationError, StrategyError
from controller.registry import StrategySpec
from controller.strategy import Strategy
from controller.sumo.connection import Backend, in_process, over_socket
from controller.sumo.gui import Painter, open_window
from controller.sumo.loop import ControlLoop, Recording
from experiments.planning.config import Settings
from experiments.running.run_score import score_run
from experiments.storage import run_files
from resilience.delay import trip_outcomes
from sumo_networks import InputError, MergeSite
from sumo_networks.randomness import random_stream
from sumo_networks.staging.stage import TRIP_FILE, Stage, cav_rule, write_sumo_files

HEARTBEAT_S = 0.5


@dataclass(frozen=True)
class Recipe:
    """All that a run needs but its seed."""

    settings: Settings
    stage: Stage
    strategy: StrategySpec
    trajectories: bool
    versions: dict[str, str]


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    seed: int
    backend: Backend | Literal["gui"] = "libsumo"
    gui_delay_ms: int = 100


def execute(job: Job, folder: Path) -> None:
    """Fill `folder`, which lies two levels inside a result folder. A failure is recorded, not raised."""
    try:
        _execute(job, folder)
    except (SimulationError, StrategyError, InputError) as error:
        run_files.write_failure(folder, str(error))
    finally:
        (folder / run_files.PROGRESS).unlink(missing_ok=True)
        _settle_in()


@contextmanager
def scratch_run(stage: Stage) -> Iterator[Path]:
    """A folder for `execute` to fill, in a result folder that holds only the inputs and does not last."""
    with tempfile.TemporaryDirectory() as root:
        stage.write_inputs(Path(root, "inputs", stage.digest))
        yield Path(root, "runs", "run")


@cache
def _settle_in() -> None:
    """A worker's first run loads libraries for good. Searching them for garbage would cost a tenth of each run."""
    gc.collect()
    gc.freeze()


def build_strategies(spec: StrategySpec, settings: Settings, sites: Sequence[MergeSite], seed: int) -> list[Strategy]:
    strategy, parameters = spec.load(), spec.parameters(settings.model_dump())
    try:
        return [strategy(site, parameters, random_stream(seed, "strategy", site.name)) for site in sites]
    except Exception as error:
        raise StrategyError(f"{strategy.__name__} failed to start: {type(error).__name__}: {error}") from error


def _execute(job: Job, folder: Path) -> None:
    recipe, started = job.recipe, time.perf_counter()
    settings, stage = recipe.settings, recipe.stage
    config = write_sumo_files(
        stage, settings, job.seed, folder / run_files.SUMO_FOLDER, f"../../../inputs/{stage.digest}"
    )
    recording = _simulate(job, config, _Heartbeat(folder / run_files.PROGRESS, stage))
    simulated = time.perf_counter()
    if missing := sorted(set(settings.traffic.cav_types) - recording.vehicle_types):
        seen = ", ".join(sorted(recording.vehicle_types))
        raise InputError(f"traffic.cav_types: no vehicle has the type {missing[0]!r}; the types are {seen}")
    period_s = (stage.begin_s + settings.warmup_s, stage.begin_s + stage.duration_s)
    trip_file = config.parent / stage.options["tripinfo-output"]
    trips = trip_outcomes(trip_file, recording.origins, recording.own_losses, period_s)
    (config.parent / TRIP_FILE).unlink(missing_ok=True)
    score = score_run(recording, stage.sites, settings, trips)
    timings_s = {"simulation": [simulated - started], "scoring": [time.perf_counter() - simulated]}
    run_files.write_run(folder, score, recording, recording.timings_s | timings_s, recipe.trajectories)


def _simulate(job: Job, config: Path, heartbeat: Callable[[ControlLoop], None]) -> Recording:
    recipe, stage = job.recipe, job.recipe.stage
    strategies = build_strategies(recipe.strategy, recipe.settings, stage.sites, job.seed)
    if job.backend == "gui":
        connection = open_window(config, stage.sites[0], job.gui_delay_ms)
    else:
        connection = in_process(config) if job.backend == "libsumo" else over_socket(config)
    loop = None
    try:
        with connection as sumo:
            loop = ControlLoop(sumo, strategies, cav_rule(recipe.settings, job.seed), recipe.settings.channel)
            loop.run(stage.begin_s + stage.duration_s, [heartbeat, *([Painter(sumo)] if job.backend == "gui" else [])])
    except SimulationError:
        if job.backend != "gui" or loop is None:
            raise
        # The window was closed. All back ends give the same traffic, so the run is made again unseen.
        return _simulate(Job(recipe, job.seed), config, heartbeat)
    return loop.recording()


class _Heartbeat:
    """Tells the parent how far the run is, and that it is alive."""

    def __init__(self, path: Path, stage: Stage) -> None:
        self._path, self._stage, self._due = path.absolute(), stage, 0.0

    def __call__(self, loop: ControlLoop) -> None:
        if time.monotonic() > self._due:
            self._path.write_text(f"{(loop.time_s - self._stage.begin_s) / self._stage.duration_s:.3f}")
            self._due = time.monotonic() + HEARTBEAT_S
