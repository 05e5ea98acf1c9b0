"""Roads and traffic: settings, the built-in road, users' scenarios, and the on-ramps found in them.

This package knows SUMO's files and never a running SUMO.
"""

from sumo_networks.errors import InputError
from sumo_networks.ramps.detect import find_sites
from sumo_networks.ramps.network import read_network
from sumo_networks.ramps.site import Layout, MergeSite
from sumo_networks.scenario import Road, Scenario, SiteChoice, Traffic
from sumo_networks.settings import Model

__all__ = [
    "InputError",
    "Layout",
    "MergeSite",
    "Model",
    "Road",
    "Scenario",
    "SiteChoice",
    "Traffic",
    "find_sites",
    "read_network",
]
