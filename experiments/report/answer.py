"""The answer, in words: what was simulated, which strategy is best, how sure that is, and what it costs."""

from pathlib import PurePath
from typing import Any

from experiments.planning.config import Settings
from experiments.scoring.comparison import Finding
from experiments.scoring.results import Results
from experiments.scoring.stats import ALPHA, estimate
from experiments.scoring.verdicts import GUARDS, PRIMARY, Verdict, change_text, percent

SAFETY = ("hard_brakes", "tet_s", "unsafe_share", "system_safety", "individual_safety")
COSTS = (*PRIMARY, *GUARDS, *SAFETY, "mainline_delay_s", "cav_delay_s", "fuel_g_per_km")


def road_text(settings: Settings, sites: int) -> str:
    road, ramps = settings.road, f"{sites} on-ramp{'s' * (sites != 1)}"
    if settings.sumocfg:  # a report is passed on; its author's folders are not
        return f"{PurePath(settings.sumocfg).name}, with {ramps}"
    return f"a {road.lanes}-lane freeway at {road.speed_limit_kmh:g} km/h with {ramps}"


def demand_text(settings: Settings) -> str:
    traffic = settings.traffic
    if settings.sumocfg:
        return "the scenario's own demand"
    if traffic.counts:
        return f"the counts in {PurePath(traffic.counts).name}"
    peak = max((factor for _, factor in traffic.profile), default=1)
    total_vph = peak * traffic.vc * traffic.lane_capacity_vph * settings.road.lanes
    return f"{'a peak of ' * bool(traffic.profile)}{total_vph:,.0f} veh/h, {traffic.ramp_share:.0%} of it from the ramp"


def fleet_text(settings: Settings) -> str:
    traffic = settings.traffic
    cavs = f"CAVs of type {', '.join(traffic.cav_types)}" if traffic.cav_types else f"{traffic.cav_share:.0%} CAVs"
    return cavs + f" and {traffic.truck_share:.0%} trucks" * bool(traffic.truck_share)


def what_was_simulated(results: Results, cell: int) -> str:
    settings, scenario, seeds = results.settings(cell), results.scenario(cell), results.runs["seed"].nunique()
    length = f"{scenario['duration_s'] / 60:.3g} minutes" if scenario["duration_s"] else "until the road was empty"
    text = (
        f"Simulated: {road_text(settings, len(scenario['sites']))}; {demand_text(settings)}; {fleet_text(settings)}; "
        f"{length}, on {seeds} seed{'s' * (seeds != 1)}."
    )
    if results.varied:
        text += (
            f" The study has {len(results.cells)} settings; the answer and the details are for {results.label(cell)}."
        )
    return text


def answer(results: Results, cell: int) -> list[str]:
    """Delay decides, since it is what people feel; without a gain in it, resilience does."""
    table = results.comparison[results.comparison["cell"] == cell]
    verdicts = results.verdicts[results.verdicts["cell"] == cell].set_index("strategy")["verdict"]
    gaining = verdicts.index[verdicts.isin([Verdict.BETTER, Verdict.TRADE_OFF])]
    gains = table[table["strategy"].isin(gaining) & (table["verdict"] == Finding.BETTER)]
    for name in PRIMARY:
        if len(rows := gains[gains["metric"] == name]):
            best, *others = sorted(rows.itertuples(), key=lambda row: -abs(row.difference))
            return [_headline(results, best), _sureness(results, cell, best, others), _cost(table, best.strategy)]
    if table["seeds"].max() == 1:
        return ["One seed cannot tell a gain from noise; repeat the study with more --seeds.", *_harmful(verdicts)]
    return [
        f"No strategy is measurably better than {results.baseline}, in delay or in resilience.",
        *_harmful(verdicts),
    ]


def _headline(results: Results, best: Any) -> str:
    metric, size = results.metrics[best.metric], percent(best.relative).lstrip("+-")
    if best.metric == "delay_s":
        levels = f"from {best.baseline_mean:,.1f} to {best.mean:,.1f} s a vehicle"
        return f"{best.strategy} is best: it cuts delay by {size}, {levels}."
    return (
        f"{best.strategy} is best: it raises coupled resilience by {size}, from {metric.text(best.baseline_mean)} "
        f"to {metric.text(best.mean)}. No strategy saves measurable time."
    )


def _sureness(results: Results, cell: int, best: Any, others: list[Any]) -> str:
    text = f"That is beyond noise against {best.baseline} on {best.seeds} paired seeds: {change_text(best)}."
    if others:
        by_seed = results.runs[results.runs["cell"] == cell].pivot(index="seed", columns="strategy", values=best.metric)
        is_clear = estimate(by_seed[best.strategy] - by_seed[others[0].strategy]).p < ALPHA
        text += f" Its lead over {others[0].strategy} is {'beyond' if is_clear else 'within'} noise."
    return text


def _cost(table: Any, strategy: str) -> str:
    harms = table[(table["strategy"] == strategy) & table["metric"].isin(COSTS) & (table["verdict"] == Finding.WORSE)]
    if harms.empty:
        return "It has no measurable cost in delay, throughput, safety or fuel."
    return f"What it costs: {', '.join(map(change_text, harms.itertuples()))}."


def _harmful(verdicts: Any) -> list[str]:
    names = verdicts.index[verdicts == Verdict.WORSE].tolist()
    return [f"Clearly worse: {', '.join(names)}."] * bool(names)
