"""Settings of the resilience index."""

from typing import Literal

from pydantic import Field

from sumo_networks import Model


class IndexSettings(Model):
    mu: float = Field(0.5, ge=0, le=1)
    reaction_s: float = Field(2.0, ge=0.1, le=5)
    braking_mps2: float = Field(4.5, ge=1, le=10)
    window_s: float = Field(30, ge=4, le=120, multiple_of=1)
    scope: Literal["cohort", "area"] = "cohort"
    cohort_size: int = Field(10, ge=1, le=50)
    cohort_reach_m: float = Field(1000, ge=50, le=5000)
    area_upstream_m: float = Field(400, ge=0, le=900)
    area_downstream_m: float = Field(280, ge=0, le=780)
    min_safety_drop: float = Field(0.01, ge=0, le=1)
    min_speed_drop: float = Field(0.005, ge=0, le=1)
