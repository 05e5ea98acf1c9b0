"""Finding a strategy by name: built in, an installed entry point, a class in a user's file, or a checkpoint."""

import sys
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

from controller.bqdom.checkpoint import SUFFIX, checkpoint_bytes
from controller.own_modules import Source, own_folders, read_module, with_imports
from controller.own_objects import pack
from controller.spec import StrategySpec
from controller.strategy import Strategy
from sumo_networks import InputError
from sumo_networks.settings import existing_file

ENTRY_POINT_GROUP = "rampwise.strategies"
PLUGIN_MODULE = "_rampwise_plugin"  # not the file's name, so that even a controller.py shadows nothing
BUILT_IN = {
    "noncooperative": "controller.strategy:Noncooperative",
    "iuo-cld": "controller.hcld.strategy:IuoCld",
    "ro-hcld": "controller.hcld.strategy:RoHcld",
    "anticipatory": "controller.anticipatory.strategy:Anticipatory",
    "pacing": "controller.pacing.strategy:Pacing",
    "learned-pacing": "controller.learned.linear:LearnedPacing",
    "bqdom": "controller.bqdom.strategy:Bqdom",
    "bqdom-shield": "controller.bqdom.strategy:BqdomShield",
    "speed-matching": "controller.baselines.speed_matching:SpeedMatching",
    "fifo": "controller.baselines.fifo:Fifo",
    "alinea": "controller.baselines.alinea:Alinea",
    "hero": "controller.baselines.hero:Hero",
    "vsl": "controller.baselines.vsl:Vsl",
    "optimal-fifo": "controller.baselines.optimal_fifo:OptimalFifo",
}
MEANINGS = {
    "noncooperative": "SUMO's own driving, with the same fleet and no commands.",
    "iuo-cld": "A ramp CAV and its follower play a lane-change game for their own payoffs.",
    "ro-hcld": "That game with a penalty for disturbing the mainline, and an optimized maneuver.",
    "anticipatory": "In light traffic, CAVs choose lanes, open gaps and close in softly.",
    "pacing": "CAVs upstream slow a little, so that no more traffic reaches the merge than it can carry.",
    "learned-pacing": "Pacing with a budget from a policy that was trained against SUMO.",
    "bqdom": "A policy learned on a small merge benchmark.",
    "bqdom-shield": "Another policy learned there, with a shield against collisions.",
    "speed-matching": "A ramp CAV keeps its lane until it is as fast as the traffic that it joins.",
    "fifo": "CAVs pass the merge in the order of their arrival, as one virtual platoon.",
    "alinea": "A ramp signal holds the merge's occupancy at a set point.",
    "hero": "Ramp signals that also lend each other their storage.",
    "vsl": "Speed signs upstream hold the merge's occupancy at a set point.",
    "optimal-fifo": "CAVs reach the merge in order, with the least acceleration.",
}


def find_strategy(name: str | type[Strategy], folder: Path = Path()) -> StrategySpec:
    """`folder` is where a relative file name starts. Nothing is executed."""
    if not isinstance(name, str):
        pickled, digest, sources = pack(name)
        return StrategySpec(name.__name__, digest, sources, pickled=pickled)
    if name in BUILT_IN:
        return StrategySpec(name, BUILT_IN[name])
    if "+" in name and not (folder / name.rpartition(":")[0]).is_file() and not (folder / name).is_file():
        return StrategySpec(name, "", parts=tuple(find_strategy(part, folder) for part in name.split("+")))
    if name.lower().endswith(SUFFIX):
        return StrategySpec(name, "controller.bqdom.strategy:strategy_from", {}, checkpoint_bytes(folder / name))
    file, _, class_name = name.rpartition(":")
    if file.endswith(".py"):
        path = existing_file(folder / file).resolve()
        sources = with_imports({PLUGIN_MODULE: Source(str(path), path.read_bytes())}, [path.parent, *own_folders()])
        return StrategySpec(name, f"{PLUGIN_MODULE}:{class_name}", sources)
    installed = entry_points(group=ENTRY_POINT_GROUP)
    if name in installed.names:
        package = installed[name].module.partition(".")[0]
        homes = [Path(entry) for entry in sys.path]
        if (found := find_spec(package)) and found.origin:  # an editable install may lie anywhere
            homes.insert(0, Path(found.origin).parents[bool(found.submodule_search_locations)])
        return StrategySpec(name, installed[name].value, with_imports(read_module(package, homes), own_folders()))
    known = ", ".join([*BUILT_IN, *sorted(installed.names)])
    raise InputError(f"unknown strategy {name!r}; choose from {known}, or give FILE.py:Class or FILE{SUFFIX}")
