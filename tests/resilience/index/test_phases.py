import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from resilience.index.phases import coupled_resilience, efficiency_resilience, find_phases, safety_resilience


@pytest.mark.parametrize(
    ("curve", "expected"),
    [
        ([1, 1, 0.8, 0.5, 0.5, 0.7, 1, 1], (1, 6, True)),
        ([1, 0.5, 1, 0.5, 1], (0, 2, True)),  # the first minimum
        ([0.9, 1, 0.8, 0.8, 0.5, 0.6, 0.6, 1], (3, 5, True)),  # a plateau ends the walk
        ([1, 1, 0.995, 1], (0, 3, False)),
        ([0.5, 0.7, 1], (0, 2, False)),
        ([1, 0.7, 0.5], (0, 2, True)),
    ],
)
def test_phases(curve, expected):
    assert find_phases(np.array(curve, float), 0.01, False) == expected


def test_worked_indicators():
    assert safety_resilience(np.array([1, 1, 0.5, 0.5, 1, 1.0]), 0.01)[0] == pytest.approx(2 / 3)
    assert efficiency_resilience(np.array([20, 20, 15, 10, 20, 20.0]), 0.005)[0] == pytest.approx(0.75)
    assert coupled_resilience(0.64, 0.81, 0.5) == pytest.approx(0.72)
    assert coupled_resilience(0.64, 0.81, 1.0) == 0.64


@given(st.lists(st.sampled_from([0.0, 0.01, 1.0]) | st.floats(0, 1), min_size=1, max_size=61))
def test_indicators_stay_within_bounds_even_at_a_standstill(values):
    curve = np.array(values)
    assert 0 <= safety_resilience(curve, 0.01)[0] <= 1 + 1e-12
    assert 0 <= efficiency_resilience(40 * curve, 0.005)[0] <= 1
