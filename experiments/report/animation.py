"""Traffic seen from above, as a GIF."""

import base64
from collections.abc import Callable
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from PIL import Image

from experiments.report.chart import STYLE, WIDTH_IN
from experiments.storage.files import atomic

COLORS = {"human": "#F2F2F2", "CAV": "#3CA0FF", "merging": "#FF8200", "its follower": "#FF28C8", "crashed": "#E00000"}
ASPHALT, VERGE = "#555555", "#D6E2D0"
CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
SPEED_UP = 2.0


def animate(
    path: Path, cars: pd.DataFrame, draw_road: Callable[[Axes], None], camera_m: pd.Series, span_m: float
) -> str:
    """Write the GIF and return it as a data URI.

    `cars` has a row per vehicle and instant: time, x, y, length, width, and a role from COLORS. `camera_m`
    is the middle of the view at each time.
    """
    with mpl.rc_context(STYLE):
        figure = Figure(figsize=(WIDTH_IN, 2.1), dpi=100)
        canvas, axes = FigureCanvasAgg(figure), figure.add_axes((0.01, 0.2, 0.98, 0.64))
        axes.set(facecolor=VERGE, yticks=[], xlabel="Along the road (m)")
        draw_road(axes)
        bodies = PolyCollection([], edgecolor="black", linewidth=0.4, zorder=5)
        axes.add_collection(bodies)
        keys = [Patch(fc=color, ec="black", label=role) for role, color in COLORS.items() if role in set(cars["role"])]
        figure.legend(handles=keys, loc="upper right", ncols=len(keys))
        clock, pictures = figure.text(0.01, 0.9, ""), []
        for time_s, now in cars.groupby("time"):
            centers, sizes = now[["x", "y"]].to_numpy(), now[["length", "width"]].to_numpy()
            bodies.set(verts=centers[:, None] + CORNERS * sizes[:, None], facecolor=now["role"].map(COLORS).tolist())
            axes.set_xlim(camera_m[time_s] - span_m / 2, camera_m[time_s] + span_m / 2)
            clock.set_text(f"{time_s:.1f} s")
            canvas.draw()
            pictures.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))
    frame_ms = 1000 * np.ptp(cars["time"]) / max(1, len(pictures) - 1) / SPEED_UP
    with atomic(path) as temporary:
        pictures[0].save(temporary, "GIF", save_all=True, append_images=pictures[1:], duration=frame_ms, loop=0)
    return "data:image/gif;base64," + base64.b64encode(path.read_bytes()).decode()


def draw_lane(axes: Axes, x_m: np.ndarray, y_m: np.ndarray | float, width_m: float) -> None:
    axes.fill_between(x_m, y_m - width_m / 2, y_m + width_m / 2, facecolor=ASPHALT, edgecolor="white", linewidth=0.6)
