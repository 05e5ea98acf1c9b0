"""Figures of training and evaluation."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from experiments.report.chart import Chart, colors, legend, panels

LABELS = {"reward": "Episode reward", "collided": "Collision rate", "mean_speed_mps": "Mean speed (m/s)"}


def learning_curves(curves: Mapping[str, pd.DataFrame]) -> Chart:
    def draw(figure: Figure) -> None:
        for axes, (column, label) in zip(panels(figure, 1, 3), LABELS.items(), strict=True):
            for (name, curve), color in zip(curves.items(), list(colors(["", *curves]).values())[1:], strict=True):
                axes.plot(curve["episodes"], curve[f"validation_{column}"], ".-", color=color, label=name)
                axes.plot(curve["episodes"], curve[f"training_{column}"], ":", color=color)
            axes.set(title=label, xlabel="Episodes")
        figure.supxlabel("Solid: validation. Dotted: training, with exploration.", fontsize="medium")
        legend(figure, axes)

    data = pd.concat(curve.assign(policy=name) for name, curve in curves.items())
    return Chart("curve", "Learning curves", "", data, draw)
