"""Defines the commands that simulate: run, compare, sweep, diagnose, tune, reproduce and benchmark."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from experiments.cli import options as o


def run(
    scenario: o.Scenario = None,
    strategy: Annotated[str, Option(help="A built-in name, an entry point, or FILE.py:Class.")] = "ro-hcld",
    seed: Annotated[int, Option(min=0)] = 1,
    gui: Annotated[bool, Option("--gui", help="Watch it in sumo-gui.")] = False,
    gui_delay: Annotated[int, Option(min=0, help="Milliseconds per step in sumo-gui.")] = 100,
    backend: o.Backend = o.BackendName.LIBSUMO,
    vc: o.Vc = None,
    cav: o.Cav = None,
    eta: o.Eta = None,
    mu: o.Mu = None,
    duration: o.Duration = None,
    period: o.Period = None,
    assignments: o.Set = None,
    patience: o.Patience = 120,
    out: o.Out = None,
) -> None:
    """Simulate one strategy on one seed."""
    changes = o.changes(assignments, vc=vc, cav=cav, eta=eta, mu=mu, duration=duration, period=period)
    study = _study(scenario, changes, strategies=[strategy], seeds=1, first_seed=seed)
    _carry_out("run", study, out, backend="gui" if gui else backend.value, gui_delay_ms=gui_delay, patience_s=patience)


def compare(
    scenario: o.Scenario = None,
    strategies: Annotated[str | None, Option(metavar="A,B,C", help="The first is the baseline.")] = None,
    seeds: Annotated[int, Option(min=1, help="How many seeds.")] = 10,
    first_seed: Annotated[int, Option(min=0)] = 1,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    backend: o.Backend = o.BackendName.LIBSUMO,
    vc: o.Vc = None,
    cav: o.Cav = None,
    eta: o.Eta = None,
    mu: o.Mu = None,
    duration: o.Duration = None,
    period: o.Period = None,
    assignments: o.Set = None,
    trajectories: o.Trajectories = True,
    patience: o.Patience = 120,
    out: o.Out = None,
) -> None:
    """Compare strategies on the same traffic, seed by seed."""
    changes = o.changes(assignments, vc=vc, cav=cav, eta=eta, mu=mu, duration=duration, period=period)
    study = _study(
        scenario, changes, strategies=strategies, seeds=seeds, first_seed=first_seed, trajectories=trajectories
    )
    _carry_out("compare", study, out, jobs=jobs, scheduler=scheduler, backend=backend.value, patience_s=patience)


def sweep(
    file: Annotated[Path, Argument(metavar="STUDY", help="A study file, or a bundled study such as cav-share.")],
    strategies: Annotated[str | None, Option(metavar="A,B,C", help="Instead of the study's strategies.")] = None,
    seeds: Annotated[int | None, Option(min=1, help="Instead of the study's number of seeds.")] = None,
    first_seed: Annotated[int | None, Option(min=0)] = None,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    backend: o.Backend = o.BackendName.LIBSUMO,
    vc: o.Vc = None,
    cav: o.Cav = None,
    eta: o.Eta = None,
    mu: o.Mu = None,
    duration: o.Duration = None,
    period: o.Period = None,
    assignments: o.Set = None,
    trajectories: Annotated[bool | None, Option(help="Instead of the study's choice.")] = None,
    patience: o.Patience = 120,
    out: o.Out = None,
) -> None:
    """Run a study that varies any settings. Repeat the command to resume it."""
    from experiments.study.planning.study import load_study
    from sumo_networks.support.settings import dotted_keys

    study, changes = (
        load_study(file),
        o.changes(assignments, vc=vc, cav=cav, eta=eta, mu=mu, duration=duration, period=period),
    )
    given = {"scenario": study.scenario.changed(changes), "typed": dotted_keys(changes), "strategies": strategies}
    given |= {"seeds": seeds, "first_seed": first_seed, "trajectories": trajectories}
    study = study.changed({key: value for key, value in given.items() if value is not None})
    _carry_out("sweep", study, out, jobs=jobs, scheduler=scheduler, backend=backend.value, patience_s=patience)


def diagnose_scenario(
    scenario: Path | None,
    changes: dict[str, Any],
    seeds: int,
    jobs: int | None,
    scheduler: str | None,
    out: Path | None,
) -> None:
    """Carry out the diagnose command on a scenario."""
    from controller.interface.strategy import Noncooperative
    from experiments import diagnosis
    from experiments.cli.output import show_page
    from experiments.study.planning.idle_keys import refuse_unused
    from experiments.sweep import RunOptions, default_folder

    study = _study(scenario, changes, seeds=seeds)
    refuse_unused(study.typed, [Noncooperative])
    folder = out or default_folder("diagnose", study)
    show_page(diagnosis.diagnose(study.scenario, seeds, folder, RunOptions(jobs, scheduler)), folder)


def tune(
    scenarios: Annotated[
        list[Path] | None, Argument(metavar="[SCENARIO...]", help="One scenario, as for compare, or several.")
    ] = None,
    strategy: Annotated[str, Option(help="A built-in name, an entry point, or FILE.py:Class.")] = "pacing",
    metric: Annotated[str, Option(help="A column of runs.csv that has a good direction.")] = "delay_s",
    ranges: Annotated[
        list[str] | None, Option("--range", metavar="NAME=LOW:HIGH", help="What to search; repeatable.")
    ] = None,
    candidates: Annotated[int, Option(min=4, max=200, help="In each generation.")] = 6,
    generations: Annotated[int, Option(min=1, max=200)] = 2,
    seeds: Annotated[int, Option(min=1, max=100, help="For each candidate.")] = 2,
    check_seeds: Annotated[int, Option(min=0, max=1000, help="Unseen ones, on which the result is judged.")] = 10,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    vc: o.Vc = None,
    cav: o.Cav = None,
    duration: o.Duration = None,
    period: o.Period = None,
    assignments: o.Set = None,
    out: o.Out = None,
) -> None:
    """Tune a strategy's parameters, and check the best values on seeds that the search did not use."""
    from experiments.cli.output import say, show_study, where
    from experiments.search import tuning
    from experiments.study.planning.plan import digest, plan_arms
    from experiments.sweep import RunOptions, default_folder

    changes = o.changes(assignments, vc=vc, cav=cav, duration=duration, period=period)
    roads = tuple(map(str, scenarios)) if scenarios and len(scenarios) > 1 else ()
    vary = {"scenario": list(roads)} if roads else None
    study = _study(scenarios[0] if scenarios else None, changes, strategies=[strategy], vary=vary)
    plan_arms(study)
    search = (metric, o.ranges(ranges), candidates, generations, seeds, check_seeds, roads, study.typed)
    folder = out or default_folder(f"tune-{digest(search)[:4]}", study)
    best, check = tuning.tune(tuning.Tuning(study.scenario, strategy, *search), folder, RunOptions(jobs, scheduler))
    say([f"Best for {metric}: {', '.join(f'{name}={value:g}' for name, value in best.items())}"])
    if check:
        show_study(check)
    say([f"{where(folder)}  (best.yaml, trials.csv)"])


