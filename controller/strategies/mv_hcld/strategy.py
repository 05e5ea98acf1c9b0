"""Runs MV-HCLD at one merge: every step it plays the group's game, and it optimizes the maneuver of new players."""

import math
import time
from typing import Any

import numpy as np

from controller.interface.frame import Frame
from controller.interface.strategy import Command, Decision, Role, Strategy
from controller.models.rules import CENTERED_M
from controller.strategies.hcld.payoffs import Terms
from controller.strategies.mv_hcld import game, humans
from controller.strategies.mv_hcld.arrivals import forecast_lane, forecast_ramp
from controller.strategies.mv_hcld.driving import drive, overtakers, set_reference
from controller.strategies.mv_hcld.group import can_move_over, in_lane, make_rules, measure_traffic, read_members
from controller.strategies.mv_hcld.optimizer import optimize
from controller.strategies.mv_hcld.settings import GroupParameters
from controller.strategies.mv_hcld.trace import group_row
from controller.strategies.sender import Sender
from sumo_networks import MergeSite
from sumo_networks.support.numerics import Ints, Record, Records, compiled

COMMAND_S = 1.5  # a command lasts this long, so that it outlasts a late or lost message
REPLAN_S = 2.0  # the least time between two optimizations
HOLD_FROM_M = 30.0  # a merger's lane hold starts this far early, or SUMO would change lanes in the first step


@compiled
def play(members: Records, human: Record, rules: Record, weights: game.Weights) -> tuple[Ints, Ints, Records, Records]:
    """Forecast the traffic and play one round of the game. Return the rest of a `Round`."""
    lane, next_lane = in_lane(members, rules, 0), in_lane(members, rules, 1)
    mergers = np.flatnonzero(members["merging"] & (members["x"] < rules.merge_end))
    humans.learn(human, members, lane)
    humans.assume(human, members, rules.speed_limit)
    measure_traffic(members, rules)
    forecast_lane(members, lane, rules)
    forecast_ramp(members, mergers, rules)
    mergers = mergers[members["arrival"][mergers] < rules.notice_s][: game.MOST_MERGERS]
    can_move = np.array([can_move_over(members[row], members, next_lane, rules) for row in lane])
    tree = game.solve(members, lane, mergers, can_move, rules, weights)
    group = game.line_up(members, lane, mergers, tree, rules)
    set_reference(group, rules)
    return lane, mergers, tree, group


class MvHcld(Strategy):
    """Assigns a gap to every merger that is near, human or not, and has the CAVs open those gaps in good time."""

    section = "hcld"
    Parameters = GroupParameters
    tuned = (("notice_s", 10, 30), ("calm_s", 1.5, 3))

    def __init__(self, site: MergeSite, parameters: GroupParameters, rng: np.random.Generator) -> None:
        super().__init__(site, parameters, rng)
        # A player is given the mean of the weights that the paper draws for its kind.
        kinds = (parameters.hdv_weights, parameters.cav_weights)
        human, cav = (Terms(*(weight / sum(kind) for weight in kind)) for kind in kinds)
        self._weights, self._human = (human, cav), humans.first_guess()
        self._rules: Record = None
        self._maneuvers: dict[str, tuple[float, float]] = {}  # `slower` and `braking`, by player
        self._optimized_s = -math.inf
        self._mergers: set[str] = set()
        self._moved_over: set[str] = set()
        self._sender = Sender()

    def step(self, frame: Frame) -> Decision:
        """Play the group's game, optimize its maneuver if it has new players, and return the CAVs' commands."""
        if self._rules is None:
            self._rules = make_rules(self.parameters, self.site, frame.physics)
        members = read_members(frame, self.site)
        played = game.Round(members, *play(members, self._human, self._rules, self._weights))
        group = played.group
        optimized = self._choose_maneuvers(frame, group)
        drive(group, 0.0, self._rules)
        earlier, self._mergers = self._mergers, set(frame.ids[group["row"][group["merging"]]].tolist())
        trace = [group_row(played, frame.ids.tolist()) | optimized] if optimized or self._mergers - earlier else []
        commands = self._speed_commands(frame, group) | self._lane_commands(frame, members, group)
        return Decision(self._sender.send(frame, commands), trace)

    def _choose_maneuvers(self, frame: Frame, group: Records) -> dict[str, Any]:
        """Give each player its maneuver, and optimize all anew if one has none. Return what is to be traced of that."""
        players = np.flatnonzero(group["plays"] & group["commandable"])
        names = frame.ids[group["row"][players]].tolist()
        for at, name in zip(players.tolist(), names, strict=True):
            if name in self._maneuvers:
                group["slower"][at], group["braking"][at] = self._maneuvers[name]
        is_due = frame.time_s >= self._optimized_s + REPLAN_S and not self._maneuvers.keys() >= set(names)
        if not (is_due and self.parameters.group_optimizer):
            return {}
        started = time.perf_counter()
        solution = optimize(group, self._rules, self.parameters, self.rng)
        self.timings_s.setdefault("optimization", []).append(time.perf_counter() - started)
        self._maneuvers = dict(zip(names, group[["slower", "braking"]][players].tolist(), strict=True))
        self._optimized_s = frame.time_s
        maneuvers = {name: [round(value, 2) for value in own] for name, own in self._maneuvers.items()}
        return solution.trace(variables=()) | {"maneuvers": maneuvers}

    def _speed_commands(self, frame: Frame, group: Records) -> dict[str, Command]:
        """Return the caps that bind, and the lane holds of mergers that are not ready."""
        cavs, commands = group[group["commandable"]], {}
        holds = ~cavs["is_ready"] & (cavs["x"] > self.site.merge_start_m - HOLD_FROM_M)
        table = cavs[["row", "cap", "cap_binds", "merging", "plays"]].tolist()
        for (row, cap_mps, bind, merging, plays), hold in zip(table, holds.tolist(), strict=True):
            if bind or hold:
                name = frame.ids[row]
                role: Role = "merging" if merging else "yielding" if plays else ""
                commands[name] = Command(
                    name, frame.time_s + COMMAND_S, None, cap_mps if bind else None, None, hold, role
                )
        return commands

    def _lane_commands(self, frame: Frame, members: Records, group: Records) -> dict[str, Command]:
        """Send CAVs to the next lane. Keep those that moved over for a merger there until they are past the merge."""
        if self._moved_over:
            is_beside = frame.commandable & (frame.y_m > CENTERED_M) & (frame.x_m < self.site.merge_end_m)
            self._moved_over.intersection_update(frame.ids[is_beside].tolist())
        commands = {name: Command(name, frame.time_s + COMMAND_S, hold_lane=True) for name in sorted(self._moved_over)}
        for name in frame.ids[overtakers(members, group, self._rules)].tolist():
            commands[name] = Command(name, frame.next_s, lane=1)
        for name in frame.ids[members["row"][members["moves_over"]]].tolist():
            commands[name] = Command(name, frame.next_s, lane=1, role="yielding")
            self._moved_over.add(name)
        return commands
