"""Strategies whose choices come from a policy. A learning environment runs the very same classes."""

from controller.learned.flow import FlowPolicy
from controller.learned.vehicles import VehiclePolicy

__all__ = ["FlowPolicy", "VehiclePolicy"]
