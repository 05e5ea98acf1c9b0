"""SUMO's view of traffic, lane by lane, turned into one site's road coordinates.

A live run and an FCD file both pass through here, which is why they score alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from resilience.tracks import Samples, Tracks, resample
from sumo_networks import MergeSite
from sumo_networks.numerics import Bools, Floats, Ints
from sumo_networks.ramps.site import RoadCoordinates

DECIMALS = 2  # as in SUMO's text output


@dataclass(frozen=True)
class LaneSamples:
    """Observations in order of time."""

    period_s: tuple[float, float]
    lane_ids: Sequence[str]
    names: NDArray[np.object_]  # (vehicles,), as are the next three
    length_m: Floats
    width_m: Floats
    is_cav: Bools | None
    time_s: Floats  # (rows,), as are the rest
    vehicle: Ints  # index into names
    lane: Ints  # index into lane_ids
    front_m: Floats  # front bumper along the lane
    offset_m: Floats  # from the lane's center
    speed_mps: Floats

    def tracks_at(self, site: MergeSite) -> Tracks:
        road = RoadCoordinates(site, self.lane_ids)
        rows = np.flatnonzero(road.inside[self.lane])
        lane, vehicle = self.lane[rows], self.vehicle[rows]
        # A vehicle is from the ramp once seen on it, until it is seen on the mainline upstream again.
        evidence = np.where(road.on_ramp[lane], 1.0, np.where(road.upstream[lane], 0.0, np.nan))
        samples = Samples(
            names=self.names,
            vehicle=vehicle,
            time_s=self.time_s[rows],
            x_m=road.x_m(lane, self.front_m[rows].round(DECIMALS), self.length_m[vehicle]).round(DECIMALS + 1),
            y_m=road.y_m(lane, self.offset_m[rows]).round(DECIMALS + 1),
            speed_mps=self.speed_mps[rows].round(DECIMALS),
            length_m=self.length_m[vehicle],
            width_m=self.width_m[vehicle],
            from_ramp=pd.Series(evidence).groupby(vehicle).ffill().to_numpy() == 1,
            is_cav=None if self.is_cav is None else self.is_cav[vehicle],
        )
        return resample(samples, site.layout, self.period_s)
