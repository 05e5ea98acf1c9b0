import re
import shlex
import textwrap

import pytest
from typer.main import get_command

from experiments.cli import app
from experiments.report.reference import reference_page
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    indented = re.sub(r"```sh\n.*?```", lambda block: textwrap.indent(block[0], "    "), text, flags=re.DOTALL)
    for line in re.findall(r"(?:^    |`|bin/)rampwise ([a-z]+[^`\n#]*)", indented, re.MULTILINE):
        name, _, arguments = line.partition(" ")
        command = get_command(app).commands[name]
        if arguments.strip():  # else it is only named
            command.make_context(name, shlex.split(arguments))
    for file, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!https:)([^)]+)\)", text)):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_reference_of_metrics_is_current():
    assert (ROOT / "docs/metrics.md").read_text(encoding="utf-8").strip() == reference_page()
