"""The deceleration rate to avoid a crash: DRAC = closing speed^2 / (2 gap) = closing speed / (2 TTC)."""

import numpy as np

from resilience.metrics import Evidence, Metric, Topic, share

MEANING = "The share of vehicles that at some time must brake harder than the threshold to avoid a crash."


@Metric("high_drac_share", "Share with high DRAC", "", "lower", MEANING, Topic.SAFETY, 4)
def high_drac_share(found: Evidence) -> float | None:
    seen: set[str] = set()
    high: set[str] = set()
    for site in found.sites.values():
        tracks, risks, speed_mps = site.tracks, site.scorer.risks, site.tracks.bodies["speed"]
        rows = np.flatnonzero((risks["ttc"] < speed_mps.max(initial=0) / found.settings.drac_mps2) & site.counted)
        rows = rows[~risks["sideways"][rows]]
        closing_mps = speed_mps[rows] - speed_mps[risks["other"][rows]]
        high.update(tracks.names[tracks.track[rows[closing_mps > 2 * risks["ttc"][rows] * found.settings.drac_mps2]]])
        seen.update(tracks.names[site.counted[tracks.first_row[1:] - 1]])
    return share(len(high), len(seen))
