"""What a policy is shown: the vehicles as sensors see them, and each CAV's observations."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from controller.bqdom.world.road import MERGE_END_M, NONE, PIECES, nearest_piece
from controller.bqdom.world.vehicles import onward_target
from resilience.compiled import compiled
from resilience.ttc import Record, Records
from sumo_networks.site import Floats

Singles = NDArray[np.float32]

NEIGHBORS = 4
OBSERVATION = 5 * (1 + NEIGHBORS)
LANE_VIEW = 3 + 3 * 2 * 3
PERCEPTION_M = 180.0
X_SCALE_M, Y_SCALE_M, SPEED_SCALE_MPS = 150.0, 12.0, 45.0
CHANGING_MPS = 0.5
CLOSE_M = 30.0


@dataclass(frozen=True)
class View:
    """A batch of scenes with equal numbers of vehicles."""

    vehicles: Records  # (scenes, vehicles), the CAVs first
    history: Singles  # (scenes, CAVs, steps, OBSERVATION), the present last

    @property
    def cavs(self) -> int:
        return self.history.shape[1]

    @property
    def observations(self) -> Singles:
        return self.history[:, :, -1]


@compiled
def perceive(scenes: Records, noise_m: Floats) -> Records:
    """A copy without what goes on in humans' heads. `noise_m` is (scenes, vehicles, 2), added to their positions."""
    seen = scenes.copy()
    for scene in range(len(seen)):
        for row in range(seen.shape[1] - 1):
            car = seen[scene, row]
            if not car.is_cav:
                car.x, car.y = car.x + noise_m[scene, row, 0], car.y + noise_m[scene, row, 1]
                car.piece = car.target = nearest_piece(car.x, car.y, car.heading)
                car.target_speed, car.timer, car.accel, car.slip = car.top_speed, 0.0, 0.0, 0.0
                side = PIECES[car.piece].left if car.vy < 0 else PIECES[car.piece].right
                if side != NONE and abs(car.vy) > CHANGING_MPS and car.vy * (car.y - PIECES[car.piece].y) > 0:
                    car.target = side
    return seen


@compiled
def _describe(row: Singles, x: float, y: float, vx: float, vy: float) -> None:
    row[0], row[1], row[2] = 1.0, x / X_SCALE_M, y / Y_SCALE_M
    row[3], row[4] = vx / SPEED_SCALE_MPS, vy / SPEED_SCALE_MPS


@compiled
def observe(scenes: Records, cavs: int) -> Singles:
    """(scenes, CAVs, OBSERVATION): the CAV itself, then the four nearest along the road, relative to it."""
    seen = np.zeros((len(scenes), cavs, 1 + NEIGHBORS, 5), np.float32)
    apart = np.empty(scenes.shape[1] - 1)
    for scene in range(len(scenes)):
        for row in range(cavs):
            ego = scenes[scene, row]
            _describe(seen[scene, row, 0], ego.x, ego.y, ego.vx, ego.vy)
            for other in range(len(apart)):
                dx, dy = scenes[scene, other].x - ego.x, scenes[scene, other].y - ego.y
                apart[other] = abs(dx) if other != row and dx**2 + dy**2 < PERCEPTION_M**2 else math.inf
            for place in range(1, 1 + NEIGHBORS):
                nearest = np.argmin(apart)
                if apart[nearest] < math.inf:
                    car, apart[nearest] = scenes[scene, nearest], math.inf
                    _describe(seen[scene, row, place], car.x - ego.x, car.y - ego.y, car.vx - ego.vx, car.vy - ego.vy)
    return seen.reshape(len(scenes), cavs, OBSERVATION)


def remember(history: Singles, observations: Singles) -> Singles:
    return np.concatenate([history[..., 1:, :], observations[..., None, :]], axis=-2)


def first_history(observations: Singles, steps: int) -> Singles:
    return np.repeat(observations[..., None, :], steps, axis=-2)


@compiled
def is_in_lane(car: Record, lane: int) -> bool:
    """A vehicle that is changing lanes is in both."""
    return PIECES[car.piece].lane == lane or PIECES[car.target].lane == lane


@compiled
def lane_neighbor(vehicles: Records, row: int, lane: int, ahead: bool) -> int:
    found, nearest = NONE, PERCEPTION_M
    for other in range(len(vehicles) - 1):
        distance = (vehicles[other].x - vehicles[row].x) * (1 if ahead else -1)
        if 0 <= distance < nearest and other != row and is_in_lane(vehicles[other], lane):
            found, nearest = other, distance
    return found


@compiled
def observe_lanes(scenes: Records, cavs: int) -> Singles:
    """(scenes, CAVs, LANE_VIEW): a CAV's own aims, and who is ahead and behind in its lane and on either side.

    Not in the paper, where the four nearest vehicles often leave out the CAV's own leader.
    """
    seen = np.zeros((len(scenes), cavs, LANE_VIEW), np.float32)
    for scene in range(len(scenes)):
        for row in range(cavs):
            ego, values = scenes[scene, row], seen[scene, row]
            lane = PIECES[onward_target(ego)].lane
            values[0], values[1] = (ego.target_speed - ego.speed) / 5, lane - 1
            values[2] = 2 * math.exp(-abs(ego.x - MERGE_END_M) / (2 * CLOSE_M))
            for slot in range(6):
                other = lane_neighbor(scenes[scene], row, lane - 1 + slot // 2, slot % 2 == 0)
                if other != NONE:
                    car = scenes[scene, other]
                    closeness = math.exp(-abs(car.x - ego.x) / (2 * CLOSE_M))
                    values[3 + 3 * slot], values[4 + 3 * slot] = 3 * closeness, (car.vx - ego.vx) / 3 * closeness
                    values[5 + 3 * slot] = closeness if car.is_cav else -closeness
    return seen
