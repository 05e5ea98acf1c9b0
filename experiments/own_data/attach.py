"""Controlling the merges of a running SUMO, and storing the outcome as a one-run study."""

import math
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from controller.registry import find_strategy
from controller.spec import parameters_of
from controller.sumo.guest import join, serve
from experiments.planning.config import Settings
from experiments.planning.idle_keys import check_plugin_keys, refuse_unused
from experiments.planning.plan import Arm, idle_sites
from experiments.planning.recipe import Recipe
from experiments.planning.study import Study
from experiments.planning.versions import versions
from experiments.running.run import setup_for, start
from experiments.running.run_score import score_run
from experiments.scoring.results import Results
from experiments.storage import run_files
from experiments.storage.files import file_digest
from experiments.storage.manifest import describe
from experiments.storage.store import RUNS, claim
from experiments.sweep import write_views
from experiments.terminal import console
from sumo_networks import InputError, read_network
from sumo_networks.ramps.detect import required_sites
from sumo_networks.settings import dotted_keys
from sumo_networks.staging.period import Period
from sumo_networks.staging.stage import Stage


@dataclass(frozen=True)
class Client:
    address: str
    order: int
    wait_s: float


def attach(
    client: Client, net: Path, settings: Settings, strategy: str, seed: int, folder: Path
) -> tuple[Results, str]:
    """Returns the results, and what cut the run short, if anything. All input is checked before connecting."""
    sites, spec = required_sites(read_network(net), settings.sites, net), find_strategy(strategy)
    classes = spec.classes()
    check_plugin_keys(settings, classes)
    refuse_unused(dotted_keys(settings.model_dump(exclude_unset=True)), classes)
    for part, found in zip(spec.each_part(), classes, strict=True):
        parameters_of(found, settings.model_dump(), part)
    stage = Stage(file_digest(net)[:12], {}, {}, {}, {}, sites, Period(0, settings.duration_s or math.inf))
    with claim(folder, "study") as store:
        if store.current:
            raise InputError(
                f"{folder} already holds results, and an attached run cannot be repeated; choose another --out"
            )
        sumo = join(client.address, client.order, client.wait_s)
        console.print(f"Attached to {client.address} as client {client.order}. Ctrl-C leaves and keeps the results.")
        with _stop_on_signal() as stop, ExitStack() as stack:
            begin = partial(start, stack, spec, settings)
            simulation, pilots, trouble = serve(sumo, setup_for(settings, stage, seed), begin, stop)
        recording = simulation.recording()
        stage = replace(stage, period=Period(*recording.samples.period_s))
        arm = Arm({}, Recipe(settings, stage, spec, True, versions()), "attached", idle_sites(classes, sites))
        study = Study(scenario=settings, strategies=(strategy,), seeds=1, first_seed=seed)
        store.publish(describe(study, [arm]) | {"cut_short": trouble})
        final = store.folder / RUNS / arm.entry(seed)["folder"]
        (draft := run_files.partial_beside(final)).mkdir(parents=True)
        run_files.write_run(draft, score_run(recording, pilots, stage, settings), True)
        run_files.commit(draft, final)
        results = Results(folder)
        write_views(store, results, report=True)
        store.publish()
    return results, trouble


@contextmanager
def _stop_on_signal() -> Iterator[threading.Event]:
    """An exception in the middle of a TraCI message would leave vehicles under command; a flag does not."""
    stop = threading.Event()

    def ask_to_stop(*_: object) -> None:
        if stop.is_set():  # a second time: SUMO is not answering
            raise ConnectionAbortedError("interrupted twice")
        stop.set()

    before = {number: signal.signal(number, ask_to_stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
