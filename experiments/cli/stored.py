"""The commands that work on a result folder without simulating it again."""

from typing import Annotated

from typer import Option

from experiments.cli import options as o


def report(
    folder: o.Folder,
    effect: Annotated[
        float, Option(min=1e-4, max=1, help="Say how many seeds this relative change needs.")
    ] = 0.01,
) -> None:
    """Write a result folder's tables, figures and HTML report again."""
    from experiments.cli.output import show_study
    from experiments.report.page import write_report
    from experiments.results import Results
    from experiments.store import claim

    results = Results(folder, effect)
    with claim(folder, "study"):
        results.write_tables()
        write_report(results)
    show_study(results)
