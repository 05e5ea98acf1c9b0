"""What a merge can carry, learned from its traffic. Flows are in vehicles per second, over all its lanes."""

from collections import deque
from itertools import islice

from controller.pacing.settings import PacingSettings

USUAL_DISCHARGE_VPHPL = 1830.0  # of a freeway queue; it counts as three minutes of evidence
PRIOR_S = 180.0
DISCHARGE_MEMORY_S = 600.0
JAMMED_SHARE = 0.4  # of the limit: a slower merge is discharging a queue
FLOWING_SHARE = 0.68  # of the limit: a flow at this speed or more is carried at speed
SPEED_MEMORY_S = 5.0
BURST_S, SUSTAINED_S = 60, 180
TRIAL_S = 300  # of holding traffic back, by which it must have paid
REST_S = 1800.0  # after a failed trial, unless the queue turns out to pass even less


class Budget:
    def __init__(self, lanes: int, speed_limit_mps: float, settings: PacingSettings) -> None:
        self._settings, self._limit_mps = settings, speed_limit_mps
        self._usual = lanes * USUAL_DISCHARGE_VPHPL / 3600
        self.discharge, self._evidence_s = self._usual, PRIOR_S
        self._best_burst = self._best_sustained = 0.0  # at speed
        self._seconds: deque[tuple[float, float, float]] = deque(maxlen=SUSTAINED_S)  # passed, seen, their speeds
        self._seen = self._speeds_mps = 0.0
        self._was_overloaded = False
        self._held: deque[float] = deque(maxlen=TRIAL_S)  # who passed, in each second of holding back
        self._rest_s = self._failed_flow = 0.0

    @property
    def speed_mps(self) -> float:
        return self._speeds_mps / self._seen if self._seen > 1e-3 else self._limit_mps

    @property
    def overload(self) -> float:
        """0 at the slow speed and above, 1 at a standstill."""
        return max(0.0, 1 - self.speed_mps / self._slow_mps)

    @property
    def capacity(self) -> float:
        assumed = self._settings.over_discharge * min(self.discharge, self._usual)
        return max(assumed, self._settings.headroom * self._best_sustained)

    @property
    def flow(self) -> float | None:
        """What to let through now; None while there is nothing to win."""
        has_drop = self._best_burst > (1 + self._settings.least_drop) * self.discharge
        has_failed = self._rest_s > 0 and self._failed_flow < self.discharge
        if not (self._was_overloaded and has_drop) or has_failed:
            return None
        return self.capacity * max(self._settings.lowest_share, 1 - self._settings.gain * self.overload)

    @property
    def _slow_mps(self) -> float:
        return self._settings.slow_share * self._limit_mps

    def observe(self, elapsed_s: float, passed: float, seen: float, speeds_mps: float, is_holding: bool) -> None:
        """`passed` the merge since the last call; `seen` on it now, and the sum of their speeds."""
        weight = min(1.0, elapsed_s / SPEED_MEMORY_S)
        self._seen += weight * (seen - self._seen)
        self._speeds_mps += weight * (speeds_mps - self._speeds_mps)
        self._was_overloaded |= self.overload > 0
        self._seconds.append((passed / elapsed_s, seen, speeds_mps))
        self._best_burst = max(self._best_burst, self._flow_at_speed(BURST_S))
        self._best_sustained = max(self._best_sustained, self._flow_at_speed(SUSTAINED_S))
        if self.speed_mps < JAMMED_SHARE * self._limit_mps and not is_holding:  # a starved merge shows too little
            self._evidence_s = min(DISCHARGE_MEMORY_S, self._evidence_s + elapsed_s)
            self.discharge += (passed - self.discharge * elapsed_s) / self._evidence_s
        self._judge(elapsed_s, passed, is_holding)

    def _flow_at_speed(self, seconds: int) -> float:
        if len(self._seconds) < seconds:
            return 0.0
        flow, seen, speeds_mps = map(sum, zip(*islice(reversed(self._seconds), seconds), strict=True))
        return flow / seconds if speeds_mps >= FLOWING_SHARE * self._limit_mps * seen else 0.0

    def _judge(self, elapsed_s: float, passed: float, is_holding: bool) -> None:
        """Holding traffic back must pass more of it than a queue would."""
        self._rest_s -= elapsed_s
        if not is_holding:
            self._held.clear()
            return
        self._held.append(passed / elapsed_s)
        if len(self._held) == TRIAL_S and sum(self._held) < TRIAL_S * self.discharge:
            self._rest_s, self._failed_flow = REST_S, sum(self._held) / TRIAL_S
