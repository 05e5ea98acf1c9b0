"""Studies and everything a person sees: settings, runs, the result folder, statistics, reports, the command line."""

from importlib import import_module
from typing import Any

# Imported on first use, so that `rampwise --help` need not load the numerical stack.
_HOMES = {
    "Machinery": "experiments.sweep",
    "Metric": "resilience.metrics",
    "Results": "experiments.scoring.results",
    "Settings": "experiments.planning.config",
    "Study": "experiments.planning.study",
    "load_settings": "experiments.planning.config",
    "load_study": "experiments.planning.study",
    "run_study": "experiments.sweep",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
