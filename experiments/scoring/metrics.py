"""The metrics on which strategies are compared, and how each is shown."""

import math
from typing import NamedTuple


class Metric(NamedTuple):
    label: str
    decimals: int
    higher_is_better: bool

    def text(self, value: float, signed: bool = False) -> str:
        if value is None or math.isnan(value):
            return "none"
        return format(value, f"{'+' if signed else ''}z.{self.decimals}f")


PRIMARY = "coupled"
METRICS = {
    "coupled": Metric("Coupled resilience", 4, True),
    "system_safety": Metric("System safety", 4, True),
    "system_efficiency": Metric("System efficiency", 4, True),
    "individual_safety": Metric("Individual safety", 4, True),
    "individual_efficiency": Metric("Individual efficiency", 4, True),
    "throughput_vph": Metric("Throughput (veh/h)", 1, True),
    "mainline_delay_s": Metric("Mainline delay (s)", 2, False),
    "ramp_delay_s": Metric("Ramp delay (s)", 2, False),
    "unsafe_share": Metric("Unsafe share", 4, False),
    "low_ttc_share": Metric("Share under 3 s TTC", 6, False),
    "hard_brakes": Metric("Hard brakes", 1, False),
    "stuck": Metric("Stuck vehicles", 2, False),
    "collisions": Metric("Collisions", 2, False),
}
# The index can be gamed, so these are shown wherever it is.
BESIDE_THE_INDEX = ("mainline_delay_s", "ramp_delay_s", "throughput_vph", "stuck", "collisions")
