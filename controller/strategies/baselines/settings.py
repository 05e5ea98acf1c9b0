"""Defines the baselines' settings apart from their code, so that no run's key depends on another strategy's code."""

from pydantic import Field

from sumo_networks import Model


class MatchingSettings(Model):
    """Sets how closely a ramp CAV must match the target lane's speed, and how far it is held in its lane."""

    tolerance_mps: float = Field(2.0, ge=0, le=20)
    hold_share: float = Field(0.375, ge=0, le=0.8)  # SUMO drives beyond this share of the acceleration lane


class FifoSettings(Model):
    """Sets the control zone, the merge point and the slowdown of first-in-first-out platooning."""

    zone_s: float = Field(18.0, ge=3, le=40)
    merge_share: float = Field(0.375, ge=0, le=0.8)  # the merge point, as a share of the acceleration lane
    gain_per_s: float = Field(0.25, gt=0, le=2)
    max_decel_mps2: float = Field(1.5, gt=0, le=4.5)
    lowest_share: float = Field(0.6, ge=0.1, le=1)  # lowest cap, as a share of free speed, so that no CAV stops


class OptimalFifoSettings(Model):
    """Sets the control zone, the headway and the merge speed of the energy-optimal merge."""

    zone_m: float = Field(355, ge=50, le=900)
    headway_s: float = Field(1.91, ge=0.3, le=4)
    merge_speed_share: float = Field(0.609, ge=0.2, le=1.2)  # speed at the merge, as a share of the limit
    max_decel_mps2: float = Field(2.0, gt=0, le=4.5)


class AlineaSettings(Model):
    """Sets ALINEA's set point, gain, control period and range of metering rates."""

    occupancy_percent: float | None = Field(None, gt=0, le=60)  # the set point; by default it is found for the site
    critical_share: float = Field(0.806, ge=0.3, le=2)  # a found set point, as a share of the critical occupancy
    gain_vph: float = Field(75.9, gt=0, le=1000)  # K_R, per percent of occupancy
    period_s: float = Field(31.9, ge=5, le=300)
    min_rate_vph: float = Field(202.0, ge=60, le=900)
    max_rate_vph: float = Field(1800.0, ge=900, le=3600)
    queue_override: bool = True


class HeroSettings(AlineaSettings):
    """Extends ALINEA's settings with HERO's coordination of ramp queues."""

    critical_share: float = Field(0.871, ge=0.3, le=2)
    gain_vph: float = Field(63.1, gt=0, le=1000)
    period_s: float = Field(16.5, ge=5, le=300)
    min_rate_vph: float = Field(205.0, ge=60, le=900)
    # A ramp becomes a master when its queue fills this share of its storage, and stops being one at half of that.
    activation: float = Field(0.816, gt=0, le=1)
    queue_gain: float = Field(0.1, gt=0, le=1)  # the share of a missing queue that a slave builds in one period


class VslSettings(Model):
    """Sets the set point, the gains and the signed stretch of variable speed limit control."""

    critical_share: float = Field(1.48, ge=0.3, le=2)  # the set point, as a share of the critical occupancy
    proportional_vphpl: float = Field(94.1, ge=0, le=500)  # change of target flow per percent of occupancy
    integral_vphpl: float = Field(20.0, ge=0, le=500)
    limit_gain: float = Field(0.000456, gt=0, le=0.01)  # change of the limit's share per veh/h/lane of error
    period_s: float = Field(13.3, ge=5, le=300)
    signed_m: float = Field(600.0, ge=100, le=2500)  # length of the stretch under the speed limit
    acceleration_m: float = Field(422.0, ge=0, le=1000)  # distance from that stretch to the merge


class AdaptiveAccSettings(Model):
    """Sets where traffic-adaptive cruise control shortens a CAV's headway, and by how much."""

    # These are the paper's multiples of the usual headway. They describe the vehicle, so they are not tuned.
    bottleneck_share: float = Field(0.7, ge=0.3, le=1)
    leaving_share: float = Field(0.5, ge=0.3, le=1)
    before_m: float = Field(319.0, ge=0, le=3000)  # a bottleneck starts this far before a ramp's nose or a lane's end
    after_m: float = Field(410.0, ge=0, le=3000)  # it ends this far past that place
    leaving_kmh: float = Field(2.96, gt=0, le=50)  # a CAV is leaving a jam when it is this far above its mean speed