def reproduce(
    quick: Annotated[bool, Option("--quick", help="Few, short runs: about two minutes.")] = False,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    out: o.Out = None,
) -> None:
    """Run the RO-HCLD paper's experiments, and judge each of its claims."""
    from experiments.cli.output import say, show_table, where
    from experiments.papers.hcld import reproduce as paper
    from experiments.sweep import RunOptions

    folder = out or Path("results", "reproduce-quick" if quick else "reproduce")
    outcome = paper.reproduce(folder, quick, RunOptions(jobs=jobs, scheduler=scheduler))
    show_table(outcome.claims)
    show_table(outcome.variants)
    say([*outcome.findings, where(folder)])


def benchmark(
    only: Annotated[
        str,
        Option(
            metavar="A,B",
            help="Choose from run, rush-hour, long-corridor, episodes, optimization, steps, groups, scaling, "
            "environment and decisions. All of them take 15 minutes, and long-corridor most of that.",
        ),
    ] = "",
    duration: Annotated[float, Option(min=120, max=7200, help="Simulated seconds of the main run.")] = 1800,
) -> None:
    """Time rampwise against bare SUMO, plain TraCI, pymoo and highway-env, and print the ratios."""
    from experiments.benchmarks.suite import run_benchmarks
    from experiments.cli.output import show_table

    show_table(run_benchmarks(only.replace(",", " ").split(), duration))


def _study(scenario: Path | None, changes: dict[str, Any], **given: Any) -> Any:
    from experiments.study.planning.config import load_settings
    from experiments.study.planning.study import Study
    from sumo_networks.support.settings import dotted_keys

    study = Study(scenario=load_settings(scenario, changes), typed=tuple(dotted_keys(changes)))
    return study.changed({key: value for key, value in given.items() if value is not None})


def _carry_out(command: str, study: Any, out: Path | None, **options: Any) -> None:
    from experiments.cli.output import show_study
    from experiments.sweep import RunOptions, default_folder, run_study

    show_study(run_study(study, out or default_folder(command, study), RunOptions(**options), report=command != "run"))
