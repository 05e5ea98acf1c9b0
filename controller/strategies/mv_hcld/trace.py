"""Writes one round of the group's game as plain values for the decision trace."""

import math
from collections.abc import Sequence
from typing import Any

from controller.strategies.mv_hcld.game import GAPS, RESPONSES, Round
from sumo_networks.support.numerics import Record


def _payoff(value: float) -> float | None:
    return round(value, 4) if math.isfinite(value) else None


def group_row(played: Round, names: Sequence[str]) -> dict[str, Any]:
    """Return the trace row of a round: for each merger, the gaps that it weighed and how their followers responded."""
    members, tree, mergers, parent = played.members, played.tree, [], 0
    followers = [*(names[row] for row in members["row"][played.lane].tolist()), None]

    def gap(node: Record) -> dict[str, Any]:
        payoffs = dict(zip(RESPONSES, map(_payoff, node["follower_payoffs"].tolist()), strict=True))
        return {
            "follower": followers[node["gap"]],
            "slot_s": round(float(node["slot"]), 1),
            "payoff": _payoff(float(node["payoff"])),
            "response": RESPONSES[node["response"]],
            "follower_payoffs": payoffs,
        }

    for own in members[played.mergers]:
        if not (best := int(tree[parent]["best"])):
            break
        first = parent * GAPS + 1
        gaps = [gap(tree[at]) | {"chosen": at == best} for at in range(first, first + GAPS) if tree[at]["is_weighed"]]
        merger = {"vehicle": names[own["row"]], "is_cav": bool(own["is_cav"])}
        mergers.append(merger | {"arrival_s": round(float(own["arrival"]), 1), "gaps": gaps})
        parent = best
    return {"kind": "group", "vehicle": mergers[0]["vehicle"], "mergers": mergers}
