"""A study's manifest, and how a folder's earlier runs join a new request."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from experiments.planning.config import with_changes
from experiments.planning.plan import Arm, setting_columns
from experiments.planning.study import Study
from experiments.planning.versions import versions
from experiments.storage.store import FORMAT
from sumo_networks import InputError

Manifest = dict[str, Any]
Entry = dict[str, Any]


def extend(
    earlier: Manifest | None, study: Study, arms: list[Arm], folder: Path
) -> tuple[Manifest, list[tuple[Arm, int]]]:
    """The manifest that covers both the folder's runs and the request, and the runs that must now exist."""
    settings = study.scenario.model_dump(mode="json")
    earlier = earlier or {
        "settings": settings,
        "vary": list(study.vary),
        "strategies": [],
        "cells": [],
        "runs": [],
        "scenarios": {},
    }
    _require_same_study(earlier, settings, list(study.vary), folder)
    seeds = defaultdict(set)
    for entry in earlier["runs"]:
        seeds[_arm_of(entry)].add(entry["seed"])
    asked = set(range(study.first_seed, study.first_seed + study.seeds))
    # An arm's earlier seeds are planned anew too: if its code or inputs changed, none may stay behind.
    wanted = [(arm, seed) for arm in arms for seed in sorted(asked | seeds[_arm_of(arm.entry(0))])]
    renewed = {_arm_of(arm.entry(0)) for arm in arms}
    kept = [entry for entry in earlier["runs"] if _arm_of(entry) not in renewed]
    _require_current(earlier, kept, arms, folder)

    strategies = _union(earlier["strategies"], list(study.strategies))
    cells = {
        _text(arm.setting): {"setting": arm.setting, "columns": setting_columns(arm.recipe.settings, arm.setting)}
        for arm in arms
    }
    earlier_cells = {_text(cell["setting"]): cell for cell in earlier["cells"]}
    places = {key: place for place, key in enumerate(_union(list(earlier_cells), list(cells)))}
    runs = kept + [arm.entry(seed) for arm, seed in wanted]
    runs.sort(key=lambda entry: (places[_text(entry["setting"])], strategies.index(entry["strategy"]), entry["seed"]))
    scenarios = earlier["scenarios"] | {_text(arm.setting): _scenario(arm) for arm in arms}
    manifest = {
        "format": FORMAT,
        "kind": "study",
        "versions": versions(),
        "settings": settings,
        "strategies": strategies,
        "vary": list(study.vary),
        "cells": [(earlier_cells | cells)[key] for key in places],
        "scenarios": {key: scenarios[key] for key in places},
        "runs": runs,
    }
    return manifest, wanted


def cell_settings(manifest: Manifest, setting: dict[str, Any]) -> dict[str, Any]:
    return with_changes(manifest["settings"], setting)


def _scenario(arm: Arm) -> dict[str, Any]:
    stage = arm.recipe.stage
    return {
        "begin_s": stage.begin_s,
        "duration_s": stage.duration_s,
        "input_hashes": stage.file_hashes,
        "sumo_options": stage.options,
        "overridden_options": stage.overridden,
        "sites": {site.name: site.why_uncontrolled or "controlled" for site in stage.sites},
    }


def _require_same_study(earlier: Manifest, settings: dict[str, Any], vary: list[str], folder: Path) -> None:
    if set(earlier["vary"]) != set(vary):
        raise InputError(
            f"{folder} holds a study that varies {', '.join(earlier['vary']) or 'nothing'}; choose another --out"
        )
    if difference := _first_difference(earlier["settings"], settings):
        raise InputError(f"{folder} holds a study with {difference}; choose another --out")


def _require_current(earlier: Manifest, kept: list[Entry], arms: list[Arm], folder: Path) -> None:
    """Runs that the request does not name stay as they are, so they must be comparable with the new ones."""
    if kept and (change := next(_changes(earlier, kept, arms), None)):
        raise InputError(
            f"{folder} has runs made with {change}; ask for all of its strategies and values again, "
            "or choose another --out"
        )


def _changes(earlier: Manifest, kept: list[Entry], arms: list[Arm]) -> Iterator[str]:
    if earlier["versions"] != versions():
        yield "another version"
    inputs = {entry["inputs"] for entry in earlier["runs"]}
    sources = {entry["strategy"]: entry["source"] for entry in kept}
    for arm in arms:
        entry, stage = arm.entry(0), arm.recipe.stage
        if sources.get(entry["strategy"], entry["source"]) != entry["source"]:
            yield f"an earlier {entry['strategy']}"
        if arm.recipe.settings.sumocfg and stage.digest not in inputs and "sumocfg" not in arm.setting:
            yield "other input files"
        options = earlier["scenarios"].get(_text(arm.setting), {}).get("sumo_options", dict(stage.options))
        if difference := _first_difference(options, dict(stage.options), "sumo_options."):
            yield difference


def _first_difference(stored: dict[str, Any], asked: dict[str, Any], prefix: str = "") -> str:
    for key in {**stored, **asked}:
        old, new = stored.get(key), asked.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            if found := _first_difference(old, new, f"{prefix}{key}."):
                return found
        elif old != new and (key in stored or prefix.startswith(("sumo_options", "plugin"))):  # releases add keys
            return f"{prefix}{key}={old}, not {new}"
    return ""


def _union(earlier: list[str], asked: list[str]) -> list[str]:
    """In the request's order if it covers everything, so that an extended study equals one made at once."""
    return asked if set(asked) >= set(earlier) else list(dict.fromkeys(earlier + asked))


def _arm_of(entry: Entry) -> tuple[str, str]:
    return entry["strategy"], _text(entry["setting"])


def _text(setting: dict[str, Any]) -> str:
    return json.dumps(setting, sort_keys=True)
