"""Refusing a setting that nothing in a study would use."""

from collections.abc import Iterable, Sequence

from controller.strategy import Strategy
from experiments.planning.config import Settings
from experiments.planning.study import Study
from sumo_networks import InputError, Scenario
from sumo_networks.settings import dotted_keys

OF_EVERY_RUN = {*Scenario.model_fields, "index", "outcomes", "plugin"}  # plug-ins' keys have a check of their own
OF_EVERY_CONTROLLER = {"channel", "roadside"}


def refuse_idle_keys(study: Study, strategies: Sequence[type[Strategy]]) -> None:
    varied = {leaf for key, values in study.vary.items() for value in values for leaf in dotted_keys({key: value})}
    if both := sorted(varied.intersection(study.typed)):
        raise InputError(f"{both[0]} is set, but the study varies it; change the study file instead")
    refuse_unused([*study.typed, *sorted(varied)], strategies)


def refuse_unused(keys: Iterable[str], strategies: Sequence[type[Strategy]]) -> None:
    for key in keys:
        section, _, name = key.partition(".")
        if section not in OF_EVERY_RUN and not any(_uses(strategy, section, name) for strategy in strategies):
            raise InputError(f"{key} has no effect, since no chosen strategy uses it")


def check_plugin_keys(settings: Settings, strategies: Sequence[type[Strategy]]) -> None:
    known = {key for found in strategies if found.section == "plugin" for key in found.Parameters.model_fields}
    if unknown := sorted(set(settings.plugin) - known):
        raise InputError(
            f"plugin.{unknown[0]}: unknown key; the plug-ins given take {', '.join(sorted(known)) or 'none'}"
        )


def _uses(strategy: type[Strategy], section: str, name: str) -> bool:
    if (section, name) == ("roadside", "loop_spacing_m"):
        return strategy.reads_loops
    if section in OF_EVERY_CONTROLLER:
        return strategy.controls()
    return strategy.section == section and name.partition(".")[0] in strategy.Parameters.model_fields
