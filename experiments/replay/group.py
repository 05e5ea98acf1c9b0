"""Lays out one decision of `mv-hcld` as tables: the gaps that each merger weighed, and the picked maneuvers."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from experiments.report.html import Section

GAME_NOTE = (
    "The mergers choose in turn from the front, and a human's choice is a prediction. Each gap's follower answers with "
    "the move that pays it best. A merger also weighs what its choice leaves for those behind it. "
    "A dash marks a move that was not open."
)
MANEUVER_NOTE = (
    "A merger starts its lane change this much slower than its follower. "
    "A follower stays this far under the speed that would just open the gap in time."
)


def group_sections(group: Mapping[str, Any]) -> Iterator[Section]:
    """Yield the tables of a group's row in the decision trace."""
    rows = {
        f"{merger['vehicle']} ({'CAV' if merger['is_cav'] else 'human'}) ahead of {gap['follower'] or 'nobody'}": {
            "Equilibrium": gap["response"] if gap["chosen"] else "",
            "Merger's wait (s)": f"{gap['slot_s'] - merger['arrival_s']:.1f}",
            "Merger's payoff": _text(gap["payoff"]),
            **{f"Follower's payoff: {move}": _text(payoff) for move, payoff in gap["follower_payoffs"].items()},
        }
        for merger in group["mergers"]
        for gap in merger["gaps"]
    }
    yield Section(f"The group's game at {group['time_s']:g} s", pd.DataFrame(rows).T, GAME_NOTE)
    if maneuvers := group.get("maneuvers"):
        table = pd.DataFrame(maneuvers, index=["Slower by (m/s)", "Braking (m/s²)"]).T.map("{:.2f}".format)
        yield Section("The maneuvers that the optimizer picked", table, MANEUVER_NOTE)


def _text(payoff: float | None) -> str:
    return "\N{EN DASH}" if payoff is None else f"{payoff:.3f}"
