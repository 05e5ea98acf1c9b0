import numpy as np
import pytest
from scipy import stats

from sumo_networks import Road, Traffic
from sumo_networks.builtin.demand import draw_departures
from sumo_networks.cavs import CavRule
from tests.support import built_in_site


@pytest.mark.parametrize(("length_m", "lanes", "angle_deg"), [(320, 3, 5), (60, 1, 30), (1500, 6, 1)])
def test_the_built_acceleration_lane_has_the_asked_length(length_m, lanes, angle_deg):
    site = built_in_site(acceleration_lane_m=length_m, lanes=lanes, ramp_angle_deg=angle_deg)
    assert (site.merge_end_m, site.lanes, site.kind) == (pytest.approx(length_m, abs=0.01), lanes, "parallel")


def test_arrivals_are_poisson_at_the_asked_rate():
    departures = draw_departures(Road(), Traffic(vc=0.5), 36_000, seed=1)
    for origin, rate_vph in (("mainline", 2040), ("ramp", 360)):
        headways_s = np.diff([car.time_s for car in departures if car.origin == origin])
        assert stats.kstest(headways_s, "expon", args=(0, 3600 / rate_vph)).pvalue > 0.01
    assert max(abs(car.speed_factor - 1) for car in departures) == pytest.approx(0.2)


def test_a_higher_cav_share_only_converts_vehicles():
    few, many = (draw_departures(Road(), Traffic(cav_share=share), 600, seed=3) for share in (0.2, 0.7))
    assert [(car.vehicle, car.time_s, car.lane) for car in few] == [(car.vehicle, car.time_s, car.lane) for car in many]
    assert {car.vehicle for car in few if car.is_cav} < {car.vehicle for car in many if car.is_cav}


def test_seeds_differ_and_a_longer_run_only_appends():
    short = draw_departures(Road(), Traffic(), 300, seed=1)
    assert draw_departures(Road(), Traffic(), 600, seed=1)[: len(short)] == short
    assert draw_departures(Road(), Traffic(), 300, seed=2)[0].time_s != short[0].time_s


def test_cavs_by_share_are_stable_nested_and_in_proportion():
    def chosen(share, seed):
        return {number for number in range(5000) if CavRule((), share, seed)(f"car{number}", "any")}

    assert chosen(0.3, 1) < chosen(0.6, 1) != chosen(0.6, 2)
    assert len(chosen(0.3, 1)) == pytest.approx(1500, abs=100)
    assert (len(chosen(0, 1)), len(chosen(1, 1))) == (0, 5000)
