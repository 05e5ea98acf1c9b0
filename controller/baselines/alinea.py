"""ALINEA ramp metering with queue override: the one strategy that acts on humans, through the ramp's signal."""

from statistics import fmean

import numpy as np
from pydantic import Field

from controller.frame import Frame
from controller.strategy import Decision, Signal, Strategy
from sumo_networks import MergeSite, Model

DETECTOR_M = 100.0  # the stretch over which occupancy is taken; it ends where the acceleration lane does
QUEUED_MPS = 3.0
QUEUE_DETECTOR_SHARE = 0.5  # of the storage before the signal


class AlineaSettings(Model):
    occupancy_percent: float = Field(10.0, gt=0, le=60)  # the set point, just under that at capacity
    gain_vph: float = Field(70.0, gt=0, le=1000)  # K_R, per percent of occupancy
    period_s: float = Field(30.0, ge=5, le=300)
    min_rate_vph: float = Field(240.0, ge=60, le=900)
    max_rate_vph: float = Field(1800.0, ge=900, le=3600)
    queue_override: bool = True


def next_rate_vph(rate_vph: float, occupancy_percent: float, settings: AlineaSettings) -> float:
    """r(k) = r(k - 1) + K_R (set point - occupancy), kept within its limits so that it cannot wind up."""
    rate_vph += settings.gain_vph * (settings.occupancy_percent - occupancy_percent)
    return min(settings.max_rate_vph, max(settings.min_rate_vph, rate_vph))


class Alinea(Strategy):
    """One car per green. At the highest rate, and while the queue is too long, the light rests on green."""

    section = "alinea"
    Parameters = AlineaSettings
    needs_signal = True

    def __init__(self, site: MergeSite, parameters: AlineaSettings, rng: np.random.Generator) -> None:
        super().__init__(site, parameters, rng)
        self._rate_vph = parameters.max_rate_vph
        self._occupancies: list[float] = []
        self._credit = 1.0  # vehicles that may pass
        self._waiting: set[str] = set()

    def step(self, frame: Frame) -> Decision:
        site, settings = self.site, self.parameters
        if site.signal is None:
            return Decision()
        on_detector = (frame.lane >= 0) & (frame.x_m <= site.merge_end_m) & (frame.x_m > site.merge_end_m - DETECTOR_M)
        self._occupancies.append(100 * frame.length_m[on_detector].sum() / (DETECTOR_M * site.lanes))
        before_line = frame.from_ramp & (frame.front_m <= site.signal.x_m + 1e-3)
        entry_m = min(place.start_m for place in site.places.values() if place.on_ramp)
        far_back = frame.x_m < site.signal.x_m - QUEUE_DETECTOR_SHARE * (site.signal.x_m - entry_m)
        override = settings.queue_override and bool((before_line & far_back & (frame.speed_mps < QUEUED_MPS)).any())
        trace = []
        if len(self._occupancies) * frame.physics.interval_s >= settings.period_s:
            occupancy, self._occupancies = fmean(self._occupancies), []
            self._rate_vph = next_rate_vph(self._rate_vph, occupancy, settings)
            trace.append({"kind": "metering", "occupancy_percent": occupancy, "rate_vph": self._rate_vph})
        passed = len(self._waiting.intersection(frame.ids[~before_line]))
        self._waiting = set(frame.ids[before_line])
        # Up to two are saved up, or the time a car takes to move off would be lost from every cycle.
        self._credit = min(2.0, self._credit + self._rate_vph / 3600 * frame.physics.interval_s) - passed
        if override or self._rate_vph >= settings.max_rate_vph:
            self._credit = 1.0
        return Decision(trace=trace, signal=Signal(self._credit >= 1, frame.time_s + 4 * frame.physics.interval_s))
