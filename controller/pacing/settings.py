"""Settings of pacing. None needs to be changed for a road."""

from pydantic import Field

from sumo_networks import Model


class PacingSettings(Model):
    slow_share: float = Field(0.661, ge=0.3, le=0.95)  # of the limit: a slower merge is overloaded
    gain: float = Field(0.508, ge=0, le=3)  # the budget falls by this share for a merge at a standstill
    lowest_share: float = Field(0.55, ge=0.2, le=1)  # of the capacity, however slow the merge
    headroom: float = Field(1.03, ge=0.9, le=1.5)  # over the best flow that the merge has carried at speed
    over_discharge: float = Field(1.2, ge=1, le=1.6)  # the capacity to assume before it has shown one
    least_drop: float = Field(0.05, ge=-1, le=0.5)  # without so much to win back, it lets go
    zone_m: float = Field(1800, ge=200, le=2600)
    lowest_mps: float = Field(8, ge=2, le=25)
    slack_s: float = Field(2, ge=0, le=20)
    decel_mps2: float = Field(1, ge=0.2, le=2.5)
