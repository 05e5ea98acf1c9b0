"""Traffic for the built-in road, drawn before the run so that every strategy meets the same vehicles."""

import xml.etree.ElementTree as ET
from dataclasses import dataclass

from sumo_networks.builtin.build import ROUTES
from sumo_networks.randomness import random_stream
from sumo_networks.scenario import Driver, Road, Traffic
from sumo_networks.xml_files import add, document, to_bytes

CAV_TYPE = "cav"
HDV_TYPE = "hdv"
MAX_DEVIATIONS = 2.0


@dataclass(frozen=True)
class Departure:
    vehicle: str
    origin: str
    time_s: float
    lane: int
    is_cav: bool
    speed_factor: float
    speed_mps: float


def draw_departures(road: Road, traffic: Traffic, duration_s: float, seed: int) -> list[Departure]:
    """Poisson arrivals in order of time. Each origin and attribute has its own random stream, so a
    higher CAV share only converts vehicles and a longer run only appends them."""
    departures = [departure for origin in ROUTES for departure in _draw_origin(origin, road, traffic, duration_s, seed)]
    return sorted(departures, key=lambda departure: departure.time_s)


def _draw_origin(origin: str, road: Road, traffic: Traffic, duration_s: float, seed: int) -> list[Departure]:
    if origin == "ramp":
        share, lanes = traffic.ramp_share, 1
        entry_kmh, limit_kmh = traffic.ramp_entry_speed_kmh, road.ramp_speed_limit_kmh
        cav_share = traffic.cav_share if traffic.ramp_cav_share is None else traffic.ramp_cav_share
    else:
        share, lanes, cav_share = 1 - traffic.ramp_share, road.lanes, traffic.cav_share
        entry_kmh, limit_kmh = traffic.entry_speed_kmh, road.speed_limit_kmh
    rate_per_s = traffic.vc * traffic.lane_capacity_vph * road.lanes * share / 3600
    headways, lane, kind, pace = (random_stream(seed, origin, name) for name in ("time", "lane", "kind", "pace"))
    departures: list[Departure] = []
    time_s = 0.0
    while rate_per_s and (time_s := time_s + headways.exponential(1 / rate_per_s)) < duration_s:
        is_cav = kind.random() < cav_share
        deviations = max(-MAX_DEVIATIONS, min(MAX_DEVIATIONS, pace.standard_normal()))
        factor = round(1 + deviations * (traffic.cav if is_cav else traffic.hdv).speed_deviation, 4)
        speed_mps = min(entry_kmh, limit_kmh * factor) / 3.6 - 0.01  # SUMO refuses an entry above the limit
        name = f"{origin}.{len(departures)}"
        departures.append(Departure(name, origin, time_s, int(lane.integers(lanes)), is_cav, factor, speed_mps))
    return departures


def route_file(traffic: Traffic, departures: list[Departure]) -> bytes:
    root = document("routes", "routes_file")
    _add_type(root, HDV_TYPE, traffic.hdv)
    _add_type(root, CAV_TYPE, traffic.cav)
    for name, edges in ROUTES.items():
        add(root, "route", id=name, edges=edges)
    for departure in departures:
        add(
            root,
            "vehicle",
            id=departure.vehicle,
            type=CAV_TYPE if departure.is_cav else HDV_TYPE,
            route=departure.origin,
            depart=f"{departure.time_s:.2f}",
            departLane=departure.lane,
            departSpeed=f"{max(0.0, departure.speed_mps):.2f}",
            speedFactor=departure.speed_factor,
        )
    return to_bytes(root)


def _add_type(root: ET.Element, name: str, driver: Driver) -> None:
    add(
        root,
        "vType",
        id=name,
        carFollowModel=driver.model,
        laneChangeModel="LC2013",
        tau=driver.headway_s,
        minGap=driver.min_gap_m,
        accel=driver.max_accel_mps2,
        decel=driver.max_decel_mps2,
        sigma=driver.sigma,
        length=driver.length_m,
        width=driver.width_m,
    )
