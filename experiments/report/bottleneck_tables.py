"""Says in tables and sentences where the delay is lost, and which lever could help there."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from experiments.report.html import Section
from experiments.report.summary_tables import cell_text
from experiments.report.worth import amount_text
from experiments.statistics.comparison import compare
from experiments.statistics.results import Results
from resilience.congestion.causes import BottleneckKind
from resilience.metric import Metric, MetricTable
from sumo_networks.events import clock_text

REST, TOTAL = "No bottleneck", "Total"
REST_NOTE = (
    f"{REST} is the time lost in moving traffic, in queues that last under two minutes, and on roads off the freeway."
)
MOST_ROWS, MOST_SENTENCES = 20, 5
LITTLE_SHARE = 0.1  # of a bottleneck's delay
AT_RAMPS = "Pacing, a ramp meter (alinea) or speed limits (vsl) could hold its flow up; try them with compare."
UPSTREAM = "Pacing could keep its flow up by holding traffic back upstream; try it with compare."
LEVERS = {
    BottleneckKind.MERGE: AT_RAMPS,
    BottleneckKind.WEAVE: AT_RAMPS,
    BottleneckKind.LANE_DROP: UPSTREAM,
    BottleneckKind.OTHER: "No built-in strategy acts here. Look for a lower limit, or a jam that forms by itself.",
    BottleneckKind.EXIT: "No control of the mainline will help; the exit, or the junction behind it, must carry more.",
    BottleneckKind.BLOCKAGE: "Open the lanes sooner, or close them in light traffic. At a work zone, try pacing too.",
    BottleneckKind.ENTRY: "No control will help; this demand cannot enter. Check it, departLane and departSpeed.",
}


def of_baseline(results: Results, cell: int) -> pd.DataFrame:
    """Return the baseline's bottlenecks in one setting, worst first."""
    found = results.bottlenecks
    return found[(found["cell"] == cell) & (found["strategy"] == results.baseline)]


def lever(row: Any, sites: dict[str, str]) -> str:
    """Say what could help at a bottleneck, or that nothing will. `sites` says which on-ramps can be controlled."""
    text = LEVERS[row.kind]
    if text in (AT_RAMPS, UPSTREAM) and row.winnable_veh_h < LITTLE_SHARE * row.delay_veh_h:
        return "Control will hardly help, since it discharges about as much as it ever carries; it needs more capacity."
    if text == AT_RAMPS and sites.get(row.name) != "controlled":
        return "No CAV is steered into this merge, but pacing or a ramp meter could hold its flow up."
    return text


def time_text(results: Results, cell: int, time_s: float) -> str:
    """Write a simulation time as a time of day, or as minutes into a run that starts at midnight."""
    is_clock = results.scenario(cell).get("begin_s") or results.settings(cell).period
    return clock_text(time_s) if is_clock else f"minute {time_s / 60:.0f}"


def bottleneck_sentence(results: Results, cell: int, row: Any) -> str:
    """Describe one bottleneck: its place, its time, its cost, its flows, what control could win, and the lever."""
    start, end = (time_text(results, cell, time_s) for time_s in (row.start_s, row.end_s))
    place = f" (km {row.position_m / 1000:.1f})" if row.name else ""
    text = (
        f"The {row.bottleneck}{place} is active on {row.active_seeds} of {row.seeds} seeds, "
        f"from {start} to {end}. It costs {amount_text(row.delay_veh_h, row.delay_low, row.delay_high)} vehicle-hours"
    )
    text += f", or {row.delay_share:.0%} of all delay." if pd.notna(row.delay_share) else "."
    if row.max_queue_m:
        text += f" Its queue reaches {row.max_queue_m:,.0f} m."
    if row.winnable_veh_h >= LITTLE_SHARE * row.delay_veh_h:
        won = amount_text(row.winnable_veh_h, row.winnable_low, row.winnable_high)
        text += f" Keeping up its highest flow could win up to {won} of those hours."
    return f"{text} {lever(row, results.scenario(cell)['sites'])}"


