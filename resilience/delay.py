"""Delay, from SUMO's trip records."""

from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from sumolib.miscutils import parseTime

from sumo_networks.xml_files import read_xml


class OwnLoss(NamedTuple):
    """Our account of a capped vehicle's time loss: the whole of it, or what to add to SUMO's."""

    seconds: float
    complete: bool


def trip_outcomes(
    trip_file: Path, origins: Mapping[str, str], own_losses: Mapping[str, OwnLoss], period_s: tuple[float, float]
) -> dict[str, float | None]:
    """Mean delay by origin of the vehicles due in `period_s`, and how many of them never got in.

    Delay is time lost on the road plus the wait to enter, unfinished trips included.
    """
    delays_s: dict[str, list[float]] = {"mainline": [], "ramp": []}
    unserved = 0
    for trip in read_xml(trip_file).iter("tripinfo"):
        vehicle = trip.attrib["id"]
        depart_s, wait_s, loss_s = (parseTime(trip.attrib[key]) for key in ("depart", "departDelay", "timeLoss"))
        entered = depart_s >= 0
        due_s = (depart_s if entered else period_s[1]) - wait_s
        if vehicle in origins and due_s >= period_s[0]:
            own = own_losses.get(vehicle, OwnLoss(0.0, False))
            delays_s[origins[vehicle]].append(wait_s + own.seconds + (0.0 if own.complete else loss_s))
            unserved += not entered
    means = {f"{origin}_delay_s": fmean(values) if values else None for origin, values in delays_s.items()}
    return {**means, "unserved": unserved, "demand": sum(map(len, delays_s.values()))}
