"""Builds the HTML page that explains one merge."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from controller.strategies.hcld.execution import Plan
from experiments.replay.group import group_sections
from experiments.report.chart import PALETTE, Chart, legend, panels
from experiments.report.decision_charts import draw_front
from experiments.report.html import Page, Player, Section
from experiments.report.merge import Merge
from experiments.report.scene import merge_scene
from experiments.study.planning.plan import digest
from resilience import INDICATORS
from resilience.metrics import METRICS


def merge_folder(merge: Merge) -> Path:
    """Return the folder for this merge's page, relative to the result folder and named after run and vehicle."""
    event = merge.event
    vehicle = re.sub(r"[^\w-]+", "-", event["vehicle"], flags=re.ASCII)[:40]
    moment = digest([event["site"], event["vehicle"], event["crossing_s"]])[:4]
    return Path("replay", f"{merge.run.folder.name}-{vehicle}-{moment}")


def write_page(merge: Merge, folder: Path) -> Page:
    """Write and return the page of one merge, with its animation, motion, resilience, payoffs and Pareto front."""
    event, run, cars = merge.event, merge.run, merge.cars
    where = ", ".join(filter(None, [f"seed {run.seed}", merge.setting]))
    title = f"The merge of {event['vehicle']} under {run.strategy}, {where}"
    player = Player("The merge", [merge_scene(merge, event["vehicle"]) | {"story": ""}])
    terms = {METRICS[name].label: METRICS[name].meaning for name in INDICATORS}
    page = Page(
        title, list(merge.story()), (), [player, _motion(merge, cars), *_sections(merge), *_front(merge)], terms=terms
    )
    page.write(folder)
    return page


def _sections(merge: Merge) -> Iterator[Section]:
    if not merge.event["excluded"]:
        scores = {METRICS[name].label: METRICS[name].text(merge.event[name]) for name in INDICATORS}
        yield Section("Resilience", pd.DataFrame(scores, index=["This merge"]))
    if decision := merge.decision:
        rows = {
            (f"{choice} (equilibrium)" if choice == decision["equilibrium"] else choice): {
                "Merger's payoff": f"{cell['merger_payoff']:.3f}",
                "Follower's payoff": f"{cell['follower_payoff']:.3f}",
                "Feasible": "yes" if cell["feasible"] else "no",
            }
            for choice, cell in decision["matrix"].items()
        }
        note = "The merger changes lanes or stays; the follower yields or keeps going."
        yield Section(f"The game at {decision['time_s']:g} s", pd.DataFrame(rows).T, note)
    yield from group_sections(merge.group) if merge.group else ()


def _motion(merge: Merge, cars: pd.DataFrame) -> Chart:
    event, plan = merge.event, merge.decision.get("plan")
    pair = cars[cars["vehicle"].isin([event["vehicle"], event["follower"]])]
    commands = merge.commands

    def draw(figure: Figure) -> None:
        speed, across, behind = panels(figure, 1, 3, sharex=True)
        for axes, name in ((speed, event["vehicle"]), (behind, event["follower"])):
            own, asked = pair[pair["vehicle"] == name], commands[commands["vehicle"] == name]
            axes.plot(own["time"], own["speed"], color=PALETTE[2], label="Actual")
            asked_mps = asked["asked_speed_mps"].astype(float).fillna(asked["asked_cap_mps"].astype(float))
            axes.plot(asked["time_s"], asked_mps, ".", color=PALETTE[1], label="Speed or cap asked for the next step")
        own = pair[pair["vehicle"] == event["vehicle"]]
        across.plot(own["time"], own["y"], color=PALETTE[2])
        across.axhline(-merge.tracks.layout.lane_width_m / 2, color=PALETTE[0], linewidth=0.6)
        if plan:
            times_s = np.linspace(plan["start_s"], max(plan["move_s"], event["crossing_s"]), 30)
            speed.plot(times_s, list(map(Plan(**plan).speed_at, times_s)), "--", color=PALETTE[4], label="Planned")
            across.axvline(plan["move_s"], linestyle="--", color=PALETTE[4])
        titles = ("Merger's speed (m/s)", "Merger's offset from the target lane (m)", "Follower's speed (m/s)")
        for axes, title in zip((speed, across, behind), titles, strict=True):
            axes.set(title=title, xlabel="Time (s)")
        legend(figure, speed)

    data = pair.merge(commands.drop(columns="speed_mps").rename(columns={"time_s": "time"}), "left")
    return Chart("motion", "Planned against actual motion", "The gray line is the lane line.", data, draw, 2.8)


def _front(merge: Merge) -> Iterator[Chart]:
    decision = merge.decision or merge.group

    def draw(figure: Figure) -> None:
        draw_front(axes := figure.subplots(), decision)
        legend(figure, axes)

    if "front" in decision:
        data = pd.DataFrame(decision["front"])
        yield Chart("front", "The Pareto front and the pick", "", data, draw, 2.8)
