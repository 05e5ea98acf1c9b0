"""Finds a strategy by name: a built-in one, an installed entry point, a class in a user's file, or a checkpoint."""

from dataclasses import replace
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

from controller.interface.strategy import Strategy
from controller.loading.importing import PLUGIN_MODULE
from controller.loading.own_files import OwnFiles, find_own_files, own_folders
from controller.loading.packing import pack
from controller.loading.spec import StrategySpec
from controller.strategies.bqdom.checkpoint import SUFFIX, checkpoint_bytes
from sumo_networks import InputError
from sumo_networks.support.settings import existing_file

ENTRY_POINT_GROUP = "rampwise.strategies"
FROM_CHECKPOINT = "controller.strategies.bqdom.strategy:strategy_from"
BUILT_IN = {
    "noncooperative": "controller.interface.strategy:Noncooperative",
    "iuo-cld": "controller.strategies.hcld.strategy:IuoCld",
    "ro-hcld": "controller.strategies.hcld.strategy:RoHcld",
    "mv-hcld": "controller.strategies.mv_hcld.strategy:MvHcld",
    "anticipatory": "controller.strategies.anticipatory.strategy:Anticipatory",
    "pacing": "controller.strategies.pacing.strategy:Pacing",
    "learned-pacing": "controller.learned.linear:LearnedPacing",
    "bqdom": "controller.strategies.bqdom.strategy:Bqdom",
    "bqdom-shield": "controller.strategies.bqdom.strategy:BqdomShield",
    "speed-matching": "controller.strategies.baselines.speed_matching:SpeedMatching",
    "fifo": "controller.strategies.baselines.fifo:Fifo",
    "alinea": "controller.strategies.baselines.alinea:Alinea",
    "hero": "controller.strategies.baselines.hero:Hero",
    "vsl": "controller.strategies.baselines.vsl:Vsl",
    "optimal-fifo": "controller.strategies.baselines.optimal_fifo:OptimalFifo",
    "adaptive-acc": "controller.strategies.baselines.adaptive_acc:AdaptiveAcc",
}
MEANINGS = {
    "noncooperative": "SUMO's own driving, with the same fleet and no commands.",
    "iuo-cld": "A ramp CAV and its follower play a lane-change game for their own payoffs.",
    "ro-hcld": "That game with a penalty for disturbing the mainline, and an optimized maneuver.",
    "mv-hcld": "That game for a whole group: CAVs open a gap for every merging vehicle, human or not, in good time.",
    "anticipatory": "In light traffic, CAVs choose lanes, open gaps and close in softly.",
    "pacing": "CAVs upstream slow a little, so that no more traffic reaches a bottleneck than it can carry.",
    "learned-pacing": "Pacing with a budget from a policy that was trained against SUMO.",
    "bqdom": "A policy learned on a small merge benchmark.",
    "bqdom-shield": "Another policy learned there, with a shield against collisions.",
    "speed-matching": "A ramp CAV keeps its lane until it is as fast as the traffic that it joins.",
    "fifo": "CAVs pass the merge in the order of their arrival, as one virtual platoon.",
    "alinea": "A ramp signal holds the merge's occupancy at a set point.",
    "hero": "Ramp signals that also lend each other their storage.",
    "vsl": "Speed signs upstream hold the merge's occupancy at a set point.",
    "optimal-fifo": "CAVs reach the merge in order, with the least acceleration.",
    "adaptive-acc": "CAVs follow more closely at bottlenecks. That is a different vehicle, not only control.",
}


def find_strategy(name: str | type[Strategy], folder: Path = Path()) -> StrategySpec:
    """Find a strategy without running any of its code. A relative file name starts at `folder`."""
    if not isinstance(name, str):
        packed = pack(name)
        files = find_own_files(own_folders(), packed.texts)
        return StrategySpec(name.__name__, packed.digest, files, pickled=packed.pickled)
    if name in BUILT_IN:
        return StrategySpec(name, BUILT_IN[name])
    if "+" in name and not (folder / name.rpartition(":")[0]).is_file() and not (folder / name).is_file():
        return StrategySpec(name, "", parts=tuple(find_strategy(part, folder) for part in name.split("+")))
    if name.lower().endswith(SUFFIX):
        return StrategySpec(name, FROM_CHECKPOINT, checkpoint=checkpoint_bytes(folder / name))
    file, _, class_name = name.rpartition(":")
    if file.endswith(".py"):
        path = existing_file(folder / file).resolve()
        files = find_own_files([path.parent, *own_folders()], also=[path])
        return StrategySpec(name, f"{PLUGIN_MODULE}:{class_name}", files)
    installed = entry_points(group=ENTRY_POINT_GROUP)
    if name in installed.names:
        package = installed[name].module.partition(".")[0]
        return StrategySpec(name, installed[name].value, _installed_files(package))
    known = ", ".join([*BUILT_IN, *sorted(installed.names)])
    raise InputError(f"unknown strategy {name!r}; choose from {known}, or give FILE.py:Class or FILE{SUFFIX}")


def _installed_files(package: str) -> OwnFiles:
    """Find a package's files wherever it lies, since an editable install may be anywhere."""
    if not (found := find_spec(package)):
        raise InputError(f"the package {package} offers a strategy, but it cannot be imported")
    roots = [Path(root).resolve() for root in found.submodule_search_locations or [str(found.origin)]]
    modules = [file for root in roots for file in (sorted(root.rglob("*.py")) if root.is_dir() else [root])]
    files = find_own_files(own_folders(), also=modules)
    return replace(files, folders=(*files.folders, *(root.parent for root in roots)))
