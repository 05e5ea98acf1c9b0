"""Deciding and acting: strategies see Frames and answer with Commands, which a Simulation carries to SUMO."""

from controller.frame import Frame, Loops, Physics
from controller.strategy import Command, CorridorStrategy, Decision, PlanResult, Signal, SpeedSign, Strategy
from sumo_networks import MergeSite, Model

__all__ = [
    "Command",
    "CorridorStrategy",
    "Decision",
    "Frame",
    "Loops",
    "MergeSite",
    "Model",
    "Physics",
    "PlanResult",
    "Signal",
    "SpeedSign",
    "Strategy",
]
