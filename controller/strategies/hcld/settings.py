"""Defines the settings of the game and the optimizer. docs/method.md gives the reason for each."""

from typing import Literal

from pydantic import Field, PositiveFloat

from resilience.settings import IndexSettings
from sumo_networks import Model

Concentration = tuple[PositiveFloat, PositiveFloat, PositiveFloat]


class PayoffSettings(Model):
    """Sets the players' payoffs and their hardest braking, in every version of the game."""

    eta: float = Field(0.6, ge=0, le=1)
    hdv_weights: Concentration = (2, 2, 2)
    cav_weights: Concentration = (2, 5, 1)
    min_accel_mps2: float = Field(-2.0, ge=-4.5, lt=0)


class GameSettings(PayoffSettings):
    """Sets the lane-change game that IUO-CLD and RO-HCLD share."""

    min_merge_time_s: float = Field(1.0, ge=0.5, le=3)
    max_merge_time_s: float = Field(6.0, ge=3, le=12)
    stay_time_s: float = Field(3.0, ge=0.5, le=12)
    lane_end_field: float = Field(10.0, ge=0, le=1000)
    fallback_share: float = Field(0.375, ge=0.1, le=0.9)
    replan_after_s: float = Field(1.0, ge=0, le=5)
    gap_margin_m: float = Field(1.0, ge=0, le=20)


class HcldSettings(GameSettings):
    """Extends the game's settings with RO-HCLD's disturbance penalty and optimizer."""

    penalty: bool = True
    engine: Literal["swarm", "pymoo", "none"] = "swarm"
    particles: int = Field(30, ge=4, le=500)
    iterations: int = Field(30, ge=1, le=500)
    archive: int = Field(100, ge=2, le=1000)
    horizon_s: float = Field(20, ge=10, le=60)
    max_slowdown_mps: float = Field(8, ge=0, le=30)


class HcldParameters(HcldSettings):
    """Adds the resilience index's settings, so that the optimizer scores maneuvers as the analyzer does."""

    index: IndexSettings = IndexSettings()
