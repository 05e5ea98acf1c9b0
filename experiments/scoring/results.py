"""A study's result folder, opened: its runs as tables. Opening one executes nothing that is in it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from experiments.planning.config import SHORT_NAMES, Settings
from experiments.scoring.comparison import DEFAULT_EFFECT, compare
from experiments.storage import run_files
from experiments.storage.files import write_csv
from experiments.storage.manifest import cell_settings
from experiments.storage.store import read_manifest
from resilience import INDICATORS
from resilience.analyzer import event_table
from resilience.index.phases import coupled_resilience
from sumo_networks import InputError
from sumo_networks.settings import validated
from sumo_networks.staging.stage import step_length_s

SITE_OUTCOMES = ("throughput_vph", "unsafe_share", "low_ttc_share", "hard_brakes", "stuck")
OUTCOMES = (
    *("throughput_vph", "mainline_delay_s", "ramp_delay_s", "unsafe_share", "low_ttc_share", "hard_brakes"),
    *("collisions", "teleports", "stuck", "unserved", "demand", "achieved_cav_share", "vehicles", "cav_merges"),
    *("plan_share", "optimizations", "commands", "refused_commands", "clipped_commands"),
)


@dataclass(frozen=True)
class Run:
    cell: int
    strategy: str
    seed: int
    folder: Path
    mu: float

    def events(self) -> pd.DataFrame:
        events = run_files.read_events(self.folder)
        return events.assign(coupled=coupled_resilience(events["system_safety"], events["system_efficiency"], self.mu))


def mean_indicators(events: pd.DataFrame) -> dict[str, float]:
    """Excluded events carry no indicators, so they stay out of the means."""
    scored = int((events["excluded"] == "").sum())
    return {
        "events": scored,
        "excluded_events": len(events) - scored,
        **{name: events[name].mean() for name in INDICATORS},
    }


class Results:
    """Every table has a `cell` column: the place of the row's setting in `cells`."""

    def __init__(self, folder: Path, effect: float = DEFAULT_EFFECT) -> None:
        self.folder, self.effect = Path(folder), effect
        self.manifest = read_manifest(self.folder, "study")
        self.strategies: list[str] = self.manifest["strategies"]
        self.baseline = self.strategies[0]
        self.cells = pd.DataFrame([cell["columns"] for cell in self.manifest["cells"]])
        self.varied = [SHORT_NAMES.get(key, key) for key in self.manifest["vary"]]

    def settings(self, cell: int) -> Settings:
        return validated(
            Settings, cell_settings(self.manifest, self.manifest["cells"][cell]["setting"]), str(self.folder)
        )

    def scenario(self, cell: int) -> dict[str, Any]:
        return dict(list(self.manifest["scenarios"].values())[cell])

    def step_s(self, cell: int) -> float:
        return step_length_s(self.scenario(cell)["sumo_options"])

    def label(self, cell: int) -> str:
        columns = self.manifest["cells"][cell]["columns"]
        return ", ".join(f"{name} {columns[name]}" for name in self.varied)

    def each_run(self, cell: int | None = None, strategy: str | None = None, finished: bool = True) -> Iterator[Run]:
        places = {repr(sorted(found["setting"].items())): place for place, found in enumerate(self.manifest["cells"])}
        for entry in self.manifest["runs"]:
            place = places[repr(sorted(entry["setting"].items()))]
            if cell in (None, place) and strategy in (None, entry["strategy"]):
                if Path(entry["folder"]).name != entry["folder"]:
                    raise InputError(f"{self.folder}: the manifest names a run outside the folder")
                mu = self.manifest["cells"][place]["columns"]["mu"]
                run = Run(place, entry["strategy"], entry["seed"], self.folder / "runs" / entry["folder"], mu)
                if not finished or run_files.read_result(run.folder)["status"] == "ok":
                    yield run

    @cached_property
    def runs(self) -> pd.DataFrame:
        rows = []
        for run in self.each_run(finished=False):
            result = run_files.read_result(run.folder)
            row = {
                **_identity(run),
                "status": result["status"],
                "note": result["note"],
                "folder": f"runs/{run.folder.name}",
            }
            rows.append(
                row | ({**mean_indicators(run.events()), **result["outcomes"]} if result["status"] == "ok" else {})
            )
        columns = [
            "cell",
            "strategy",
            "seed",
            "status",
            "events",
            "excluded_events",
            *INDICATORS,
            *OUTCOMES,
            "note",
            "folder",
        ]
        return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns[4:-2], float))

    @cached_property
    def comparison(self) -> pd.DataFrame:
        return compare(self.runs, self.baseline, self.effect)

    @property
    def failed(self) -> pd.DataFrame:
        return self.runs[self.runs["status"] != "ok"]

    def site_tables(self, cell: int | None = None) -> Iterator[pd.DataFrame]:
        """Per run: a row for each site."""
        for run in self.each_run(cell):
            events, sites = run.events(), run_files.read_result(run.folder)["sites"]
            rows = [
                {**_identity(run), "site": site, **mean_indicators(events[events["site"] == site]), **outcomes}
                for site, outcomes in sites.items()
            ]
            yield pd.DataFrame(rows).astype(dict.fromkeys(SITE_OUTCOMES, float))

    def with_settings(self, table: pd.DataFrame) -> pd.DataFrame:
        """`table` with its `cell` column spelled out, after the strategy and the seed."""
        table = table.reset_index(drop=True)
        first = [name for name in ("strategy", "seed") if name in table]
        settings = self.cells.iloc[table["cell"].astype(int)].reset_index(drop=True)
        return pd.concat([table[first], settings, table.drop(columns=["cell", *first])], axis=1)

    def write_tables(self) -> None:
        write_csv(self.folder / "runs.csv", self.with_settings(self.runs))
        write_csv(self.folder / "comparison.csv", self.with_settings(self.comparison))
        write_csv(self.folder / "site_runs.csv", map(self.with_settings, self.site_tables()))
        write_csv(self.folder / "events.csv", map(self.with_settings, self._event_tables()))

    def _event_tables(self) -> Iterator[pd.DataFrame]:
        yield event_table([]).assign(cell=0, strategy="", seed=0)  # the header, even if every run failed
        for run in self.each_run():
            yield run.events().assign(**_identity(run))


def _identity(run: Run) -> dict[str, Any]:
    return {"cell": run.cell, "strategy": run.strategy, "seed": run.seed}
