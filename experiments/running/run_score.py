"""A recording's scores: every site's merges, and the outcomes of the run as a whole."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from controller.strategy import PlanResult
from controller.sumo.loop import Recording
from experiments.planning.config import Settings
from resilience import Analysis, analyze_tracks
from resilience.index.scoring import CURVES
from resilience.outcomes import track_outcomes
from sumo_networks import MergeSite


@dataclass(frozen=True)
class Score:
    analyses: dict[str, Analysis]  # by site
    outcomes: dict[str, Any]

    @property
    def events(self) -> pd.DataFrame:
        return pd.concat([analysis.events for analysis in self.analyses.values()], ignore_index=True)

    def summary(self) -> dict[str, Any]:
        analyses = self.analyses.values()
        causes = {analysis.why_no_merges for analysis in analyses}
        return {
            "outcomes": {**track_outcomes([analysis.exposure for analysis in analyses]), **self.outcomes},
            "note": "" if "" in causes else "; ".join(sorted(causes)),
            "sites": {
                name: {**track_outcomes([analysis.exposure]), "note": analysis.why_no_merges}
                for name, analysis in self.analyses.items()
            },
            "curves": _mean_curves(np.concatenate([analysis.curves for analysis in analyses])),
        }


def score_run(recording: Recording, sites: Sequence[MergeSite], settings: Settings, trips: Mapping[str, Any]) -> Score:
    analyses = {
        site.name: analyze_tracks(recording.samples.tracks_at(site), settings.index, settings.warmup_s, site.name)
        for site in sites
    }
    cav_merges = {
        (name, vehicle)
        for name, analysis in analyses.items()
        for vehicle in analysis.events.query("is_cav == 1 and excluded != 'warm-up'")["vehicle"]
    }
    carried = {(row["site"], row.get("vehicle")) for row in recording.trace if row.get("result") == PlanResult.CARRIED}
    plans = any(row.get("kind") == "outcome" for row in recording.trace)  # not every strategy makes them
    outcomes = {
        **trips,
        "collisions": recording.collisions,
        "teleports": recording.teleports,
        "vehicles": len(recording.origins),
        "achieved_cav_share": recording.cavs / len(recording.origins) if recording.origins else None,
        "optimizations": len(recording.timings_s.get("optimization", ())),
        "cav_merges": len(cav_merges),
        "plan_share": len(cav_merges & carried) / len(cav_merges) if cav_merges and plans else None,
        "commands": len(recording.receipts),
        "refused_commands": sum(receipt.outcome.startswith("refused") for receipt in recording.receipts),
        "clipped_commands": sum(receipt.outcome == "clipped" for receipt in recording.receipts),
    }
    return Score(analyses, outcomes)


def _mean_curves(curves: np.ndarray) -> dict[str, list[float | None]]:
    """Over the run's merges. Speeds are relative to the same merges' first recorded speeds."""
    means = {}
    for place, name in enumerate(CURVES):
        table = pd.DataFrame(curves[:, place])
        mean = table.mean()
        if name.endswith("efficiency"):
            mean = table.sum() / table.notna().mul(table.bfill(axis=1)[0], axis=0).sum()
        means[name] = [round(value, 6) if np.isfinite(value) else None for value in mean.tolist()]
    return means
