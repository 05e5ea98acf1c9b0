"""Demand over time at each entry of the built-in road."""

from dataclasses import dataclass

import numpy as np

from sumo_networks.builtin.build import on_ramps, sections
from sumo_networks.builtin.counts import read_counts
from sumo_networks.numerics import Floats
from sumo_networks.scenario import Road, Traffic


@dataclass(frozen=True)
class Rates:
    """Linear between the times given, and level beyond them."""

    times_s: Floats
    flows_vph: dict[str, Floats]  # by origin: "mainline", or an on-ramp
    counted_s: float = 0.0  # how long the counts last, if it comes from counts

    def expected(self, origin: str, end_s: float) -> tuple[Floats, Floats]:
        """Each whole second up to `end_s`, and the vehicles expected by then."""
        seconds = np.arange(np.ceil(end_s) + 1)
        flows_vph = np.interp(seconds[1:] - 0.5, self.times_s, self.flows_vph[origin])
        return seconds, np.concatenate([[0], np.cumsum(flows_vph)]) / 3600


def demand_rates(road: Road, traffic: Traffic) -> Rates:
    if traffic.counts:
        edges_s, flows_vph = read_counts(traffic.counts, ["mainline", *on_ramps(road)])
        steps = {origin: np.append(np.repeat(flows, 2), 0) for origin, flows in flows_vph.items()}
        return Rates(np.repeat(edges_s, 2)[1:], steps, float(edges_s[-1]))
    shares = {section.ramp: section.share for section in sections(road) if section.kind == "on"}
    shares = {"mainline": 1 - traffic.ramp_share, **shares, "ramp": traffic.ramp_share}
    times_s, factors = np.array(traffic.profile or [(0.0, 1.0)]).T
    total_vph = traffic.vc * traffic.lane_capacity_vph * road.lanes
    return Rates(times_s, {origin: total_vph * share * factors for origin, share in shares.items()})
