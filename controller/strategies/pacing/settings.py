"""Defines the settings of pacing. None needs to be adapted to a particular road."""

from pydantic import Field

from sumo_networks import Model


class PacingSettings(Model):
    """Sets the flow budget of pacing, and the limits of its speed caps."""

    headroom: float = Field(1.14, ge=0.9, le=1.5)  # the budget, as a multiple of the loaded bottleneck's flow
    slow_share: float = Field(0.6, ge=0.3, le=0.95)  # a lane below this share of the limit is overloaded
    # A vehicle may leave this much of its wait for the bottleneck itself, in the slow lane and in the farthest lane.
    target_lane_wait_s: float = Field(2.5, ge=0, le=60)
    far_lane_wait_s: float = Field(36, ge=0, le=60)
    clearing_s: float = Field(26, ge=0, le=120)  # a lane is held this much longer if it stands still at the bottleneck
    recovery_s: float = Field(40, ge=0, le=300)  # all lanes are held this much longer if a merge keeps standing
    storage_s_per_km: float = Field(20, ge=0, le=300)  # the wait that a stretch takes before the one upstream is used
    patience_s: float = Field(600, ge=10, le=3600)  # pacing lets go this long after the last sign of a breakdown
    zone_m: float = Field(2400, ge=200, le=2800)  # length of road over which CAVs are capped
    lowest_mps: float = Field(3, ge=2, le=25)  # the lowest cap; only one below the speed in a queue can clear it
    decel_mps2: float = Field(1.2, ge=0.2, le=2.5)  # the hardest braking that a cap asks for