def bottleneck_table(results: Results, cell: int) -> Section:
    """Return the baseline's bottlenecks as a table whose delays add up to the total."""
    found, runs = of_baseline(results, cell), results.runs
    total = runs.loc[(runs["cell"] == cell) & (runs["strategy"] == results.baseline), "total_delay_veh_h"].mean()
    rows = {
        row.bottleneck: {
            "Delay (veh h)": amount_text(row.delay_veh_h),
            "Seeds": f"{row.active_seeds} of {row.seeds}",
            "Queue (m)": f"{row.max_queue_m:,.0f}",
            "Flow before (veh/h)": f"{row.flow_before_vph:,.0f}" if pd.notna(row.flow_before_vph) else "none",
            "Discharge (veh/h)": f"{row.discharge_vph:,.0f}",
            "To win (veh h)": amount_text(row.winnable_veh_h, row.winnable_low, row.winnable_high)
            if row.winnable_veh_h
            else "0",
        }
        for row in found.itertuples()
    }
    sums = {REST: total - found["delay_veh_h"].sum(), TOTAL: total}
    rows |= {name: {"Delay (veh h)": amount_text(value)} for name, value in sums.items() if pd.notna(value)}
    note = (
        f"Under {results.baseline}, as means over the seeds. {REST_NOTE} "
        "To win is an estimate, with its 95% interval: the queueing that would "
        "vanish if the bottleneck kept up its highest five-minute flow."
    )
    return Section("Bottlenecks", pd.DataFrame.from_dict(rows, orient="index").fillna(""), note)


def baseline_bottlenecks(results: Results, cell: int) -> Iterator[Section | str]:
    """Yield the table of the baseline's bottlenecks and a paragraph on each of the worst, if there is any."""
    if len(found := of_baseline(results, cell)):
        yield bottleneck_table(results, cell)
        yield from (bottleneck_sentence(results, cell, row) for row in found.head(MOST_SENTENCES).itertuples())


def delay_by_bottleneck(results: Results, cell: int) -> Iterator[Section]:
    """Yield each strategy's change in the delay at each bottleneck, if there is any bottleneck."""
    found = results.bottleneck_runs[results.bottleneck_runs["cell"] == cell]
    runs = results.runs[(results.runs["cell"] == cell) & (results.runs["status"] == "ok")]
    if found.empty or runs.loc[runs["strategy"] == results.baseline, "total_delay_veh_h"].isna().all():
        return
    delays = found.pivot_table("delay_veh_h", ["strategy", "seed"], "bottleneck", "sum")
    delays = delays.reindex(pd.MultiIndex.from_frame(runs[["strategy", "seed"]])).fillna(0)
    order = dict.fromkeys([*of_baseline(results, cell)["bottleneck"], *delays.sum().sort_values(ascending=False).index])
    labels, total = list(order), runs["total_delay_veh_h"].to_numpy()
    parts = delays[labels[:MOST_ROWS]].copy()
    if labels[MOST_ROWS:]:
        parts[f"{len(labels) - MOST_ROWS} smaller ones"] = delays[labels[MOST_ROWS:]].sum(axis=1)
    parts[REST], parts[TOTAL] = total - delays.sum(axis=1), total
    metrics = MetricTable(Metric(name, name, "veh h", "lower", "", decimals=1) for name in parts)
    changes = compare(parts.reset_index().assign(cell=cell), results.baseline, table=metrics)
    texts = changes.assign(text=[cell_text(metrics[row.metric], row) for row in changes.itertuples()])
    table = texts.pivot(index="metric", columns="strategy", values="text").loc[list(parts), texts["strategy"].unique()]
    note = f"Vehicle-hours, each charged once, to the head of the queue in which it was lost. {REST_NOTE}"
    yield Section(
        "Delay by bottleneck", table.rename_axis(index=None, columns=None), note, changes.drop(columns="cell")
    )
