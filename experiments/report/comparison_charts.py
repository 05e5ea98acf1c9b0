"""Charts of the comparison: paired differences, and trends over the varied settings."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from experiments.report.chart import Chart, colors, legend, panels
from experiments.scoring.results import Results
from resilience.traffic import METRICS

DIFFERENCES = ("coupled", "mainline_delay_s", "ramp_delay_s", "throughput_vph", "unsafe_share", "hard_brakes")
TRENDS = ("coupled", "system_safety", "system_efficiency", "mainline_delay_s", "ramp_delay_s", "throughput_vph")
MOST_ROWS = 60
MOST_LINES = 12


def paired_differences(results: Results) -> Iterator[Chart]:
    table = results.comparison
    table = table[table["metric"].isin(DIFFERENCES) & ~table["verdict"].isin(["baseline", "no data"])]
    names = [f"{row.strategy}, {results.label(row.cell)}".removesuffix(", ") for row in table.itertuples()]
    places = {name: place for place, name in enumerate(list(dict.fromkeys(names))[:MOST_ROWS])}
    if not places:
        return
    palette = colors(results.strategies)

    def draw(figure: Figure) -> None:
        for axes, metric in zip(panels(figure, 2, 3, sharey=True), DIFFERENCES, strict=True):
            axes.axvline(0, color="black", linewidth=0.7)
            for name, row in zip(names, table.itertuples(), strict=True):
                if row.metric == metric and name in places:
                    color = palette[row.strategy]
                    fill = color if row.verdict in ("better", "worse") else "white"
                    axes.plot([row.shown_low, row.shown_high], [places[name]] * 2, color=color)
                    axes.plot(row.difference, places[name], "o", color=color, markerfacecolor=fill, markersize=5)
            axes.set_yticks(list(places.values()), list(places))
            axes.set_ylim(len(places) - 0.4, -0.6)
            axes.locator_params(axis="x", nbins=4)
            axes.set_title(METRICS[metric].label)
            axes.set_xlabel(f"{'higher' if METRICS[metric].good == 'higher' else 'lower'} is better", color="#666666")
        figure.suptitle(
            f"Difference from {results.baseline}: mean and 95% interval; hollow is within noise", fontsize=9.5
        )

    caption = "Each strategy meets the same traffic as the baseline, and the seed is the unit."
    yield Chart(
        "differences", "Paired differences", caption, results.with_settings(table), draw, 2.6 + 0.34 * len(places)
    )


def trends(results: Results) -> Iterator[Chart]:
    """One chart for each varied number, with a line for each strategy and value of the others."""
    table = results.with_settings(results.comparison[results.comparison["metric"].isin(TRENDS)])
    for number, key in enumerate(results.varied, start=1):
        if pd.api.types.is_numeric_dtype(table[key]) and table[key].nunique() > 1 and table["mean"].notna().any():
            yield _trend(table, key, [other for other in results.varied if other != key], number, results.strategies)


def _trend(table: pd.DataFrame, key: str, others: list[str], number: int, strategies: list[str]) -> Chart:
    lines = dict(islice(table.groupby(["strategy", *others], sort=False, dropna=False), MOST_LINES))
    by_strategy = len(strategies) > 1
    palette = colors(strategies if by_strategy else [None, *lines])
    variants = list(dict.fromkeys(names[1:] for names in lines))

    def draw(figure: Figure) -> None:
        for axes, metric in zip(panels(figure, 2, 3, sharex=True), TRENDS, strict=True):
            for names, line in lines.items():
                line = line[line["metric"] == metric].sort_values(key)
                label = ", ".join(
                    [names[0], *(f"{other} {value}" for other, value in zip(others, names[1:], strict=True))]
                )
                variant = variants.index(names[1:])
                style = "osD^v<>ph*XP"[variant] + ("-", "--", ":", "-.")[variant % 4]
                color = palette[names[0] if by_strategy else names]
                spread = np.nan_to_num(line["mean_ci"])
                axes.errorbar(
                    line[key], line["mean"], spread, fmt=style, color=color, label=label, markersize=3, linewidth=1
                )
            axes.set_title(METRICS[metric].label)
        figure.supxlabel(key, fontsize=9)
        legend(figure, axes)

    caption = "Means with 95% intervals over seeds. The paired differences are sharper than these intervals suggest."
    return Chart(f"trend-{number}", f"Resilience and outcomes against {key}", caption, table, draw, 5.0)
