"""What does not change about each vehicle, read once when it appears."""

from collections.abc import Sequence

import numpy as np

from controller.sumo.connection import Sumo
from sumo_networks import MergeSite
from sumo_networks.cavs import CavRule

TRAITS = np.dtype(
    [
        ("length_m", "f8"),
        ("width_m", "f8"),
        ("headway_s", "f8"),
        ("min_gap_m", "f8"),
        ("max_accel_mps2", "f8"),
        ("max_decel_mps2", "f8"),
        ("max_speed_mps", "f8"),
        ("speed_factor", "f8"),
        ("is_cav", "?"),
    ],
    align=True,
)


class Fleet(dict[str, int]):
    """Maps a vehicle's id to its row in the arrays; an unknown id is looked up in SUMO and added."""

    def __init__(self, sumo: Sumo, sites: Sequence[MergeSite], is_cav: CavRule) -> None:
        super().__init__()
        self._sumo, self._sites, self._is_cav = sumo, sites, is_cav
        self._origin_by_route: dict[tuple[str, ...], tuple[str, list[float]]] = {}
        self.names = np.empty(0, object)
        self.traits = np.empty(0, TRAITS)
        self.exit_m = np.empty((0, len(sites)))
        self.from_ramp = np.empty((0, len(sites)), bool)
        self.top_speed_mps = np.empty(0)
        self.origins: dict[str, str] = {}  # "ramp" or "mainline", for vehicles whose route passes a site
        self.types: set[str] = set()

    def __missing__(self, name: str) -> int:
        row = self[name] = len(self)
        if row == len(self.names):
            for array in ("names", "traits", "exit_m", "from_ramp", "top_speed_mps"):
                old = getattr(self, array)
                setattr(self, array, np.concatenate([old, np.zeros((row + 256, *old.shape[1:]), old.dtype)]))
        vehicle = self._sumo.vehicle
        vehicle_type = vehicle.getTypeID(name)
        is_cav = self._is_cav(name, vehicle_type)
        getters = [vehicle.getLength, vehicle.getWidth, vehicle.getTau, vehicle.getMinGap, vehicle.getAccel]
        getters += [vehicle.getDecel, vehicle.getMaxSpeed, vehicle.getSpeedFactor]
        self.names[row] = name
        self.traits[row] = (*(get(name) for get in getters), is_cav)
        self.types.add(vehicle_type)
        origin, exits_m = self._read_route(tuple(vehicle.getRoute(name)))
        self.exit_m[row] = exits_m if is_cav else np.inf
        if origin:
            self.origins[name] = origin
        return row

    def _read_route(self, route: tuple[str, ...]) -> tuple[str, list[float]]:
        if route not in self._origin_by_route:
            ramp = any(site.name in route for site in self._sites)
            mainline = any(site.mainline_edge in route for site in self._sites)
            origin = "ramp" if ramp else "mainline" if mainline else ""
            self._origin_by_route[route] = origin, [site.exit_m(route) for site in self._sites]
        return self._origin_by_route[route]
