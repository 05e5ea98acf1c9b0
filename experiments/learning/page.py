"""The report of an evaluation."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from controller.bqdom.policy import Policy
from experiments.learning.charts import episode_animation, outcomes
from experiments.learning.settings import WorldSettings
from experiments.learning.significance import METRICS, bootstrap_interval
from experiments.report.html import Page, Section
from experiments.scoring.stats import ALPHA

MEANS = "Means over episodes, with 95% intervals."
DIFFERENCES = "Paired by episode, with 95% bootstrap intervals. * is beyond noise (Holm-adjusted p < 0.05)."
PREDICTION = "CAVs' positions over the predictor's horizon; the interval of the difference is over episodes."


def evaluation_page(
    policies: Mapping[str, Policy], world: WorldSettings, episodes: pd.DataFrame, comparison: pd.DataFrame, folder: Path
) -> Page:
    names, seeds = list(policies), episodes["seed"]
    means = comparison.assign(text=[_text(row, "mean", "mean_low", "mean_high") for row in comparison.itertuples()])
    sections = [Section("Outcomes", _wide(means, names), MEANS)]
    if len(names) > 1:
        texts = [
            _text(row, "difference", "ci_low", "ci_high") + " *" * (row.p_holm < ALPHA)
            for row in comparison.itertuples()
        ]
        sections.append(Section(f"Against {names[0]}", _wide(comparison.assign(text=texts), names[1:]), DIFFERENCES))
    if "lstm_ade_m" in episodes and episodes["lstm_ade_m"].notna().any():
        sections.append(Section("Prediction error", pd.DataFrame(dict(_prediction_rows(episodes))).T, PREDICTION))
    findings = [
        f"{name} collided in {own['collided'].sum()} of {len(own)} episodes, at {own['mean_speed_mps'].mean():.1f} m/s "
        f"and a reward of {own['reward'].mean():.1f}."
        for name, own in episodes.groupby("policy", sort=False)
    ]
    about = {
        "Episodes": f"Seeds {seeds.min()} to {seeds.max()}. The animation shows {names[0]} on the first.",
        "World": ", ".join(f"{key}: {value}" for key, value in world),
    }
    animation = episode_animation(folder / "episode.gif", policies[names[0]], world, int(seeds.min()))
    title = f"Merge benchmark, {world.density}: {', '.join(names)}"
    return Page(title, findings, (), sections, [outcomes(comparison)], about, animation)


def _text(row: pd.Series, *columns: str) -> str:
    values = [getattr(row, column) for column in columns]
    middle, low, high = (METRICS[row.metric].text(value, columns[0] == "difference") for value in values)
    return middle if np.isnan(values[1]) else f"{middle} [{low}, {high}]"


def _wide(table: pd.DataFrame, policies: list[str]) -> pd.DataFrame:
    wide = table.pivot(index="policy", columns="metric", values="text").loc[policies, list(METRICS)]
    return wide.rename(columns=lambda name: METRICS[name].heading).rename_axis(index=None, columns=None)


def _prediction_rows(episodes: pd.DataFrame) -> Iterator[tuple[str, dict[str, str]]]:
    for name, own in episodes.dropna(subset="lstm_ade_m").groupby("policy", sort=False):
        for kind in ("ade", "fde"):
            lstm_m, straight_m = own[f"lstm_{kind}_m"], own[f"constant_velocity_{kind}_m"]
            low_m, high_m = bootstrap_interval((lstm_m - straight_m).to_numpy())
            cells = {
                "Constant velocity (m)": f"{straight_m.mean():.3f}",
                "LSTM (m)": f"{lstm_m.mean():.3f}",
                "Difference (m)": f"[{low_m:+.3f}, {high_m:+.3f}]" if len(own) > 1 else "one episode",
            }
            yield f"{name}, {kind.upper()}", cells
