"""This module draws random rush-hour scenarios, to test a strategy on roads that it was not tuned for."""

from typing import Any

from sumo_networks.support.randomness import random_stream

# At the merge's capacity, the mean headway in a lane exceeds the drivers' desired time gap by this much.
# The values were chosen so that most of the drawn scenarios break down.
EXTRA_HEADWAY_S = {"EIDM": 0.63, "Krauss": 0.52, "IDM": 0.8, "W99": 0.6}
TRUCK_COST = 0.6  # the share of capacity lost, per share of trucks


def lane_capacity_vph(model: str, headway_s: float, truck_share: float) -> float:
    """Estimate the flow per lane at which a merge breaks down, for these drivers and this share of trucks."""
    return 3600 / (headway_s + EXTRA_HEADWAY_S[model]) * (1 - TRUCK_COST * truck_share)


def random_rush_hour(number: int) -> dict[str, Any]:
    """Draw scenario `number` as changes to the bundled rush hour: lanes, lengths, limits, drivers, trucks, demand."""
    rng = random_stream("rush hour", number)
    lanes, model = int(rng.choice([2, 2, 3])), str(rng.choice(["EIDM", "EIDM", "Krauss"]))
    headway_s, truck_share = round(rng.uniform(1.0, 1.4), 2), float(rng.choice([0, 0, 0.04, 0.08]))
    capacity_vph = lane_capacity_vph(model, headway_s, truck_share)
    return {
        "road": {
            "lanes": lanes,
            "upstream_m": round(rng.uniform(1800, 3000)),
            "acceleration_lane_m": round(rng.uniform(180, 330)),
            "speed_limit_kmh": int(rng.choice([100, 110, 120])),
            "ramp_speed_limit_kmh": int(rng.choice([70, 80, 90])),
        },
        "traffic": {
            "lane_capacity_vph": round(capacity_vph * rng.uniform(0.99, 1.04)),
            "ramp_share": round(rng.uniform(0.3, 0.45) / lanes, 3),
            "truck_share": truck_share,
            "hdv": {
                "model": model,
                "headway_s": headway_s,
                "max_accel_mps2": round(rng.uniform(1.3, 1.8), 2),
                **({"sigma": 0.7} if model == "Krauss" else {}),
            },
            "truck": {"model": model},
        },
    }
