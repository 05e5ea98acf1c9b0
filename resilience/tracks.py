"""Trajectories at one site, on the 0.5 s grid on which everything is scored."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sumo_networks import InputError, Layout
from sumo_networks.numerics import Bools, Floats, Ints, Records, compiled
from sumo_networks.ramps.site import LINE_TOLERANCE_M, lane_of

BODY = np.dtype(
    [
        ("x", "f8"),  # center, m
        ("y", "f8"),
        ("speed", "f8"),  # m/s
        ("lateral_speed", "f8"),
        ("length", "f8"),
        ("width", "f8"),
        ("from_ramp", "?"),
        ("on_ramp", "?"),  # still on the ramp's own road, which mainline traffic cannot touch
    ],
    align=True,
)
STEP_S = 0.5
MAX_GRID_ROWS = 100_000_000
MIN_LATERAL_MPS = 0.2  # slower drift is noise, not a lane change
BREAK_S = 5.0  # a longer absence starts a new track
BREAK_BACK_M = 50.0  # and so does a jump back, as on a ring road


@dataclass(frozen=True)
class Samples:
    """Raw observations in any order and at any rate. All arrays have one entry per row, but `names`."""

    names: NDArray[np.object_]  # (vehicles,)
    vehicle: Ints  # index into names
    time_s: Floats
    x_m: Floats  # body center along the road
    y_m: Floats  # body center across it: 0 in the target lane, positive away from the ramp
    speed_mps: Floats
    length_m: Floats
    width_m: Floats
    from_ramp: Bools | None = None  # None: judged from where each vehicle is first seen
    is_cav: Bools | None = None  # None: unknown


@dataclass(frozen=True)
class Tracks:
    """One row per track and grid time, sorted by track and then time. A track is one vehicle's visit."""

    layout: Layout
    first_step: int  # the recording covers these grid times, vehicles or none
    last_step: int
    names: NDArray[np.object_]  # (tracks,)
    is_cav: Bools | None  # (tracks,)
    first_row: Ints  # (tracks + 1,)
    track: Ints  # (rows,)
    step: Ints  # (rows,), time / STEP_S
    bodies: Records  # (rows,) of BODY

    @cached_property
    def lane(self) -> Ints:
        """Each row's physical lane, by its center."""
        return lane_of(self.bodies["y"], self.layout.lane_width_m).astype(np.int64)

    @cached_property
    def acceleration_mps2(self) -> Floats:
        return _rate(self.bodies["speed"], self.first_row)

    @cached_property
    def order(self) -> Ints:
        """The rows by time, and along the road within one time."""
        x = self.bodies["x"] - self.bodies["x"].min(initial=0)
        return np.argsort((self.step - self.first_step) * (x.max(initial=0) + 1) + x, kind="stable")

    @cached_property
    def _ordered_steps(self) -> Ints:
        return self.step[self.order]

    def rows_at(self, step: int) -> Ints:
        """The rows of one instant, from the rearmost vehicle forward."""
        start, end = np.searchsorted(self._ordered_steps, [step, step + 1])
        return self.order[start:end]

    def rows_of(self, tracks: Ints, steps: Ints) -> Ints:
        """Shape (tracks, steps); -1 where a vehicle is not recorded."""
        first = self.first_row[tracks, None]
        rows = first + steps - self.step[first]
        return np.where((rows >= first) & (rows < self.first_row[tracks + 1, None]), rows, -1)

    def to_table(self) -> pd.DataFrame:
        """The plain table, which `rampwise analyze` reads."""
        table = {"time": self.step * STEP_S, "vehicle": pd.Categorical(self.names).take(self.track)}
        table |= {name: self.bodies[name] for name in ("x", "y", "speed", "length", "width", "from_ramp")}
        return pd.DataFrame(table | ({} if self.is_cav is None else {"is_cav": self.is_cav[self.track]}))


