"""Finding a strategy by name: built in, an installed entry point, a class in a user's file, or a checkpoint."""

import hashlib
import importlib.util
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from controller.bqdom.checkpoint import SUFFIX, checkpoint_bytes
from controller.bqdom.strategy import strategy_from
from controller.strategy import Strategy
from sumo_networks import InputError, Model
from sumo_networks.settings import existing_file, validated

ENTRY_POINT_GROUP = "rampwise.strategies"
CHECKPOINT = "checkpoint"
BUILT_IN = {
    "noncooperative": "controller.strategy:Noncooperative",
    "iuo-cld": "controller.hcld.strategy:IuoCld",
    "ro-hcld": "controller.hcld.strategy:RoHcld",
    "anticipatory": "controller.anticipatory.strategy:Anticipatory",
    "bqdom": "controller.bqdom.strategy:Bqdom",
    "bqdom-shield": "controller.bqdom.strategy:BqdomShield",
    "speed-matching": "controller.baselines.speed_matching:SpeedMatching",
    "fifo": "controller.baselines.fifo:Fifo",
    "alinea": "controller.baselines.alinea:Alinea",
}


@dataclass(frozen=True)
class StrategySpec:
    """A strategy in a form that can travel to another process or machine."""

    name: str
    target: str  # module:Class, file:Class, or CHECKPOINT
    source: bytes = field(default=b"", repr=False)  # a plug-in's text or a checkpoint; empty for a built-in

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.source).hexdigest()

    def load(self) -> type[Strategy]:
        if self.target == CHECKPOINT:
            return strategy_from(self.source, self.name)
        location, _, class_name = self.target.rpartition(":")
        try:
            if location.endswith(".py"):
                found = vars(_private_module(location, self.source)).get(class_name)
            else:
                found = EntryPoint(self.name, self.target, ENTRY_POINT_GROUP).load()
        except Exception as error:
            raise InputError(f"strategy {self.name} does not load: {type(error).__name__}: {error}") from error
        if not (isinstance(found, type) and issubclass(found, Strategy) and issubclass(found.Parameters, Model)):
            raise InputError(f"{location} has no {class_name} that is a Strategy, with a Model as its Parameters")
        return found

    def parameters(self, settings: Mapping[str, Any]) -> Model:
        """The strategy's own share of a run's settings: the fields it declares from its section, or `index`."""
        strategy = self.load()
        offered = {**settings.get(strategy.section, {}), "index": settings["index"]}
        wanted = {key: value for key, value in offered.items() if key in strategy.Parameters.model_fields}
        return validated(strategy.Parameters, wanted, f"{strategy.section} settings of {self.name}")


def find_strategy(name: str, folder: Path = Path()) -> StrategySpec:
    """`folder` is where a relative file name starts."""
    if name in BUILT_IN:
        return StrategySpec(name, BUILT_IN[name])
    if name.lower().endswith(SUFFIX):
        return StrategySpec(name, CHECKPOINT, checkpoint_bytes(folder / name))
    file, _, class_name = name.rpartition(":")
    if file.endswith(".py"):
        path = existing_file(folder / file)
        return StrategySpec(name, f"{path.name}:{class_name}", path.read_bytes())
    installed = entry_points(group=ENTRY_POINT_GROUP)
    if name in installed.names:
        module = importlib.util.find_spec(installed[name].module)
        return StrategySpec(
            name, installed[name].value, Path(module.origin).read_bytes() if module and module.origin else b""
        )
    known = ", ".join([*BUILT_IN, *sorted(installed.names)])
    raise InputError(f"unknown strategy {name!r}; choose from {known}, or give FILE.py:Class or FILE{SUFFIX}")


@cache
def _private_module(file: str, source: bytes) -> ModuleType:
    """Under a name of its own and off sys.path, so that even a file called controller.py shadows nothing."""
    module = ModuleType(f"_rampwise_plugin_{hashlib.sha256(source).hexdigest()[:16]}")
    sys.modules[module.__name__] = module
    exec(compile(source, file, "exec"), module.__dict__)
    return module
