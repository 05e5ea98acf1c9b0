"""One run: write its SUMO files, simulate, score, and fill its folder."""

import gc
import os
import random
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from controller.errors import SimulationError, StrategyError
from controller.spec import StrategySpec, parameters_of
from controller.sumo.connection import Backend, Sumo, in_process, over_socket
from controller.sumo.gui import Painter, open_window
from controller.sumo.pilot import Pilot, drive
from controller.sumo.simulation import Setup, Simulation
from experiments.planning.config import Settings
from experiments.planning.recipe import Recipe
from experiments.running.run_score import read_emissions, score_run
from experiments.storage import run_files
from resilience.tracks import STEP_S
from sumo_networks import InputError
from sumo_networks.staging.stage import Stage, cav_rule, stated_trips, write_sumo_files

HEARTBEAT_S = 0.5
USUAL_S = 3600.0  # for the progress of a run whose end is not known


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    seed: int
    backend: Backend | Literal["gui"] = "libsumo"
    gui_delay_ms: int = 100
    patience_s: float = 120.0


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


def setup_for(settings: Settings, stage: Stage, seed: int, config: Path | None = None) -> Setup:
    stated = stated_trips(stage, config) if config else {}
    cavs, closed = cav_rule(settings, seed), settings.sites.closed
    return Setup(stage.sites, cavs, stage.period, settings.warmup_s, stated, closed, settings.roadside)


def start(
    stack: ExitStack, spec: StrategySpec, settings: Settings, sumo: Sumo, setup: Setup
) -> tuple[Simulation, Sequence[Pilot]]:
    """A simulation, and a pilot for each part of the strategy. Their code stays loaded while `stack` is open."""
    random.seed(setup.cavs.seed)  # for plug-ins that draw from these in place of their own generator
    np.random.seed(setup.cavs.seed)
    parts = [
        (part, strategy) for part in spec.each_part() if (strategy := stack.enter_context(part.fresh())).controls()
    ]
    simulation = Simulation(sumo, setup, min((strategy.interval_s for _, strategy in parts), default=STEP_S))
    values = settings.model_dump()
    return simulation, [
        Pilot(simulation, strategy, parameters_of(strategy, values, part), settings.channel) for part, strategy in parts
    ]


def _execute(job: Job, folder: Path) -> None:
    recipe, started = job.recipe, time.perf_counter()
    settings, stage = recipe.settings, recipe.stage
    config = write_sumo_files(
        stage, settings, job.seed, folder / run_files.SUMO_FOLDER, f"../../../inputs/{stage.digest}"
    )
    simulation, pilots = _simulate(job, config, _Heartbeat(folder / run_files.PROGRESS))
    recording, simulated = simulation.recording(), time.perf_counter()
    if missing := sorted(set(settings.traffic.cav_types) - recording.vehicle_types):
        seen = ", ".join(sorted(recording.vehicle_types))
        raise InputError(f"traffic.cav_types: no vehicle has the type {missing[0]!r}; the types are {seen}")
    recording.counts.update(read_emissions(config, stage))
    score = score_run(recording, pilots, stage, settings)
    score.timings_s.update(simulation=[simulated - started], scoring=[time.perf_counter() - simulated])
    run_files.write_run(folder, score, recipe.trajectories)


def _simulate(job: Job, config: Path, heartbeat: "_Heartbeat") -> tuple[Simulation, Sequence[Pilot]]:
    recipe, stage = job.recipe, job.recipe.stage
    if job.backend == "gui":
        connection = open_window(config, job.gui_delay_ms)
    else:
        connection = in_process(config) if job.backend == "libsumo" else over_socket(config)
    simulation, setup = None, setup_for(recipe.settings, stage, job.seed, config)
    try:
        with connection as sumo, ExitStack() as stack:
            simulation, pilots = start(stack, recipe.strategy, recipe.settings, sumo, setup)
            simulation.before_step += [heartbeat, *([Painter(sumo, stage.sites[0])] if job.backend == "gui" else [])]
            drive(simulation, pilots)
    except SimulationError:
        if job.backend != "gui" or simulation is None:
            raise
        os._exit(1)  # a closed window leaves libsumo unusable; the dispatcher gives the run to a new worker, unseen
    return simulation, pilots


class _Heartbeat:
    """Tells the parent how far the run is, and that it is alive."""

    def __init__(self, path: Path) -> None:
        self._path, self._due = path, 0.0

    def __call__(self, simulation: Simulation) -> None:
        if time.monotonic() > self._due:
            period = simulation.setup.period
            self._path.write_text(f"{(simulation.time_s - period.begin_s) / (period.duration_s or USUAL_S):.3f}")
            self._due = time.monotonic() + HEARTBEAT_S
