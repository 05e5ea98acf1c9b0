"""Lists all benchmarks by name and runs those that are asked for."""

from collections.abc import Sequence

import pandas as pd

from experiments.benchmarks import environments, learning, long_corridor, optimization, runs, scaling
from experiments.study.planning.config import load_settings
from experiments.terminal import console
from sumo_networks import InputError

BENCHMARKS = {
    "run": runs.whole_run,
    "rush-hour": runs.rush_hour,
    "long-corridor": long_corridor.long_corridor,
    "episodes": environments.episodes,
    "optimization": optimization.optimization,
    "steps": runs.control_steps,
    "groups": runs.full_groups,
    "scaling": scaling.scaling,
    "environment": learning.environment,
    "decisions": learning.decisions,
}


def run_benchmarks(names: Sequence[str], duration_s: float) -> pd.DataFrame:
    """Run the named benchmarks, or all if none is named, and return a table of measurements and ratios."""
    if unknown := [name for name in names if name not in BENCHMARKS]:
        raise InputError(f"--only {unknown[0]}: choose from {', '.join(BENCHMARKS)}")
    settings, rows = load_settings(changes={"traffic.vc": 0.8, "duration_s": duration_s, "warmup_s": 0}), []
    for name in names or BENCHMARKS:
        console.print(f"Timing: {name}")
        rows += [
            (
                pair.work,
                f"{pair.ours:.4g} {pair.unit}",
                pair.beside,
                f"{pair.yardstick:.4g} {pair.unit}",
                pair.ratio_text,
            )
            for pair in BENCHMARKS[name](settings)
        ]
    return pd.DataFrame(rows, columns=["Work", "Takes", "Beside", "Which takes", "Ratio"]).set_index("Work")
