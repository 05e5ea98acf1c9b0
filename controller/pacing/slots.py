"""How long each approaching vehicle would wait at a merge that passes one vehicle per headway."""

import numpy as np

from sumo_networks.numerics import Floats, compiled


@compiled
def waits(arrivals: Floats, headway: float) -> Floats:
    """Each gets a slot a headway after the one before it, and not before its own arrival. Times count from now."""
    waited, slot = np.empty(len(arrivals)), 0.0
    for vehicle in np.argsort(arrivals):
        slot = max(slot + headway, arrivals[vehicle])
        waited[vehicle] = slot - arrivals[vehicle]
    return waited