def resample(samples: Samples, layout: Layout, period_s: tuple[float, float] | None = None) -> Tracks:
    """Interpolate onto the grid. `period_s` is the time that the recording covers, if more than the samples do."""
    order = np.argsort(samples.time_s, kind="stable")
    small = samples.vehicle.astype(np.min_scalar_type(len(samples.names)))  # which NumPy sorts in linear time
    order = order[np.argsort(small[order], kind="stable")]
    time_s = samples.time_s[order]
    starts = _track_starts(samples.vehicle[order], time_s, samples.x_m[order])
    ends = np.append(starts[1:], len(order))[: len(starts)]
    first_steps = _step_at_or_after(time_s[starts])
    counts = 1 - _step_at_or_after(-time_s[ends - 1]) - first_steps
    if counts.sum() > MAX_GRID_ROWS:
        raise InputError(f"the recording fills over {MAX_GRID_ROWS:,} rows at {STEP_S} s; is its time in seconds?")
    starts, ends, first_steps, counts = (values[counts > 0] for values in (starts, ends, first_steps, counts))
    first_row = np.concatenate([[0], np.cumsum(counts)])
    track = np.repeat(np.arange(len(counts)), counts)
    step = np.arange(len(track)) - first_row[track] + first_steps[track]
    bodies = np.zeros(len(track), BODY)
    values = (samples.x_m, samples.y_m, samples.speed_mps, samples.length_m, samples.width_m)
    lower = _interpolate(bodies, step, track, order, starts, ends, time_s, *(np.array(part, float) for part in values))
    lateral = _rate(bodies["y"], first_row)
    moving = np.minimum(np.abs(lateral), bodies["speed"]) >= MIN_LATERAL_MPS
    bodies["lateral_speed"] = np.where(moving, lateral, 0.0)
    edge_m = -layout.lane_width_m / 2 - LINE_TOLERANCE_M
    first_seen_outside = (samples.y_m[order[starts]] < edge_m)[track]
    bodies["from_ramp"] = first_seen_outside if samples.from_ramp is None else samples.from_ramp[lower]
    bodies["on_ramp"] = bodies["from_ramp"] & (bodies["y"] < edge_m) & (bodies["x"] < layout.merge_start_m)

    begin_s, end_s = period_s or (time_s.min(), time_s.max())
    first_step, last_step = _step_at_or_after(np.array([begin_s, -end_s])) * [1, -1]
    is_cav = None if samples.is_cav is None else samples.is_cav[order[starts]]
    names = samples.names[samples.vehicle[order[starts]]]
    return Tracks(layout, int(first_step), int(last_step), names, is_cav, first_row, track, step, bodies)


def _track_starts(vehicle: Ints, time_s: Floats, x_m: Floats) -> Ints:
    same_vehicle, pause_s = np.diff(vehicle) == 0, np.diff(time_s)
    usual_s = np.median(pause_s[same_vehicle]) if same_vehicle.any() else 0.0
    goes_on = same_vehicle & (pause_s <= max(BREAK_S, 3 * usual_s)) & (np.diff(x_m) > -BREAK_BACK_M)
    return np.flatnonzero(np.concatenate([[True], ~goes_on])[: len(vehicle)])


def _step_at_or_after(time_s: Floats) -> Ints:
    return np.ceil(time_s / STEP_S - 1e-5).astype(np.int64)


@compiled
def _interpolate(
    bodies: Records,
    step: Ints,
    track: Ints,
    order: Ints,
    starts: Ints,
    ends: Ints,
    time_s: Floats,
    x: Floats,
    y: Floats,
    speed: Floats,
    length: Floats,
    width: Floats,
) -> Ints:
    """Fill `bodies`, and return for each its track's last sample at or before its time. `time_s` is in `order`."""
    lower, at = np.empty(len(bodies), np.int64), 0
    for row, body in enumerate(bodies):
        at, last, now_s = max(at, starts[track[row]]), ends[track[row]] - 1, step[row] * STEP_S
        while at < last and time_s[at + 1] <= now_s + 1e-5:
            at += 1
        one, two, elapsed_s = order[at], order[min(at + 1, last)], now_s - time_s[at]
        weight = elapsed_s / (time_s[at + 1] - time_s[at]) if at < last and elapsed_s > 1e-5 else 0.0
        body.x, body.y = x[one] + weight * (x[two] - x[one]), y[one] + weight * (y[two] - y[one])
        body.speed = speed[one] + weight * (speed[two] - speed[one])
        body.length, body.width, lower[row] = length[one], width[one], one
    return lower


def _rate(values: Floats, first_row: Ints) -> Floats:
    """The change per second since the row before; 0 at the start of a track."""
    rate = np.diff(values, prepend=0.0) / STEP_S
    rate[first_row[:-1]] = 0.0
    return rate
