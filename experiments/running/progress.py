"""Progress on stderr: a bar in a terminal, an occasional line in a log."""

import shutil
import time
from datetime import timedelta
from pathlib import Path
from typing import Self

from rich.filesize import decimal
from rich.progress import BarColumn, Progress, TextColumn

from experiments.terminal import console

LOG_EVERY_S = 15.0


class Meter:
    """Counts toward `total` and tells the time left."""

    def __init__(self, total: int, unit: str) -> None:
        self._total, self._unit = total, unit
        self._bar = Progress(
            BarColumn(),
            TextColumn("{task.description}"),
            console=console,
            transient=True,
            disable=not console.is_terminal,
        )
        self._task = self._bar.add_task("", total=total)
        self._started = self._logged = time.monotonic()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if console.is_terminal:
            self._bar.stop()

    def show(self, done: float) -> None:
        now = time.monotonic()
        line = f"{int(done)}/{self._total} {self._unit}"
        if done:
            line += f", about {timedelta(seconds=round((now - self._started) * (self._total - done) / done))} left"
        self._bar.update(self._task, completed=done, description=line)
        if not console.is_terminal and now - self._logged > LOG_EVERY_S:
            self._logged = now
            console.print(line)


class StudyProgress(Meter):
    def __init__(self, wanted: int, missing: int, folder: Path) -> None:
        super().__init__(missing, "runs")
        self._folder, self._estimated = folder, missing <= 1
        console.print(f"Runs: {wanted} in the study, {missing} to simulate.")

    def __call__(self, done: float, finished: Path | None) -> None:
        self.show(done)
        if finished and not self._estimated:
            self._estimated = True
            size = self._total * sum(path.stat().st_size for path in finished.rglob("*") if path.is_file())
            free = shutil.disk_usage(self._folder).free
            advice = " Stop, and add --no-trajectories." if size > free else ""
            console.print(
                f"Disk: about {decimal(size)} for these runs, judging by the first; {decimal(free)} is free.{advice}"
            )
