"""A plan's speeds, by worked numbers and for any maneuver."""

from hypothesis import given
from hypothesis import strategies as st

from controller.strategies.hcld.execution import Plan


def plan(start_mps, move_mps, accel_mps2):
    return Plan("merger", (None, None), 10, start_mps, 14, move_mps, accel_mps2)


def test_a_plan_reaches_its_speed_evenly_and_then_holds_its_acceleration():
    assert [plan(20, 24, 0.5).speed_at(time_s) for time_s in (10, 11, 14, 16)] == [20, 21, 24, 25]


def test_a_merger_that_brakes_to_a_stop_before_its_move_stays_there():
    assert [plan(2, -2, -1).speed_at(time_s) for time_s in (11, 12, 13, 15)] == [1, 0, 0, 0]


@given(st.floats(0, 40), st.floats(-20, 40), st.floats(-5, 3), st.floats(10, 30))
def test_no_plan_asks_for_a_negative_speed(start_mps, move_mps, accel_mps2, time_s):
    assert plan(start_mps, move_mps, accel_mps2).speed_at(time_s) >= 0
