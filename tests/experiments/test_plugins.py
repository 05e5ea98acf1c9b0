import re

import pytest

from controller.registry import find_strategy
from experiments import Study, load_settings
from experiments.planning.plan import plan_arms
from experiments.storage import run_files
from experiments.storage.manifest import extend
from sumo_networks import InputError
from tests.support import ROOT, simulate

(DOCUMENTED,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/plugins.md").read_text(), re.DOTALL)
SHORT = {"duration_s": 150, "warmup_s": 0}


@pytest.fixture
def patient(tmp_path):
    (tmp_path / "controller.py").write_text(DOCUMENTED)  # the name of one of our packages
    return f"{tmp_path / 'controller.py'}:Patient"


def test_the_documented_plug_in_works_and_obeys_its_settings(tmp_path, patient):
    run, result = simulate(tmp_path, patient, SHORT)
    assert result["outcomes"]["commands"] == len(run_files.read_trace(run)) > 0
    idle, baseline = (
        simulate(tmp_path, patient, SHORT | {"plugin.ready_mps": 0})[0],
        simulate(tmp_path, changes=SHORT)[0],
    )
    assert run_files.read_events(idle).equals(run_files.read_events(baseline))
    places_m = [run_files.read_events(folder).query("is_cav == 1")["crossing_m"].mean() for folder in (run, baseline)]
    assert places_m[0] > places_m[1] + 20


@pytest.mark.parametrize(
    ("changes", "cause"), [({"ready_mps": 99}, "ready_mps.*50"), ({"redy": 1}, "plugin.redy: unk")]
)
def test_its_settings_are_validated_before_any_run(patient, changes, cause):
    with pytest.raises(InputError, match=cause):
        plan_arms(Study(scenario=load_settings(changes={"plugin": changes}), strategies=(patient,)))


def test_editing_it_invalidates_its_runs_alone(tmp_path, patient):
    study = Study(strategies=("noncooperative", patient))
    before = plan_arms(study)
    (tmp_path / "controller.py").write_text(DOCUMENTED.replace("80", "90"))
    assert [old.key == new.key for old, new in zip(before, plan_arms(study), strict=True)] == [True, False]


def test_runs_of_its_old_text_are_never_left_beside_new_ones(tmp_path, patient):
    def extended(earlier, values):
        study = Study(strategies=(patient,), vary={"plugin.ready_mps": values})
        return extend(earlier, study, plan_arms(study), tmp_path)[0]

    earlier = extended(extended(None, [20]), [28])
    (tmp_path / "controller.py").write_text(DOCUMENTED.replace("80", "90"))
    with pytest.raises(InputError, match=r"an earlier .*Patient"):
        extended(earlier, [29])
    renewed = extended(earlier, [20, 28])
    assert not {run["folder"] for run in earlier["runs"]} & {run["folder"] for run in renewed["runs"]}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("max(15.0,", "max(1 / 0,", r"Patient failed at [\d.]+ s \(bad.py, line 22\): ZeroDivisionError"),
        ("cap_mps=cap_mps", "cap_mps=float('nan')", "cap_mps=nan for .* must be finite"),
        ("Decision(commands, trace)", "commands", "must return a Decision"),
        ("Decision(commands, trace)", "Decision(iter(commands))", "commands must be a list of Commands"),
        ("return Decision(commands, trace)", "raise SystemExit(3)", "SystemExit: 3"),
    ],
)
def test_a_fault_in_it_fails_the_run_with_its_cause(tmp_path, old, new, cause):
    (tmp_path / "bad.py").write_text(DOCUMENTED.replace(old, new))
    result = simulate(tmp_path, f"{tmp_path / 'bad.py'}:Patient", SHORT)[1]
    assert result["status"] == "failed" and re.search(cause, result["note"])


def test_an_entry_point_is_found(tmp_path, monkeypatch):
    (tmp_path / "their_package.py").write_text(DOCUMENTED)
    (info := tmp_path / "theirs-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: theirs\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[rampwise.strategies]\npatient = their_package:Patient\n")
    monkeypatch.syspath_prepend(tmp_path)
    found = find_strategy("patient")
    assert found.load().__name__ == "Patient" and found.source == DOCUMENTED.encode()
