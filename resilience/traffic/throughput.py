"""Vehicles past the merge."""

from resilience.metrics import Evidence, Metric, Topic, share
from resilience.tracks import STEP_S

MEANING = "Vehicles past the end of the acceleration lane while demand lasts; the mean over sites."


@Metric("throughput_vph", "Throughput", "veh/h", "higher", MEANING, Topic.CONGESTION, 1, role="guard", gross=(100, 0.1))
def throughput(found: Evidence) -> float | None:
    passed, measured_s = 0, 0.0
    for site in found.sites.values():
        tracks = site.tracks
        last_step = min(tracks.last_step, found.demand_end_s / STEP_S)
        beyond = tracks.bodies["x"] >= tracks.layout.merge_end_m
        passes = beyond[1:] & ~beyond[:-1] & (tracks.track[1:] == tracks.track[:-1])
        passed += int((passes & site.counted[:-1] & (tracks.step[1:] <= last_step)).sum())
        measured_s += max(0, last_step - site.first_step) * STEP_S
    return share(3600 * passed, measured_s)
