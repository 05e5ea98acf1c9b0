"""The files in one run's folder."""

import gzip
import json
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
from controller.sumo.loop import Recording
from experiments.running.run_score import Score
from resilience import Tracks
from resilience.readers.plain import plain_tracks, read_layout
from resilience.tracks import STEP_S
from sumo_networks import InputError
from sumo_networks.tables import Table

RESULT = "result.json"
EVENTS = "events.parquet"
TRACE = "decisions.jsonl.gz"
COMMANDS = "commands.parquet"
TIMINGS = "timings.json"
PROGRESS = "progress"
SUMO_FOLDER = "sumo"
# Positions hardly repeat, so a dictionary of them only costs time and space.
TRACK_FORMAT = {"compression": "zstd", "use_dictionary": ["time", "vehicle", "speed"], "write_statistics": False}


def write_run(
    folder: Path, score: Score, recording: Recording, timings_s: dict[str, list[float]], trajectories: bool
) -> None:
    score.events.to_parquet(folder / EVENTS, compression="zstd")
    pd.DataFrame(recording.receipts, columns=Receipt._fields).to_parquet(folder / COMMANDS, compression="zstd")
    lines = "".join(json.dumps(row, default=_plain) + "\n" for row in recording.trace)
    (folder / TRACE).write_bytes(gzip.compress(lines.encode(), compresslevel=3, mtime=0))
    tracks = [analysis.scorer.tracks for analysis in score.analyses.values()]
    for number, site_tracks in enumerate(tracks if trajectories else [], start=1):
        site_tracks.to_table().to_parquet(folder / f"site-{number}.parquet", **TRACK_FORMAT)
        (folder / f"site-{number}.yaml").write_text(yaml.safe_dump(site_tracks.layout.model_dump()))
    _write_json(folder / TIMINGS, {name: _spread(values) for name, values in timings_s.items() if values})
    sizes = {path.name: path.stat().st_size for path in sorted(folder.iterdir()) if path.suffix in (".parquet", ".gz")}
    period_s = [tracks[0].first_step * STEP_S, tracks[0].last_step * STEP_S]
    _write_json(folder / RESULT, {"status": "ok", **score.summary(), "period_s": period_s, "sizes": sizes})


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
