"""Pacing: its slots and its budget by worked numbers, and its effect in SUMO."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from controller.pacing.budget import Budget
from controller.pacing.settings import PacingSettings
from controller.pacing.slots import slot_times
from experiments.storage import run_files
from tests.support import simulate

SETTINGS = PacingSettings(slow_share=0.6, gain=0.5, over_discharge=1.2)


def watch(budget, seconds, flow_vphpl, speed_mps, is_holding=False):
    for _ in range(seconds):
        budget.observe(1.0, 2 * flow_vphpl / 3600, 10, 10 * speed_mps, is_holding)
    return budget.flow and 3600 * budget.flow / 2


def test_slots_are_a_headway_apart_unless_a_vehicle_cannot_make_its_own():
    assert slot_times(np.array([0.0, 1, 2, 20]), -1.0, 2.0).tolist() == [1, 3, 5, 20]


@given(st.lists(st.floats(0, 200), min_size=2, max_size=40), st.floats(0.3, 5))
def test_no_slot_is_too_early_or_too_close(earliest, headway):
    slots = slot_times(np.array(earliest), -10.0, headway)
    assert (slots >= earliest).all() and (np.diff(slots) >= headway - 1e-9).all()


def test_the_budget_starts_with_the_first_overload_and_falls_with_the_merges_speed():
    budget = Budget(2, 30, SETTINGS)
    assert watch(budget, 100, 2100, 28) is None
    assert watch(budget, 70, 1900, 13.5) == pytest.approx(1.2 * 1830 * (1 - 0.5 * 0.25), rel=0.01)
    assert watch(budget, 200, 2300, 28) == pytest.approx(1.03 * 2300)


def test_it_lets_go_of_a_merge_without_a_capacity_drop_and_of_holding_that_does_not_pay():
    budget = Budget(2, 30, SETTINGS)
    watch(budget, 200, 1800, 28)
    assert watch(budget, 300, 1800, 6) is None
    watch(budget, 200, 2200, 28)
    assert watch(budget, 200, 1500, 28, is_holding=True) and watch(budget, 101, 1500, 28, is_holding=True) is None


def test_it_shortens_the_rush_hour_with_gentle_caps_on_cavs_alone(tmp_path):
    (_, free), (run, paced) = (
        simulate(tmp_path, name, {}, "rush-hour", seed=3) for name in ("noncooperative", "pacing")
    )
    free, paced = free["outcomes"], paced["outcomes"]
    assert paced["delay_s"] < 0.6 * free["delay_s"] and paced["ramp_delay_s"] < free["ramp_delay_s"]
    assert paced["collisions"] == paced["unserved"] == 0 and paced["vehicles"] == free["vehicles"]
    cavs = run_files.read_trips(run).query("is_cav == 1")["vehicle"]
    assert set() < set(run_files.read_commands(run)["vehicle"]) <= set(cavs)


def test_in_free_flow_it_commands_nobody(tmp_path):
    outcomes = simulate(tmp_path, "pacing", {"duration_s": 300, "traffic.vc": 0.6}, "rush-hour")[1]["outcomes"]
    assert outcomes["commands"] == 0 < outcomes["vehicles"]
