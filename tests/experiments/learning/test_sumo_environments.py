import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import SyncVectorEnv
from pettingzoo.test import parallel_api_test

from experiments import load_settings
from experiments.learning import FlowEnv, VehicleEnv
from tests.support import are_gone, wait_for

SHORT = load_settings("rush-hour", {"duration_s": 120, "drain": False, "road.upstream_m": 1500})
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # the checkers' advice on unbounded spaces


def test_the_flow_environment_passes_gymnasiums_check():
    with FlowEnv(SHORT) as environment:
        check_env(environment, skip_render_check=True)


def test_side_by_side_they_repeat_under_a_seed_answer_to_the_action_and_leave_no_process():
    before = set(psutil.Process().children())
    vector = SyncVectorEnv([lambda: FlowEnv(SHORT, "speed_limit")] * 3)
    vector.reset(seed=[1, 1, 1])
    rewards = sum(vector.step(np.array([[1.0], [1.0], [-1.0]]))[1] for _ in range(10))
    own = [
        child for child in set(psutil.Process().children()) - before if "resource_tracker" not in str(child.cmdline())
    ]
    vector.close()
    assert rewards[0] == rewards[1] > rewards[2] and len(own) >= 3
    wait_for(lambda: are_gone(own))


def test_the_vehicle_environment_passes_pettingzoos_check():
    environment = VehicleEnv(SHORT)
    parallel_api_test(environment, num_cycles=80)
    environment.close()
