"""Loads all settings of a run from a scenario file and from KEY=VALUE pairs."""

import re
from collections.abc import Iterable, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

from pydantic import Field

from controller.interface.channel import ChannelSettings
from controller.interface.roadside import RoadsideSettings
from controller.strategies.anticipatory.settings import AnticipatorySettings
from controller.strategies.baselines.settings import (
    AdaptiveAccSettings,
    AlineaSettings,
    FifoSettings,
    HeroSettings,
    MatchingSettings,
    OptimalFifoSettings,
    VslSettings,
)
from controller.strategies.bqdom.settings import BqdomSettings
from controller.strategies.mv_hcld.settings import HcldSection
from controller.strategies.pacing.settings import PacingSettings
from experiments.study.planning.worth import WorthSettings
from resilience.settings import DetectorSettings, IndexSettings, OutcomeSettings
from sumo_networks import InputError, Model, Scenario
from sumo_networks.builtin import BUNDLED_SCENARIOS
from sumo_networks.builtin.random_corridor import random_corridor
from sumo_networks.builtin.random_rush_hour import random_rush_hour
from sumo_networks.support.settings import dotted_keys, existing_file, parse_yaml, read_yaml, validated

SCENARIOS = {file.stem: file for file in sorted(BUNDLED_SCENARIOS.glob("*.yaml"))}
RANDOM_SCENARIO = re.compile(r"random-(corridor-)?(\d+)")
OPEN_SECTIONS = ("sumo_options", "plugin")  # SUMO and plug-ins define these keys, which may contain dots
SHORT_NAMES = {"traffic.vc": "vc", "traffic.cav_share": "cav_share", "hcld.eta": "eta", "index.mu": "mu"}


class Settings(Scenario):
    """Holds all settings of a run: the scenario, how it is measured, and each strategy's parameters."""

    index: IndexSettings = IndexSettings()  # the resilience index
    outcomes: OutcomeSettings = OutcomeSettings()  # the thresholds of the traffic outcomes
    detectors: DetectorSettings = DetectorSettings()  # the detectors whose counts are stored with each run
    worth: WorthSettings = WorthSettings()  # what a gain is worth per year and in money
    # Each section from `hcld` to `bqdom` holds the parameters of one strategy or family of strategies.
    hcld: HcldSection = HcldSection()
    anticipatory: AnticipatorySettings = AnticipatorySettings()
    pacing: PacingSettings = PacingSettings()
    matching: MatchingSettings = MatchingSettings()
    fifo: FifoSettings = FifoSettings()
    alinea: AlineaSettings = AlineaSettings()
    hero: HeroSettings = HeroSettings()
    vsl: VslSettings = VslSettings()
    optimal_fifo: OptimalFifoSettings = OptimalFifoSettings()
    adaptive_acc: AdaptiveAccSettings = AdaptiveAccSettings()
    bqdom: BqdomSettings = BqdomSettings()
    roadside: RoadsideSettings = RoadsideSettings()  # loop detector spacing and drivers' compliance with signs
    channel: ChannelSettings = ChannelSettings()  # sensing and communication between strategy and vehicles
    plugin: dict[str, Any] = Field(default_factory=dict)  # the parameters of the user's own strategies

    def changed(self, changes: Mapping[str, Any], source: str = "") -> "Settings":
        """Return a validated copy with some settings changed.

        Args:
            changes: New values by dotted key, such as `{"traffic.vc": 0.8}`. A key's suffix gives its unit.
            source: Where the changes come from, for error messages.
        """
        settings = validated(Settings, with_changes(self.model_dump(exclude_unset=True), changes), source)
        settings.refuse_unused(dotted_keys(changes), typed=True)
        return settings

    def value(self, key: str) -> Any:
        """Return one setting, or a whole section, as plain JSON data.

        Args:
            key: A dotted key such as `traffic.vc`, or the name of a section.
        """
        found = self.model_dump(mode="json")
        for part in _path(key):
            found = found[part]
        return found


