"""Tuning the anticipatory strategy with pymoo's CMA-ES: python -m experiments.tuning FOLDER

Each generation is a study on development seeds of its own, so that no seed can be fitted. It resumes like any study.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from pymoo.algorithms.soo.nonconvex.cmaes import CMAES
from pymoo.core.problem import Problem
from pymoo.optimize import minimize

from experiments.planning.config import load_settings
from experiments.planning.study import Study
from experiments.sweep import run_study
from sumo_networks.numerics import Floats

RANGES = {
    "horizon_s": (10, 40),
    "human_eagerness_mps": (0, 3),
    "ramp_eagerness_mps": (-2, 3),
    "human_weight": (0, 6),
    "ramp_weight": (1, 10),
    "min_gain_s": (0, 0.4),
    "cut_in_cost_s": (0, 3),
    "keep_far_s": (-0.1, 0.7),
    "match_tolerance_mps": (0, 5),
    "passing_mps": (2, 10),
    "hold_share": (0.2, 0.5),
    "approach_s": (1.8, 2.5),
    "room_slowdown": (0.05, 0.3),
}
# What a change of one percent against the baseline is worth.
WORTH = {"coupled": 1.0, "ramp_delay_s": -0.3, "mainline_delay_s": -0.15, "unsafe_share": -0.03}
# On the paper's road at V/C 0.55, where gains are hardest to get without a cost to the ramp.
FIRST_SEED, SEEDS, DURATION_S = 1001, 3, 1200
CANDIDATES, GENERATIONS = 12, 9


def as_settings(point: Floats) -> dict[str, float]:
    return {
        key: round(low + (high - low) * at, 2)
        for (key, (low, high)), at in zip(RANGES.items(), point.tolist(), strict=True)
    }


class Tuning(Problem):
    def __init__(self, folder: Path) -> None:
        super().__init__(n_var=len(RANGES), xl=0.0, xu=1.0)
        self._folder, self._generation = folder, 0
        self.center = np.full(len(RANGES), 0.5)

    def _evaluate(self, points: Floats, out: dict[str, Any], *_: Any, **__: Any) -> None:
        study = Study(
            scenario=load_settings(changes={"duration_s": DURATION_S}),
            strategies=("noncooperative", "anticipatory"),
            seeds=SEEDS,
            first_seed=FIRST_SEED + SEEDS * self._generation,
            vary={"anticipatory": [as_settings(point) for point in points]},
            trajectories=False,
        )
        table = run_study(study, self._folder / f"generation-{self._generation}", report=False).comparison
        worth = 100 * table["relative"] * table["metric"].map(WORTH)
        out["F"] = -worth.groupby(table["cell"]).sum().to_numpy()
        # Each score is noisy, so the answer is the mean of the better half, not the luckiest point.
        self.center = points[np.argsort(out["F"])[: (len(points) + 1) // 2]].mean(axis=0)
        self._generation += 1
        print(f"Mean worth {-out['F'].mean():.2f}; center {as_settings(self.center)}", flush=True)


if __name__ == "__main__":
    tuning = Tuning(Path(sys.argv[1]))
    search = CMAES(x0=tuning.center, sigma=0.25, pop_size=CANDIDATES)
    minimize(tuning, search, ("n_gen", 1 + GENERATIONS), seed=1)
