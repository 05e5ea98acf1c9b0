"""A figure together with its data, and the style that all figures share."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiments.storage.files import atomic, write_csv

# Distinguishable with any color vision; gray is the baseline's.
PALETTE = ("#666666", "#E69F00", "#0072B2", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000", "#B8A600")
WIDTH_IN = 9.0
LEGEND_LETTERS, KEY_LETTERS = 135, 10  # what fits that width, and what each entry needs besides its label
STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "text.parse_math": False,  # a $ in a user's name is a dollar sign
    "pdf.fonttype": 42,
    "svg.hashsalt": "rampwise",  # equal data, equal bytes
}
UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    caption: str
    data: pd.DataFrame
    draw: Callable[[Figure], None]
    height_in: float = 3.0

    def save(self, folder: Path, formats: Sequence[str] = ("svg", "pdf")) -> None:
        self.save_figure(folder, formats)
        write_csv(folder / f"{self.name}.csv", self.data)

    def save_figure(self, folder: Path, formats: Sequence[str]) -> None:
        with mpl.rc_context(STYLE):
            figure = Figure(figsize=(WIDTH_IN, self.height_in), layout="constrained")
            self.draw(figure)
            for suffix in formats:
                with atomic(folder / f"{self.name}.{suffix}") as path:
                    figure.savefig(path, format=suffix, dpi=150, metadata=UNDATED[suffix])
                figure.set_layout_engine("none")  # laid out once is enough

    def embedded(self, folder: Path) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode((folder / f"{self.name}.svg").read_bytes()).decode()


def colors(names: Sequence[Any]) -> dict[Any, str]:
    return {name: PALETTE[place % len(PALETTE)] for place, name in enumerate(names)}


def panels(figure: Figure, rows: int, columns: int, **sharing: Any) -> list[Axes]:
    return list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)


def legend(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    if handles:
        columns = max(1, LEGEND_LETTERS // (KEY_LETTERS + max(map(len, labels))))
        figure.legend(handles, labels, loc="outside upper center", ncols=min(columns, len(labels)), handlelength=3)
