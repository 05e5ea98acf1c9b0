"""Time loss of vehicles that have been under a speed cap.

SUMO books 1 - speed / top speed per second as lost, and takes a cap for the top speed, even while the
vehicle recovers from it. A cap would so hide the delay it causes. From a vehicle's first cap until it
leaves the sites, the same sum is kept here against its own desired speed.
"""

from controller.sumo.connection import Sumo
from controller.sumo.observer import Observer, Snapshot
from resilience.delay import OwnLoss


class Ledger:
    def __init__(self, sumo: Sumo, observer: Observer) -> None:
        self._sumo, self._observer = sumo, observer
        self._open: dict[int, float] = {}  # by row of the fleet
        self._closed: dict[str, OwnLoss] = {}
        self._last_s: dict[int, float] = {}

    @property
    def losses(self) -> dict[str, OwnLoss]:
        names = self._observer.fleet.names
        return self._closed | {names[row]: OwnLoss(loss_s, True) for row, loss_s in self._open.items()}

    def open(self, name: str) -> None:
        row = self._observer.fleet[name]
        if row not in self._open:
            earlier_s = self._closed.pop(name).seconds if name in self._closed else 0.0
            self._open[row] = earlier_s + self._sumo.vehicle.getTimeLoss(name)

    def book(self, now: Snapshot) -> None:
        """Add the control step that has just passed, and hand back to SUMO the vehicles that have left."""
        observer, traits = self._observer, self._observer.fleet.traits
        for row in list(self._open):
            if (at := now.rows.get(row)) is None:
                name = observer.fleet.names[row]
                self._closed[name] = OwnLoss(self._open.pop(row) - self._sumo.vehicle.getTimeLoss(name), False)
                self._last_s.pop(row, None)
                continue
            allowed_mps = traits["speed_factor"].item(row) * observer.speed_limit_mps[now.lane.item(at)]
            desired_mps = min(traits["max_speed_mps"].item(row), allowed_mps)
            self._last_s[row] = observer.physics.interval_s * (1 - now.speed_mps.item(at) / desired_mps)
            self._open[row] += self._last_s[row]

    def arrive(self, name: str) -> None:
        """Its last step is not observed, and is taken to be like the one before."""
        row = self._observer.fleet[name]
        if row in self._open:
            self._closed[name] = OwnLoss(self._open.pop(row) + self._last_s.get(row, 0.0), True)
