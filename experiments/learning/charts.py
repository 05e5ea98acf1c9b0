"""Figures of training and evaluation."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from controller.bqdom.policy import Policy
from controller.bqdom.world.road import FAR_LANE, LANE_WIDTH_M, MERGE_END_M, RAMP_LANE, TARGET_LANE, lane_y
from controller.bqdom.world.vehicles import DECISION_S
from experiments.learning.benchmark import Benchmark
from experiments.learning.settings import WorldSettings
from experiments.learning.significance import HEADLINES, METRICS
from experiments.report.animation import animate, draw_lane
from experiments.report.chart import PALETTE, Chart, legend, panels

ANIMATED_M = 380.0


def learning_curves(curve: pd.DataFrame) -> Chart:
    def draw(figure: Figure) -> None:
        for axes, name in zip(panels(figure, 1, 3), HEADLINES, strict=True):
            axes.plot(curve["episodes"], curve[f"validation_{name}"], ".-", color=PALETTE[2], label="Validation")
            axes.plot(curve["episodes"], curve[f"training_{name}"], ":", color=PALETTE[0], label="Training, exploring")
            axes.set(title=METRICS[name].heading, xlabel="Episodes")
        legend(figure, axes)

    return Chart("curve", "Learning curves", "", curve, draw)


def outcomes(comparison: pd.DataFrame) -> Chart:
    def draw(figure: Figure) -> None:
        for axes, metric in zip(panels(figure, 1, 3, sharey=True), HEADLINES, strict=True):
            rows = comparison[comparison["metric"] == metric][::-1]
            axes.plot(rows["mean"], rows["policy"], "o", color=PALETTE[2])
            axes.hlines(rows["policy"], rows["mean_low"], rows["mean_high"], color=PALETTE[2])
            axes.set(title=METRICS[metric].heading, ylim=(-0.5, len(rows) - 0.5))
            axes.grid(axis="y", alpha=0.3)

    height_in = 1.0 + 0.3 * comparison["policy"].nunique()
    return Chart("outcomes", "Reward, collisions and speed", "Means with 95% intervals.", comparison, draw, height_in)


def episode_animation(path: Path, policy: Policy, world: WorldSettings, seed: int) -> str:
    benchmark = Benchmark(world, [seed], policy.settings.history)
    cars = pd.concat(
        pd.DataFrame(benchmark.vehicles[0, :-1].copy()).assign(time=benchmark.steps * DECISION_S)
        for _ in benchmark.play(policy)
    )
    cars["role"] = np.select([cars["crashed"], cars["is_cav"]], ["crashed", "CAV"], "human")

    def draw_road(axes: Axes) -> None:
        for lane in (FAR_LANE, TARGET_LANE, RAMP_LANE):
            end_m = MERGE_END_M if lane == RAMP_LANE else 1200
            x_m = np.arange(-200, end_m + 1, 5)
            draw_lane(axes, x_m, np.array([lane_y(lane, x) for x in x_m]), LANE_WIDTH_M)
        axes.set_ylim(18, -3.5)

    along_m = cars.groupby("time")["x"]
    return animate(path, cars, draw_road, (along_m.min() + along_m.max()) / 2, ANIMATED_M)
