"""Exposure to conflicts and to short times to collision."""

from collections.abc import Callable

import numpy as np

from resilience.metrics import Evidence, Metric, Topic, share
from resilience.tracks import STEP_S
from sumo_networks.numerics import Bools, Records

LOW_TTC_S = 3.0


@Metric(
    "unsafe_share",
    "Unsafe share",
    "",
    "lower",
    "The share of mainline vehicle-time near the merge that is in conflict, as the index defines it.",
    Topic.SAFETY,
    4,
)
def unsafe_share(found: Evidence) -> float | None:
    return _share_of_area(found, lambda risks: risks["unsafe"])


@Metric(
    "low_ttc_share",
    "Share under 3 s TTC",
    "",
    "lower",
    "The share of that time with under 3 s to collision.",
    Topic.SAFETY,
    6,
)
def low_ttc_share(found: Evidence) -> float | None:
    return _share_of_area(found, lambda risks: risks["ttc"] < LOW_TTC_S)


@Metric(
    "tet_s",
    "Time exposed to low TTC",
    "s",
    "lower",
    "Vehicle-seconds under the threshold of time to collision, on the whole recorded road.",
    Topic.SAFETY,
    1,
)
def tet(found: Evidence) -> float:
    return len(_low_ttcs_s(found)) * STEP_S


@Metric("tit_s2", "Time-integrated TTC", "s²", "lower", "The same, weighted by how far under it is.", Topic.SAFETY, 1)
def tit(found: Evidence) -> float:
    return sum(found.settings.ttc_s - ttc_s for ttc_s in _low_ttcs_s(found)) * STEP_S


def _share_of_area(found: Evidence, condition: Callable[[Records], Bools]) -> float | None:
    rows = [(site.scorer.on_mainline & site.counted, site.scorer.risks) for site in found.sites.values()]
    return share(sum((used & condition(risks)).sum() for used, risks in rows), sum(used.sum() for used, _ in rows))


def _low_ttcs_s(found: Evidence) -> list[float]:
    """One per vehicle and instant, where sites overlap too."""
    ttcs_s: dict[tuple[str, int], float] = {}
    for site in found.sites.values():
        rows = np.flatnonzero((site.scorer.risks["ttc"] < found.settings.ttc_s) & site.counted)
        ttcs_s.update(zip(site.tracks.moments(rows), site.scorer.risks["ttc"][rows].tolist(), strict=True))
    return list(ttcs_s.values())
