"""The built-in road, made with netconvert."""

import math
import tempfile
import xml.etree.ElementTree as ET
from functools import cache
from pathlib import Path

from sumo_networks.programs import run_program
from sumo_networks.scenario import Road
from sumo_networks.xml_files import add, document, read_xml, to_bytes

RAMP_EDGE = "ramp"
ROUTES = {"mainline": "upstream merge downstream", "ramp": f"queue {RAMP_EDGE} merge downstream"}
JUNCTION_M = 2.0
BEYOND_SIGNAL = 0.4  # the share of the ramp on which metered vehicles regain their speed


@cache
def build_network(road: Road) -> bytes:
    """The text of the road's .net.xml."""
    parts = {"node-files": _nodes(road), "edge-files": _edges(road), "connection-files": _connections(road)}
    parts["tllogic-files"] = _signal()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for option, root in parts.items():
            (folder / f"{option}.xml").write_bytes(to_bytes(root))
        inputs = [f"--{option}={option}.xml" for option in parts]
        options = ["--offset.disable-normalization", "--no-turnarounds", "--junctions.limit-turn-speed=-1"]
        run_program("netconvert", [*inputs, *options, "--precision=3", "--output-file=road.net.xml"], folder)
        # Parsing drops netconvert's dated header, so equal roads give equal bytes.
        return to_bytes(read_xml(folder / "road.net.xml"))


def _nodes(road: Road) -> ET.Element:
    """Junction outlines are pinned: left to netconvert, they lengthen the acceleration lane by 60 m or more."""
    root = document("nodes", "nodes_file")
    outer_y = -(road.lanes + 1) * road.lane_width_m
    add(root, "node", id="entry", x=-road.upstream_m, y=0)
    add(root, "node", id="exit", x=road.acceleration_lane_m + road.downstream_m, y=0)
    (entry_x, entry_y), (signal_x, signal_y), _ = _ramp_shape(road)
    add(root, "node", id="ramp_entry", x=entry_x, y=entry_y)
    add(root, "node", id="meter", x=signal_x, y=signal_y, type="traffic_light")
    for name, start in (("nose", -JUNCTION_M), ("lane_end", road.acceleration_lane_m)):
        end = start + JUNCTION_M
        outline = [(start, 0), (end, 0), (end, outer_y), (start, outer_y)]
        add(root, "node", id=name, x=start + JUNCTION_M / 2, y=0, type="priority", shape=_text(outline))
    return root


def _edges(road: Road) -> ET.Element:
    root = document("edges", "edges_file")
    mainline = {"speed": road.speed_limit_kmh / 3.6, "width": road.lane_width_m, "priority": 2}
    add(root, "edge", id="upstream", from_="entry", to="nose", numLanes=road.lanes, **mainline)
    merge = add(root, "edge", id="merge", from_="nose", to="lane_end", numLanes=road.lanes + 1, **mainline)
    add(merge, "lane", index=0, acceleration="true")
    add(merge, "lane", index=1, changeRight="emergency")  # mainline traffic keeps out of the acceleration lane
    add(root, "edge", id="downstream", from_="lane_end", to="exit", numLanes=road.lanes, **mainline)
    ramp = {"speed": road.ramp_speed_limit_kmh / 3.6, "width": road.lane_width_m}
    shape, beyond_m = _ramp_shape(road), BEYOND_SIGNAL * road.ramp_m
    add(root, "edge", id="queue", from_="ramp_entry", to="meter", length=road.ramp_m - beyond_m, **ramp)
    add(root, "edge", id=RAMP_EDGE, from_="meter", to="nose", length=beyond_m, shape=_text(shape[1:]), **ramp)
    return root


def _connections(road: Road) -> ET.Element:
    root = document("connections", "connections_file")
    add(root, "connection", from_=RAMP_EDGE, to="merge", fromLane=0, toLane=0)
    for lane in range(road.lanes):
        add(root, "connection", from_="upstream", to="merge", fromLane=lane, toLane=lane + 1)
        add(root, "connection", from_="merge", to="downstream", fromLane=lane + 1, toLane=lane)
    return root


def _signal() -> ET.Element:
    """Green unless a strategy meters the ramp. It is always there, so that all strategies drive one network."""
    root = document("tlLogics", "tllogic_file")
    add(add(root, "tlLogic", id="meter", type="static", programID="0"), "phase", duration=86_400, state="G")
    return root


def _ramp_shape(road: Road) -> list[tuple[float, float]]:
    """Its entry, its signal and the nose."""
    angle = math.radians(road.ramp_angle_deg)
    x, y = -JUNCTION_M, -road.lanes * road.lane_width_m
    distances_m = (road.ramp_m, BEYOND_SIGNAL * road.ramp_m, 0)
    return [(x - back_m * math.cos(angle), y - back_m * math.sin(angle)) for back_m in distances_m]


def _text(points: list[tuple[float, float]]) -> str:
    return " ".join(f"{x:.3f},{y:.3f}" for x, y in points)
