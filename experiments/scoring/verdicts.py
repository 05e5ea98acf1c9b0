"""One verdict for each strategy and setting, from the primary outcomes and the guards."""

from enum import StrEnum
from typing import Any

import pandas as pd

from experiments.scoring.comparison import Finding
from experiments.scoring.stats import seeds_needed
from resilience.traffic import COMPARED

PRIMARY = ("delay_s", "coupled")
GUARDS = tuple(COMPARED.where(lambda metric: metric.role == "guard"))
LOST_VEHICLES = {"teleports", "removed", "unserved"}
COLUMNS = ("cell", "strategy", "verdict", "reason")


class Verdict(StrEnum):
    BASELINE = "baseline"
    BETTER = "better"
    TRADE_OFF = "trade-off"
    WORSE = "worse"
    UNCLEAR = "unclear"


def judge(comparison: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (cell, strategy, *_verdict({row.metric: row for row in part.itertuples()}))
        for (cell, strategy), part in comparison.groupby(["cell", "strategy"], sort=False)
    ]
    return pd.DataFrame(rows, columns=COLUMNS).astype({"verdict": str})


def change_text(row: Any) -> str:
    """As in "delay -52% (-60% to -44%)". A count whose baseline is zero is given as it is."""
    metric = COMPARED.get(row.metric)
    label = metric.label if metric else row.metric
    values = (row.difference, row.shown_low, row.shown_high)
    if pd.isna(row.relative):
        size, low, high = (f"{value:+.3g}" for value in values)
    else:
        size, low, high = (percent(value / abs(row.baseline_mean)) for value in values)
    label = label if label[:2].isupper() else label[0].lower() + label[1:]
    return f"{label} {size}" + ("" if pd.isna(row.shown_low) else f" ({low} to {high})")


def percent(share: float) -> str:
    """With enough digits that an interval's end is not rounded onto zero."""
    digits = 0 if abs(share) >= 0.1 else 1 if abs(share) >= 0.001 or not share else 3
    return f"{share:+.{digits}%}"


def _verdict(rows: dict[str, Any]) -> tuple[Verdict, str]:
    coupled = rows["coupled"]
    if coupled.strategy == coupled.baseline:
        return Verdict.BASELINE, "the others are compared with it"
    harmed = [name for name in (*PRIMARY, *GUARDS) if rows[name].verdict == Finding.WORSE]
    gained = [name for name in PRIMARY if rows[name].verdict == Finding.BETTER]
    if LOST_VEHICLES.intersection(harmed):  # those that are gone no longer hold anyone up
        gained = [name for name in gained if name != "delay_s"]
    gains, harms = ([change_text(rows[name]) for name in names] for names in (gained, harmed))
    if pd.isna(coupled.mean) and pd.notna(coupled.baseline_mean) and rows["collisions"].seeds:
        harms.append("no merge is left to score")
    if gains and harms:
        return Verdict.TRADE_OFF, f"{', '.join(gains)}, but {', '.join(harms)}"
    if gains:
        return Verdict.BETTER, f"{', '.join(gains)}, and no measurable harm to a guard"
    if harms:
        return Verdict.WORSE, f"{', '.join(harms)}, and no clear gain"
    return Verdict.UNCLEAR, _why_unclear([rows[name] for name in PRIMARY if rows[name].seeds])


def _why_unclear(rows: list[Any]) -> str:
    if not rows:
        return "there is nothing to compare"
    if all(row.difference == 0 and not row.deviation > 0 for row in rows):
        return "it changes nothing"
    if all(row.seeds == 1 for row in rows):
        return f"{', '.join(map(change_text, rows))} on one seed, which cannot tell a difference from noise"
    return "within noise: " + "; ".join(f"{change_text(row)}{_seeds_to_settle(row)}" for row in rows)


def _seeds_to_settle(row: Any) -> str:
    needed = seeds_needed(row.difference, row.deviation)
    return f", which about {max(needed, row.seeds + 1):,} seeds would settle" if needed else ""
