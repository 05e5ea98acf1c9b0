import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from experiments.report.summary_tables import cell_text
from experiments.scoring.comparison import compare
from experiments.scoring.verdicts import GUARDS, PRIMARY, judge
from resilience.traffic import COMPARED

LEVELS = {"delay_s": 60, "coupled": 0.8, "throughput_vph": 3500, "ramp_delay_s": 20, "stuck": 30, "unserved": 20}


def study(rng, seeds, metrics=(*PRIMARY, *GUARDS), **strategies):
    """Each strategy is given as factors on the baseline's levels, and has 3% noise of its own."""
    rows = [
        {"cell": 0, "strategy": name, "seed": seed}
        | {key: LEVELS.get(key, 0) * factors.get(key, 1) * rng.normal(1, 0.03) for key in COMPARED}
        | ({"collisions": factors["collisions"] * (seed == 0)} if "collisions" in factors else {})
        for name, factors in {"base": {}, **strategies}.items()
        for seed in range(seeds)
    ]
    return compare(pd.DataFrame(rows), "base", metrics=metrics)


@pytest.mark.parametrize(
    ("seeds", "factors", "verdict", "reason"),
    [
        (6, {"delay_s": 0.5}, "better", r"^delay -\d\d% \("),
        (6, {"coupled": 1.2, "throughput_vph": 0.42}, "trade-off", "but throughput -5"),
        (2, {"coupled": np.nan, "ramp_delay_s": 30}, "worse", "ramp delay .*no merge is left"),
        (3, {"delay_s": 0.3, "collisions": 8}, "trade-off", "but collisions"),
        (6, {"delay_s": 0.5, "unserved": 3}, "worse", "unserved vehicles"),
        (1, {"throughput_vph": 0.42}, "worse", "throughput"),
        (1, {"delay_s": 0.5}, "unclear", "on one seed"),
        (3, {"delay_s": 0.98}, "unclear", r"about [\d,]+ seeds would settle"),
    ],
)
def test_verdicts(seeds, factors, verdict, reason):
    found = judge(study(np.random.default_rng(1), seeds, COMPARED, rival=factors))
    assert found["verdict"].tolist() == ["baseline", verdict] and found["reason"].str.contains(reason)[1]


def test_harm_is_not_corrected_away_by_many_strategies():
    rivals = {f"idle{number}": {} for number in range(30)}
    table = study(np.random.default_rng(0), 8, harmful={"ramp_delay_s": 1.07}, **rivals)
    row = table.query("strategy == 'harmful' and metric == 'ramp_delay_s'").iloc[0]
    assert row["p_holm"] > 0.05 and row["verdict"] == "worse" and row["shown_low"] > 0


def test_the_false_alarm_rate():
    """Six noisy outcomes. A study with one rival errs in 5% of cases for each primary, and 0.5% for each guard."""
    rng = np.random.default_rng(0)
    verdicts = pd.Series([judge(study(rng, 10, copy={}))["verdict"][1] for _ in range(150)])
    assert verdicts.isin(["better", "trade-off"]).mean() < 0.09 and verdicts.isin(["worse", "trade-off"]).mean() < 0.12


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(2, 8), st.floats(0.9, 1.1))
def test_a_shown_interval_never_contradicts_its_verdict(seed, seeds, factor):
    table = study(np.random.default_rng(seed), seeds, **dict.fromkeys("abc", dict.fromkeys(LEVELS, factor)))
    for row in table.dropna(subset="shown_low").query("verdict != 'identical'").itertuples():
        size, _, reach, *star = cell_text(COMPARED[row.metric], row).split()
        clear = row.verdict in ("better", "worse")
        assert (row.shown_low * row.shown_high > 0) == (abs(float(size)) > float(reach)) == bool(star) == clear
