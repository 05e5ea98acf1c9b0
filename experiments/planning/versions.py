"""The versions on which every run depends. A strategy's own code is in its spec."""

from functools import cache
from importlib.metadata import version

from resilience import traffic
from sumo_networks.sources import code_digest

RUN_MODULE = "experiments.running.run"


@cache
def versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("rampwise", "numpy", "numba", "pymoo")}
    return {**packages, "sumo": version("eclipse-sumo"), "code": code_digest(RUN_MODULE, *traffic.MODULES)}
