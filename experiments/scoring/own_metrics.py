"""A user's own metrics. Their values stand in the manifest, so that the folder opens without their code."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from controller.own_objects import pack
from experiments.scoring.results import Results
from experiments.storage.store import Manifest
from resilience.metrics import Metric, MetricTable
from resilience.traffic import METRICS
from sumo_networks import InputError

TAKEN = ("cell", "strategy", "seed", "status", "note", "folder", "vc", "cav_share", "eta", "mu")


def declared(functions: Sequence[Callable[..., Any]]) -> list[Metric]:
    """A plain function is named after itself, and a lower value counts as better."""
    metrics = [
        own
        if isinstance(own, Metric)
        else Metric(own.__name__, own.__name__, "", "lower", (own.__doc__ or "Your own metric.").strip(), decimals=3)(
            own
        )
        for own in functions
    ]
    if clashing := [metric.name for metric in metrics if metric.name in TAKEN]:
        raise InputError(f"a metric cannot be named {clashing[0]}")
    MetricTable([*METRICS.values(), *metrics])  # refuses a name that is given twice
    return metrics


def measured(results: Results, metrics: Sequence[Metric], current: Manifest) -> dict[str, Any]:
    """For the manifest. A value is computed only if its run, or the metric's code, is new."""
    stored, found = current.get("own_metrics", {}), {}
    for metric in metrics:
        source, earlier = pack(metric.compute)[1], stored.get(metric.name, {})
        known = earlier["values"] if earlier.get("source") == source else {}
        values = {run.key: known[run.key] if run.key in known else _value(metric, run) for run in results.each_run()}
        words = {key: getattr(metric, key) for key in ("label", "unit", "good", "meaning", "decimals")}
        found[metric.name] = {"metric": words, "source": source, "values": values}
    return found


def _value(metric: Metric, run: Any) -> float | None:
    try:
        value = metric.compute(run)
        return None if value is None or not math.isfinite(value) else float(value)
    except Exception as error:
        raise InputError(
            f"the metric {metric.name} failed on {run.folder.name}: {type(error).__name__}: {error}. The runs are kept"
        ) from error
