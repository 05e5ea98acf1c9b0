"""From a study to its runs. All input is checked here, before anything is written or simulated."""

import hashlib
import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from controller.registry import StrategySpec, find_strategy
from experiments.planning.config import SHORT_NAMES, Settings
from experiments.planning.study import Study
from experiments.planning.versions import versions
from experiments.running.run import Recipe
from sumo_networks import InputError, MergeSite, Scenario
from sumo_networks.staging.stage import Stage, stage_scenario


@dataclass(frozen=True)
class Arm:
    """One strategy under one combination of the varied values; with a seed, it is a run."""

    setting: dict[str, Any]
    recipe: Recipe
    key: str  # equal for arms that cannot differ

    def entry(self, seed: int) -> dict[str, Any]:
        """The run's line in the manifest."""
        name = self.recipe.strategy.name
        slug = re.sub(r"[^a-z0-9]+", "-", name.lower().rpartition(":")[2]).strip("-")[:30]
        return {
            "strategy": name,
            "seed": seed,
            "setting": self.setting,
            "source": self.recipe.strategy.digest[:12],  # of a plug-in or a checkpoint
            "inputs": self.recipe.stage.digest,
            "folder": f"{slug}-{self.key}-seed{seed}",
        }


def plan_arms(study: Study, longest_step_s: float = math.inf) -> list[Arm]:
    """The step length changes the traffic, so a strategy that needs a short one sets it for all."""
    strategies = [find_strategy(name, study.home) for name in study.strategies]
    longest_step_s = min(longest_step_s, *(strategy.load().longest_step_s for strategy in strategies))
    stages: dict[str, Stage] = {}
    arms = []
    for setting, settings in study.cells():
        check_plugin_keys(settings, strategies)
        shared = settings.model_dump_json(include=set(Scenario.model_fields) - {"traffic"})
        if shared not in stages:
            stages[shared] = stage_scenario(settings, longest_step_s)
        for strategy in strategies:
            check_signal(strategy, stages[shared].sites)
            parameters = strategy.parameters(settings.model_dump()).model_dump(mode="json")
            recipe = Recipe(settings, stages[shared], strategy, study.trajectories, versions())
            arms.append(Arm(setting, recipe, _key(recipe, parameters)))
    return arms


def setting_columns(settings: Settings, setting: dict[str, Any]) -> dict[str, Any]:
    """The columns that tell a row's setting: four always, and whatever else is varied."""
    columns = {short: settings.value(key) for key, short in SHORT_NAMES.items()}
    if settings.sumocfg:
        columns |= {"vc": None} | ({"cav_share": None} if settings.traffic.cav_types else {})
    others = {key: value for key, value in setting.items() if key not in SHORT_NAMES}
    return columns | {
        key: json.dumps(value) if isinstance(value, list | dict) else value for key, value in others.items()
    }


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def _key(recipe: Recipe, parameters: dict[str, Any]) -> str:
    """All that a run depends on but its seed. Mu is absent: Eq 9 is applied when the tables are written."""
    settings, stage = recipe.settings, recipe.stage
    scenario = settings.model_dump(mode="json", include=set(Scenario.model_fields) - {"sumocfg"})
    index = settings.index.model_dump(exclude={"mu"})
    channel = settings.channel.model_dump() if recipe.strategy.load().controls() else None
    strategy = (recipe.strategy.target, recipe.strategy.digest, parameters, channel)
    return digest([scenario, index, strategy, stage.digest, stage.options, recipe.versions])


def check_plugin_keys(settings: Settings, strategies: list[StrategySpec]) -> None:
    classes = [strategy.load() for strategy in strategies]
    known = {key for found in classes if found.section == "plugin" for key in found.Parameters.model_fields}
    if unknown := sorted(set(settings.plugin) - known):
        raise InputError(
            f"plugin.{unknown[0]}: unknown key; the plug-ins given take {', '.join(sorted(known)) or 'none'}"
        )


def check_signal(strategy: StrategySpec, sites: Sequence[MergeSite]) -> None:
    if strategy.load().needs_signal and not any(site.signal and not site.why_uncontrolled for site in sites):
        raise InputError(f"{strategy.name} needs a traffic light on a ramp; add one with netconvert --tls.set JUNCTION")
