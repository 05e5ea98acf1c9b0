"""Selects one merge from a result folder and loads everything that was stored about it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from controller.interface.strategy import PlanResult
from controller.sumo.actuator import Outcome
from experiments.statistics.results import Results
from experiments.statistics.run import Run
from experiments.study.storage import run_files
from resilience import Tracks
from resilience.trajectories.tracks import STEP_S
from sumo_networks import InputError
from sumo_networks.corridor.window import lane_of

BEFORE_S, AFTER_S = 14.0, 10.0  # the time shown before and after the vehicle crosses the lane line
DECIDED_S = 6.0  # a group's decision is shown from this long before the crossing, while there is still a choice
NOTICEABLE_MPS = 0.5
OUTCOME_WORDS = {
    Outcome.APPLIED.value: "its command was followed",
    Outcome.CLIPPED.value: "SUMO overrode the speed asked",
    Outcome.NO_LANE_CHANGE.value: "a lane change that was asked for had to wait",
    Outcome.NOT_COMMANDABLE.value: "a command could not reach it",
}


@dataclass(frozen=True)
class MergeChoice:
    """Says which merge the user wants to see. `find_merge` picks a default for every field that is None."""

    run: str | None = None
    strategy: str | None = None
    seed: int | None = None
    vehicle: str | None = None
    site: str | None = None


@dataclass(frozen=True)
class Merge:
    """Holds one merge event with the trajectories, commands and game decisions recorded around it."""

    run: Run
    setting: str  # this run's values of the settings that the study varies; empty if it varies none
    event: pd.Series
    tracks: Tracks
    commands: pd.DataFrame  # the commands sent to all vehicles within `period_s`
    decisions: list[dict[str, Any]]  # the games that the merging vehicle played up to its crossing
    group: dict[str, Any]  # the decision of a group that it belonged to; empty if there was none

    @property
    def period_s(self) -> tuple[float, float]:
        """Return the start and end of the period shown around the crossing of the lane line, in seconds."""
        return self.event["crossing_s"] - BEFORE_S, self.event["crossing_s"] + AFTER_S

    @property
    def cars(self) -> pd.DataFrame:
        """Return the trajectories within `period_s`, with one row per vehicle and time step."""
        (start_s, end_s), time_s = self.period_s, self.tracks.step * STEP_S
        return self.tracks.to_table((time_s >= start_s) & (time_s <= end_s)).astype({"vehicle": str})

    @property
    def decision(self) -> dict[str, Any]:
        """Return the last decision that made a plan, or else the last game, or an empty dict if none was played."""
        return ([row for row in self.decisions if "plan" in row] or self.decisions or [{}])[-1]

    def story(self) -> Iterator[str]:
        """Yield sentences that say where and when the vehicle merged, what was planned, and how its commands ended."""
        event, decision = self.event, self.decision
        follower = f", ahead of {event['follower']}" if event["follower"] else ""
        yield (
            f"{event['vehicle']} ({'a CAV' if event['is_cav'] else 'a human driver'}) "
            f"crossed at {event['crossing_s']:g} s, "
            f"{event['crossing_m']:.0f} m along the acceleration lane of site {event['site']}{follower}."
        )
        yield from () if event["excluded"] else self._why_this_score()
        own = self.cars[self.cars["vehicle"] == event["vehicle"]]
        changes = int(np.count_nonzero(np.diff(lane_of(own["y"].to_numpy(), self.tracks.layout.lane_width_m))))
        yield f"In the time shown it changes lane {({1: 'once', 2: 'twice'}).get(changes, f'{changes} times')}."
        if plan := decision.get("plan"):
            yield (
                f"At {decision['time_s']:g} s the equilibrium was {decision['equilibrium']}. The plan was to move "
                f"over at {plan['move_s']:g} s and {plan['move_speed_mps']:.1f} m/s; "
                f"it was under way at {event['start_s'] + STEP_S:g} s."
            )
        yield from self._group_story() if self.group else ()
        outcomes = self.commands.loc[self.commands["vehicle"] == event["vehicle"], "outcome"].value_counts()
        counts = ", ".join(f"{OUTCOME_WORDS[outcome]} in {count}" for outcome, count in outcomes.items())
        yield f"Counted by control step, {counts}." if counts else "No speed or lane was asked of it."
        if event["excluded"]:
            yield f"It is not scored: {event['excluded']}."

    def _group_story(self) -> Iterator[str]:
        group, name = self.group, self.event["vehicle"]
        (own,) = (merger for merger in group["mergers"] if merger["vehicle"] == name)
        (gap,) = (gap for gap in own["gaps"] if gap["chosen"])
        size = f"one of {count} mergers" if (count := len(group["mergers"])) > 1 else "the only merger"
        where = f"ahead of {gap['follower']}, whose best response was to {gap['response']}"
        yield (
            f"At {group['time_s']:g} s it was {size} in the group's game. It "
            f"{'chose' if own['is_cav'] else 'was expected to take'} the gap "
            f"{where.replace('to keep', 'to keep going') if gap['follower'] else 'behind the last vehicle'}."
        )

    def _why_this_score(self) -> Iterator[str]:
        event, cars = self.event, self.cars
        safety, efficiency = event["system_safety"], event["system_efficiency"]
        if scores_low_for_speeding_up(event.to_frame().T).iloc[0]:
            why = "its followers speed up out of a jam, which the paper's Eq 8 counts as a deviation"
        elif event.get("jammed"):
            why = "its followers are in a jam, which scales every score down"
        elif safety <= efficiency:
            why = f"its followers are out of conflict for {safety:.0%} of the disturbance"
        else:
            why = f"its followers keep {efficiency:.0%} of their speed"
        yield f"It scores {event['coupled']:.2f} (safety {safety:.2f}, efficiency {efficiency:.2f}): {why}."
        for role, name in (("The first follower", event["follower"]), ("The merging vehicle", event["vehicle"])):
            speeds_mps = cars.loc[cars["vehicle"] == name, "speed"].to_numpy()
            losses_mps = np.maximum.accumulate(speeds_mps) - speeds_mps
            if losses_mps.max(initial=0) >= NOTICEABLE_MPS:
                lowest_mps = speeds_mps[losses_mps.argmax()]
                yield f"{role} slows from {lowest_mps + losses_mps.max():.1f} to {lowest_mps:.1f} m/s."
            elif len(speeds_mps):
                yield f"{role} loses no speed."


def scores_low_for_speeding_up(events: pd.DataFrame) -> pd.Series:
    """Mark the merges whose efficiency is the lower score, though their followers gain more speed than they lose."""
    lost_mps, gained_mps = events.reindex(columns=["speed_lost_mps", "speed_gained_mps"]).to_numpy(float).T
    return (events["system_efficiency"] < events["system_safety"]) & (gained_mps > np.maximum(lost_mps, 1))


def find_merge(results: Results, choice: MergeChoice) -> Merge:
    """Return the merge that `choice` asks for.

    By default this is the merge of median coupled resilience in the last strategy's first run.
    Merges that were scored are preferred, and among them those that followed the strategy's plan.
    """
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
    return open_merge(results, run, event, trace)


def open_merge(results: Results, run: Run, event: pd.Series, trace: list[dict[str, Any]]) -> Merge:
    """Load the trajectories, commands and game decisions that belong to one merge event of a run."""
    period_s = (event["crossing_s"] - BEFORE_S, event["crossing_s"] + AFTER_S)
    if not (tracks := run_files.read_tracks(run.folder, event["site"], period_s)):
        raise InputError(f"{results.folder} has no trajectories; repeat its command with --trajectories")
    commands = run_files.read_commands(run.folder, period_s)
    decisions = [
        row
        for row in trace
        if (row.get("vehicle"), row["site"]) == (event["vehicle"], event["site"])
        and "matrix" in row
        and row["time_s"] <= event["crossing_s"]
    ]
    groups = [
        row
        for row in trace
        if (row.get("kind"), row["site"]) == ("group", event["site"])
        and any(merger["vehicle"] == event["vehicle"] for merger in row["mergers"])
    ]
    groups = [row for row in groups if row["time_s"] <= event["crossing_s"] - DECIDED_S] or groups[:1]
    return Merge(run, results.label(run.cell), event, tracks, commands, decisions, groups[-1] if groups else {})


def _find_run(results: Results, choice: MergeChoice) -> Run:
    strategy = choice.strategy or (None if choice.run else results.strategies[-1])
    for run in results.each_run(strategy=strategy):
        if choice.seed in (None, run.seed) and (not choice.run or PurePath(choice.run).name == run.folder.name):
            return run
    raise InputError(f"{results.folder} has no such finished run; runs.csv lists each strategy, seed and folder")
