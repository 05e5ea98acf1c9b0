"""A SUMO network as cars see it: reading one, and following a carriageway through it."""

import math
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import sumolib

from sumo_networks.errors import InputError
from sumo_networks.settings import existing_file
from sumo_networks.xml_files import is_true, xml_events

# sumolib carries no type annotations.
Net: TypeAlias = Any
Edge: TypeAlias = Any
Lane: TypeAlias = Any
Connection: TypeAlias = Any

HEADING_BASE_M = 15.0
SHARP_TURN_DEG = 60.0
U_TURN_DEG = 120.0


class _Reader(sumolib.net.NetReader):
    """sumolib's reader, which by itself forgets on which side of the road traffic drives."""

    def startElement(self, name: str, attrs: Any) -> None:  # noqa: N802
        if name == "net":
            self.getNet().left_hand = is_true(attrs.get("lefthand", ""))
        super().startElement(name, attrs)


def read_network(path: Path) -> Net:
    reader = _Reader(withInternal=True, withFoes=False, withPrograms=True)
    existing_file(path)
    try:
        for event, element in xml_events(path):
            if event == "start":
                reader.startElement(element.tag, element.attrib)
            else:
                reader.endElement(element.tag)
    except (KeyError, IndexError, AttributeError, ValueError) as error:
        raise InputError(f"{path} is not a whole SUMO network: {error}") from None
    net = reader.getNet()
    if not net.getEdges():
        raise InputError(f"{path} holds no roads; a SUMO network (.net.xml) is expected")
    return net


def roads(net: Net) -> list[Edge]:
    """The edges on which cars may drive, junctions left out."""
    return [edge for edge in net.getEdges() if not edge.getFunction() and driving_lanes(edge)]


def driving_lanes(edge: Edge) -> list[Lane]:
    """Leaves out sidewalks, cycle lanes and hard shoulders."""
    return [lane for lane in edge.getLanes() if _drivable(lane)]


def _drivable(lane: Lane) -> bool:
    return any(lane.allows(kind) for kind in ("passenger", "hov", "bus", "truck", "custom1", "custom2"))


def links(source: Edge, target: Edge) -> list[Connection]:
    """The lane-to-lane connections from one edge to the next, U-turns left out."""
    return [
        link
        for link in source.getOutgoing().get(target, [])
        if not _is_u_turn(link) and _drivable(link.getFromLane()) and _drivable(link.getToLane())
    ]


def _is_u_turn(link: Connection) -> bool:
    """netconvert also gives that label to straight lanes whose edge has a center line that doubles back."""
    return link.getDirection() in "tT" and abs(turn_deg(link.getFromLane(), link.getToLane())) > U_TURN_DEG


def successors(edge: Edge) -> list[Edge]:
    return [other for other in edge.getOutgoing() if not other.getFunction() and links(edge, other)]


def predecessors(edge: Edge) -> list[Edge]:
    return [other for other in edge.getIncoming() if not other.getFunction() and links(other, edge)]


def turn_deg(source: Edge, target: Edge) -> float:
    """The change of heading from one edge or lane to the next, positive to the left."""
    arriving = _heading_deg(source.getShape()[::-1]) + 180
    return (_heading_deg(target.getShape()) - arriving + 180) % 360 - 180


def _heading_deg(shape: list[tuple[float, float]]) -> float:
    far = next((point for point in shape if math.dist(point, shape[0]) >= HEADING_BASE_M), shape[-1])
    return math.degrees(math.atan2(far[1] - shape[0][1], far[0] - shape[0][0]))


def dominance(source: Edge, target: Edge, branch: Edge) -> float:
    """How much a movement looks like the through road; `branch` is whichever of its edges has rivals.

    Each sign fails on some real network, so they vote. The weights rank them: a lane more counts as much
    as a higher class of road, the right of way, 36 km/h or 30 degrees less of a turn.
    """
    connections = links(source, target)
    lanes = min(len({link.getFromLane() for link in connections}), len({link.getToLane() for link in connections}))
    rivals = predecessors(target) if branch is source else successors(source)
    outranks = any(branch.getPriority() > rival.getPriority() for rival in rivals)
    gives_way = all(link.getState() in "msw" for link in connections)
    return lanes + outranks - gives_way + branch.getSpeed() / 10 - abs(turn_deg(source, target)) / 30


def through_successor(edge: Edge) -> Edge | None:
    return max(successors(edge), key=lambda other: dominance(edge, other, other), default=None)


def through_predecessor(edge: Edge) -> Edge | None:
    return max(predecessors(edge), key=lambda other: dominance(other, edge, other), default=None)


def follow(edge: Edge, reach_m: float, *, forward: bool, avoid: Collection[Edge] = ()) -> Iterator[Edge]:
    """The through road beyond `edge`, until `reach_m` is covered, the road ends or it meets itself."""
    seen = {edge, *avoid}
    while reach_m > 0:
        edge = through_successor(edge) if forward else through_predecessor(edge)
        if edge is None or edge in seen:
            return
        yield edge
        seen.add(edge)
        reach_m -= edge.getLength()


def is_intersection(source: Edge, target: Edge) -> bool:
    """Whether the movement passes an at-grade intersection, rather than a mere fork or join."""
    leaving = [(source, other) for other in successors(source)]
    entering = [(other, target) for other in predecessors(target)]
    if len(leaving) == 1 or len(entering) == 1:
        return len(leaving) + len(entering) > 2 and abs(turn_deg(source, target)) > SHARP_TURN_DEG
    signaled = any(link.getTLSID() for link in links(source, target))
    return signaled or any(abs(turn_deg(*movement)) > SHARP_TURN_DEG for movement in leaving + entering)


def index_shift(source: Edge, target: Edge, inward: int) -> int:
    """By how much a physical lane's index changes from one edge to the next.

    The connections vote. In a tie the lanes far from the ramp's side keep their places.
    """
    connections = links(source, target)
    votes = Counter(link.getToLane().getIndex() - link.getFromLane().getIndex() for link in connections)
    far_side = driving_lanes(target)[-1 if inward > 0 else 0].getIndex()
    far_side -= driving_lanes(source)[-1 if inward > 0 else 0].getIndex()
    return max(sorted(votes), key=lambda shift: (votes[shift], -abs(shift - far_side)))


def junction_lanes(net: Net, link: Connection) -> list[Lane]:
    """The junction-internal lanes that a connection passes, in order."""
    lanes = []
    while link.getViaLaneID():
        lanes.append(net.getLane(link.getViaLaneID()))
        link = lanes[-1].getOutgoing()[0]
    return lanes
