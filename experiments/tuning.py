"""Searching a strategy's parameters with pymoo's CMA-ES. Each generation is a study, so a search resumes like one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from annotated_types import Ge, Gt, Le, Lt
from pymoo.algorithms.soo.nonconvex.cmaes import CMAES
from pymoo.core.problem import Problem
from pymoo.optimize import minimize

from controller.errors import SimulationError
from controller.registry import find_strategy
from controller.strategy import Strategy
from experiments.planning.config import Settings
from experiments.planning.study import Study
from experiments.scoring.results import Results
from experiments.storage.files import write_csv, write_text
from experiments.storage.store import claim
from experiments.sweep import Machinery, run_study
from resilience.traffic import COMPARED
from sumo_networks import InputError
from sumo_networks.numerics import Floats

Ranges = Mapping[str, tuple[float, float]]
FIRST_SEARCH_SEED = 1001
DIGITS = 3


@dataclass(frozen=True)
class Tuning:
    scenario: Settings
    strategy: str
    metric: str = "delay_s"
    ranges: Ranges = field(default_factory=dict)  # by default the strategy's own
    candidates: int = 6
    generations: int = 2
    seeds: int = 2
    check_seeds: int = 10  # from 1, where the search never looks


def tune(tuning: Tuning, folder: Path, machinery: Machinery) -> tuple[dict[str, float], Results | None]:
    """The best parameters, and their comparison with no control and with the present ones, on unseen seeds."""
    (strategy, *others) = find_strategy(tuning.strategy).classes()
    if others:
        raise InputError("tune the parts of a combination one at a time")
    request = {**vars(tuning), "scenario": tuning.scenario.model_dump(mode="json", exclude_defaults=True)}
    search = _Search(tuning, strategy, folder, machinery)
    with claim(folder, "tuning") as store:
        if not store.current:
            store.publish(request)
        # From the middle of the ranges, so that the outcome does not depend on the present defaults.
        start = CMAES(x0=np.full(search.n_var, 0.5), sigma=0.3, pop_size=tuning.candidates)
        minimize(search, start, ("n_gen", 1 + tuning.generations), seed=1)
        trials = pd.DataFrame(search.trials)
        best = search.trials[int(trials["cost"].idxmin())]
        found = {name: best[name] for name in search.ranges}
        write_csv(store.draft / "trials.csv", trials.drop(columns="cost"))
        write_text(store.draft / "best.yaml", yaml.safe_dump({strategy.section: found}))
        store.publish_answer(request)
        if not tuning.check_seeds:
            return found, None
        arms = {"noncooperative": {}, tuning.strategy: {}, "tuned": {"strategy": tuning.strategy, **found}}
        check = Study.model_validate({"scenario": tuning.scenario, "strategies": arms, "seeds": tuning.check_seeds})
        return found, run_study(check.changed({"trajectories": False}), folder / "check", machinery)


class _Search(Problem):
    def __init__(self, tuning: Tuning, strategy: type[Strategy], folder: Path, machinery: Machinery) -> None:
        self.ranges, self._fields = _ranges(tuning, strategy), strategy.Parameters.model_fields
        super().__init__(n_var=max(2, len(self.ranges)), xl=0.0, xu=1.0)  # CMA-ES needs two
        self._tuning, self._folder, self._machinery = tuning, folder, machinery
        self._metric, self._generation = COMPARED[tuning.metric], 0
        self.trials: list[dict[str, Any]] = []

    def _evaluate(self, points: Floats, out: dict[str, Any], *_: Any, **__: Any) -> None:
        tuning, metric, candidates = self._tuning, self._metric, [self._parameters(point) for point in points]
        arms = {f"candidate {place}": {"strategy": tuning.strategy, **own} for place, own in enumerate(candidates)}
        given = {"scenario": tuning.scenario, "strategies": arms, "seeds": tuning.seeds, "trajectories": False}
        study = Study.model_validate(given | {"first_seed": FIRST_SEARCH_SEED})
        results = run_study(study, self._folder / f"generation-{self._generation}", self._machinery, report=False)
        if len(results.failed):
            raise SimulationError(f"a run of the search failed: {results.failed['note'].iloc[0]}")
        means = results.runs.groupby("strategy", sort=False)[metric.name].mean().to_numpy()
        if np.isnan(means).all():
            raise InputError(f"{metric.name} has no value on this scenario; choose another --metric")
        out["F"] = costs = np.nan_to_num(means * (1 if metric.good == "lower" else -1), nan=1e30)
        for own, mean, cost in zip(candidates, means, costs, strict=True):
            self.trials.append({"generation": self._generation, **own, metric.name: mean, "cost": cost})
        self._generation += 1

    def _parameters(self, point: Floats) -> dict[str, float]:
        values = {}
        for (name, (low, high)), share in zip(self.ranges.items(), point.tolist(), strict=False):
            value = min(high, max(low, float(f"{low + (high - low) * share:.{DIGITS}g}")))
            values[name] = round(value) if self._fields[name].annotation is int else value
        return values


def _ranges(tuning: Tuning, strategy: type[Strategy]) -> Ranges:
    """Those asked for; or those that the class names; or every number with both bounds."""
    fields = strategy.Parameters.model_fields
    asked = {name.removeprefix(f"{strategy.section}."): span for name, span in tuning.ranges.items()}
    if unknown := sorted(set(asked) - set(fields)):
        raise InputError(f"{tuning.strategy} has no parameter {unknown[0]}; it has {', '.join(fields) or 'none'}")
    bounded = {}
    for name, info in fields.items():
        lows = [getattr(rule, "ge", getattr(rule, "gt", 0)) for rule in info.metadata if isinstance(rule, Ge | Gt)]
        highs = [getattr(rule, "le", getattr(rule, "lt", 0)) for rule in info.metadata if isinstance(rule, Le | Lt)]
        if lows and highs:
            margin = (highs[0] - lows[0]) / 1000 * any(isinstance(rule, Gt | Lt) for rule in info.metadata)
            bounded[name] = (lows[0] + margin, highs[0] - margin)
    if ranges := asked or {name: (low, high) for name, low, high in strategy.tuned} or bounded:
        return ranges
    raise InputError(
        f"say what to search, as in --range NAME=LOW:HIGH; no parameter of {tuning.strategy} has both bounds"
    )
