"""Turns a chosen maneuver into commands, one control step at a time."""

from dataclasses import dataclass

from controller.interface.frame import Frame
from controller.interface.strategy import Command, PlanResult
from controller.models.rules import CENTERED_M


@dataclass
class Plan:
    """Describes a merge: reach `move_speed_mps` by `move_s`, then change lanes while holding `move_accel_mps2`."""

    vehicle: str
    gap: tuple[str | None, str | None]  # leader and follower
    start_s: float
    start_speed_mps: float
    move_s: float
    move_speed_mps: float
    move_accel_mps2: float
    follower_speed_mps: float = 0.0
    follower_accel_mps2: float | None = None  # None if the follower does not yield
    began_s: float | None = None  # when the lateral move was first seen

    def speed_at(self, time_s: float) -> float:
        """Return the merging vehicle's planned speed at a simulation time. One that brakes to a stop stays there."""
        speed_mps = self.move_speed_mps + self.move_accel_mps2 * (time_s - self.move_s)
        if time_s < self.move_s:
            progress = (time_s - self.start_s) / (self.move_s - self.start_s)
            speed_mps = self.start_speed_mps + progress * (self.move_speed_mps - self.start_speed_mps)
        return max(0.0, speed_mps)

    def commands(self, frame: Frame) -> list[Command]:
        """Return this step's commands for the merger and, until the lane change begins, for a yielding follower."""
        until_s = frame.next_s
        lane = 0 if until_s >= self.move_s - 1e-6 else None
        commands = [Command(self.vehicle, until_s, self.speed_at(until_s), lane=lane, hold_lane=True, role="merging")]
        follower = self.gap[1]
        if follower and self.follower_accel_mps2 is not None and self.began_s is None:
            speed_mps = self.follower_speed_mps + self.follower_accel_mps2 * (min(until_s, self.move_s) - self.start_s)
            commands.append(yield_command(follower, until_s, speed_mps))
        return commands

    def outcome(self, frame: Frame, row: int, lane_width_m: float, patience_s: float) -> PlanResult | None:
        """Note the vehicle's progress, and return how the plan ended, or None while it is still in force."""
        y_m = frame.y_m[row]
        if self.began_s is None and y_m > -lane_width_m + CENTERED_M:
            self.began_s = frame.time_s
        if self.began_s is None:
            return PlanResult.REFUSED if frame.time_s >= self.move_s + patience_s - 1e-6 else None
        if y_m > -CENTERED_M or frame.time_s > self.began_s + frame.physics.lane_change_s + patience_s:
            return PlanResult.CARRIED if frame.lane[row] >= 0 else PlanResult.STALLED
        return None


def yield_command(follower: str, until_s: float, speed_mps: float) -> Command:
    """Return a follower's command to yield. It is a cap, not a set speed, so that it still brakes for others."""
    return Command(follower, until_s, cap_mps=max(0.0, speed_mps), role="yielding")


def strictest(commands: list[Command]) -> list[Command]:
    """Keep one command per vehicle. A follower that is to yield to two mergers gets the lower cap."""
    by_vehicle: dict[str, Command] = {}
    for command in sorted(commands, key=lambda command: command.cap_mps or 0.0):
        by_vehicle.setdefault(command.vehicle, command)
    return list(by_vehicle.values())
