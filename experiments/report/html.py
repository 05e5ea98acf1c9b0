"""One offline HTML page from text, tables and charts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from experiments.report.chart import Chart
from experiments.storage.files import write_text

REPORT = "report.html"
FIGURES = "figures"


@dataclass(frozen=True)
class Section:
    title: str
    table: pd.DataFrame
    note: str = ""


@dataclass(frozen=True)
class Page:
    title: str
    findings: Sequence[str]
    cautions: Sequence[str] = ()
    sections: Sequence[Section] = ()
    charts: Sequence[Chart] = ()
    about: Mapping[str, str] = field(default_factory=dict)
    animation: str = ""  # a data URI

    def write(self, folder: Path) -> Path:
        for chart in self.charts:
            chart.save(folder / FIGURES, ("svg", "pdf", "png") if chart is self.charts[0] else ("svg", "pdf"))
        templates = Environment(
            loader=PackageLoader("experiments.report", "."), autoescape=True, undefined=StrictUndefined
        )
        write_text(folder / REPORT, templates.get_template("page.html").render(page=self, figures=folder / FIGURES))
        return folder / REPORT
