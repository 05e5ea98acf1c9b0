"""What a study found, in plain words, and the audit that says whether to believe it."""

import pandas as pd

from experiments.scoring.metrics import METRICS, PRIMARY
from experiments.scoring.results import Results

UNSERVED_WORTH_A_WORD = 0.01
MOST_CELLS_SPELLED_OUT = 4
COSTS_AND_GAINS = (
    "mainline_delay_s",
    "ramp_delay_s",
    "throughput_vph",
    "unsafe_share",
    "hard_brakes",
    "stuck",
    "collisions",
)


def findings(results: Results) -> list[str]:
    table = results.comparison
    if len(results.cells) > MOST_CELLS_SPELLED_OUT:
        return [
            _across_cells(table[table["strategy"] == name]) for name in results.strategies[1:] or results.strategies
        ]
    sentences = []
    for (cell, strategy), rows in table.groupby(["cell", "strategy"], sort=False):
        if strategy != results.baseline or len(results.strategies) == 1:
            where = f"At {results.label(cell)}: " if results.varied else ""
            sentences.append(where + _in_one_cell(rows.set_index("metric"), results.effect))
    return sentences


def _in_one_cell(rows: pd.DataFrame, effect: float) -> str:
    row, metric = rows.loc[PRIMARY], METRICS[PRIMARY]
    if row["verdict"] == "no data":
        return f"{row['strategy']} has no merges to compare, so there is no resilience to report."
    if row["verdict"] == "baseline":
        interval = f"± {metric.text(row['mean_ci'])} over {row['seeds']} seeds" if row["seeds"] > 1 else "on one seed"
        return f"{row['strategy']} has a coupled resilience of {metric.text(row['mean'])} {interval}."
    opening = f"{row['strategy']} changes coupled resilience by {row['relative']:+.1%} against {row['baseline']}"
    if row["verdict"] == "one seed":
        return f"{opening} on one seed, which cannot tell a difference from noise."
    if row["verdict"] == "identical":
        return f"{row['strategy']} gives the same coupled resilience as {row['baseline']} on every seed."
    low, high = (row[end] / row["baseline_mean"] for end in ("ci_low", "ci_high"))
    opening += f" (95% interval {low:+.1%} to {high:+.1%}, {row['seeds']} seeds)"
    if row["verdict"] != "within noise":
        return f"{opening}: {row['verdict']}, beyond noise.{_other_outcomes(rows)}"
    adjusted = " once the number of comparisons is allowed for" if low > 0 or high < 0 else ""
    needed = (
        ""
        if pd.isna(row["seeds_needed"])
        else f" Finding a {100 * effect:g}% change takes about {row['seeds_needed']} seeds."
    )
    return f"{opening}: within noise{adjusted}.{needed}{_other_outcomes(rows)}"


def _other_outcomes(rows: pd.DataFrame) -> str:
    text = ""
    for verdict in ("worse", "better"):
        names = [name for name in COSTS_AND_GAINS if rows.loc[name, "verdict"] == verdict]
        sizes = ["" if pd.isna(size := rows.loc[name, "relative"]) else f" {size:+.1%}" for name in names]
        items = [METRICS[name].label.partition(" (")[0].lower() + size for name, size in zip(names, sizes, strict=True)]
        text += f" {verdict.capitalize()}: {', '.join(items)}." if items else ""
    return text


def _across_cells(rows: pd.DataFrame) -> str:
    primary = rows[(rows["metric"] == PRIMARY) & (rows["verdict"] != "no data")]
    strategy, baseline = rows.iloc[0][["strategy", "baseline"]]
    if primary.empty:
        return f"{strategy} has no merges to compare, so there is no resilience to report."
    if strategy == baseline:
        return (
            f"{strategy} has a coupled resilience of {primary['mean'].min():.4f} to {primary['mean'].max():.4f} "
            f"over {len(primary)} settings."
        )
    counts = ", ".join(f"{verdict} in {count}" for verdict, count in primary["verdict"].value_counts().items())
    worse = rows[(rows["verdict"] == "worse") & rows["metric"].isin(COSTS_AND_GAINS)]["metric"].value_counts()
    costs = "".join(f" {METRICS[name].label} is worse in {count}." for name, count in worse.items())
    span = f"{primary['relative'].min():+.1%} to {primary['relative'].max():+.1%}"
    return (
        f"{strategy} changes coupled resilience by {span} against {baseline}. "
        f"Of {len(primary)} settings: {counts}.{costs}"
    )


def audit(results: Results) -> pd.DataFrame:
    """A column per strategy, summed over its runs. A run that serves several settings counts once."""
    columns = {}
    for strategy, runs in results.runs.drop_duplicates("folder").groupby("strategy", sort=False):
        total = runs.select_dtypes("number").sum()
        cavs = (runs["achieved_cav_share"] * runs["vehicles"]).sum()
        carried = (runs["plan_share"] * runs["cav_merges"]).sum()
        columns[strategy] = {
            "Runs finished": f"{(runs['status'] == 'ok').sum()} of {len(runs)}",
            "Demand served": _share(total["demand"] - total["unserved"], total["demand"]),
            "Achieved CAV share": _share(cavs, total["vehicles"]),
            "Merges scored": f"{total['events']:,.0f}",
            "Merges excluded": f"{total['excluded_events']:,.0f}",
            "CAV merges by own plan": _share(carried, total["cav_merges"] * runs["plan_share"].notna().any()),
            "Commands refused": _share(total["refused_commands"], total["commands"]),
            "Commands clipped by SUMO": _share(total["clipped_commands"], total["commands"]),
            "Collisions": f"{total['collisions']:,.0f}",
            "Teleports": f"{total['teleports']:,.0f}",
            "Stuck vehicles": f"{total['stuck']:,.0f}",
        }
    return pd.DataFrame(columns)


def cautions(results: Results) -> list[str]:
    runs, notes = results.runs, []
    for (status, note), group in runs[runs["note"] != ""].groupby(["status", "note"], sort=False):
        first = f"{group['strategy'].iloc[0]}, seed {group['seed'].iloc[0]}"
        what = "No merges" if status == "ok" else status.capitalize()
        notes.append(f"{what} in {len(group)} of {len(runs)} runs ({'first: ' * (len(group) > 1)}{first}): {note}.")
    short = runs["unserved"] / runs["demand"]
    if short.max() > UNSERVED_WORTH_A_WORD:
        notes.append(f"Up to {short.max():.1%} of a run's demand never got onto the road; its wait counts as delay.")
    for name in ("collisions", "teleports"):
        if runs[name].sum():
            notes.append(
                f"{name.capitalize()}: {runs[name].sum():.0f}; each run's sumo/outputs/rampwise-sumo.log says where."
            )
    left = {site: why for site, why in results.scenario(0)["sites"].items() if why != "controlled"}
    return notes[:10] + [f"Site {site} is scored but not controlled: {why}." for site, why in left.items()]


def _share(part: float, whole: float) -> str:
    return f"{part / whole:.1%} of {whole:,.0f}" if whole else "none"