def load_settings(scenario: Path | str | None = None, changes: Mapping[str, Any] | None = None) -> Settings:
    """Load a scenario's settings, and apply changes to them.

    Args:
        scenario: A YAML file, a .sumocfg, the name of a bundled scenario, or `random-N` or `random-corridor-N`
            for the N-th random road. None gives the paper's road.
        changes: New values by dotted key, such as `{"traffic.vc": 0.8}`. A key's suffix gives its unit.
    """
    settings, scenario = Settings(), Path(scenario) if scenario else None
    if scenario and not scenario.suffix and not scenario.is_file():
        if drawn := RANDOM_SCENARIO.fullmatch(str(scenario)):
            draw = random_corridor if drawn[1] else random_rush_hour
            return load_settings("rush-hour", draw(int(drawn[2]))).changed(changes or {})
        if str(scenario) not in SCENARIOS:
            names = ", ".join([*SCENARIOS, "random-N"])
            raise InputError(f"{scenario}: no such file; the bundled scenarios are {names} and random-corridor-N")
        scenario = SCENARIOS[str(scenario)]
    if scenario and scenario.suffix.lower() in (".yaml", ".yml"):
        settings = settings_from(read_yaml(scenario), scenario)
    elif scenario and scenario.name.lower().endswith((".net.xml", ".net.xml.gz")):
        raise InputError(f"{scenario} is a network without traffic; give the .sumocfg that uses it")
    elif scenario:
        settings = Settings(sumocfg=existing_file(scenario).resolve())
    return settings.changed(changes or {})


def scenario_in(folder: Path, name: str) -> Settings:
    """Load a scenario that a file in `folder` names: a bundled one, or a path relative to that folder."""
    return load_settings(name if name in SCENARIOS or RANDOM_SCENARIO.fullmatch(name) else folder / name)


def settings_from(values: Mapping[str, Any], file: Path) -> Settings:
    """Validate the nested or dotted settings read from `file`. Paths in them are relative to the file's folder."""
    if {"strategies", "vary"} & set(values):
        raise InputError(f"{file} is a study file; give it to rampwise sweep")
    # A section may be left empty; a value may not.
    sections = {name for name, default in Settings() if isinstance(default, Model | dict)}
    values = with_changes({}, {key: value for key, value in values.items() if value is not None or key not in sections})
    if isinstance(values.get("sumocfg"), str):
        values["sumocfg"] = existing_file(file.parent / values["sumocfg"]).resolve()
    if isinstance(traffic := values.get("traffic"), dict) and isinstance(traffic.get("counts"), str):
        traffic["counts"] = existing_file(file.parent / traffic["counts"]).resolve()
    settings = validated(Settings, values, str(file))
    settings.refuse_unused(dotted_keys(values), typed=True)
    return settings


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Parse the KEY=VALUE pairs of `--set` into values by dotted key. Each value is read as YAML."""
    changes = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not (key and equals):
            raise InputError(f"--set {assignment}: write KEY=VALUE, as in --set traffic.vc=0.8")
        changes[key.strip()] = parse_yaml(value, f"--set {key}")
    return changes


def with_changes(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return a copy of nested `values` with the dotted keys of `changes` set. Sections are merged, not replaced."""
    result = deepcopy(dict(values))
    for key, value in changes.items():
        *sections, last = _path(str(key))
        section = result
        for name in sections:
            section = section.setdefault(name, {})
            if not isinstance(section, dict):
                raise InputError(f"{key}: {name} is a single value, not a section")
        if isinstance(value, dict) and isinstance(section.setdefault(last, {}), dict):
            is_open = str(key).startswith(OPEN_SECTIONS)
            value = {**section[last], **value} if is_open else with_changes(section[last], value)
        section[last] = value
    return result


def _path(key: str) -> list[str]:
    return key.split(".", 1 if key.startswith(OPEN_SECTIONS) else -1)
