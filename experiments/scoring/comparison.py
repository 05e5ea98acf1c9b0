"""Each strategy against the baseline, metric by metric, paired by seed."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from experiments.scoring.stats import ALPHA, estimate, holm, seeds_needed
from resilience.metrics import Metric, MetricTable
from resilience.traffic import COMPARED

COLUMNS = (
    *("strategy", "baseline", "metric", "mean", "mean_ci", "baseline_mean", "difference", "relative"),
    *("ci_low", "ci_high", "p", "p_holm", "seeds", "seeds_needed", "verdict", "shown_low", "shown_high", "deviation"),
)
DEFAULT_EFFECT = 0.01
HARM_ALPHA = 0.01  # for harm to a guard or a primary outcome, however many tests a study makes


class Finding(StrEnum):
    """What one metric says of one strategy."""

    BASELINE = "baseline"
    BETTER = "better"
    WORSE = "worse"
    NOISE = "within noise"
    IDENTICAL = "identical"
    ONE_SEED = "one seed"
    NO_DATA = "no data"


def compare(
    runs: pd.DataFrame,
    baseline: str,
    effect: float = DEFAULT_EFFECT,
    metrics: Iterable[str] | None = None,
    table: MetricTable = COMPARED,
) -> pd.DataFrame:
    """One row per cell, strategy and metric. `runs` has a row per run, with its `cell`, `strategy` and `seed`.

    `effect` is the change, as a share of the baseline's mean, for which `seeds_needed` is given. Each primary
    outcome is one family of tests for Holm's adjustment, and all other metrics together are one more.
    """
    chosen = [table[name] for name in metrics or table]
    rows = []
    for cell, cell_runs in runs.groupby("cell", sort=False):
        by_strategy = {name: part.set_index("seed") for name, part in cell_runs.groupby("strategy", sort=False)}
        reference = by_strategy.get(baseline, cell_runs.iloc[:0])
        for strategy, own in by_strategy.items():
            for metric in chosen:
                row = _paired(metric, own[metric.name].astype(float), reference[metric.name].astype(float), effect)
                rows.append({"cell": cell, "strategy": strategy, "baseline": baseline, "metric": metric.name, **row})
    found = pd.DataFrame(rows, columns=["cell", *COLUMNS, "is_gross"]).astype(
        {"p_holm": float, "seeds_needed": "Int64"}
    )
    rival, penalty = found["strategy"] != baseline, pd.Series(1.0, found.index)
    family = found["metric"].where(found["metric"].map(lambda name: table[name].role == "primary"), "")
    for _, p in found.loc[rival, "p"].groupby(family):
        found.loc[p.index, "p_holm"] = adjusted = holm(p)
        # By how much the test is stricter than a single one.
        penalty[p.index] = np.fmax(p.rank(ascending=False, method="max"), adjusted / p.where(p > 0))
    found.loc[~rival, "p_holm"] = found.loc[~rival, "p"]
    found["seeds_needed"] = found["seeds_needed"].where(rival)
    judged = [_judge(table[row.metric], row, factor) for row, factor in zip(found.itertuples(), penalty, strict=True)]
    found[["verdict", "shown_low", "shown_high"]] = pd.DataFrame(judged, found.index, range(3))
    return found.drop(columns="is_gross")


def _paired(metric: Metric, own: pd.Series, reference: pd.Series, effect: float) -> dict[str, Any]:
    differences = (own - reference).dropna()
    if len(differences):  # means over the same seeds as the difference
        own, reference = own[differences.index], reference[differences.index]
    level, change, baseline_mean = estimate(own), estimate(differences), reference.mean()
    harms = differences * (1 if metric.good == "lower" else -1)
    least, least_share = metric.gross
    is_gross = len(harms) > 0 and bool((harms > np.maximum(least, least_share * reference)).all())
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
        "deviation": change.deviation,
        # A crash where there was none is too rare for a t test, and too grave to wait for one.
        "is_gross": is_gross or (metric.name == "collisions" and baseline_mean == 0 < change.mean),
    }


def _judge(metric: Metric, row: Any, penalty: float) -> tuple[str, float, float]:
    """The finding, and the interval to show beside it: that of the very test which decided. NaN where none did."""
    unshown: tuple[float, float] = (np.nan, np.nan)
    if not row.seeds:
        return Finding.NO_DATA.value, *unshown
    if row.strategy == row.baseline:
        return Finding.BASELINE.value, *unshown
    if row.seeds == 1:
        return (Finding.WORSE if row.is_gross else Finding.ONE_SEED).value, *unshown
    if row.ci_low == row.ci_high == 0:
        return Finding.IDENTICAL.value, 0.0, 0.0
    is_gain = (row.difference > 0) == (metric.good == "higher")
    alpha = max(ALPHA / penalty, HARM_ALPHA if metric.role and not is_gain else 0)
    reach = stats.t.isf(alpha / 2, row.seeds - 1) * row.deviation / np.sqrt(row.seeds)
    interval: tuple[float, float] = (row.difference - reach, row.difference + reach) if row.deviation else unshown
    if row.p < alpha:
        return str(Finding.BETTER if is_gain else Finding.WORSE), *interval
    return (Finding.WORSE.value, *unshown) if row.is_gross else (Finding.NOISE.value, *interval)
