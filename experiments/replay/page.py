"""The page that explains a merge."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from controller.hcld.execution import Plan
from experiments.planning.plan import digest
from experiments.replay.merge import Merge
from experiments.report.animation import VERGE, animate, draw_lane
from experiments.report.chart import PALETTE, Chart, legend, panels
from experiments.report.decision_charts import draw_front
from experiments.report.html import Page, Section
from resilience import INDICATORS
from resilience.tracks import STEP_S
from resilience.traffic import METRICS

ANIMATED_M = 260.0
FAR_M = 3000.0


def merge_folder(merge: Merge) -> Path:
    event = merge.event
    vehicle = re.sub(r"[^\w-]+", "-", event["vehicle"], flags=re.ASCII)[:40]
    moment = digest([event["site"], event["vehicle"], event["crossing_s"]])[:4]
    return Path("replay", f"{merge.run.folder.name}-{vehicle}-{moment}")


def write_page(merge: Merge, folder: Path) -> Page:
    event, run, cars = merge.event, merge.run, merge.cars
    where = ", ".join(filter(None, [f"seed {run.seed}", merge.setting]))
    title = f"The merge of {event['vehicle']} under {run.strategy}, {where}"
    charts = [_motion(merge, cars), *_front(merge)]
    animation = _animation(merge, cars, folder / "merge.gif")
    page = Page(title, list(_story(merge)), (), list(_sections(merge)), charts, {}, animation)
    page.write(folder)
    return page


def _story(merge: Merge) -> Iterator[str]:
    event, decision = merge.event, merge.decision
    follower = f", ahead of {event['follower']}" if event["follower"] else ""
    yield (
        f"{event['vehicle']} ({'a CAV' if event['is_cav'] else 'a human driver'}) "
        f"crossed at {event['crossing_s']:g} s, "
        f"{event['crossing_m']:.0f} m along the acceleration lane of site {event['site']}{follower}."
    )
    if plan := decision.get("plan"):
        yield (
            f"At {decision['time_s']:g} s the equilibrium was {decision['equilibrium']}. The plan was to move over at "
            f"{plan['move_s']:g} s and {plan['move_speed_mps']:.1f} m/s; "
            f"it was under way at {event['start_s'] + STEP_S:g} s."
        )
    outcomes = merge.commands.loc[merge.commands["vehicle"] == event["vehicle"], "outcome"].value_counts()
    counts = "; ".join(f"{count} {outcome}" for outcome, count in outcomes.items())
    yield f"Its commands: {counts}." if counts else "No speed or lane was asked of it."
    if event["excluded"]:
        yield f"It is not scored: {event['excluded']}."


def _sections(merge: Merge) -> Iterator[Section]:
    if not merge.event["excluded"]:
        scores = {METRICS[name].label: METRICS[name].text(merge.event[name]) for name in INDICATORS}
        yield Section("Resilience", pd.DataFrame(scores, index=["This merge"]))
    if decision := merge.decision:
        rows = {
            choice + " (equilibrium)" * (choice == decision["equilibrium"]): {
                "Merger's payoff": f"{cell['merger_payoff']:.3f}",
                "Follower's payoff": f"{cell['follower_payoff']:.3f}",
                "Feasible": "yes" if cell["feasible"] else "no",
            }
            for choice, cell in decision["matrix"].items()
        }
        note = "The merger changes lanes or stays; the follower yields or keeps going."
        yield Section(f"The game at {decision['time_s']:g} s", pd.DataFrame(rows).T, note)


def _motion(merge: Merge, cars: pd.DataFrame) -> Chart:
    event, plan = merge.event, merge.decision.get("plan")
    pair = cars[cars["vehicle"].isin([event["vehicle"], event["follower"]])]
    commands = merge.commands[merge.commands["time_s"].between(*merge.period_s)]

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
    def draw(figure: Figure) -> None:
        draw_front(axes := figure.subplots(), merge.decision)
        legend(figure, axes)

    if "front" in merge.decision:
        data = pd.DataFrame(merge.decision["front"])
        yield Chart("front", "The Pareto front and the pick", "", data, draw, 2.8)


def _animation(merge: Merge, cars: pd.DataFrame, path: Path) -> str:
    event, layout = merge.event, merge.tracks.layout
    merger = cars[cars["vehicle"] == event["vehicle"]].drop_duplicates("time").set_index("time")["x"]
    cars = cars[cars["time"].isin(merger.index)]
    kinds = [cars["vehicle"] == event["vehicle"], cars["vehicle"] == event["follower"], cars["is_cav"]]
    width_m = layout.lane_width_m

    def draw_road(axes: Axes) -> None:
        for lane in range(layout.lanes):
            draw_lane(axes, np.array([-FAR_M, FAR_M]), lane * width_m, width_m)
        draw_lane(axes, np.array([-FAR_M, layout.merge_end_m]), -width_m, width_m)
        axes.plot([-FAR_M, layout.merge_start_m], [-width_m / 2] * 2, color=VERGE, linewidth=3)  # still the ramp
        axes.set_ylim(-2 * width_m, layout.lanes * width_m)

    roles = np.select(kinds, ["merging", "its follower", "CAV"], "human")
    return animate(path, cars.assign(role=roles), draw_road, merger - ANIMATED_M / 6, ANIMATED_M)
