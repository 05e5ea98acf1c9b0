"""The files in one run's folder."""

import gzip
import json
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import yaml

from controller.sumo.actuator import Receipt
from experiments.storage.files import PARTIAL
from experiments.storage.score import Score
from experiments.storage.store import EARLIER, RUNS, move_files, share_folder
from resilience import Tracks
from resilience.readers.plain import plain_tracks, read_layout
from resilience.speed_grid import SpeedGrid
from resilience.tracks import STEP_S
from sumo_networks import InputError
from sumo_networks.tables import Table

RESULT = "result.json"
EVENTS = "events.parquet"
TRACE = "decisions.jsonl.gz"
COMMANDS = "commands.parquet"
TRIPS = "trips.parquet"
GRIDS = "grids.parquet"
TIMINGS = "timings.json"
PROGRESS = "progress"
SUMO_FOLDER = "sumo"
# Positions hardly repeat, so a dictionary of them only costs time and space.
TRACK_FORMAT = {"compression": "zstd", "use_dictionary": ["time", "vehicle", "speed"], "write_statistics": False}


def write_run(folder: Path, score: Score, trajectories: bool) -> None:
    evidence = score.evidence
    evidence.events.to_parquet(folder / EVENTS, compression="zstd")
    receipts = pd.DataFrame(score.receipts, columns=Receipt._fields).astype({"outcome": str})
    receipts.to_parquet(folder / COMMANDS, compression="zstd")
    if evidence.trips is not None:
        evidence.trips.to_parquet(folder / TRIPS, compression="zstd", index=False)
    grids = pd.concat(grid.to_table().assign(site=site) for site, grid in evidence.grids.items())
    grids.round(2).to_parquet(folder / GRIDS, compression="zstd", index=False)
    lines = "".join(json.dumps(row, default=_plain) + "\n" for row in score.trace)
    (folder / TRACE).write_bytes(gzip.compress(lines.encode(), compresslevel=3, mtime=0))
    tracks = [analysis.tracks for analysis in evidence.sites.values()]
    for number, site_tracks in enumerate(tracks if trajectories else [], start=1):
        site_tracks.to_table().to_parquet(folder / f"site-{number}.parquet", **TRACK_FORMAT)
        (folder / f"site-{number}.yaml").write_text(yaml.safe_dump(site_tracks.layout.model_dump()))
    _write_json(folder / TIMINGS, {name: _spread(values) for name, values in score.timings_s.items() if values})
    sizes = {path.name: path.stat().st_size for path in sorted(folder.iterdir()) if path.suffix in (".parquet", ".gz")}
    period_s = [tracks[0].first_step * STEP_S, tracks[0].last_step * STEP_S]
    _write_json(folder / RESULT, {"status": "ok", **score.summary, "period_s": period_s, "sizes": sizes})


def write_failure(folder: Path, cause: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    _write_json(folder / RESULT, {"status": "failed", "note": cause})


def is_finished(folder: Path, trajectories: bool = False) -> bool:
    """Whether the run succeeded and its files are whole."""
    try:
        result = json.loads((folder / RESULT).read_bytes())
        whole = all((folder / name).stat().st_size == size for name, size in result["sizes"].items())
        return whole and (not trajectories or "site-1.parquet" in result["sizes"])
    except (OSError, ValueError, KeyError):
        return False


def reuse(folder: Path, trajectories: bool) -> bool:
    """Whether the run is finished, here or in an earlier study, from which it is then fetched."""
    if is_finished(folder, trajectories):
        return True
    for earlier in folder.parent.parent.glob(f"{EARLIER}/*/{RUNS}/{folder.name}"):
        if is_finished(earlier, trajectories):
            share_folder(earlier, partial := partial_beside(folder))
            commit(partial, folder)
            return True
    return False


def partial_beside(folder: Path) -> Path:
    return folder.with_name(f".{uuid.uuid4().hex}{PARTIAL}")


def commit(partial: Path, final: Path) -> None:
    """A finished run is only ever added to: one made again under its key has the same results, or has failed."""
    if not final.exists():
        partial.rename(final)
    elif is_finished(partial) or not is_finished(final):
        move_files(partial, final, last=RESULT)


def read_result(folder: Path) -> dict[str, Any]:
    if not folder.exists():
        return {"status": "missing", "note": "not simulated yet; repeat the command that made this folder"}
    with _reading(folder / RESULT) as path:
        return dict(json.loads(path.read_bytes()))


def read_events(folder: Path) -> pd.DataFrame:
    with _reading(folder / EVENTS) as path:
        return pd.read_parquet(path)


def read_commands(folder: Path) -> pd.DataFrame:
    with _reading(folder / COMMANDS) as path:
        return pd.read_parquet(path)


def read_trips(folder: Path) -> pd.DataFrame | None:
    """None for an attached run, and for one of format 1."""
    if TRIPS not in read_result(folder)["sizes"]:
        return None
    with _reading(folder / TRIPS) as path:
        return pd.read_parquet(path)


def read_grid(folder: Path, site: str) -> SpeedGrid | None:
    """A run of format 1 has one only if it has trajectories."""
    if GRIDS not in read_result(folder)["sizes"]:
        tracks = read_tracks(folder, site)
        return SpeedGrid.of_tracks(tracks) if tracks else None
    with _reading(folder / GRIDS) as path:
        return SpeedGrid.from_table(pd.read_parquet(path, filters=[("site", "==", site)]))


def read_timings(folder: Path) -> dict[str, dict[str, float]]:
    with _reading(folder / TIMINGS) as path:
        return dict(json.loads(path.read_bytes()))


def read_trace(folder: Path) -> list[dict[str, Any]]:
    with _reading(folder / TRACE) as path:
        return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


def read_tracks(folder: Path, site: str) -> Tracks | None:
    """None if the study left trajectories out."""
    result = read_result(folder)
    name = f"site-{list(result['sites']).index(site) + 1}"
    if f"{name}.parquet" not in result["sizes"]:
        return None
    with _reading(folder / f"{name}.parquet") as path:
        table = Table.of(pd.read_parquet(path), str(path))
    return plain_tracks(table, read_layout(folder / f"{name}.yaml"), tuple(result["period_s"]), from_sumo=True)


@contextmanager
def _reading(path: Path) -> Iterator[Path]:
    try:
        yield path
    except (OSError, ValueError, EOFError, zlib.error, pa.ArrowException):
        raise InputError(f"{path} is missing or damaged; repeat the command that made this folder to mend it") from None


def _write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value), encoding="utf-8")


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def _spread(times_s: list[float]) -> dict[str, float]:
    median, slowest_percent, slowest = np.percentile(times_s, [50, 99, 100]).tolist()
    return {
        "count": len(times_s),
        "total_s": sum(times_s),
        "median_s": median,
        "p99_s": slowest_percent,
        "max_s": slowest,
    }
