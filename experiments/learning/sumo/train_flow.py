"""Training the linear pacing policy in FlowEnv, with pymoo's CMA-ES, on rush hours that no report uses."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np
import pandas as pd
from pymoo.algorithms.soo.nonconvex.cmaes import CMAES
from pymoo.core.problem import Problem
from pymoo.optimize import minimize

from controller.learned.linear import USUAL, linear_action
from experiments.learning.sumo.environments import FlowEnv
from experiments.planning.config import load_settings
from experiments.storage.files import write_csv, write_text
from experiments.storage.store import claim
from experiments.terminal import console
from sumo_networks.numerics import Floats

FIRST_ROAD = 1001
CANDIDATES = 8


def train_flow(generations: int, roads: int, jobs: int, folder: Path) -> Floats:
    """Each generation meets new roads. Returns the mean of the last one's better half."""
    request = {"generations": generations, "roads": roads}
    with claim(folder, "flow training") as store, ThreadPoolExecutor(jobs) as pool:
        environments = list(pool.map(FlowEnv, ["rush-hour"] * jobs))
        try:
            search = _Search(environments, pool, roads)
            start = CMAES(x0=np.zeros(search.n_var), sigma=0.15, pop_size=CANDIDATES)
            minimize(search, start, ("n_gen", 1 + generations), seed=1)
        finally:
            for environment in environments:
                environment.close()
        command = f"rampwise train-flow --generations {generations} --roads {roads}"
        write_text(
            store.draft / "flow.json", json.dumps({"weights": search.center.tolist(), "command": command}) + "\n"
        )
        write_csv(store.draft / "curve.csv", pd.DataFrame(search.curve))
        store.publish_answer(request)
    return search.center


class _Search(Problem):
    def __init__(self, environments: list[FlowEnv], pool: ThreadPoolExecutor, roads: int) -> None:
        super().__init__(n_var=1 + len(USUAL), xl=-1.0, xu=1.0)
        self._pool, self._roads = pool, roads
        self._idle: SimpleQueue[FlowEnv] = SimpleQueue()
        for environment in environments:
            self._idle.put(environment)
        self.center, self.curve = np.zeros(self.n_var), list[dict[str, float]]()

    def _evaluate(self, points: Floats, out: dict[str, Any], *_: Any, **__: Any) -> None:
        first = FIRST_ROAD + self._roads * len(self.curve)
        pairs = [(point, road) for point in points for road in range(first, first + self._roads)]
        delays_veh_h = np.reshape(list(self._pool.map(self._play, pairs)), (len(points), -1))
        out["F"] = np.log(delays_veh_h).mean(axis=1)  # so that every road counts alike
        self.center = points[np.argsort(out["F"])[: (len(points) + 1) // 2]].mean(axis=0).round(4)
        self.curve.append(
            {"mean_delay_veh_h": delays_veh_h.mean(), **{f"w{at}": w for at, w in enumerate(self.center)}}
        )
        console.print(f"Generation {len(self.curve) - 1}: weights {self.center.tolist()}")

    def _play(self, pair: tuple[Floats, int]) -> float:
        (weights, road), environment, total, is_over = pair, self._idle.get(), 0.0, False
        try:
            observation, _ = environment.reset(seed=road, options={"scenario": load_settings(f"random-{road}")})
            while not is_over:
                observation, reward, ended, cut_off, _ = environment.step([linear_action(weights, observation)])
                total, is_over = total - reward, ended or cut_off
        finally:
            self._idle.put(environment)
        return total
