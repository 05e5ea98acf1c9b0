"""Keeping an executor busy: start runs, watch them, retry after a dead worker, commit what has finished."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pebble import ProcessExpired

from experiments.running.executors import Executor
from experiments.running.run import Job
from experiments.storage import run_files

ATTEMPTS = 3
POLL_S = 0.25


@dataclass(frozen=True)
class _Attempt:
    job: Job
    final: Path
    partial: Path
    number: int


def dispatch(
    executor: Executor, jobs: Iterator[tuple[Job, Path]], on_progress: Callable[[float, Path | None], None]
) -> None:
    """Make every run. `on_progress` gets the runs done, fractions included, and any folder just finished."""
    running: dict[Future[Any], _Attempt] = {}
    done = 0

    def start(job: Job, final: Path, number: int = 1) -> None:
        partial = run_files.partial_beside(final)
        running[executor.start(job, partial)] = _Attempt(job, final, partial, number)

    while True:
        while len(running) < executor.slots and (following := next(jobs, None)):
            start(*following)
        if not running:
            return
        wait(running, POLL_S, FIRST_COMPLETED)
        for future, attempt in list(running.items()):
            job, partial = attempt.job, attempt.partial
            if future.done():
                cause, again = _collect(executor, future, attempt)
            elif job.backend != "gui" and _silent_s(partial) > job.patience_s:
                future.cancel()
                cause, again = f"SUMO or the strategy froze: no step for {job.patience_s:g} s (see --patience)", False
            else:
                continue
            del running[future]
            if again and attempt.number < ATTEMPTS:
                # A window that takes its process with it is not opened again.
                unseen = replace(job, backend="libsumo") if job.backend == "gui" else job
                start(unseen, attempt.final, attempt.number + 1)
                continue
            if cause:  # in a folder of its own: a frozen worker still has its files open
                run_files.write_failure(partial := run_files.partial_beside(attempt.final), cause)
            run_files.commit(partial, attempt.final)
            done += 1
            on_progress(done, attempt.final)
        on_progress(done + sum(_progress(attempt.partial) for attempt in running.values()), None)


def _collect(executor: Executor, future: Future[Any], attempt: _Attempt) -> tuple[str, bool]:
    """The cause of failure, if any, and whether another attempt could help."""
    try:
        executor.collect(future, attempt.partial)
    except ProcessExpired as error:
        return f"its worker died {ATTEMPTS} times, last with exit code {error.exitcode}", True
    except OSError:  # a full disk would fail every other run too
        raise
    except Exception as error:
        return f"{type(error).__name__}: {error}", False
    return "", False


def _progress(folder: Path) -> float:
    with suppress(OSError, ValueError):
        return min(0.95, float((folder / run_files.PROGRESS).read_text()))
    return 0.0


def _silent_s(folder: Path) -> float:
    for path in (folder / run_files.PROGRESS, folder):
        with suppress(OSError):
            return time.time() - path.stat().st_mtime
    return 0.0
