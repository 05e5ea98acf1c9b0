"""Results on stdout."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import typer
from rich import box
from rich.console import Console
from rich.table import Table

from experiments.report.findings import audit, cautions, findings
from experiments.report.html import REPORT, Page
from experiments.report.summary_tables import LEGEND, cell_text, main_table, site_table
from experiments.scoring.rescore import AS_RUN, Rescoring
from experiments.scoring.results import Results

MOST_ROWS = 40
MOST_RESCORED_CELLS = 4
UNWRAPPED = 200


def _console() -> Console:
    plain = Console(markup=False, highlight=False, emoji=False)
    if not plain.is_terminal:
        plain.width = UNWRAPPED
    return plain


def show_table(table: pd.DataFrame) -> None:
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    grid.add_column(str(table.index.name or ""), overflow="fold")
    for name in table.columns:
        grid.add_column(str(name), justify="right", overflow="fold")
    for row in table.itertuples(name=None):
        grid.add_row(*map(str, row))
    _console().print(grid)


def say(lines: Iterable[str]) -> None:
    for line in lines:
        _console().print(line, soft_wrap=True)


def where(folder: Path) -> str:
    shown = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
    return f"Results: {shown}" + f"  (open {shown / REPORT})" * (folder / REPORT).exists()


def show_page(page: Page, folder: Path) -> None:
    for section in page.sections:
        show_table(section.table.rename_axis(section.title))
        say([section.note] * bool(section.note))
    say([*page.findings, *page.cautions, where(folder)])


def show_study(results: Results) -> None:
    """Print the outcome; exit with 1 if any run failed."""
    if len(results.failed) < len(results.runs):
        if len(table := main_table(results)) <= MOST_ROWS:
            show_table(table)
            say([LEGEND] * (len(results.strategies) > 1))
        if len(results.cells) == 1 and len(results.scenario(0)["sites"]) > 1:
            show_table(site_table(results, 0).rename_axis("Coupled resilience at"))
        show_table(audit(results))
        say(findings(results))
    say([*cautions(results), where(results.folder)])
    if len(results.failed):
        raise typer.Exit(1)


def show_rescoring(results: Results, rescoring: Rescoring) -> None:
    ranking = rescoring.ranking()
    primary = rescoring.comparison.query("metric == 'coupled'")
    primary = primary.assign(text=[cell_text(row) for row in primary.itertuples()])
    for cell, part in list(primary.groupby("cell"))[:MOST_RESCORED_CELLS]:
        table = part.pivot(index="reading", columns="strategy", values="text").loc[part["reading"].unique()]
        holds = ranking[ranking["cell"] == cell].set_index("reading")["holds"].map({True: "holds", False: "changes"})
        table = table.reindex(columns=results.strategies).assign(ranking=holds).fillna("none")
        show_table(table.rename_axis(f"Coupled resilience {results.label(cell)}"))
        placebo = rescoring.placebo[rescoring.placebo["cell"] == cell].set_index("kind")
        columns = {
            "windows": placebo["windows"].map("{:.0f}".format),
            "show a disturbance": placebo["disturbed_share"].map("{:.0%}".format, na_action="ignore"),
            "coupled resilience": placebo["coupled"].map("{:.4f}".format, na_action="ignore"),
        }
        show_table(pd.DataFrame(columns).fillna("none").rename_axis(f"Placebo ({results.baseline})"))
    others = ranking[ranking["reading"] != AS_RUN]
    if len(results.strategies) > 1:
        say(
            [
                LEGEND,
                f"The ranking holds in {others['holds'].sum()} of {len(others)} cases; "
                f"every verdict against the baseline holds in {others['same_verdicts'].sum()}.",
            ]
        )
    say([where(results.folder / "rescore")])
