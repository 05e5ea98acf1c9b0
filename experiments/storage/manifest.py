"""A study's manifest, and whether a request extends the study in a folder or outdates it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from controller.registry import find_strategy
from controller.spec import StrategySpec
from experiments.planning.config import with_changes
from experiments.planning.plan import Arm, setting_columns
from experiments.planning.study import Study
from experiments.planning.versions import versions
from experiments.storage.store import RUNS, Manifest, first_difference
from sumo_networks import InputError

Entry = dict[str, Any]


def describe(study: Study, arms: list[Arm]) -> Manifest:
    """The manifest of the request alone."""
    seeds = range(study.first_seed, study.first_seed + study.seeds)
    by_cell = {cell_key(arm.setting): arm for arm in arms}
    return {
        "versions": versions(),
        "settings": study.scenario.model_dump(mode="json"),
        "strategies": list(study.strategies),
        "arms": {spec.name: _arm(spec) for spec in (arm.recipe.strategy for arm in arms)},
        "vary": list(study.vary),
        "cells": [
            {"setting": arm.setting, "columns": setting_columns(arm.recipe.settings, arm.setting)}
            for arm in by_cell.values()
        ],
        "scenarios": {key: _scenario(arm) for key, arm in by_cell.items()},
        "idle_sites": {arm.recipe.strategy.name: dict(arm.idle_sites) for arm in arms if arm.idle_sites},
        "runs": [arm.entry(seed) for arm in arms for seed in seeds],
    }


def is_whole(manifest: Manifest, folder: Path) -> bool:
    """Whether every run has ended, well or not."""
    return all((folder / RUNS / entry["folder"]).exists() for entry in manifest["runs"])


def why_outdated(current: Manifest, asked: Manifest, home: Path) -> str:
    """Empty if the two can stand in one table. `home` is where the names of plug-in files start."""
    return next(filter(None, _differences(current, asked, home)), "")


def joined(current: Manifest, asked: Manifest) -> Manifest:
    """The manifest that covers both."""
    strategies = _union(current["strategies"], asked["strategies"])
    scenarios = current["scenarios"] | asked["scenarios"]
    cells = {cell_key(cell["setting"]): cell for cell in current["cells"] + asked["cells"]}
    places = {key: place for place, key in enumerate(_union(list(current["scenarios"]), list(asked["scenarios"])))}
    runs = {
        (places[cell_key(entry["setting"])], strategies.index(entry["strategy"]), entry["seed"]): entry
        for entry in current["runs"] + asked["runs"]
    }
    return asked | {
        "strategies": strategies,
        "arms": current["arms"] | asked["arms"],
        "idle_sites": current["idle_sites"] | asked["idle_sites"],
        "cells": [cells[key] for key in places],
        "scenarios": {key: scenarios[key] for key in places},
        "runs": [runs[key] for key in sorted(runs)],
    }


def cell_key(setting: dict[str, Any]) -> str:
    return json.dumps(setting, sort_keys=True)


def _arm(spec: StrategySpec) -> dict[str, Any]:
    """Words and numbers only: a result folder holds nothing that runs."""
    parameters = json.loads(json.dumps(dict(spec.own_settings), default=str))
    return {"strategy": spec.made_from, "parameters": parameters, "is_class": bool(spec.pickled)}


def _scenario(arm: Arm) -> dict[str, Any]:
    stage = arm.recipe.stage
    return {
        # A whole scenario cannot be told from its name later: its file may change, or be gone.
        **({"settings": arm.recipe.settings.model_dump(mode="json")} if "scenario" in arm.setting else {}),
        "begin_s": stage.period.begin_s,
        "duration_s": stage.period.duration_s,
        "input_hashes": stage.file_hashes,
        "sumo_options": stage.options,
        "overridden_options": stage.overridden,
        "sites": {site.name: site.why_uncontrolled or "controlled" for site in stage.sites},
        "layouts": {site.name: site.layout.model_dump() for site in stage.sites},
    }


def _differences(current: Manifest, asked: Manifest, home: Path) -> Iterator[str]:
    if current["versions"] != asked["versions"]:
        yield "they were made by another version"
    if set(current["vary"]) != set(asked["vary"]):
        yield f"they vary {', '.join(current['vary']) or 'nothing'}"
    yield _settings_difference(current["settings"], asked["settings"])
    for key, new in asked["scenarios"].items():
        yield from _scenario_differences(current, key, new)
    sources = {entry["strategy"]: entry["source"] for entry in asked["runs"]}
    for name, source in {entry["strategy"]: entry["source"] for entry in current["runs"]}.items():
        arm = current["arms"][name]
        with suppress(InputError):  # a strategy that is not asked for need not be at hand
            if source != (
                sources.get(name) or (source if arm["is_class"] else find_strategy(arm["strategy"], home).digest)
            ):
                yield f"{name} has been edited"
        yield first_difference({name: arm}, {name: asked["arms"].get(name, arm)})


def _settings_difference(old: dict[str, Any], new: dict[str, Any]) -> str:
    """Files are known by their contents, so that a project may be moved."""
    no_paths = {"sumocfg": None, "traffic.counts": None}
    return first_difference(with_changes(old, no_paths), with_changes(new, no_paths))


def _scenario_differences(current: Manifest, key: str, new: dict[str, Any]) -> Iterator[str]:
    """A new cell is held against an old one, in all that the study does not vary."""
    is_new, varied = key not in current["scenarios"], {name.partition(".")[0] for name in current["vary"]}
    if is_new and "scenario" in varied:
        return
    old = current["scenarios"].get(key) or next(iter(current["scenarios"].values()))
    yield _settings_difference(old.get("settings", {}), new.get("settings", {}))
    if not (is_new and (varied & {"sumocfg", "road", "sumo_options"} or "traffic.counts" in current["vary"])):
        files = old["input_hashes"].items() ^ new["input_hashes"].items()
        yield f"{min(files)[0]} has changed" if files else ""
    if not (is_new and varied & {"sumocfg", "sumo_options", "duration_s", "drain"}):
        yield first_difference(old, {"sumo_options": dict(new["sumo_options"])})


def _union(earlier: list[str], asked: list[str]) -> list[str]:
    """In the request's order if it covers everything, so that an extended study equals one made at once."""
    return asked if set(asked) >= set(earlier) else list(dict.fromkeys(earlier + asked))
