"""Choosing one merge from a result folder, with all that was stored about it."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import pandas as pd

from controller.strategy import PlanResult
from experiments.scoring.results import Results, Run
from experiments.storage import run_files
from resilience import Tracks
from sumo_networks import InputError

BEFORE_S, AFTER_S = 14.0, 10.0  # around the crossing


@dataclass(frozen=True)
class Choice:
    """What is None is chosen for the user."""

    run: str | None = None
    strategy: str | None = None
    seed: int | None = None
    vehicle: str | None = None
    site: str | None = None


@dataclass(frozen=True)
class Merge:
    run: Run
    setting: str  # what the study varies, if anything
    event: pd.Series
    tracks: Tracks
    commands: pd.DataFrame  # to the merger and its follower
    decisions: list[dict[str, Any]]  # the merger's games, up to its crossing

    @property
    def period_s(self) -> tuple[float, float]:
        return self.event["crossing_s"] - BEFORE_S, self.event["crossing_s"] + AFTER_S

    @property
    def cars(self) -> pd.DataFrame:
        table = self.tracks.to_table()
        return table[table["time"].between(*self.period_s)].astype({"vehicle": str})

    @property
    def decision(self) -> dict[str, Any]:
        """The last one that made a plan, or else the last game; empty if none was played."""
        return ([row for row in self.decisions if "plan" in row] or self.decisions or [{}])[-1]


def find_merge(results: Results, choice: Choice) -> Merge:
    """By default, in the last strategy's first run: the median merge among those that its plan carried."""
    run = _find_run(results, choice)
    events, trace = run.events(), run_files.read_trace(run.folder)
    # A name copied from a CSV may have the apostrophe that keeps spreadsheets from running it.
    for column, wanted in (("site", choice.site), ("vehicle", choice.vehicle)):
        events = events if wanted is None else events[events[column].isin([wanted, wanted.removeprefix("'")])]
    if events.empty:
        which = "".join(f" {word} {name}" for word, name in (("by", choice.vehicle), ("at", choice.site)) if name)
        raise InputError(f"run {run.folder.name} has no merge{which}; events.csv lists the merges")
    carried = {row.get("vehicle") for row in trace if row.get("result") == PlanResult.CARRIED}
    merit = 2 * (events["excluded"] == "").astype(int) + events["vehicle"].isin(carried).astype(int)
    events = events[merit == merit.max()]
    event = events.sort_values("coupled", kind="stable").iloc[len(events) // 2]
    if not (tracks := run_files.read_tracks(run.folder, event["site"])):
        raise InputError(f"{results.folder} has no trajectories; repeat its command with --trajectories")
    commands = run_files.read_commands(run.folder)
    commands = commands[commands["vehicle"].isin([event["vehicle"], event["follower"]])]
    decisions = [
        row
        for row in trace
        if (row.get("vehicle"), row["site"]) == (event["vehicle"], event["site"])
        and "matrix" in row
        and row["time_s"] <= event["crossing_s"]
    ]
    return Merge(run, results.label(run.cell), event, tracks, commands, decisions)


def _find_run(results: Results, choice: Choice) -> Run:
    strategy = choice.strategy or (None if choice.run else results.strategies[-1])
    for run in results.each_run(strategy=strategy):
        if choice.seed in (None, run.seed) and (not choice.run or PurePath(choice.run).name == run.folder.name):
            return run
    raise InputError(f"{results.folder} has no such finished run; runs.csv lists each strategy, seed and folder")
