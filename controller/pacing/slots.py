"""A time slot at the gate for every approaching vehicle."""

import numpy as np

from sumo_networks.numerics import Floats, compiled


@compiled
def slot_times(earliest: Floats, last_slot: float, headway: float) -> Floats:
    """Seconds from now, nearest vehicle first: each a headway after the one before, and not before its `earliest`."""
    slots = np.empty(len(earliest))
    for place, time in enumerate(earliest):
        slots[place] = last_slot = max(last_slot + headway, time)
    return slots
