"""Computes the payoff terms of the lane-change game (Eqs 18 to 28)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sumo_networks.support.numerics import Floats, compilable

MIN_SPEED_MPS = 5.0
MIN_FIELD = 0.05


class Terms(NamedTuple):
    """Holds a payoff, or a weight, for each of the three aims: speed, safety and comfort."""

    speed: float
    safety: float
    comfort: float


@compilable
def speed_payoff(speed_mps: float, new_speed_mps: float) -> float:
    """Return the relative gain in speed (Eq 19), kept finite near a standstill."""
    return (new_speed_mps - speed_mps) / max(speed_mps, MIN_SPEED_MPS)


@compilable
def safety_payoff(field: float, new_field: float) -> float:
    """Return the relative drop in the potential field (Eq 21), kept finite on an empty road and at least -1."""
    return max(-1.0, (field - new_field) / max(field, MIN_FIELD))


@compilable
def comfort_payoff(accel_mps2: float, max_accel_mps2: float) -> float:
    """Return the comfort payoff by Eq 22's second branch alone: as printed, the first rewards harder acceleration."""
    return -min(1.0, abs(accel_mps2) / max_accel_mps2)


@compilable
def own_payoff(terms: Terms, weights: Terms) -> float:
    """Return the weighted sum of a player's three payoff terms (Eq 18)."""
    return weights.speed * terms.speed + weights.safety * terms.safety + weights.comfort * terms.comfort


@compilable
def cooperative_payoff(own: float, other: float, eta: float) -> float:
    """Blend a player's own payoff with the other's by the cooperation intensity `eta` (Eqs 23 and 24)."""
    return (1 - eta) * own + eta * other


@compilable
def disturbance_penalty(speeds_mps: Sequence[float] | Floats) -> float:
    """Return the negative coefficient of variation of the mainline speeds (Eqs 27 and 28)."""
    count, total, squares = max(1, len(speeds_mps)), 0.0, 0.0
    for speed_mps in speeds_mps:
        total += speed_mps
    for speed_mps in speeds_mps:
        squares += (speed_mps - total / count) ** 2
    return -math.sqrt(squares / count) / max(total / count, MIN_SPEED_MPS)
