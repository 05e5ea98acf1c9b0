"""Running a study into a result folder, resuming or extending whatever is there."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from controller.sumo.connection import Backend, require_display
from experiments.planning.plan import Arm, digest, plan_arms
from experiments.planning.study import Study
from experiments.report.html import REPORT
from experiments.report.page import write_report
from experiments.running.dispatch import dispatch
from experiments.running.executors import Executor
from experiments.running.executors.cluster import cluster_executor
from experiments.running.executors.local import available_cores, local_executor
from experiments.running.progress import StudyProgress
from experiments.running.run import Job
from experiments.scoring.own_metrics import declared, measured
from experiments.scoring.results import Results
from experiments.storage import run_files
from experiments.storage.manifest import describe, is_whole, joined, why_outdated
from experiments.storage.store import INPUTS, OTHER_TABLES, RUNS, Manifest, Store, claim, named_folders, remove


@dataclass(frozen=True)
class Machinery:
    """How runs are made. None of it changes a result."""

    jobs: int | None = None  # None: all cores
    scheduler: str | None = None
    backend: Backend | Literal["gui"] = "libsumo"
    gui_delay_ms: int = 100
    patience_s: float = 120.0


def default_folder(command: str, study: Study) -> Path:
    """The same for the same request, wherever its project lies."""
    request = study.model_dump(mode="json", exclude_defaults=True)
    request["arms"] = repr(study.arms)
    if study.scenario.sumocfg:
        request["scenario"]["sumocfg"] = os.path.relpath(study.scenario.sumocfg)
    if "sumocfg" in study.vary:
        request["vary"]["sumocfg"] = list(map(os.path.relpath, study.vary["sumocfg"]))
    return Path("results", f"{command}-{digest(request)[:8]}")


def run_study(
    study: Study, folder: Path | str, machinery: Machinery | None = None, report: bool = True, jobs: int | None = None
) -> Results:
    """Make the runs that the folder lacks, then write its tables and report."""
    machinery = machinery or Machinery(jobs=jobs)
    arms, own_metrics = plan_arms(study), declared(study.metrics)
    if machinery.backend == "gui":
        require_display()
    with ExitStack() as stack:
        cluster = stack.enter_context(cluster_executor(machinery.scheduler)) if machinery.scheduler else None
        store = stack.enter_context(claim(Path(folder), "study"))
        report = report or (store.folder / REPORT).exists()
        asked = describe(study, arms)
        manifest, outdated = _reconcile(store, asked, study.home)
        if not (store.current and is_whole(store.current, store.folder)):  # there is no finished study to protect
            _publish(store, manifest, outdated)
            outdated = ""
        missing = _missing_runs(store.folder, study, arms, again=machinery.backend == "gui")
        with StudyProgress(len(asked["runs"]), len(missing), store.folder) as progress, ExitStack() as workers:
            if missing:
                count = min(len(missing), machinery.jobs or available_cores())
                executor: Executor = cluster or workers.enter_context(local_executor(count))
                dispatch(executor, _jobs(missing, machinery), progress)
        own = measured(Results(store.folder, manifest=manifest), own_metrics, store.current or {})
        manifest = manifest | {"own_metrics": own}
        results = Results(store.folder, manifest=manifest)
        write_views(store, results, report)
        outdated = outdated or _why_tables_go(store, manifest, bool(missing))
        _publish(store, manifest, outdated)
    return results


def write_views(store: Store, results: Results, report: bool) -> None:
    results.write_tables(store.draft)
    if report:
        write_report(results, store.draft)


def _reconcile(store: Store, asked: Manifest, home: Path) -> tuple[Manifest, str]:
    """The manifest to reach, and why the folder's present results will be outdated by it, if they will."""
    if not (current := store.current):
        return asked, ""
    why = why_outdated(current, asked, home)
    if not is_whole(current, store.folder):
        dropped = named_folders(current) - named_folders(asked)
        has_results = any(run_files.is_finished(store.folder / name) for name in dropped)
        return asked, (why or "their study was not finished") * (has_results or bool(why))
    if why:
        return asked, why
    manifest = joined(current, asked)
    if manifest["strategies"][0] != current["strategies"][0]:
        return manifest, f"their baseline was {current['strategies'][0]}"
    if manifest["runs"] != current["runs"] and (store.folder / "rescore").exists():
        return manifest, "their rescoring does not cover the new runs"
    return manifest, ""


def _why_tables_go(store: Store, manifest: Manifest, has_new_runs: bool) -> str:
    current = store.current or {}
    for name, metric in current.get("own_metrics", {}).items():
        if metric["source"] != manifest["own_metrics"].get(name, {}).get("source"):
            return f"the metric {name} has been edited or left out"
    is_repeat = not has_new_runs and all(manifest[key] == current.get(key, {}) for key in ("runs", "own_metrics"))
    return OTHER_TABLES if is_repeat and store.draft_differs() else ""


def _publish(store: Store, manifest: Manifest, outdated: str) -> None:
    superseded = named_folders(store.current or {}) - named_folders(manifest)
    store.publish(manifest, outdated)
    if outdated:  # they are in earlier/ now
        remove(store.folder / name for name in superseded)


def _missing_runs(folder: Path, study: Study, arms: list[Arm], again: bool) -> dict[Path, tuple[Arm, int]]:
    for stage in {arm.recipe.stage.digest: arm.recipe.stage for arm in arms}.values():
        stage.write_inputs(folder / INPUTS / stage.digest)
    missing = {}
    for seed in range(study.first_seed, study.first_seed + study.seeds):  # so that a study stopped early is paired
        for arm in arms:
            path = folder / RUNS / arm.entry(seed)["folder"]
            if again or not run_files.reuse(path, study.trajectories):
                missing[path] = (arm, seed)
    return missing


def _jobs(missing: dict[Path, tuple[Arm, int]], machinery: Machinery) -> Iterator[tuple[Job, Path]]:
    for path, (arm, seed) in missing.items():
        yield Job(arm.recipe, seed, machinery.backend, machinery.gui_delay_ms, machinery.patience_s), path
