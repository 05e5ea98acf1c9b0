"""Settings of a road and its traffic. The defaults are Table 1 of the RO-HCLD paper."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from sumo_networks.settings import Model, Names

DEFAULT_DURATION_S = 1800.0
MAX_DURATION_S = 86_400.0


class Road(Model):
    """The built-in road: a straight freeway with one parallel on-ramp on its right."""

    lanes: int = Field(3, ge=1, le=8)
    lane_width_m: float = Field(3.75, ge=2.5, le=5)
    upstream_m: float = Field(900, ge=100, le=10_000)
    acceleration_lane_m: float = Field(320, ge=30, le=1500)
    downstream_m: float = Field(780, ge=100, le=10_000)
    ramp_m: float = Field(250, ge=50, le=2000)
    ramp_angle_deg: float = Field(5, ge=1, le=45)
    speed_limit_kmh: float = Field(120, ge=50, le=200)
    ramp_speed_limit_kmh: float = Field(60, ge=20, le=200)


class Driver(Model):
    """One kind of vehicle on the built-in road; the defaults are a human driver's."""

    model: Literal["Krauss", "IDM", "EIDM", "W99", "ACC"] = "Krauss"
    headway_s: float = Field(2.0, ge=0.5, le=5)
    min_gap_m: float = Field(2.5, ge=0.5, le=10)
    max_accel_mps2: float = Field(2.5, ge=0.5, le=6)
    max_decel_mps2: float = Field(4.5, ge=2, le=9)
    sigma: float = Field(0.5, ge=0, le=1)
    speed_deviation: float = Field(0.1, ge=0, le=0.25)
    length_m: float = Field(4.5, ge=2, le=25)
    width_m: float = Field(1.8, ge=0.5, le=2.6)


class AutomatedDriver(Driver):
    headway_s: float = Field(1.5, ge=0.5, le=5)
    min_gap_m: float = Field(1.5, ge=0.5, le=10)
    max_accel_mps2: float = Field(3.0, ge=0.5, le=6)
    max_decel_mps2: float = Field(3.5, ge=2, le=9)
    sigma: float = Field(0.0, ge=0, le=1)
    speed_deviation: float = Field(0.05, ge=0, le=0.25)


class Traffic(Model):
    """Demand and fleet. A user's own scenario takes only `cav_share` or `cav_types` from here."""

    cav_share: float = Field(0.5, ge=0, le=1)
    cav_types: Names = ()
    ramp_cav_share: float | None = Field(None, ge=0, le=1)
    vc: float = Field(0.55, gt=0, le=2)
    lane_capacity_vph: float = Field(1600, ge=500, le=3000)
    ramp_share: float = Field(0.15, ge=0, le=0.6)
    entry_speed_kmh: float = Field(100, ge=0, le=200)
    ramp_entry_speed_kmh: float = Field(55, ge=0, le=200)
    hdv: Driver = Driver()
    cav: AutomatedDriver = AutomatedDriver()


class SiteChoice(Model):
    """Which on-ramps to use, each named by the edge on which it reaches the mainline."""

    only: Names = ()
    exclude: Names = ()
    declare: Names = ()


class Scenario(Model):
    """The built-in road, or the user's own when `sumocfg` is set."""

    sumocfg: Path | None = None
    duration_s: float | None = Field(None, ge=1, le=MAX_DURATION_S)
    warmup_s: float = Field(150, ge=0, le=MAX_DURATION_S)
    road: Road = Road()
    traffic: Traffic = Traffic()
    sites: SiteChoice = SiteChoice()
    sumo_options: dict[str, str | bool] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _refuse_settings_without_effect(self) -> Self:
        traffic = _changed("traffic", self.traffic)
        if self.sumocfg is None:
            if self.traffic.cav_types:
                raise ValueError("traffic.cav_types needs a .sumocfg; on the built-in road use traffic.cav_share")
            return self
        idle = _changed("road", self.road) + [key for key in traffic if not key.startswith("traffic.cav_")]
        if idle:
            raise ValueError(f"{idle[0]} shapes the built-in road only; a .sumocfg brings its own")
        if len(traffic) > 1:
            raise ValueError("choose CAVs by traffic.cav_share or by traffic.cav_types, not by both")
        return self


def _changed(section: str, settings: Model) -> list[str]:
    return [f"{section}.{key}" for key in settings.model_dump(exclude_defaults=True)]
