"""The same moment in sumo-gui. The run is made again, since equal inputs give equal traffic."""

import time

from controller.errors import SimulationError
from controller.registry import BUILT_IN
from controller.sumo.connection import require_display
from controller.sumo.gui import Painter, follow, open_window
from controller.sumo.loop import ControlLoop
from experiments.planning.plan import plan_arms
from experiments.planning.study import Study
from experiments.report.replay.merge import Merge
from experiments.running.run import build_strategies
from experiments.scoring.results import Results
from sumo_networks import InputError
from sumo_networks.staging.stage import cav_rule, staged_run


def watch(results: Results, merge: Merge, named: bool, speed: float) -> None:
    """`named` says that the user typed the strategy's name: a result folder alone never makes a plug-in run."""
    require_display()
    run, (start_s, end_s) = merge.run, merge.period_s
    if run.strategy not in BUILT_IN and not named:
        raise InputError(f"--gui runs the strategy again; if you trust it, add --strategy {run.strategy}")
    settings = results.settings(run.cell)
    arm = plan_arms(Study(scenario=settings, strategies=(run.strategy,)), results.step_s(run.cell))[0]
    if arm.entry(run.seed)["folder"] != run.folder.name:
        raise InputError("this run came from attach, other input files or another version, so --gui cannot repeat it")
    stage = arm.recipe.stage
    site = next(site for site in stage.sites if site.name == merge.event["site"])
    strategies = build_strategies(arm.recipe.strategy, settings, stage.sites, run.seed)
    loop = None
    try:
        with staged_run(stage, settings, run.seed) as config, open_window(config, site, 0) as sumo:

            def pace(loop: ControlLoop) -> None:
                if loop.time_s > start_s:
                    follow(sumo, merge.event["vehicle"])
                    time.sleep(loop.observer.physics.step_s / speed)

            loop = ControlLoop(sumo, strategies, cav_rule(settings, run.seed), settings.channel)
            loop.run(min(end_s, stage.begin_s + stage.duration_s), [Painter(sumo), pace])
    except SimulationError:
        if loop is None:  # once it has begun, this only means that the window was closed
            raise
