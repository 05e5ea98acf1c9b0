"""Keeps track of the CAVs that a strategy commands, so that each is freed as soon as it needs no command any more."""

from collections.abc import Mapping

from controller.interface.frame import Frame
from controller.interface.strategy import Command


class Sender:
    """Lets commands outlast a lost message, without holding a CAV longer than it is meant to be held."""

    def __init__(self) -> None:
        self._commanded: set[str] = set()

    def send(self, frame: Frame, commands: Mapping[str, Command]) -> list[Command]:
        """Return this step's commands by vehicle, followed by an empty one for each CAV that had one only before."""
        freed, self._commanded = self._commanded.difference(commands), set(commands)
        if freed:
            freed.intersection_update(frame.ids[frame.commandable].tolist())
        return [*commands.values(), *(Command(name, frame.time_s) for name in sorted(freed))]
