import shutil

import pytest

from controller.sumo.gui import VIEW
from experiments import Results, Study, load_settings, run_study
from experiments.replay import window
from experiments.replay.page import write_page
from experiments.report.merge import MergeChoice, find_merge
from sumo_networks import InputError


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    settings = load_settings(changes={"duration_s": 120, "warmup_s": 30})
    study = Study(scenario=settings, strategies=("noncooperative", "ro-hcld"), seeds=1)
    return run_study(study, tmp_path_factory.mktemp("study"), report=False)


def test_a_planned_merge_is_explained(results, tmp_path):
    merge = find_merge(results, MergeChoice())
    page = write_page(merge, tmp_path)
    assert merge.decision["plan"]["move_s"] == pytest.approx(merge.event["start_s"], abs=1)
    player, motion, _, game, front = page.blocks
    assert (motion.name, front.name) == ("motion", "front")
    assert sum("equilibrium" in choice for choice in game.table.index) == 1
    assert merge.event["vehicle"] in [car["name"] for car in player.scenes[0]["cars"] if car["followed"]]


def test_a_groups_decision_is_explained_for_a_human_merger_too(tmp_path):
    settings = load_settings(changes={"duration_s": 150, "warmup_s": 30, "traffic.vc": 0.8})
    results = run_study(Study(scenario=settings, strategies=("mv-hcld",), seeds=1), tmp_path / "study", report=False)
    events = next(results.each_run()).events().query("is_cav == 0 and excluded == ''")
    merge = find_merge(results, MergeChoice(vehicle=events["vehicle"].iloc[0]))
    assert any("was expected to take the gap" in sentence for sentence in merge.story())
    (game,) = (block for block in write_page(merge, tmp_path).blocks if block.title.startswith("The group's game"))
    chosen = game.table.index[game.table["Equilibrium"] != ""]
    assert [name.split()[0] for name in chosen] == [merger["vehicle"] for merger in merge.group["mergers"]]


def test_a_merge_can_be_chosen_and_a_wrong_choice_is_named(results):
    run = next(results.each_run(strategy="noncooperative"))
    vehicle = run.events()["vehicle"].iloc[0]
    merge = find_merge(results, MergeChoice(run=f"runs/{run.folder.name}", vehicle=vehicle))
    assert (merge.run, merge.event["vehicle"], merge.decision) == (run, vehicle, {})
    assert find_merge(results, MergeChoice(run=run.folder.name, vehicle=f"'{vehicle}")).event["vehicle"] == vehicle
    for choice, cause in ((MergeChoice(seed=9), "no such finished run"), (MergeChoice(vehicle="x"), "no merge by x")):
        with pytest.raises(InputError, match=cause):
            find_merge(results, choice)


def test_the_window_shows_the_same_moment(results, display, monkeypatch):
    merge, follow, seen = find_merge(results, MergeChoice()), window.follow, {}

    def follow_and_look(sumo, vehicle):
        follow(sumo, vehicle)
        if sumo.simulation.getTime() == merge.event["crossing_s"] + 0.5:
            seen.update(tracked=sumo.gui.getTrackedVehicle(VIEW), x_m=sumo.vehicle.getPosition(vehicle)[0] - 2.25)

    monkeypatch.setattr(window, "follow", follow_and_look)
    window.watch(results, merge, False, 1000)
    assert seen == {"tracked": merge.event["vehicle"], "x_m": pytest.approx(merge.event["crossing_m"], abs=0.05)}


def test_a_result_folder_alone_never_runs_a_plug_in(results, tmp_path, monkeypatch):
    manifest = shutil.copytree(results.folder, tmp_path / "theirs") / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"ro-hcld"', '"theirs.py:Trap"'))
    monkeypatch.setenv("DISPLAY", "unused")
    theirs = Results(manifest.parent)
    with pytest.raises(InputError, match="if you trust it"):
        window.watch(theirs, find_merge(theirs, MergeChoice()), False, 1)
