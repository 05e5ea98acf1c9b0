"""Delay, from SUMO's trip records."""

from collections.abc import Mapping
from pathlib import Path
from statistics import fmean

from sumolib.miscutils import parseTime

from sumo_networks.xml_files import read_xml


def trip_outcomes(
    trip_file: Path,
    origins: Mapping[str, str],
    hidden_loss_s: Mapping[str, float],
    period_s: tuple[float, float],
) -> dict[str, float | None]:
    """Mean delay by origin of the vehicles due in `period_s`, and how many of them never got in.

    Delay is time lost on the road plus the wait to enter, unfinished trips included. SUMO measures loss
    against a vehicle's current top speed, so a speed cap hides some; `hidden_loss_s` puts it back.
    """
    delays_s: dict[str, list[float]] = {"mainline": [], "ramp": []}
    unserved = 0
    for trip in read_xml(trip_file).iter("tripinfo"):
        vehicle = trip.attrib["id"]
        depart_s, wait_s, loss_s = (
            parseTime(trip.attrib[key]) for key in ("depart", "departDelay", "timeLoss")
        )
        entered = depart_s >= 0
        due_s = (depart_s if entered else period_s[1]) - wait_s
        if vehicle in origins and due_s >= period_s[0]:
            delays_s[origins[vehicle]].append(wait_s + loss_s + hidden_loss_s.get(vehicle, 0.0))
            unserved += not entered
    means = {f"{origin}_delay_s": fmean(values) if values else None for origin, values in delays_s.items()}
    return {**means, "unserved": unserved, "demand": sum(map(len, delays_s.values()))}
