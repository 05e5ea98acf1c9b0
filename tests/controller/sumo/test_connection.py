"""Starting and losing SUMO."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import psutil
import pytest
from matplotlib.image import imread

from controller.interface.errors import SimulationError
from controller.strategies.hcld.settings import HcldParameters
from controller.strategies.hcld.strategy import RoHcld
from controller.sumo import connection
from controller.sumo.control_loop import ControlLoop
from controller.sumo.gui import COLORS, VIEW, Painter, open_window
from controller.sumo.simulation import Simulation
from experiments import Settings, Study, load_settings, run_study
from experiments.study.running.executors.local import worker_pool
from experiments.study.running.simulate import setup_for
from sumo_networks import Scenario
from sumo_networks.staging.stage import stage_scenario, write_sumo_files
from tests.support import SHORT, start, wait_for

BACKENDS = [connection.in_process, connection.over_socket]


@pytest.fixture
def config(tmp_path):
    stage = stage_scenario(Scenario())
    stage.write_inputs(tmp_path / "inputs")
    return write_sumo_files(stage, Scenario(), 1, tmp_path / "run", "../inputs")


@pytest.mark.parametrize("begin", BACKENDS)
def test_a_stale_sumo_home_is_ignored(config, begin, monkeypatch):
    monkeypatch.setenv("SUMO_HOME", "/nowhere")
    here = Path.cwd()
    with begin(config) as sumo:
        assert sumo.getVersion()[1] == "SUMO 1.28.0"
    assert Path.cwd() == here and not connection._children


@pytest.mark.parametrize(
    ("begin", "file", "old", "new", "cause"),
    [
        *[(begin, "../inputs/road.net.xml", "</net>", "", "input ended before all started tags") for begin in BACKENDS],
        (connection.over_socket, "demand.rou.xml", "departLane", "departLanes", "departLanes"),  # by its schema
    ],
)
def test_sumos_own_message_is_shown(config, begin, file, old, new, cause):
    path = config.parent / file
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(SimulationError, match=cause) as caught, begin(config) as sumo:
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


def test_the_process_keeps_its_directory_whatever_the_folder_is_called(tmp_path):
    stage, home = stage_scenario(Scenario()), tmp_path / "é, 50%: ${x}"
    stage.write_inputs(home / "inputs")
    config, here = write_sumo_files(stage, Scenario(), 1, home / "run", "../inputs"), Path.cwd()
    with connection.in_process(config) as sumo:
        sumo.simulationStep(20.0)
        assert Path.cwd() == here and sumo.vehicle.getIDCount() > 5
        with pytest.raises(SimulationError, match="one simulation per process"), connection.in_process(config):
            pass


def look_at_the_window(config, picture):
    stage = stage_scenario(Scenario())
    with open_window(config, 0) as sumo:
        simulation, paint = Simulation(sumo, setup_for(Settings(), stage, 1)), Painter(sumo, stage.sites[0])
        loop = ControlLoop(simulation, RoHcld, HcldParameters())
        while set(simulation.actuator.roles.values()) != {"merging", "yielding"} and simulation.advance():
            loop.act()
            paint(simulation)
        seen = {sumo.vehicle.getColor(name) for name in sumo.vehicle.getIDList()}
        boundary, ports = (
            sumo.gui.getBoundary(VIEW),
            [found for found in psutil.Process().net_connections("inet") if found.status == "LISTEN"],
        )
        sumo.gui.screenshot(VIEW, str(picture))
        simulation.advance()
    return seen, boundary, ports + list(connection._children)


def test_the_window_is_centered_on_the_merge_shows_each_role_and_opens_no_port(config, display, tmp_path):
    with worker_pool(1) as pool:  # libsumo opens one window in the life of a process
        seen, ((left, _), (right, _)), ports = pool.schedule(
            look_at_the_window, [config, tmp_path / "view.png"], timeout=180
        ).result()
    assert seen == set(COLORS.values()) and not ports
    assert -150 < left < 0 and 320 < right < 450
    red, green, blue = imread(tmp_path / "view.png")[..., :3].T
    assert np.median(red) == pytest.approx(214 / 255)  # our view settings were accepted
    assert ((red > 0.8) & (abs(green - 0.5) < 0.15) & (blue < 0.1)).sum() > 20  # the merging vehicle


def test_a_watched_run_is_the_same_run_even_if_the_window_is_closed(display, tmp_path):
    if not shutil.which("xdotool"):
        pytest.skip("xdotool is not installed")
    unseen = Study(
        scenario=load_settings(changes={"duration_s": 120, "warmup_s": 30}), strategies=("ro-hcld",), seeds=1
    )
    run_study(unseen, tmp_path / "unseen", report=False)
    watching = start("run", *SHORT, "--gui", "--gui-delay", 1000, "--out", tmp_path / "closed")
    wait_for(lambda: [path for path in tmp_path.glob("closed/runs/.*/progress") if path.read_text() > "0.004"])
    subprocess.run(["xdotool", "mousemove", "700", "300", "click", "1", "key", "ctrl+q"], check=True)
    assert watching.wait(100) == 0
    assert (tmp_path / "unseen/events.csv").read_bytes() == (tmp_path / "closed/events.csv").read_bytes()
