"""This module draws random corridors, each with one bottleneck of a random kind among other ramps and exits."""

from typing import Any

import numpy as np

from sumo_networks.builtin.random_rush_hour import EXTRA_HEADWAY_S, lane_capacity_vph
from sumo_networks.support.randomness import random_stream

DRIVERS: dict[str, dict[str, float]] = {"Krauss": {"sigma": 0.7}, "IDM": {"lc_assertive": 2}}
# The demand on each lane that leaves a bottleneck, as a multiple of a merge's capacity.
# The values were chosen, without control, so that most of the drawn corridors break down.
LOADS = {"merge": 1.02, "weave": 1.0, "exit": 0.85, "lane drop": 1.12, "closure": 1.12, "incident": 1.25}
OTHER_LOAD = 0.97  # no other stretch of the road is loaded beyond this
GAP_M = (400.0, 3000.0)
FIRST_M, LAST_M = 1500.0, 700.0  # the entry and the end of the road stay at least this far from any feature
EVENTS: dict[str, dict[str, float]] = {
    "closure": {"length_m": 400, "from_s": 300, "to_s": 1500},
    "incident": {"from_s": 600, "to_s": 1000},
}


def random_corridor(number: int) -> dict[str, Any]:
    """Draw corridor `number` as changes to the bundled rush hour: its road, its drivers and its demand."""
    rng = random_stream("corridor", number)
    cause, lanes, model = str(rng.choice(list(LOADS))), int(rng.integers(2, 6)), str(rng.choice(list(EXTRA_HEADWAY_S)))
    headway_s, truck_share = round(rng.uniform(1.0, 1.5), 2), float(rng.choice([0, 0, 0.04, 0.08]))
    lane_vph = lane_capacity_vph(model, headway_s, truck_share)
    kinds = [str(kind) for kind in rng.choice(["on", "off"], rng.integers(1, 3))]
    kinds.insert(rng.integers(1, len(kinds) + 1) if rng.random() < 0.7 else 0, cause)
    sections: list[dict[str, Any]] = [{"length_m": round(rng.uniform(FIRST_M, GAP_M[1]))}]
    loads: list[float] = []
    flow, open_lanes, cause_m = 1.0, lanes, 0.0  # the flow is a multiple of the demand at the entry
    for place, kind in enumerate(kinds):
        section = _section(kind, open_lanes, flow, rng)
        cause_m = sum(own["length_m"] for own in sections) if kind == cause else cause_m
        flow += section.get("share", 0)
        is_narrow = kind in ("lane drop", *EVENTS)
        loads.append(flow / (open_lanes - is_narrow) / LOADS.get(kind, OTHER_LOAD))
        flow, open_lanes = flow * (1 - section.get("exit_share", 0)), section.get("lanes", open_lanes)
        gap_m = np.exp(rng.uniform(*np.log(GAP_M))) if place + 1 < len(kinds) else LAST_M
        sections += [section, {"length_m": round(gap_m)}]
    entry_vph = lane_vph * rng.uniform(1.0, 1.05) / max(*loads, 1 / lanes / OTHER_LOAD)
    ramps = [place for place, section in enumerate(sections) if "share" in section]
    first_share = sections[ramps[0]]["share"] if ramps else 0.0  # `vc` counts the first on-ramp's traffic too
    for place in ramps:
        sections[place]["share"] = round(sections[place]["share"] / (1 + first_share), 4)
    nose_m = sum(own["length_m"] for own in sections[: ramps[0]]) if ramps else 0
    driver = {"model": model, "headway_s": headway_s, "max_accel_mps2": round(rng.uniform(1.3, 1.8), 2)}
    return {
        "road": {"lanes": lanes, "speed_limit_kmh": int(rng.choice([100, 110, 120])), "sections": sections},
        "events": [{"kind": cause, "at_m": cause_m - nose_m, **EVENTS[cause]}] if cause in EVENTS else [],
        "traffic": {
            "lane_capacity_vph": round(entry_vph * (1 + first_share) / lanes),
            "truck_share": truck_share,
            "hdv": driver | DRIVERS.get(model, {}),
            "truck": {"model": model},
        },
    }


def _section(kind: str, lanes: int, flow: float, rng: np.random.Generator) -> dict[str, Any]:
    """Draw the section of one feature. The bottleneck's ramps are busier than the others."""
    busy, light = (round(rng.uniform(*shares) / lanes, 3) for shares in ((0.35, 0.5), (0.12, 0.3)))
    length_m = round(rng.uniform(180, 330))
    sections: dict[str, dict[str, Any]] = {
        "on": {"kind": "on", "share": flow * light},
        "off": {"kind": "off", "exit_share": light},
        "merge": {"kind": "on", "share": flow * busy},
        "weave": {"kind": "weave", "length_m": length_m + 200, "share": flow * busy, "exit_share": 0.8 * busy},
        "exit": {"kind": "off", "exit_share": round(0.75 / lanes, 3), "ramp_speed_limit_kmh": 20},
        "lane drop": {"lanes": lanes - 1},
    }
    return {"length_m": length_m} | sections.get(kind, {"length_m": 400})
