"""The report of a study."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pandas as pd

from experiments.planning.config import SHORT_NAMES, Settings
from experiments.report import comparison_charts, decision_charts, merge_charts
from experiments.report.chart import Chart
from experiments.report.findings import audit, cautions, findings
from experiments.report.html import Page, Section
from experiments.report.latex import latex_table
from experiments.report.summary_tables import LEGEND, main_table, site_table
from experiments.scoring.results import Results, Run
from experiments.storage import run_files
from experiments.storage.files import write_text

DETAIL_SEEDS = 20  # keeps the report of a large study small
MOST_DIAGRAMS = 4


def write_report(results: Results, folder: Path) -> Path:
    cell, table = _detail_cell(results), main_table(results)
    sections = [
        Section(
            "Validity audit",
            audit(results),
            "Totals over all runs. Excluded merges stay in events.csv with their reason.",
        ),
        Section("Comparison", table, LEGEND if len(results.strategies) > 1 else "Means over seeds."),
    ]
    if len(results.scenario(cell)["sites"]) > 1:
        sections.append(
            Section(
                "Coupled resilience by site",
                site_table(results, cell, "coupled"),
                "site_runs.csv has every outcome by site.",
            )
        )
    charts = [
        *comparison_charts.paired_differences(results),
        *comparison_charts.trends(results),
        *_detail_charts(results, cell),
    ]
    write_text(folder / "comparison.tex", latex_table(table, sections[1].note))
    title = "Merge study: " + ", ".join(results.strategies)
    return Page(title, findings(results), cautions(results), sections, charts, _about(results, cell)).write(folder)


def _detail_cell(results: Results) -> int:
    """The setting nearest to the study's own base values."""
    base = Settings.model_validate(results.manifest["settings"])
    values = {key: base.value(key) for key in results.manifest["vary"] if key in SHORT_NAMES}
    matches = [
        sum(cell["setting"][key] == value for key, value in values.items()) for cell in results.manifest["cells"]
    ]
    return matches.index(max(matches))


def _detail_charts(results: Results, cell: int) -> Iterator[Chart]:
    strategies = results.strategies
    runs = {name: list(islice(results.each_run(cell, name), DETAIL_SEEDS)) for name in strategies}
    sample = [run for own in runs.values() for run in own]
    if not sample:
        return
    curves = {name: [run_files.read_result(run.folder)["curves"] for run in own] for name, own in runs.items()}
    yield from merge_charts.performance_curves(merge_charts.mean_curves(curves), strategies)
    events = pd.concat([run.events().assign(strategy=run.strategy) for run in sample])
    yield from merge_charts.distributions(events, strategies)
    firsts = [run for run in sample if run.seed == sample[0].seed]
    yield from _time_space(firsts, events, results.settings(cell).warmup_s)
    rounds = [
        decision_charts.game_rounds(run_files.read_trace(run.folder)).assign(strategy=run.strategy) for run in sample
    ]
    yield from decision_charts.game_charts(pd.concat([part for part in rounds if len(part)] or rounds), strategies)
    yield from decision_charts.pareto_fronts([row for run in firsts for row in run_files.read_trace(run.folder)])


def _time_space(runs: list[Run], events: pd.DataFrame, warmup_s: float) -> Iterator[Chart]:
    result = run_files.read_result(runs[0].folder)
    site = events["site"].mode()[0] if len(events) else next(iter(result["sites"]))
    shown = runs if len(runs) <= MOST_DIAGRAMS else [runs[0], *runs[1 - MOST_DIAGRAMS :]]
    tracks = {run.strategy: found for run in shown if (found := run_files.read_tracks(run.folder, site))}
    yield from merge_charts.time_space(tracks, result["period_s"][0] + warmup_s, f"Site {site}, seed {runs[0].seed}.")


def _about(results: Results, cell: int) -> dict[str, str]:
    changed = Settings.model_validate(results.manifest["settings"]).model_dump(mode="json", exclude_defaults=True)
    if "sumocfg" in changed:
        changed["sumocfg"] = Path(changed["sumocfg"]).name  # a report is passed on; its author's folders are not
    seeds = results.runs["seed"]
    where = f" at {results.label(cell)}" if results.varied else ""
    return {
        "Runs": f"{len(seeds)} of {results.scenario(cell)['duration_s']:g} s, seeds {seeds.min()} to {seeds.max()}",
        "Settings other than the defaults": ", ".join(f"{key}: {value}" for key, value in changed.items()) or "none",
        "Figures of single merges and decisions": f"From up to {DETAIL_SEEDS} seeds{where}.",
        "Versions": ", ".join(f"{name} {version}" for name, version in results.manifest["versions"].items()),
    }
