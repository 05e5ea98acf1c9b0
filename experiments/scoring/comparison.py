"""Each strategy against the baseline, paired by seed."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from experiments.scoring.metrics import METRICS, PRIMARY
from experiments.scoring.stats import ALPHA, estimate, holm, seeds_needed

COLUMNS = (
    *("strategy", "baseline", "metric", "mean", "mean_ci", "baseline_mean", "difference", "relative"),
    *("ci_low", "ci_high", "p", "p_holm", "seeds", "seeds_needed", "verdict"),
)
DEFAULT_EFFECT = 0.01


def compare(
    runs: pd.DataFrame, baseline: str, effect: float = DEFAULT_EFFECT, metrics: Sequence[str] = tuple(METRICS)
) -> pd.DataFrame:
    """One row per cell, strategy and metric. `runs` has a row per run, with its `cell`, `strategy` and `seed`.

    `effect` is the change, as a share of the baseline's mean, for which `seeds_needed` is given. Holm's
    adjustment treats the primary metric as one family of tests, and all other metrics as a second.
    """
    rows = []
    for cell, cell_runs in runs.groupby("cell", sort=False):
        by_strategy = {name: part.set_index("seed") for name, part in cell_runs.groupby("strategy", sort=False)}
        reference = by_strategy.get(baseline, cell_runs.iloc[:0])
        for strategy, own in by_strategy.items():
            for metric in metrics:
                row = _paired(own[metric].astype(float), reference[metric].astype(float), effect)
                rows.append({"cell": cell, "strategy": strategy, "baseline": baseline, "metric": metric, **row})
    table = pd.DataFrame(rows, columns=["cell", *COLUMNS]).astype({"p_holm": float, "seeds_needed": "Int64"})
    rival = table["strategy"] != baseline
    for family in (rival & (table["metric"] == PRIMARY), rival & (table["metric"] != PRIMARY)):
        table.loc[family, "p_holm"] = holm(table.loc[family, "p"])
    table.loc[~rival, "p_holm"] = table.loc[~rival, "p"]
    table["seeds_needed"] = table["seeds_needed"].where(rival)
    table["verdict"] = [_verdict(row) for row in table.itertuples()]
    return table


def _paired(own: pd.Series, reference: pd.Series, effect: float) -> dict[str, float | None]:
    differences = (own - reference).dropna()
    if len(differences):  # means over the same seeds as the difference
        own, reference = own[differences.index], reference[differences.index]
    level, change, baseline_mean = estimate(own), estimate(differences), reference.mean()
    return {
        "mean": level.mean,
        "mean_ci": level.high - level.mean,
        "baseline_mean": baseline_mean,
        "difference": change.mean,
        "relative": change.mean / baseline_mean if baseline_mean else np.nan,
        "ci_low": change.low,
        "ci_high": change.high,
        "p": change.p,
        "seeds": change.seeds,
        "seeds_needed": seeds_needed(effect * baseline_mean, change.deviation),
    }


def _verdict(row: pd.Series) -> str:
    if not row.seeds:
        return "no data"
    if row.strategy == row.baseline:
        return "baseline"
    if row.seeds == 1:
        return "one seed"
    if row.ci_low == row.ci_high == 0:
        return "identical"
    if row.p_holm >= ALPHA:
        return "within noise"
    return "better" if (row.difference > 0) == METRICS[row.metric].higher_is_better else "worse"
