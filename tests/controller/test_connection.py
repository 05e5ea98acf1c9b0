"""Starting and losing SUMO."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

from controller.errors import SimulationError
from controller.hcld.settings import HcldParameters
from controller.hcld.strategy import RoHcld
from controller.sumo import connection
from controller.sumo.gui import COLORS, VIEW, Painter, open_window
from controller.sumo.loop import ControlLoop
from experiments.running import run
from experiments.storage import run_files
from sumo_networks import Scenario
from sumo_networks.randomness import random_stream
from sumo_networks.staging.stage import cav_rule, stage_scenario, write_sumo_files
from tests.support import simulate

BACKENDS = [connection.in_process, connection.over_socket]
SHORT = {"duration_s": 90, "warmup_s": 20}


@pytest.fixture
def config(tmp_path):
    stage = stage_scenario(Scenario())
    stage.write_inputs(tmp_path / "inputs")
    return write_sumo_files(stage, Scenario(), 1, tmp_path / "run", "../inputs")


@pytest.mark.parametrize("start", BACKENDS)
def test_a_stale_sumo_home_is_ignored(config, start, monkeypatch):
    monkeypatch.setenv("SUMO_HOME", "/nowhere")
    here = Path.cwd()
    with start(config) as sumo:
        assert sumo.getVersion()[1] == "SUMO 1.28.0"
    assert Path.cwd() == here and not connection._children


@pytest.mark.parametrize(
    ("start", "file", "old", "new", "cause"),
    [
        *[(start, "../inputs/road.net.xml", "</net>", "", "input ended before all started tags") for start in BACKENDS],
        (connection.over_socket, "demand.rou.xml", "departLane", "departLanes", "departLanes"),  # by its schema
    ],
)
def test_sumos_own_message_is_shown(config, start, file, old, new, cause):
    path = config.parent / file
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(SimulationError, match=cause) as caught, start(config) as sumo:
        sumo.simulationStep()
    assert caught.value.args == (str(caught.value),)  # plain text, which can cross to another process
    assert not connection._children


def test_a_bad_option_fails_at_once(config):
    with (
        pytest.raises(SimulationError, match="no-such-option"),
        connection.over_socket(config, options=["--no-such-option"]),
    ):
        pass


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGSTOP"])
def test_a_killed_or_frozen_sumo_is_an_error_and_is_reaped(config, name):
    with pytest.raises(SimulationError, match="SUMO stopped"), connection.over_socket(config) as sumo:
        (child,) = connection._children
        sumo._socket.settimeout(0.5)
        child.send_signal(getattr(signal, name))
        sumo.simulationStep(900.0)
    assert child.returncode == -signal.SIGKILL


def test_the_window_is_centered_on_the_merge_and_shows_each_role(config, display, tmp_path):
    site, seen = stage_scenario(Scenario()).sites[0], set()
    with open_window(config, site, 0) as sumo:
        loop, paint = (
            ControlLoop(sumo, [RoHcld(site, HcldParameters(), random_stream())], cav_rule(Scenario(), 1)),
            Painter(sumo),
        )
        while set(loop.actuator.roles.values()) != {"merging", "yielding"} and loop.time_s < 600:
            loop.step()
            paint(loop)
        seen = {sumo.vehicle.getColor(name) for name in sumo.vehicle.getIDList()}
        (left, _), (right, _) = sumo.gui.getBoundary(VIEW)
        sumo.gui.screenshot(VIEW, str(tmp_path / "view.png"))
        loop.step()
    assert seen == set(COLORS.values())
    assert -150 < left < 0 and 320 < right < 450
    red, green, blue = imread(tmp_path / "view.png")[..., :3].T
    assert np.median(red) == pytest.approx(214 / 255)  # our view settings were accepted
    assert ((red > 0.8) & (abs(green - 0.5) < 0.15) & (blue < 0.1)).sum() > 20  # the merging vehicle


def test_a_watched_run_is_the_same_run_even_if_the_window_is_closed(display, tmp_path, monkeypatch):
    class Closer(Painter):
        def __call__(self, loop):
            if loop.time_s == 30:
                next(iter(connection._children)).kill()
            super().__call__(loop)

    unseen, _ = simulate(tmp_path, "ro-hcld", SHORT)
    watched, _ = simulate(tmp_path, "ro-hcld", SHORT, backend="gui")
    monkeypatch.setattr(run, "Painter", Closer)
    closed, _ = simulate(tmp_path, "ro-hcld", SHORT, backend="gui")
    for name in (run_files.RESULT, "site-1.parquet"):
        assert (unseen / name).read_bytes() == (watched / name).read_bytes() == (closed / name).read_bytes()
