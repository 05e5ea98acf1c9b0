"""Deciding and acting: strategies see Frames and answer with Commands, and one loop carries both to and from SUMO."""

from controller.frame import Frame, Physics
from controller.strategy import Command, Decision, Signal, Strategy
from sumo_networks import MergeSite, Model

__all__ = ["Command", "Decision", "Frame", "MergeSite", "Model", "Physics", "Signal", "Strategy"]
