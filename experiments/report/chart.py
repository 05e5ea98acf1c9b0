"""Defines a chart, which is a figure together with its data, and the style that all figures share."""

import base64
import colorsys
import io
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from experiments.study.storage.files import atomic, write_csv
from sumo_networks.support.randomness import stable_number

# Color-blind readers can tell these colors apart. Gray is kept for the baseline.
PALETTE = ("#666666", "#E69F00", "#0072B2", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000", "#B8A600")
STRATEGY_COLORS = {
    "noncooperative": "#666666",
    "iuo-cld": "#E69F00",
    "ro-hcld": "#0072B2",
    "anticipatory": "#CC79A7",
    "mv-hcld": "#CC79A7",
    "pacing+mv-hcld": "#6A1B9A",
    "pacing": "#009E73",
    "pacing+ro-hcld": "#004D40",
    "learned-pacing": "#7CB342",
    "alinea": "#D55E00",
    "hero": "#882255",
    "vsl": "#56B4E9",
    "fifo": "#B8A600",
    "optimal-fifo": "#8C510A",
    "speed-matching": "#332288",
    "bqdom": "#AA4499",
    "bqdom-shield": "#000000",
}
LARGEST_VECTOR_BYTES = 120_000  # a larger figure is embedded as a bitmap, which keeps the page small
WIDTH_IN, PRINT_WIDTH_IN, PHONE_WIDTH_IN = 9.0, 6.0, 3.7  # a PDF has about the width of a page's text
LETTERS_PER_IN, KEY_LETTERS = 15, 10  # a legend's letters per inch, and each entry's width besides its label
STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "text.parse_math": False,  # a $ in a user's name is a dollar sign
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "rampwise",  # a fixed salt makes equal data give equal files
}
UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


@dataclass(frozen=True)
class Chart:
    """Holds a figure's title, caption and data, and the function that draws it."""

    name: str
    title: str
    caption: str
    data: pd.DataFrame
    draw: Callable[[Figure], None]
    height_in: float = 3.0

    def save(self, folder: Path, formats: Sequence[str] = ("svg", "pdf")) -> None:
        """Write the figure in each format, and its data as a CSV file."""
        self.save_figure(folder, formats)
        write_csv(folder / f"{self.name}.csv", self.data)

    def save_figure(self, folder: Path, formats: Sequence[str]) -> None:
        """Write the figure in each format, without its data."""
        with mpl.rc_context(STYLE):
            laid_out = cache(self._laid_out)
            for suffix in formats:
                figure = laid_out(PRINT_WIDTH_IN if suffix == "pdf" else WIDTH_IN)
                with atomic(folder / f"{self.name}.{suffix}") as path:
                    figure.savefig(path, format=suffix, dpi=150, metadata=UNDATED[suffix])

    def embedded(self, folder: Path) -> str:
        """Return the figure as a data URI: the SVG saved in `folder` if that is small, or else a bitmap."""
        svg = (folder / f"{self.name}.svg").read_bytes()
        return _data_uri(svg, "svg+xml") if len(svg) < LARGEST_VECTOR_BYTES else self._as_picture(WIDTH_IN, 150)

    def embedded_for_phone(self) -> str:
        """Return the figure as a data URI of a bitmap that is laid out for a narrow screen."""
        return self._as_picture(PHONE_WIDTH_IN, 200)

    def _as_picture(self, width_in: float, dpi: int) -> str:
        with mpl.rc_context(STYLE):
            self._laid_out(width_in).savefig(stream := io.BytesIO(), format="webp", dpi=dpi)
        return _data_uri(stream.getvalue(), "webp")

    def _laid_out(self, width_in: float) -> Figure:
        figure = Figure(figsize=(width_in, self.height_in), layout=(engine := ConstrainedLayoutEngine()))
        self.draw(figure)
        engine.execute(figure)
        figure.set_layout_engine(None)  # otherwise the figure would be drawn twice for every file
        return figure


def _data_uri(image: bytes, kind: str) -> str:
    return f"data:image/{kind};base64," + base64.b64encode(image).decode()


def colors(names: Sequence[Any]) -> dict[Any, str]:
    """Return each strategy's color, which depends only on its name and so is the same in every report."""
    return {name: STRATEGY_COLORS.get(name) or _hue(stable_number(name) % 360 / 360) for name in names}


def series_colors(values: Sequence[Any]) -> dict[Any, str]:
    """Assign the palette's colors to the values in order, starting after the baseline's gray."""
    return {value: PALETTE[(1 + place) % len(PALETTE)] for place, value in enumerate(values)}


def _hue(share: float) -> str:
    return "#" + "".join(f"{round(255 * part):02x}" for part in colorsys.hls_to_rgb(share, 0.42, 0.7))


def is_phone(figure: Figure) -> bool:
    """Return whether the figure is being laid out for a phone's narrow screen."""
    return figure.get_figwidth() <= PHONE_WIDTH_IN


def is_wide(figure: Figure) -> bool:
    """Return whether the figure is being laid out for a computer's screen."""
    return figure.get_figwidth() >= WIDTH_IN


def panels(figure: Figure, rows: int, columns: int, **sharing: Any) -> list[Axes]:
    """Split the figure into a grid of panels and return their axes. On a phone the panels form one column."""
    if is_phone(figure) and columns > 1:
        figure.set_figheight(0.8 * figure.get_figheight() * columns)
        rows, columns = rows * columns, 1
    return list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)


def wrapped(figure: Figure, text: str) -> str:
    """Break the text into lines that fit the figure's width."""
    return textwrap.fill(text, round(LETTERS_PER_IN * figure.get_figwidth() * 0.8))


def legend(figure: Figure, axes: Axes) -> None:
    """Draw the legend of `axes` above the whole figure, in as many columns as fit."""
    handles, labels = axes.get_legend_handles_labels()
    if handles:
        columns = max(1, int(LETTERS_PER_IN * figure.get_figwidth()) // (KEY_LETTERS + max(map(len, labels))))
        figure.legend(handles, labels, loc="outside upper center", ncols=min(columns, len(labels)), handlelength=3)
