"""The ordinary outcomes that tracks can tell. The index can be gamed, so it is never shown without them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from resilience.index.scoring import Scorer
from resilience.tracks import STEP_S

HARD_BRAKE_MPS2 = 3.0
STUCK_MPS = 1.0
LOW_TTC_S = 3.0


@dataclass(frozen=True)
class Exposure:
    """Counts at one site after the warm-up. Vehicles are kept by name, so that sites can overlap."""

    measured_s: float
    passed: int
    mainline_rows: int
    unsafe_rows: int
    low_ttc_rows: int
    hard_brakes: frozenset[tuple[str, int]]  # vehicle and step at which each episode starts
    stuck: frozenset[str]


def measure_exposure(scorer: Scorer, first_step: int) -> Exposure:
    tracks, layout = scorer.tracks, scorer.tracks.layout
    x_m, counted = tracks.bodies["x"], tracks.step >= first_step
    mainline = scorer.on_mainline & counted
    braking = tracks.acceleration_mps2 < -HARD_BRAKE_MPS2 - 1e-6
    brake_starts = braking & ~np.roll(braking, 1) & scorer.in_area & counted
    on_acceleration_lane = (tracks.lane < 0) & (x_m >= layout.merge_start_m) & (x_m <= layout.merge_end_m)
    stuck = on_acceleration_lane & counted & (tracks.bodies["speed"] < STUCK_MPS)
    beyond = x_m >= layout.merge_end_m
    passes = beyond[1:] & ~beyond[:-1] & (tracks.track[1:] == tracks.track[:-1]) & counted[:-1]
    return Exposure(
        measured_s=(tracks.last_step - first_step) * STEP_S,
        passed=int(passes.sum()),
        mainline_rows=int(mainline.sum()),
        unsafe_rows=int((scorer.risks["unsafe"] & mainline).sum()),
        low_ttc_rows=int(((scorer.risks["ttc"] < LOW_TTC_S) & mainline).sum()),
        hard_brakes=frozenset(
            zip(tracks.names[tracks.track[brake_starts]], tracks.step[brake_starts].tolist(), strict=True)
        ),
        stuck=frozenset(tracks.names[np.unique(tracks.track[stuck])]),
    )


def track_outcomes(sites: Sequence[Exposure]) -> dict[str, float | None]:
    """The outcomes of one site, or of several taken together."""
    rows = sum(site.mainline_rows for site in sites)
    measured_s = sum(site.measured_s for site in sites)
    return {
        "throughput_vph": 3600 * sum(site.passed for site in sites) / measured_s if measured_s > 0 else None,
        "unsafe_share": sum(site.unsafe_rows for site in sites) / rows if rows else None,
        "low_ttc_share": sum(site.low_ttc_rows for site in sites) / rows if rows else None,
        "hard_brakes": len(frozenset().union(*(site.hard_brakes for site in sites))),
        "stuck": len(frozenset().union(*(site.stuck for site in sites))),
    }
