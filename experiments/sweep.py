"""Running a study into a result folder, resuming or extending whatever is there."""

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
from experiments.scoring.results import Results
from experiments.storage import run_files
from experiments.storage.files import write_json
from experiments.storage.manifest import extend
from experiments.storage.store import MANIFEST, claim, remove_partial


@dataclass(frozen=True)
class Machinery:
    """How runs are made. None of it changes a result."""

    jobs: int | None = None  # None: all cores
    scheduler: str | None = None
    backend: Backend | Literal["gui"] = "libsumo"
    gui_delay_ms: int = 100
    patience_s: float = 120.0


def default_folder(command: str, study: Study) -> Path:
    return Path("results", f"{command}-{digest(study.model_dump(mode='json'))[:8]}")


def run_study(study: Study, folder: Path, machinery: Machinery | None = None, report: bool = True) -> Results:
    """Make the runs that the folder lacks, then write its tables and report."""
    machinery = machinery or Machinery()
    arms = plan_arms(study)
    if machinery.backend == "gui":
        require_display()
    folder = folder.absolute()
    with ExitStack() as stack:
        cluster = stack.enter_context(cluster_executor(machinery.scheduler)) if machinery.scheduler else None
        manifest, wanted = extend(stack.enter_context(claim(folder, "study")), study, arms, folder)
        write_json(folder / MANIFEST, manifest)
        stack.callback(remove_partial, folder / "runs")
        missing = {
            path: (arm, seed)
            for arm, seed in wanted
            if not run_files.is_finished(path := folder / "runs" / arm.entry(seed)["folder"], study.trajectories)
            or (machinery.backend == "gui" and seed == study.first_seed)
        }
        _write_inputs([arm for arm, _ in missing.values()], folder)
        progress = stack.enter_context(StudyProgress(len(wanted), len(missing), folder))
        if missing:
            with ExitStack() as workers:
                count = min(len(missing), machinery.jobs or available_cores())
                executor: Executor = cluster or workers.enter_context(local_executor(count))
                dispatch(executor, _jobs(missing, study, machinery), machinery.patience_s, progress)
        results = Results(folder)
        results.write_tables()
        if report or (folder / REPORT).exists():
            write_report(results)
    return results


def _write_inputs(arms: list[Arm], folder: Path) -> None:
    (folder / "runs").mkdir(exist_ok=True)
    for stage in {arm.recipe.stage.digest: arm.recipe.stage for arm in arms}.values():
        stage.write_inputs(folder / "inputs" / stage.digest)


def _jobs(missing: dict[Path, tuple[Arm, int]], study: Study, machinery: Machinery) -> Iterator[tuple[Job, Path]]:
    """Seed by seed, so that a study stopped early is still paired."""
    for path, (arm, seed) in sorted(missing.items(), key=lambda item: item[1][1]):
        unwatched = machinery.backend == "gui" and seed != study.first_seed
        yield (Job(arm.recipe, seed, "libsumo" if unwatched else machinery.backend, machinery.gui_delay_ms), path)
