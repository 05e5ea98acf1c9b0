"""The plain table: time, vehicle, x, y, speed, length, width; optionally from_ramp and is_cav."""

from pathlib import Path

import numpy as np
import pandas as pd

from resilience.tracks import Samples, Tracks, resample
from sumo_networks import InputError, Layout
from sumo_networks.numerics import Bools
from sumo_networks.settings import read_yaml, validated
from sumo_networks.tables import Table, column_key

COLUMNS = ("time", "vehicle", "x", "y", "speed", "length", "width")
FLAGS = {"1": True, "1.0": True, "true": True, "yes": True, "0": False, "0.0": False, "false": False, "no": False}
MAX_SPEED_MPS = 100.0
SPEED_MISMATCH = 1.5  # less than the factor between any two units of speed
MOVING_MPS = 2.0


def read_layout(path: Path) -> Layout:
    return validated(Layout, read_yaml(path), str(path))


def plain_tracks(
    table: Table, layout: Layout, period_s: tuple[float, float] | None = None, *, from_sumo: bool = False
) -> Tracks:
    """`from_sumo` marks a stored run: it may be empty, and its names may differ by letter case alone."""
    table.require(COLUMNS)
    if table.rows.empty and not from_sumo:
        raise InputError(f"{table.source} has no rows")
    vehicle, names = pd.factorize(table.text("vehicle"), sort=True)
    if not from_sumo:
        folded = names.str.normalize("NFKC").str.casefold().str.rstrip(".")
        table.refuse(
            "vehicle", folded.duplicated()[vehicle], "is also written in another case or form; use one spelling"
        )
    time_s, x_m, y_m, speed_mps, length_m, width_m = (table.numbers(name) for name in COLUMNS if name != "vehicle")
    table.refuse("speed", (speed_mps < -1) | (speed_mps > MAX_SPEED_MPS), "is no speed in m/s")
    table.refuse("length", (length_m <= 0) | (length_m > 60), "is no vehicle length in m")
    table.refuse("width", (width_m <= 0) | (width_m > layout.lane_width_m + 1), "is no vehicle width in m")
    own_widths_m = width_m[vehicle == vehicle[-1]] if len(vehicle) else width_m
    if len(own_widths_m) > 2 and own_widths_m[-1] != own_widths_m[-2] and np.ptp(own_widths_m[:-1]) == 0:
        raise InputError(f"{table.source} seems cut short: the width in its last line is not that vehicle's")
    y_m = (y_m - layout.target_lane_y_m) * (1 if layout.ramp_side == "right" else -1)
    flags = (_flag(table, "from_ramp"), _flag(table, "is_cav"))
    samples = Samples(
        np.asarray(names, object), vehicle, time_s, x_m, y_m, np.maximum(speed_mps, 0), length_m, width_m, *flags
    )
    check_motion(table, samples, "time")
    return resample(samples, layout, period_s)


def check_motion(table: Table, samples: Samples, time_column: str) -> None:
    """Refuse a vehicle in two places at once, and positions that do not advance at the stated speed."""
    order = np.lexsort((samples.time_s, samples.vehicle))
    same_vehicle = np.diff(samples.vehicle[order]) == 0
    elapsed_s, moved_m = np.diff(samples.time_s[order]), np.diff(samples.x_m[order])
    repeated = np.zeros(len(order), bool)
    repeated[order[1:]] = same_vehicle & (elapsed_s == 0) & ((moved_m != 0) | (np.diff(samples.y_m[order]) != 0))
    table.refuse(time_column, repeated, "gives this vehicle a second position")
    speed_mps = samples.speed_mps[order[1:]]
    driving = same_vehicle & (elapsed_s > 0) & (speed_mps > MOVING_MPS)
    if driving.any():
        ratio = np.median(moved_m[driving] / elapsed_s[driving] / speed_mps[driving])
        if not 1 / SPEED_MISMATCH < ratio < SPEED_MISMATCH:
            raise InputError(
                f"{table.source}: positions advance at {ratio:.3g} times the stated speed; "
                "check the units (s, m, m/s), and that x grows in the direction of travel"
            )


def _flag(table: Table, name: str) -> Bools | None:
    if column_key(name) not in table.rows:
        return None
    if pd.api.types.is_bool_dtype(values := table.rows[column_key(name)]) and not values.isna().any():
        return values.to_numpy(bool)
    flags = table.text(name).str.lower().map(FLAGS)
    table.refuse(name, flags.isna(), "must be 0 or 1")
    return flags.to_numpy(bool)
