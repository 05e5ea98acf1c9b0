"""Controlling the merges of a running SUMO, and storing the outcome as a one-run study."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from controller.registry import find_strategy
from controller.sumo.guest import join, serve
from experiments.planning.config import Settings
from experiments.planning.plan import Arm, check_plugin_keys, check_signal
from experiments.planning.study import Study
from experiments.planning.versions import versions
from experiments.report.page import write_report
from experiments.running.progress import console
from experiments.running.run import Recipe, build_strategies
from experiments.running.run_score import score_run
from experiments.scoring.results import Results
from experiments.storage import run_files
from experiments.storage.files import PARTIAL, file_digest, write_json
from experiments.storage.manifest import extend
from experiments.storage.store import MANIFEST, claim, commit_folder
from sumo_networks import InputError, read_network
from sumo_networks.ramps.detect import required_sites
from sumo_networks.staging.stage import Stage, cav_rule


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
    check_plugin_keys(settings, [spec])
    check_signal(spec, sites)
    strategies = build_strategies(spec, settings, sites, seed)
    with claim(folder, "study") as earlier:
        if earlier:
            raise InputError(
                f"{folder} already holds results, and an attached run cannot be repeated; choose another --out"
            )
        sumo = join(client.address, client.order, client.wait_s)
        console.print(f"Attached to {client.address} as client {client.order}. Ctrl-C leaves and keeps the results.")
        with _stop_on_signal() as stop:
            recording, trouble = serve(
                sumo, strategies, cav_rule(settings, seed), settings.channel, settings.duration_s, stop
            )
        begin_s, end_s = recording.samples.period_s
        stage = Stage(file_digest(net)[:12], {}, {}, {}, {}, sites, begin_s, end_s - begin_s)
        arm = Arm({}, Recipe(settings, stage, spec, True, versions()), "attached")
        study = Study(scenario=settings, strategies=(strategy,), seeds=1, first_seed=seed)
        write_json(folder / MANIFEST, extend(None, study, [arm], folder)[0] | {"cut_short": trouble})
        partial = folder / "runs" / f".attached{PARTIAL}"
        partial.mkdir(parents=True)
        run_files.write_run(partial, score_run(recording, sites, settings, {}), recording, recording.timings_s, True)
        commit_folder(partial, folder / "runs" / arm.entry(seed)["folder"])
        results = Results(folder)
        results.write_tables()
        write_report(results)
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
