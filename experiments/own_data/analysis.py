"""Scoring a recording into an output folder."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from experiments.planning.config import Settings
from experiments.planning.versions import versions
from experiments.report import merge_charts
from experiments.report.chart import Chart
from experiments.report.html import Page, Section
from experiments.running.run_score import Score
from experiments.scoring.metrics import METRICS
from experiments.scoring.results import mean_indicators
from experiments.storage.files import file_digest, write_csv, write_json
from experiments.storage.store import FORMAT, MANIFEST, claim, require_same
from resilience import Analysis, analyze_tracks
from resilience.outcomes import track_outcomes
from resilience.readers.recording import RecordingContext, read_recording
from resilience.tracks import STEP_S

LEAD_IN_S = 60.0


def analyze_file(path: Path, context: RecordingContext, settings: Settings, folder: Path) -> Page:
    tracks, notes = read_recording(path, context)
    analyses = {site: analyze_tracks(found, settings.index, settings.warmup_s, site) for site, found in tracks.items()}
    score = Score(analyses, {})
    sites = pd.DataFrame(
        {"site": site, **mean_indicators(found.events), **track_outcomes([found.exposure]), "note": found.why_no_merges}
        for site, found in analyses.items()
    )
    page = _page(path, score, sites, notes)
    request = {
        "file": [path.name, file_digest(path)],
        "index": settings.index.model_dump(),
        "warmup_s": settings.warmup_s,
    }
    with claim(folder, "analysis") as earlier:
        require_same(earlier, request, folder)
        write_json(
            folder / MANIFEST, {"format": FORMAT, "kind": "analysis", **request, "versions": versions(), "notes": notes}
        )
        write_csv(folder / "events.csv", score.events)
        write_csv(folder / "sites.csv", sites)
        write_csv(folder / "curves.csv", (_by_site(site, found.curve_table()) for site, found in analyses.items()))
        write_csv(folder / "conflicts.csv", (_by_site(site, found.conflicts()) for site, found in analyses.items()))
        page.write(folder)
    return page


def _by_site(site: str, table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(site=site)[["site", *table.columns]]


def _page(path: Path, score: Score, sites: pd.DataFrame, notes: list[str]) -> Page:
    events, summary = score.events, score.summary()
    overall = mean_indicators(events)
    finding = f"No merges to score: {summary['note']}."
    if overall["events"]:
        finding = (
            f"Merges scored: {overall['events']}, excluded: {overall['excluded_events']}. "
            f"Mean coupled resilience: {overall['coupled']:.4f}."
        )
    table = pd.DataFrame({"Merges scored": sites["events"], "Merges excluded": sites["excluded_events"]})
    for name in sites.columns.intersection(list(METRICS)):
        table[METRICS[name].label] = sites[name].astype(float).map(METRICS[name].text)
    table = table.set_axis(sites["site"].tolist())
    charts = [
        *merge_charts.performance_curves(merge_charts.mean_curves({path.name: [summary["curves"]]}), [path.name]),
        *merge_charts.distributions(events.assign(strategy=events["site"]), list(score.analyses)),
        *_time_space(score.analyses),
    ]
    note = "One recording is one sample, so no intervals are given. A recording holds no desired speeds, so no delay."
    return Page(
        f"Merges in {path.name}",
        [finding],
        notes,
        [Section("By site", table.T if len(table) < 5 else table, note)],
        charts,
    )


def _time_space(analyses: Mapping[str, Analysis]) -> list[Chart]:
    site, busiest = max(analyses.items(), key=lambda item: len(item[1].events))
    tracks, scored = busiest.scorer.tracks, busiest.events.query("excluded == ''")
    start_s = max([tracks.first_step * STEP_S, *(scored["crossing_s"][:1] - LEAD_IN_S)])
    return list(merge_charts.time_space({site: tracks}, start_s, "Around the first scored merge." * bool(len(scored))))
