"""Roads and traffic: settings, the built-in road, users' scenarios, and the on-ramps found in them.

This package knows SUMO's files and never a running SUMO.
"""

from sumo_networks.detect import find_sites
from sumo_networks.errors import InputError
from sumo_networks.network import read_network
from sumo_networks.scenario import Road, Scenario, SiteChoice, Traffic
from sumo_networks.settings import Model
from sumo_networks.site import Layout, MergeSite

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
