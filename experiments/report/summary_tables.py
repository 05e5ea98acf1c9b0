"""The main table as text cells, for the terminal, the report and LaTeX alike."""

import pandas as pd

from experiments.scoring.comparison import compare
from experiments.scoring.metrics import BESIDE_THE_INDEX, METRICS, PRIMARY
from experiments.scoring.results import Results

LEGEND = (
    "Differences from the baseline, paired by seed, with 95% intervals. * is beyond noise (Holm-adjusted p < 0.05)."
)


def main_table(results: Results) -> pd.DataFrame:
    """For one setting: every metric by strategy. For several: a row per setting and strategy."""
    table = results.comparison.assign(text=[cell_text(row) for row in results.comparison.itertuples()])
    if len(results.cells) == 1:
        wide = table.pivot(index="metric", columns="strategy", values="text").loc[list(METRICS), results.strategies]
        return wide.rename(index={name: metric.label for name, metric in METRICS.items()}).rename_axis(
            index=None, columns=None
        )
    shown = [PRIMARY, *BESIDE_THE_INDEX]
    rows = {
        f"{results.label(cell)}: {strategy}": part.set_index("metric").loc[shown, "text"].tolist()
        for (cell, strategy), part in table.groupby(["cell", "strategy"], sort=False)
    }
    return pd.DataFrame.from_dict(rows, orient="index", columns=[METRICS[name].label for name in shown])


def cell_text(row: pd.Series) -> str:
    metric = METRICS[row.metric]
    if row.verdict in ("baseline", "no data"):
        return metric.text(row.mean)
    if row.verdict == "identical":
        return "same"
    difference = metric.text(row.difference, signed=True)
    if row.verdict == "one seed":
        return difference
    return f"{difference} ± {metric.text(row.ci_high - row.difference)}" + " *" * (row.verdict != "within noise")


def site_table(results: Results, cell: int) -> pd.DataFrame:
    """Coupled resilience at each site of one setting."""
    parts = list(results.site_tables(cell))
    if not parts:
        return pd.DataFrame()
    runs = pd.concat(parts)
    table = compare(runs.assign(cell=runs["site"]), results.baseline, metrics=[PRIMARY])
    table["text"] = [cell_text(row) for row in table.itertuples()]
    wide = (
        table.pivot(index="cell", columns="strategy", values="text").reindex(columns=results.strategies).fillna("none")
    )
    merges = runs.groupby("site")["events"].mean().map("{:.0f}".format)
    return wide.assign(**{"merges per run": merges}).rename_axis(index=None, columns=None)
